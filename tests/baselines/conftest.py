import pytest

from tests.baselines.support import SMALL


@pytest.fixture
def run(small_release, tiny_backbone, tmp_path):
    """Trains a tiny model into the folder `name` of `tmp_path`."""
    from vqax_baselines.train import train

    def train_tiny(name, release=small_release, changes=None, **options):
        options = {"dataset": "vqa-x", "backbone": tiny_backbone, "max_steps": 12} | options
        return train(release, tmp_path / name, changes=SMALL | (changes or {}), **options)

    return train_tiny
