"""Only `build` is told about the toy dataset. Every other command learns of it from the release."""

import json
import re

import pytest

from tests.support.helpers import cli, cli_json, write_json
from tests.support.own_dataset import noise_photo

pytestmark = pytest.mark.slow
TOY = "tests.extending.toy_dataset"


def test_toy_dataset_goes_through_every_command(tmp_path, tiny_backbone, load, bucket):
    (tmp_path / "data").mkdir()
    for split, numbers in (("train", range(12)), ("test", range(12, 16))):
        lines = [f"p{number}|round|it has no corner number {number}" for number in numbers]
        (tmp_path / f"data/riddles-{split}.txt").write_text("\n".join(lines))
        for number in numbers:
            (tmp_path / f"data/p{number}.jpg").write_bytes(noise_photo(number))

    def run(command, **options):
        return cli(*command.split(), cwd=tmp_path, **options).stdout

    assert "riddles" in run("build --help", adding=TOY)
    assert "riddles/train" in run("build --sources data", adding=TOY)
    assert len(load(tmp_path / "release", "riddles", split="test")) == 4
    assert not re.search("ACT-X|VQA|Park|MPII", (tmp_path / "release/README.md").read_text())

    assert "is sound" in run("check release")
    run("build --sources release --out copy")
    assert "same rows" in run("diff release copy")
    run("export release --format nlxgpt --out exported")
    assert len(json.loads((tmp_path / "exported/riddles_test.json").read_text())) == 4
    assert (
        "no place for riddles"
        in cli("export", "release", "--format", "original", "--out", "x", cwd=tmp_path, code=1).stderr
    )
    run(f"train release --out run --backbone {tiny_backbone} --max-steps 2")
    run("predict run --release release --out predictions")
    run("view release --predictions predictions --out page.html")
    run("campaign create masks --kind point --release release --no-launch")
    run(f"publish release s3://{bucket} --tag v1 --unvalidated")
    truth = [{"id": f"p{n}", "answer": "round", "explanation": f"it has no corner number {n}"} for n in range(12, 16)]
    columns = ("--answer-column", "answer", "--explanation-column", "explanation")  # the truth is scored only if named
    scores = cli_json(
        "evaluate", write_json(tmp_path / "model.json", truth), "--release", tmp_path / "release", *columns
    )
    assert (scores["accuracy"], scores["bleu4"]) == (100, pytest.approx(100))
