"""`diff`, `export` and `view`."""

import csv
import json

import numpy as np
import pytest
from msgspec.structs import replace
from pycocotools.coco import COCO

from tests.support import all_rows, cli, rewrite, with_report, write_json
from vqax_tools.build import build
from vqax_tools.errors import VqaxError
from vqax_tools.export import export
from vqax_tools.masks import decode_mask
from vqax_tools.release.diff import diff
from vqax_tools.release.read import Release
from vqax_tools.view import view

HOSTILE = '=1+1 </script><img src=x onerror="document.title=1"> {{ 7*7 }}'


@pytest.fixture
def edited(small_release, tmp_path):
    def change(parts):
        first, second, third, *_ = rows = parts["vqa-x", "test"]
        first.explanations, first.explanation_annotators = [*first.explanations, HOSTILE], [None] * 3 + ["annotator-1"]
        second.image, second.image_sha256 = rows[-1].image, rows[-1].image_sha256
        rows[2] = replace(third, id="7", explanations=["it is new"], explanation_annotators=["annotator-1"])
        del parts["act-x", "val"]

    return rewrite(small_release, tmp_path / "edited", change)


def test_diff_names_rows_and_columns(small_release, edited, tmp_path):
    first, second, third, *_ = (row.id for row in small_release.rows("vqa-x", "test"))
    questions, activities = diff(small_release, edited).splits
    assert (questions.added, questions.removed) == (["7"], [third])
    assert questions.changed == {first: ["explanations", "explanation_annotators"], second: ["image"]}
    assert (activities.split, len(activities.removed)) == ("val", 4)
    assert "same rows" in cli("diff", edited.path, edited.path).stdout
    linked = build(tmp_path / "linked", sources=[small_release.path], images="link").out
    assert {(split.photos, len(split.changed)) for split in diff(small_release, linked).splits} == {("linked", 0)}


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


@pytest.fixture
def open_page(browser, tmp_path):
    page, problems = browser.new_page(viewport={"width": 1360, "height": 800}), []
    page.on("pageerror", problems.append)
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: request.url.startswith(("data:", "file:")) or problems.append(request.url))

    def open_page(release, **options):
        page.goto((tmp_path / view(release, tmp_path / "page.html", **options).out).as_uri())
        return page

    yield open_page
    assert problems == []


def test_page_searches_compares_and_overlays(edited, open_page, tmp_path):
    rows = list(edited.rows("vqa-x", "test"))
    records = [
        {"id": r.id, "answer": r.answer if n % 2 else "no", "explanation": "it is so"} for n, r in enumerate(rows)
    ]
    (tmp_path / "model/exp-att").mkdir(parents=True)
    write_json(tmp_path / "model/predictions.jsonl", records)
    for row in rows:
        np.save(tmp_path / f"model/exp-att/{row.id}.npy", np.eye(9))
    page = open_page(with_report(edited), dataset="vqa-x", predictions=tmp_path / "model")
    assert (page.locator("article").count(), page.locator("figure").count()) == (40, 3)

    page.fill("#search", "ONERROR")
    assert page.locator("article li").last.inner_text() == HOSTILE
    for layer in ("mask 2", "exp-att"):
        page.fill("#search", rows[-1].id)
        page.get_by_role("button", name=layer).click()
        assert (
            page.locator("img.overlay").evaluate("image => image.decode().then(() => image.naturalWidth)")
            == {"mask 2": 96, "exp-att": 9}[layer]
        )
    page.fill("#search", "")

    page.select_option("#mode", "Validation's suspects")
    assert [text.split()[1] for text in page.locator("article small").all_inner_texts()] == [rows[2].id, rows[1].id]
    page.select_option("#mode", "Wrong answers")
    assert page.locator("article .wrong").count() == page.locator("article").count() == 8
    page.select_option("#mode", "Right against wrong answers")
    assert [page.locator(".model").nth(n).get_attribute("class") for n in (0, 1)] == ["model right", "model wrong"]
    page.select_option("#mode", "One image across questions")
    assert page.locator("h2").first.inner_text().endswith("(3)")
    page.select_option("#mode", "One question and answer across images")
    assert len(set(page.locator("article p:first-of-type").all_inner_texts()[:2])) == 1


def test_limit_keeps_suspects_then_test_rows(edited, open_page, tmp_path):
    rows = list(edited.rows("vqa-x", "test"))
    predictions = write_json(tmp_path / "p.json", [{"id": row.id, "explanation": "it is so"} for row in rows])
    for limit, shown in ((2, rows[1:3]), (4, rows[:4])):
        page = open_page(with_report(edited), dataset="vqa-x", predictions=predictions, limit=limit)
        assert [text.split()[1] for text in page.locator("article small").all_inner_texts()] == [r.id for r in shown]
        assert page.locator("article .model").count() == limit


def test_whole_test_split_is_searchable_but_not_all_drawn(shared, text_release, open_page):
    predictions = shared / "nlxgpt/predictions_test_full.json"
    page = open_page(text_release, split="test", predictions=predictions, photos=[shared / "vqax-photos"])
    assert (page.inner_text("#count"), page.locator("article").count()) == ("1,968 of 1,968 rows", 40)
    page.fill("#search", "shower stall")
    assert "262284001" in page.inner_text("main")
