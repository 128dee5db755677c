"""How well `validate` tells sound releases from broken ones. Takes about 25 minutes on two cores."""

import tempfile
import time
from pathlib import Path

from tests.support.faults import EXPLANATIONS, FAULTS, PHOTO, planted, shuffle
from tests.support.helpers import SHARED
from vqax_baselines.validation import validate
from vqax_tools.build import build
from vqax_tools.release.read import Release


def trial(name, release, touched=(), **options):
    started = time.perf_counter()
    report = validate(release, **options)
    line = f"{name}: {report.verdict} {report.causes} in {time.perf_counter() - started:.0f} s"
    for result in report.datasets:
        line += f"; {result.dataset} {[round(c.win_rate, 2) for c in result.controls if c.win_rate]} {result.causes}"
        if wrong := {row_id for dataset, row_id in touched if dataset == result.dataset}:
            line += (
                f", {sum(s.id in wrong for s in result.suspects[: len(wrong)])} of the top {len(wrong)} were planted"
            )
    print(line, flush=True)


def main(folder):
    sample = Release(build(folder / "sample", sample=True).out)
    real = Release(build(folder / "real", splits=["test"], sources=[SHARED / "vqax-photos"]).out)
    for name, fault in FAULTS.items():
        trial(f"sample, {name}", planted(sample, folder / name, fault)[0])
    trial("real, clean", real)
    trial("real, photos", planted(real, folder / "real-photos", FAULTS["photos"])[0])
    for seed in range(10):
        trial(f"sample, clean, seed {seed}", sample, seed=seed)
    for name, release, columns in (("sample", sample, PHOTO), ("sample", sample, EXPLANATIONS), ("real", real, PHOTO)):
        label = f"{name}, a tenth of {columns[0]}"
        trial(label, *planted(release, folder / label, shuffle(columns, share=0.1)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
