"""The manual, run from top to bottom as one walk from sources to publication."""

import re
import shlex

import boto3
import datasets
import pytest
from typer.testing import CliRunner

from tests.support.helpers import ROOT, edit_json
from tests.support.own_dataset import Kitchen
from vqax_annotation.campaign import Campaign
from vqax_annotation.labelstudio.client import connect
from vqax_baselines import settings
from vqax_baselines.features.model_files import locate_model
from vqax_tools.cli import app
from vqax_tools.release.read import Release
from vqax_tools.sample import write_sample

PAGES = [
    "README.md",
    *(
        f"docs/{name}.md"
        for name in ("building", "release-format", "campaigns", "baselines", "evaluating", "predictions", "publishing")
    ),
]
# These need a process of their own: see test_learning, the `server` fixture and test_training.
RUN_ELSEWHERE = ("vqax-tools demo", "vqax-tools campaign serve", "torchrun")
SET_UP = ("scripts/test", "scripts/gpu", "pip install")


def snippets():
    for page in PAGES:
        for language, block in re.findall(r"```(sh|python)\n(.*?)```", (ROOT / page).read_text(), re.DOTALL):
            yield from (
                [(language, block)] if language == "python" else ((language, line) for line in block.splitlines())
            )


def first_block(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(), re.DOTALL)[1]


def annotate(folder):
    """One scripted account does every open task through the server's API."""
    campaign = Campaign(folder)
    with connect(None, None) as client:
        for project in client.projects(campaign.settings.id):
            for task in client.get("/api/tasks/", project=project.id, page_size=500).json()["tasks"]:
                value = {
                    "explain": {"text": [f"thing number {task['id']} is plainly {task['data']['answer']}"]},
                    "point": {"x": 10, "y": 10, "width": 30, "height": 30},
                    "judge": {"choices": ["tie"]},
                }[campaign.settings.kind]
                result = [{"type": "scripted", "value": value, "original_width": 256, "original_height": 224}]
                if not task["total_annotations"]:
                    client.sdk.annotations.create(task["id"], result=result)


@pytest.mark.downloads_model
@pytest.mark.xdist_group("label-studio")
def test_every_command_in_the_manual_runs(request, server, bucket, mirror, tmp_path, monkeypatch):
    locate_model(settings.QUICK_BACKBONE)  # before the Hub is replaced
    hub = request.getfixturevalue("hub")
    boto3.Session().client("s3").create_bucket(Bucket="my-bucket")
    monkeypatch.setattr(settings, "_QUICK_STEPS", (8, 8))  # for `train` and `baselines`; `validate` runs in full
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "loaded")
    monkeypatch.chdir(tmp_path)
    write_sample("data", datasets=["vqa-x"])
    (tmp_path / "data/vqax-generated.txt").unlink()  # it plays the real data here, as the mirror's files do
    edit_json(
        tmp_path / "data/VQA-X/Annotations/train_exp_anno.json", lambda texts: [texts.popitem() for _ in range(30)]
    )
    (tmp_path / "photo.jpg").write_bytes(next(tmp_path.glob("data/**/*.jpg")).read_bytes())

    for language, code in snippets():
        if language == "python":
            exec(code, {})
        elif code and not code.startswith(RUN_ELSEWHERE + SET_UP):
            program, *arguments = shlex.split(code, comments=True)
            assert program in ("vqax-tools", "scripts/vqax-tools"), code
            if arguments[:2] == ["campaign", "collect"]:
                annotate(arguments[2])
            done = CliRunner().invoke(app, arguments, catch_exceptions=False)
            assert done.exit_code == 0, f"{code}\n{done.output}"

    first, second = (Release(name).part("vqa-x", "train").counts for name in ("release", "release-2"))
    assert second.rows == first.rows + 20
    assert Release("pulled").digest == Release("release-2").digest
    assert b"passed `vqax-tools validate`" in hub.files("my-lab/vqa-x", "v1.0")["README.md"]


def test_the_pages_on_own_datasets_and_corrections_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kitchen = Kitchen(tmp_path)
    kitchen.write("dataset.toml", first_block("own-datasets", "toml"))
    kitchen.write("rows.csv", first_block("own-datasets", "csv"))
    (tmp_path / "fixes.csv").write_text(first_block("corrections", "csv"))
    for line in (first_block("own-datasets", "sh") + first_block("corrections", "sh")).splitlines():
        done = CliRunner().invoke(app, shlex.split(line)[1:], catch_exceptions=False)
        assert done.exit_code == 0, f"{line}\n{done.output}"
    (row,) = Release("kitchen-2").rows("kitchen-x", "train")
    assert row.explanations == ["it steams", "it glows red"]


def test_links_in_the_docs_lead_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    links = [page.parent / link for page in pages for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())]
    assert len(links) > 10
    assert [link for link in links if not link.exists()] == []
