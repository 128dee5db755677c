"""Publishing a 350 MB release beside `Dataset.push_to_hub`, to the same stand-in for the Hub. Needs ../shared."""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks.build import write_photos
from benchmarks.measure import run
from tests.support.helpers import CLI, SHARED, with_report
from tests.support.hub_stand_in import running_hub
from vqax_tools.build import build
from vqax_tools.io.text_tables import render_table
from vqax_tools.release.read import Release

PUSH = """
import sys, datasets
datasets.config.USE_PARQUET_EXPORT = False
datasets.load_dataset(sys.argv[1], "vqa-x", split="test").push_to_hub("lab/theirs", "vqa-x", split="test", private=True)
"""


def real_test_split(folder):
    write_photos(folder / "photos", 178_000)
    return Release(build(folder / "release", splits=["test"], sources=[SHARED / "vqax", folder / "photos"]).out)


def main():
    with tempfile.TemporaryDirectory() as scratch, running_hub() as hub:

        def empty_the_hub():
            hub.repos.clear()
            hub.blobs.clear()

        release = with_report(real_test_split(Path(scratch)))
        # Without Xet, since unpacking its uploads in the stand-in would take most of the time on both sides.
        options = {"env": os.environ | hub.variables | {"HF_HOME": scratch}, "before": empty_the_hub}
        push_to_hub = [sys.executable, "-c", PUSH, release.path]
        run(push_to_hub, repeats=1, **options)  # so that loading is cached, and not counted
        theirs = run(push_to_hub, **options)
        ours = run([*CLI, "publish", release.path, "hf://lab/ours", "--tag", "v1"], **options)
    megabytes = sum(entry.size for entry in release.manifest.files.values()) / 1e6
    row = (f"{megabytes:.0f} MB", *theirs, *ours, theirs.seconds / ours.seconds)
    print(render_table(["Release", "push_to_hub, s", "MiB", "Ours, s", "MiB", "Ratio"], [row], "markdown"))


if __name__ == "__main__":
    main()
