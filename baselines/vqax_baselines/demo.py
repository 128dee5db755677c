"""`demo`: the parts of the toolkit that need no people and no servers, on the generated sample."""

from collections.abc import Callable
from pathlib import Path

import msgspec

from vqax_baselines.predict import predict
from vqax_baselines.train import train
from vqax_baselines.validation import validate
from vqax_tools.build import build
from vqax_tools.errors import VqaxError
from vqax_tools.evaluate import evaluate
from vqax_tools.evaluate.report import Report
from vqax_tools.io.files import PathLike
from vqax_tools.publish import publish
from vqax_tools.release.read import open_release
from vqax_tools.release.validation import Verdict, current_validation
from vqax_tools.view import view

_DATASET = "vqa-x"
_TARGET = "hf://ORG/NAME"


class DemoReport(msgspec.Struct):
    verdict: Verdict
    """Of the sample's validation."""
    scores: Report
    """PJ-X's, on the sample's test split."""
    page: str
    """The web page that shows the sample with the predictions."""


def demo(out: PathLike = "demo", announce: Callable[[str], object] = lambda step: None) -> DemoReport:
    """Build, validate, train, score and show the generated sample. Running it again resumes.

    Args:
        out: The folder for all that it makes.
        announce: Called before each step, with the command that would do the same.

    Returns:
        The verdict, the scores, and where the page is.

    Raises:
        VqaxError: The backbone cannot be had, or `out` holds another job's output.
    """
    folder = Path(out, "release")
    run = Path(out, "run")
    predictions = Path(out, "predictions")
    page = Path(out, "page.html")

    announce(f"vqax-tools build --sample --dataset {_DATASET} --out {folder}")
    build(folder, sample=True, datasets=[_DATASET])
    release = open_release(folder)

    announce(f"vqax-tools validate {folder}")
    validation = current_validation(release) or validate(release)
    if validation.not_saved:
        raise VqaxError(f"The verdict is {validation.verdict}, but it was not saved. {validation.not_saved}")

    announce(f"vqax-tools train {folder} --out {run}")
    train(release, run)

    announce(f"vqax-tools predict {run} --release {folder} --out {predictions}")
    predict(run, release, predictions)

    announce(f"vqax-tools evaluate {predictions} --release {folder}")
    scores = evaluate(predictions, release)

    announce(f"vqax-tools publish {folder} {_TARGET} --tag v1 --public --dry-run")
    sizes = publish(release, _TARGET, "v1", public=True, dry_run=True, unvalidated=validation.verdict != "pass").files
    announce(f"  would send {len(sizes)} files, {sum(sizes.values()):,} bytes, without photos")

    announce(f"vqax-tools view {folder} --predictions {predictions} --out {page}")
    view(release, page, predictions=predictions)
    return DemoReport(validation.verdict, scores, str(page))
