"""`export`."""

import csv
import json

import numpy as np
import pytest
from msgspec.structs import replace
from pycocotools.coco import COCO

from tests.support.helpers import HOSTILE, all_rows, cli, rewrite
from vqax_tools.build import build
from vqax_tools.errors import VqaxError
from vqax_tools.export import export
from vqax_tools.io.masks import decode_mask
from vqax_tools.release.read import Release


@pytest.mark.parametrize("name", ["small_release", "photo_release", "collected"])
def test_original_builds_back_into_the_same_rows(request, small_release, tmp_path, name):
    def collect(parts):
        old, new, *_ = (row for row in parts["act-x", "test"] if row.masks)
        old.explanation_annotators, old.mask_annotators = (
            [None, "annotator-1", "annotator-2"],
            [None, None, "annotator-1"],
        )
        new.explanation_annotators = new.mask_annotators = ["annotator-1", "annotator-2", "annotator-3"]

    release = rewrite(small_release, tmp_path / name, collect) if name == "collected" else request.getfixturevalue(name)
    export(release, "original", tmp_path / "files")
    rebuilt = Release(build(tmp_path / "rebuilt", sources=[tmp_path / "files"]).out)
    assert all_rows(rebuilt) == all_rows(release)
    assert rebuilt.manifest.generated == release.manifest.generated


def test_nlxgpt_reproduces_the_published_file(shared, text_release, tmp_path):
    cli("export", text_release.path, "--format", "nlxgpt", "--out", tmp_path / "out")
    assert json.loads((tmp_path / "out/vqaX_test.json").read_text()) == json.loads(
        (shared / "nlxgpt/vqaX_test.json").read_text()
    )
    references = COCO(tmp_path / "out/vqaX_test_annot_full.json")
    assert len(references.loadRes(str(shared / "nlxgpt/predictions_test_full.json")).imgs) == 1968
    assert references.imgToAnns[262284001][0]["caption"].startswith("shower because it has")
    with pytest.raises(VqaxError, match="not an empty folder"):
        export(text_release, "csv", tmp_path / "out")


def test_coco_masks_load_in_pycocotools(small_release, tmp_path):
    export(small_release, "coco", tmp_path / "out")
    for dataset in ("vqa-x", "act-x"):
        coco, rows = COCO(tmp_path / f"out/{dataset}_test_masks.json"), all_rows(small_release)[dataset, "test"]
        expected = [decode_mask(png) > 0 for row in rows for png in row.masks]
        assert np.array_equal([coco.annToMask(annotation) for annotation in coco.anns.values()], expected)
        assert all((tmp_path / "out/images" / image["file_name"]).exists() for image in coco.imgs.values())


def test_csv_is_safe_in_a_spreadsheet(edited, tmp_path):
    export(edited, "csv", tmp_path / "out")
    questions, activities = (
        list(csv.DictReader((tmp_path / f"out/{name}_test.csv").read_text("utf-8-sig").splitlines()))
        for name in ("vqa-x", "act-x")
    )
    assert len(questions) == edited.part("vqa-x", "test").counts.explanations
    assert f"'{HOSTILE}" in [line["explanation"] for line in questions]
    assert activities[0]["image_id"].startswith("'03")


def test_nlxgpt_references_begin_with_the_answer_as_it_normalises_it(shared, small_release, tmp_path):
    labels = list(json.loads((shared / "mpii/actx_labels.json").read_text()))

    def one_row_for_each_label(parts):
        row = parts["act-x", "train"][0]
        parts["act-x", "train"] = [replace(row, id=str(n), answer=label) for n, label in enumerate(labels)]

    export(rewrite(small_release, tmp_path / "release", one_row_for_each_label), "nlxgpt", tmp_path / "out")
    references = json.loads((tmp_path / "out/actX_train_annot_full.json").read_text())["annotations"]
    answers = {labels[entry["image_id"]]: entry["caption"].partition(" because ")[0] for entry in references}
    assert sum(answer != label.partition(",")[0] for label, answer in answers.items()) == 32
    assert answers["frisbee"] == "frisbee"
