"""A quick, seeded version of benchmarks/crashes.py."""

import shutil

import pytest

from tests.support.crashes import JOBS, prepared, survive
from tests.support.helpers import need

pytestmark = pytest.mark.slow
pytestmark = pytest.mark.xdist_group("crashes")


@pytest.mark.parametrize("name", JOBS)
def test_nothing_is_lost_or_half_written_and_running_again_finishes(
    name, small_sources, small_release, tiny_backbone, tmp_path
):
    need("S3" not in name or shutil.which("minio"), "MinIO is not installed")
    with prepared(name, tmp_path, small_sources, small_release, tiny_backbone) as job:
        assert survive(job, tmp_path, kills=3, full_disks=1) > 0
