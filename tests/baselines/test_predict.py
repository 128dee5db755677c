"""Predictions, and what they may replace."""

import shutil

import pytest
from PIL import Image

from tests.baselines.support import SMALL, json_lines
from tests.support.helpers import cli_json, picture, tree
from vqax_baselines.predict import predict, predict_image
from vqax_baselines.train import train
from vqax_tools.errors import VqaxError
from vqax_tools.evaluate import evaluate

pytestmark = pytest.mark.slow
QUESTION = "What shape is it?"


@pytest.fixture(scope="module")
def models(small_release, tiny_backbone, tmp_path_factory):
    """Two runs that differ only in their seed."""
    folder = tmp_path_factory.mktemp("models")
    options = {"dataset": "vqa-x", "backbone": tiny_backbone, "max_steps": 12, "changes": SMALL}
    return [train(small_release, folder / str(seed), seed=seed, **options).out for seed in (0, 1)]


@pytest.fixture
def photos(tmp_path):
    (tmp_path / "a.jpg").write_bytes(picture((64, 48)))
    (tmp_path / "b.jpg").write_bytes(picture((48, 64)))
    return tmp_path / "a.jpg", tmp_path / "b.jpg"


def test_the_model_file_stands_alone_and_feeds_evaluate(models, small_release, tmp_path):
    model_file = shutil.copy(f"{models[0]}/model.safetensors", tmp_path)
    predict(model_file, small_release, tmp_path / "out", explain="true", beam=3)
    report = evaluate(tmp_path / "out", small_release, dataset="vqa-x")
    assert "explains:true" in report.signature
    assert report.items == report.between_maps.items == 15


def test_one_image_gets_what_its_row_gets(models, small_release, tmp_path):
    predict(models[0], small_release, tmp_path / "out")
    expected = json_lines(tmp_path / "out/predictions.jsonl")[0]
    row = next(small_release.rows("vqa-x", "test", ["image", "question"]))
    (tmp_path / "photo.jpg").write_bytes(row.image)
    alone = cli_json("predict", models[0], "--image", "photo.jpg", "--question", row.question, cwd=tmp_path)
    assert alone["answer"] == expected["answer"]
    assert alone["explanation"] == expected["explanation"]
    assert Image.open(tmp_path / alone["overlay"]).width == 3 * 256
    with pytest.raises(VqaxError, match="Add --question"):
        predict_image(models[0], tmp_path / "photo.jpg")


def test_predictions_are_replaced_only_by_the_same_job(models, small_release, tmp_path):
    out = tmp_path / "out"
    predict(models[0], small_release, out)
    before = tree(out)
    predict(models[0], small_release, out)
    with pytest.raises(VqaxError, match="another model"):
        predict(models[1], small_release, out)
    for options, name in (({"split": "val"}, "split"), ({"explain": "true"}, "--explain"), ({"beam": 2}, "--beam")):
        with pytest.raises(VqaxError, match=f"another {name}"):
            predict(models[0], small_release, out, **options)
    assert tree(out) == before


@pytest.mark.parametrize("name", ["exp-att/notes.txt", "predictions.jsonl"])
def test_a_persons_file_among_predictions_is_left_alone(models, small_release, tmp_path, name):
    predict(models[0], small_release, tmp_path / "out")
    (tmp_path / "out" / name).write_text("mine")
    with pytest.raises(VqaxError, match=name):
        predict(models[0], small_release, tmp_path / "out")
    assert (tmp_path / "out" / name).read_text() == "mine"


def test_an_overlay_never_replaces_a_photo(models, photos):
    for photo in photos:
        content = photo.read_bytes()
        with pytest.raises(VqaxError, match="left alone"):
            predict_image(models[0], photos[0], QUESTION, overlay=photo)
        assert photo.read_bytes() == content


def test_an_overlay_is_replaced_only_by_the_same_job(models, photos, tmp_path):
    overlay = tmp_path / "overlay.png"
    predict_image(models[0], photos[0], QUESTION, overlay=overlay)
    predict_image(models[0], photos[0], QUESTION, overlay=overlay)
    before = overlay.read_bytes()
    for job in ((models[1], photos[0], QUESTION), (models[0], photos[1], QUESTION), (models[0], photos[0], "Is it?")):
        with pytest.raises(VqaxError, match="left alone"):
            predict_image(*job, overlay=overlay)
    assert overlay.read_bytes() == before
