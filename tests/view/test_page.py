"""The page, in a real browser."""

import numpy as np
import pytest

from tests.evaluate.own_releases import own_release, own_row
from tests.support.helpers import HOSTILE, with_report, write_json
from vqax_tools.view import view


@pytest.fixture
def open_page(browser, tmp_path):
    """Writes and opens a page. The test fails if the page logs anything or asks for another address."""
    page = browser.new_page(viewport={"width": 1360, "height": 800})
    problems = []

    def note_outside_request(request):
        if not request.url.startswith(("data:", "file:")):
            problems.append(request.url)

    page.on("pageerror", problems.append)
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", note_outside_request)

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
    for layer, width in {"mask 2": 96, "exp-att": 9}.items():
        page.fill("#search", rows[-1].id)
        page.get_by_role("button", name=layer).click()
        overlay = page.locator("img.overlay")
        assert overlay.evaluate("image => image.decode().then(() => image.naturalWidth)") == width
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


def test_rows_without_answers_or_explanations_are_drawn(open_page, tmp_path):
    rows = [own_row("a#1", answer="", explanations=[]), own_row("b/2", question=None, explanations=[])]
    release = own_release(tmp_path / "release", {"test": rows}, title="Küche <X>")
    predictions = write_json(tmp_path / "model.json", [{"id": row.id, "answer": "pan"} for row in rows])
    page = open_page(release, predictions=predictions, answer_column="answer")
    assert page.inner_text("h1") == f"Küche <X>, {release.digest[:12]}"
    assert page.locator("article .model").all_inner_texts() == ["Model: pan", "Model (right): pan"]
    assert "model.json: read id, answer." in page.inner_text("#notes")
