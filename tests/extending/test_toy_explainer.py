"""One file adds an explainer that shares no code with PJ-X, and the real commands take it."""

from functools import partial

import pytest

from tests.support.helpers import cli, cli_json

pytestmark = pytest.mark.slow
TOY = "tests.extending.toy_explainer"
toy_json = partial(cli_json, adding=TOY)


@pytest.fixture(scope="module")
def run(small_release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy") / "run"
    done = cli("train", small_release.path, "--dataset", "act-x", "--model", "toy", "--out", folder, adding=TOY)
    assert "Trained toy on 24 rows." in done.stdout
    return folder


def test_it_is_found_again_and_scored(run, small_release, tmp_path):
    scores = {}
    for split in ("train", "test"):
        toy_json("predict", run, "--release", small_release.path, "--split", split, "--out", tmp_path / split)
        options = ["--release", small_release.path, "--dataset", "act-x", "--split", split]
        scores[split] = cli_json("evaluate", tmp_path / split, *options)
    assert scores["train"]["accuracy"] == 100  # each photo is its own nearest neighbour
    assert scores["test"]["accuracy"] < 100
    assert scores["test"]["pointing_items"] > 0


def test_it_explains_one_image(run, small_release, tmp_path):
    row = next(small_release.rows("act-x", "train", ["image", "explanations"]))
    (tmp_path / "photo.jpg").write_bytes(row.image)
    result = toy_json("predict", run, "--image", tmp_path / "photo.jpg", "--out", tmp_path / "overlay.png")
    assert result["explanation"] == row.explanations[0]


def test_without_its_file_the_run_is_refused_by_name(run):
    assert "holds a model of the kind 'toy'" in cli("predict", run, "--image", "photo.jpg", code=1).stderr


def test_help_lists_it_and_loads_nothing_heavy():
    done = cli("train", "--help", adding=TOY, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "toy: copies the nearest neighbour." in " ".join(done.stdout.split())
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "vqax_baselines.explainers.gve" in imported
    assert not imported & {"torch", "numpy", "pyarrow", "PIL"}
