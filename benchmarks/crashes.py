"""Kill every long job at 50 random moments, and fill the disk under it at 10. Needs MinIO.

Its argument is an empty folder on a file system of some 200 MB that it may fill, such as a tmpfs.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from tests.support.crashes import JOBS, ON_LABEL_STUDIO, prepared, survive
from tests.support.helpers import free_port, write_tiny_backbone
from vqax_annotation.server import serve
from vqax_tools.build import build
from vqax_tools.release.read import Release
from vqax_tools.sample import write_sample

if __name__ == "__main__":
    if len(sys.argv) < 2 or shutil.disk_usage(disk := Path(sys.argv[1]).resolve()).total > 1 << 30:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["VQAX_SERVER_HOME"] = str(Path(scratch, "server"))
        write_sample(sources := Path(scratch, "sources"), scale=0.1)
        release = Release(build(Path(scratch, "release"), sources=[sources]).out)
        backbone = write_tiny_backbone(Path(scratch, "backbone"))
        with serve(port=free_port()):
            for name in (*JOBS, ON_LABEL_STUDIO):
                with prepared(name, folder := Path(scratch, name), sources, release, backbone) as job:
                    cut_short = survive(job, folder, kills=50, full_disks=10, small_disk=disk)
                print(f"{name}: survived 60 trials, {cut_short} of them cut short", flush=True)
