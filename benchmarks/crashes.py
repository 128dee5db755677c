"""Kill every long job at 50 random moments, and make its writes fail at 5 random file sizes. Needs MinIO."""

import tempfile
from pathlib import Path

from tests.crashes import JOBS, prepared, survive
from tests.support import write_tiny_backbone
from vqax_tools.build import build
from vqax_tools.release.read import Release
from vqax_tools.sample import write_sample

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_sample(sources := Path(scratch, "sources"), scale=0.1)
        release = Release(build(Path(scratch, "release"), sources=[sources]).out)
        backbone = write_tiny_backbone(Path(scratch, "backbone"))
        for name in JOBS:
            with prepared(name, folder := Path(scratch, name), sources, release, backbone) as job:
                print(f"{name}: survived 55 trials, {survive(job, folder, 50, 5)} of them cut short", flush=True)
