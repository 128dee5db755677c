import shutil

import pytest


@pytest.fixture
def sources(small_sources, tmp_path):
    """A copy of the small sample's source files, to be changed."""
    return shutil.copytree(small_sources, tmp_path / "sources")


@pytest.fixture
def out(small_release, tmp_path):
    """A copy of the release that was built from them."""
    return shutil.copytree(small_release.path, tmp_path / "release")
