"""`demo`: the parts of the toolkit that need no people and no servers, on the generated sample."""

from collections.abc import Callable
from pathlib import Path

import msgspec

from vqax_baselines.predict import predict
from vqax_baselines.train import train
from vqax_baselines.validation import validate
from vqax_tools.build import build
from vqax_tools.evaluate import evaluate
from vqax_tools.evaluate.report import Report
from vqax_tools.io.files import PathLike
from vqax_tools.publish import publish
from vqax_tools.release.read import Release
from vqax_tools.release.validation import Verdict, current_validation
from vqax_tools.view import view


class DemoReport(msgspec.Struct):
    verdict: Verdict
    scores: Report
    page: str


def demo(out: PathLike = "demo", announce: Callable[[str], object] = lambda step: None) -> DemoReport:
    """Each step is announced as the command that would do the same. Running it again resumes."""
    folder, run, predictions, page = (Path(out, name) for name in ("release", "run", "predictions", "page.html"))
    announce(f"vqax-tools build --sample --dataset vqa-x --out {folder}")
    release = Release(build(folder, sample=True, datasets=["vqa-x"]).out)
    announce(f"vqax-tools validate {folder}")
    verdict = (current_validation(release) or validate(release)).verdict
    announce(f"vqax-tools train {folder} --out {run}")
    train(release, run)
    announce(f"vqax-tools predict {run} --release {folder} --out {predictions}")
    predict(run, release, predictions)
    announce(f"vqax-tools evaluate {predictions} --release {folder}")
    scores = evaluate(predictions, release)
    announce(f"vqax-tools publish {folder} hf://ORG/NAME --tag v1 --public --dry-run")
    files = publish(release, "hf://ORG/NAME", "v1", public=True, dry_run=True, unvalidated=verdict != "pass").files
    announce(f"  would send {len(files)} files, {sum(files.values()):,} bytes, without photos")
    announce(f"vqax-tools view {folder} --predictions {predictions} --out {page}")
    view(release, page, predictions=predictions)
    return DemoReport(verdict, scores, str(page))
