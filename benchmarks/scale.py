"""Commands and their functions at the size of VQA-X with generated photos and at ten times that, linked."""

import shutil
import tempfile
from pathlib import Path

from benchmarks.measure import run, timed
from tests.support import CLI, edit_json, write_json
from vqax_annotation.create import create
from vqax_annotation.selection import Selection
from vqax_tools.build import build
from vqax_tools.evaluate import evaluate
from vqax_tools.export import export
from vqax_tools.layout import render_table
from vqax_tools.publish import publish
from vqax_tools.release.check import check
from vqax_tools.release.diff import diff
from vqax_tools.release.read import Release
from vqax_tools.release.stats import stats
from vqax_tools.sample import write_sample
from vqax_tools.view import view

FULL_SIZE = 32_886 / 1_440


def jobs(folder, scale, photos):
    """Each job as its arguments and as a call. Both write to `folder`/out."""
    sources, old, new, out, page = (folder / name for name in ("sources", "old", "new", "out", "page.html"))
    images = "embed" if photos else "link"
    write_sample(sources, scale=scale, datasets=["vqa-x"], photos=photos)
    build(old, sources=[sources], images=images)
    edit_json(
        sources / "VQA-X/Annotations/train_exp_anno.json",
        lambda texts: texts.update(dict.fromkeys(list(texts)[::100], "it changed")),
    )
    build(new, sources=[sources], images=images)
    records = [
        {"id": r.id, "answer": r.answer, "explanation": r.descriptions[0]} for r in Release(new).rows("vqa-x", "test")
    ]
    answers = write_json(folder / "predictions.json", records)
    yield (
        "build",
        ["build", "--sources", sources, "--images", images, "--out", out],
        lambda: build(out, sources=[sources], images=images),
    )
    yield "check", ["check", new], lambda: check(new)
    yield "stats", ["stats", new], lambda: stats(new)
    yield "diff", ["diff", old, new], lambda: diff(old, new)
    yield "evaluate", ["evaluate", answers, "--release", new], lambda: evaluate(answers, new)
    yield "view", ["view", new, "--out", page], lambda: view(new, page)
    yield "export", ["export", new, "--format", "original", "--out", out], lambda: export(new, "original", out)
    public = ["publish", new, "hf://a/b", "--tag", "v1", "--public", "--dry-run"]
    yield "publish --public --dry-run", public, lambda: publish(new, "hf://a/b", "v1", public=True, dry_run=True)
    if photos:
        campaign = ["campaign", "create", out, "--kind", "point", "--release", new, "--no-launch"]
        yield "campaign create --no-launch", campaign, lambda: create(out, "point", Selection(new), launch=False)


def measure(scale, photos):
    with tempfile.TemporaryDirectory() as scratch:
        once = {"repeats": 1, "before": lambda: shutil.rmtree(Path(scratch, "out"), ignore_errors=True)}
        for name, arguments, call in jobs(Path(scratch), scale, photos):
            yield name, (*run([*CLI, *arguments], **once), timed(call, **once))


if __name__ == "__main__":
    full, tenfold = dict(measure(FULL_SIZE, photos=True)), dict(measure(10 * FULL_SIZE, photos=False))
    rows = [(name, *costs, *tenfold.get(name, [None] * 3)) for name, costs in full.items()]
    print(render_table(["Command", "CLI, s", "MiB", "Python, s", "x10: CLI, s", "MiB", "Python, s"], rows, "markdown"))
