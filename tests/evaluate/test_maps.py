"""Finding and scoring attention maps."""

import shutil

import numpy as np
import pytest
from PIL import Image

from tests.evaluate.own_releases import INPUTS, own_release, own_row
from tests.support.helpers import cli_json
from vqax_tools.errors import VqaxError
from vqax_tools.evaluate import evaluate, evaluate_vqa_hat
from vqax_tools.evaluate.report import render_reports
from vqax_tools.io.id_files import id_file_stem
from vqax_tools.io.masks import decode_mask, encode_mask

LEFT = np.array([[255, 0], [255, 0]], np.uint8)
RIGHT = np.array([[0, 255], [0, 255]], np.uint8)


@pytest.fixture
def true_maps(small_release):
    maps = {}
    for row in small_release.rows("vqa-x", "test", ["masks"], pointing=True):
        masks = [decode_mask(png) for png in row.masks]
        maps[row.id] = np.mean([mask / mask.sum() for mask in masks], axis=0)
    return maps


def save_maps(folder, maps):
    folder.mkdir(parents=True)
    for name, values in maps.items():
        np.save(folder / f"{name}.npy", values)
    return folder


def masked_row(row_id, mask, **fields):
    return own_row(row_id, masks=[encode_mask(mask)], **fields)


@pytest.mark.slow
def test_true_maps_beat_the_baselines(small_release, true_maps, tmp_path):
    save_maps(tmp_path / "att_maps", {row_id: values[None] for row_id, values in true_maps.items()})
    np.savez(tmp_path / "flipped.npz", **{row_id: values[::-1, ::-1] for row_id, values in true_maps.items()})
    arguments = ["--release", small_release.path, "--dataset", "vqa-x", "--compare-maps", tmp_path / "flipped.npz"]
    report = cli_json("evaluate", "--maps", tmp_path, *arguments)
    assert (report["emd"], report["rank_correlation"]) == pytest.approx((0, 1), abs=1e-6)
    baselines = report["pointing_baselines"]
    assert baselines["annotators"]["emd"] < 1 < baselines["uniform"]["emd"] < baselines["random_point"]["emd"]
    assert baselines["uniform"]["rank_correlation"] == 0
    assert report["between_maps"]["emd"] > 3
    assert "|grid:14|masks:mean|emd:euclidean|ranks:average|" in report["signature"]


def test_bad_and_missing_maps_are_named(small_release, true_maps, tmp_path):
    first, *rest = true_maps
    for content, message in [
        ({row_id: true_maps[row_id] for row_id in rest}, f"lacks maps for 1 of {len(true_maps)} ids .{first}"),
        (true_maps | {first: -true_maps[first]}, f"id {first}: .*softmax"),
        (true_maps | {first: np.full((4, 4), np.nan)}, f"id {first}: .*softmax"),
        (true_maps | {first: np.ones((3, 4, 4))}, "has shape"),
        (true_maps | {first: np.ones(5)}, "has shape"),
    ]:
        np.savez(tmp_path / "maps.npz", **content)
        with pytest.raises(VqaxError, match=message):
            evaluate(None, small_release, dataset="vqa-x", maps=tmp_path / "maps.npz")


@pytest.mark.slow
def test_without_questions_a_map_may_be_named_after_its_image(tmp_path):
    rows = [masked_row("08_1", LEFT, image_id="08"), masked_row("08_2", RIGHT, image_id="08")]
    maps = save_maps(tmp_path / "maps", {"08": LEFT, "08_2": RIGHT})
    activities = own_release(tmp_path / "activities", {"test": rows}, has_questions=False)
    report = evaluate(None, activities, maps=maps, grid=2)
    assert (report.pointing_items, report.emd) == (2, 0)
    assert "maps: 1 map was found by the image's id, as none has the row's." in render_reports([report])

    questions = own_release(tmp_path / "questions", {"test": rows})
    with pytest.raises(VqaxError, match=r"lacks maps for 1 of 2 ids \(08_1\)"):
        evaluate(None, questions, maps=maps)


@pytest.mark.slow
def test_any_id_can_have_a_map(tmp_path):
    masks = {"44.jpg#2r1c": LEFT, "a/1": LEFT, "b/1": RIGHT, "../up": RIGHT}
    release = own_release(tmp_path / "release", {"test": [masked_row(*entry) for entry in masks.items()]})
    folder = save_maps(tmp_path / "maps", {id_file_stem(row_id): mask for row_id, mask in masks.items()})
    zipped_folder = shutil.make_archive(tmp_path / "zipped", "zip", tmp_path, "maps")
    np.savez(tmp_path / "maps.npz", **masks)
    for maps in (folder, zipped_folder, tmp_path / "maps.npz"):
        report = evaluate(None, release, maps=maps, grid=2)
        assert (report.pointing_items, report.emd) == (4, 0)


@pytest.mark.slow
def test_without_masks_maps_are_held_only_to_other_maps(tmp_path):
    release = own_release(tmp_path / "release", {"test": [own_row("1")]})
    left = save_maps(tmp_path / "left", {"1": LEFT})
    right = save_maps(tmp_path / "right", {"1": RIGHT})
    report = evaluate(None, release, maps=left, compare_maps=right, grid=2)
    assert (report.emd, report.between_maps.emd) == (None, pytest.approx(1))
    assert "left, map to map" in render_reports([report])
    with pytest.raises(VqaxError, match="has no masks for kitchen-x/test"):
        evaluate(None, release, maps=left)


@pytest.mark.slow
def test_vqa_hat(tmp_path):
    for folder in ("hat/vqahat_val", "maps"):
        (tmp_path / folder).mkdir(parents=True)
    left_edge = np.zeros((140, 280), np.uint8)
    left_edge[:, :20] = 200
    for annotator in (1, 2, 3):
        Image.fromarray(left_edge).save(tmp_path / f"hat/vqahat_val/4875020_{annotator}.png")
    Image.fromarray(left_edge[:, ::-1]).save(tmp_path / "maps/4875020.png")
    (report,) = evaluate_vqa_hat([tmp_path / "maps"], tmp_path / "hat")
    assert (report.emd, report.pointing_baselines["annotators"].emd) == pytest.approx((13, 0))


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["grey", "flat", "bits16", "alpha"])
def test_one_map_scores_the_same_however_it_is_saved(four_rows, kind):
    assert evaluate(None, four_rows, maps=INPUTS / "maps" / kind).emd == pytest.approx(0.449, abs=0.002)


@pytest.mark.parametrize(("kind", "cause"), [("heads", "a flat map for each head"), ("jet", "colour map")])
def test_a_map_that_could_mean_several_things_is_refused(four_rows, kind, cause):
    with pytest.raises(VqaxError, match=f"id 1001: .*{cause}"):
        evaluate(None, four_rows, maps=INPUTS / "maps" / kind)
