import pytest

from tests.support.own_dataset import Kitchen


@pytest.fixture
def kitchen(tmp_path):
    return Kitchen(tmp_path)
