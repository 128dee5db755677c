"""How well `validate` tells sound releases from broken ones. Takes about 25 minutes on two cores."""

import tempfile
import time
from pathlib import Path

from tests.support.faults import EXPLANATIONS, FAULTS, PHOTO, planted, shuffle
from tests.support.helpers import SHARED
from vqax_baselines.validation import validate
from vqax_tools.build import build
from vqax_tools.release.read import Release


def trial(name, release, touched=(), seed=0):
    """Print the verdict and, if some rows were `touched`, how many of them top the suspects."""
    started = time.perf_counter()
    report = validate(release, seed=seed)
    line = f"{name}: {report.verdict} {report.causes} in {time.perf_counter() - started:.0f} s"
    for result in report.datasets:
        win_rates = [round(control.win_rate, 2) for control in result.controls if control.win_rate]
        line += f"; {result.dataset} {win_rates} {result.causes}"
        wrong_ids = {row_id for dataset, row_id in touched if dataset == result.dataset}
        if wrong_ids:
            found = sum(suspect.id in wrong_ids for suspect in result.suspects[: len(wrong_ids)])
            line += f", {found} of the top {len(wrong_ids)} were planted"
    print(line, flush=True)


def main(folder):
    sample = Release(build(folder / "sample", sample=True).out)
    real = Release(build(folder / "real", splits=["test"], sources=[SHARED / "vqax-photos"]).out)
    for name, fault in FAULTS.items():
        faulty, _ = planted(sample, folder / name, fault)
        trial(f"sample, {name}", faulty)

    trial("real, clean", real)
    faulty, _ = planted(real, folder / "real-photos", FAULTS["photos"])
    trial("real, photos", faulty)

    for seed in range(10):
        trial(f"sample, clean, seed {seed}", sample, seed=seed)

    for name, release, columns in (("sample", sample, PHOTO), ("sample", sample, EXPLANATIONS), ("real", real, PHOTO)):
        label = f"{name}, a tenth of {columns[0]}"
        faulty, touched = planted(release, folder / label, shuffle(columns, share=0.1))
        trial(label, faulty, touched)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
