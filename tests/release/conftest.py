import shutil

import pytest


@pytest.fixture
def folder(small_release, tmp_path):
    """A copy of the small release, to be changed."""
    return shutil.copytree(small_release.path, tmp_path / "release")
