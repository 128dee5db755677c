"""What `view` reads and writes, without a browser."""

import hashlib
import inspect
import json
import os
import re

import numpy as np
import pytest

from tests.evaluate.own_releases import own_release, own_row
from tests.support.helpers import cli, cli_json, picture, write_json
from vqax_tools.cli import view as view_command
from vqax_tools.errors import VqaxError
from vqax_tools.schema import AnswerRule
from vqax_tools.view import view


@pytest.fixture
def page(tmp_path):
    return tmp_path / "page.html"


@pytest.fixture
def kitchen(tmp_path):
    return own_release(tmp_path / "kitchen", {"test": [own_row("1")]})


def data_of(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page.read_text())[1])


def test_only_its_own_unchanged_page_is_replaced(kitchen, small_release, page):
    view(kitchen, page)
    view(small_release, page, limit=2)
    assert len(data_of(page)["rows"]) == 2
    for own_text in (page.read_text().replace("<h1>", "<h1>My notes on "), "<p>My thesis</p>"):
        page.write_text(own_text)
        with pytest.raises(VqaxError, match="is not what `view` wrote there"):
            view(kitchen, page)
        assert page.read_text() == own_text


def test_someones_file_is_refused_before_any_work(page):
    page.write_text("<p>My thesis</p>")
    with pytest.raises(VqaxError, match="left alone"):
        view("no such release", page)


@pytest.mark.slow
def test_doubtful_captions_are_settled_by_the_option_that_the_error_names(kitchen, page, tmp_path):
    predictions = write_json(tmp_path / "model.json", [{"id": "1", "caption": "zebra because it is striped"}])
    arguments = ["view", kitchen.path, "--out", page, "--predictions", predictions]
    assert "--captions full" in cli(*arguments, code=1).stderr
    assert cli_json(*arguments, "--captions", "full")["rows"] == 1
    (row,) = data_of(page)["rows"]
    assert (row["said"], row["because"], row["right"]) == ("zebra", "it is striped", False)


def test_repeated_predictions_are_refused(page):
    done = cli("view", "release", "--out", page, "--predictions", "a.json", "--predictions", "b.json", code=2)
    assert "--predictions is given 2 times" in done.stderr


def test_the_command_and_the_function_have_one_limit():
    limits = {inspect.signature(function).parameters["limit"].default for function in (view, view_command.view)}
    assert len(limits) == 1


def test_notes_say_what_was_read_and_lacks_without_naming_folders(kitchen, page, tmp_path):
    name = os.fsdecode(b"caf\xe9.json")
    predictions = write_json(tmp_path / name, [{"qid": "1", "answer": "pot", "question": "What?"}])
    notes = view(kitchen, page, predictions=predictions).notes
    assert notes == [
        "1 row is shown without its linked photo. Name the photos with --photos.",
        r"caf\udce9.json: read 'qid' as id, answer; ignored 'question'.",
        r"caf\udce9.json: taken as written; 0 blank, 0 unparsed. Id 1 has answer 'pot'.",
    ]
    assert data_of(page)["notes"] == notes


def test_the_truth_in_place_of_a_model_stops_the_page(kitchen, page, tmp_path):
    predictions = write_json(tmp_path / "model.json", [{"id": "1", "explanation": "It has a long handle."}])
    with pytest.raises(VqaxError, match="the release's own explanations"):
        view(kitchen, page, predictions=predictions)
    assert not page.exists()


@pytest.mark.parametrize(("rule", "is_right"), [(AnswerRule(), True), (AnswerRule(normalize=False), False)])
def test_right_answers_follow_the_datasets_rule(page, tmp_path, rule, is_right):
    release = own_release(tmp_path / "release", {"test": [own_row("1")]}, answer_rule=rule)
    view(release, page, predictions=[{"id": "1", "answer": "A pan"}], answer_column="answer")
    assert data_of(page)["rows"][0]["right"] == is_right


def test_without_questions_a_map_may_be_named_after_its_image(page, tmp_path):
    release = own_release(tmp_path / "release", {"test": [own_row("08_1", image_id="08")]}, has_questions=False)
    np.savez(tmp_path / "maps.npz", **{"08": np.eye(3)})
    view(release, page, maps=tmp_path / "maps.npz")
    assert list(data_of(page)["rows"][0]["maps"]) == ["exp-att"]


def test_different_photos_with_one_file_name_stay_apart(page, tmp_path):
    rows = []
    for row_id, photo in {"1": picture((64, 48)), "2": picture((20, 60))}.items():
        rows.append(own_row(row_id, image=photo, image_sha256=hashlib.sha256(photo).hexdigest()))
    view(own_release(tmp_path / "release", {"test": rows}, embedded=True), page)
    data = data_of(page)
    first, second = (data["photos"][row["photo"]] for row in data["rows"])
    assert first != second


def test_a_split_is_shown_of_the_datasets_that_have_it(edited, kitchen, page):
    view(edited, page, split="val")
    assert {row["part"] for row in data_of(page)["rows"]} == {"vqa-x/val"}
    with pytest.raises(VqaxError, match="has no kitchen-x/val"):
        view(kitchen, page, split="val")
