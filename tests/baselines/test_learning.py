"""What the models learn, with the real default backbone."""

import csv

import pytest

from tests.support.helpers import cli, write_json
from vqax_baselines.demo import demo
from vqax_baselines.predict import predict
from vqax_baselines.train import train
from vqax_tools.build import build
from vqax_tools.evaluate import evaluate

pytestmark = [pytest.mark.slow, pytest.mark.downloads_model]


def scores(release, folder, **options):
    dataset = train(release, folder / "run", **options).dataset
    predict(folder / "run", release, folder / "out")
    return evaluate(folder / "out", release, dataset=dataset)


def test_demo_validates_and_its_pjx_answers_explains_and_points(tmp_path):
    result = demo(tmp_path)
    pjx = result.scores
    others = [
        scores(tmp_path / "release", tmp_path / model, model=model) for model in ("captioner", "pjx-descriptions")
    ]
    assert result.verdict == "pass"
    assert cli("demo", "--out", tmp_path).stdout.endswith(f"Open {tmp_path / 'page.html'}\n")
    assert pjx.accuracy >= 90
    assert all(pjx.cider > other.cider for other in others)
    for name in ("uniform", "random_point"):
        assert pjx.emd < pjx.pointing_baselines[name].emd
        assert pjx.rank_correlation > pjx.pointing_baselines[name].rank_correlation


def mpii_release(shared, folder):
    """Real frames and activities, a fifth held out. The explanations are generated from the labels."""
    present = {path.name for path in (shared / "mpii/images").iterdir()}
    with (shared / "mpii/activities.csv").open() as table:
        labels = {frame["image"]: frame["act_name"] for frame in csv.DictReader(table) if frame["image"] in present}
    splits = {"train": {}, "test": {}}
    for number, (image, label) in enumerate(sorted(labels.items())):
        stem = image.removesuffix(".jpg")
        split = "test" if number % 5 == 0 else "train"
        splits[split][stem] = {"iid": stem, "ans": label, "exp": [f"it is {label}"]}
    for split, records in splits.items():
        write_json(folder / f"in/exp_{split}_split.json", records)
    return build(folder / "release", sources=[folder / "in", shared / "mpii/images"]).out


def test_held_out_mpii_frames_are_classified_far_above_chance(shared, tmp_path):
    assert scores(mpii_release(shared, tmp_path), tmp_path).accuracy > 60  # chance is 1 in 17
