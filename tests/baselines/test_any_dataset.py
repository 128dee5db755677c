"""Datasets of any name and language, with rows that lack an explanation or an answer."""

from functools import partial

import pytest

from tests.baselines.support import SMALL, json_lines, own_release, remove_answers, remove_explanations, weights
from tests.support.own_dataset import Kitchen, noise_photo
from vqax_baselines.checkpoint import load_checkpoint
from vqax_baselines.predict import predict
from vqax_baselines.reproduce import run_baselines
from vqax_baselines.validation import validate
from vqax_baselines.validation.report import render_validation
from vqax_tools.errors import VqaxError

pytestmark = pytest.mark.slow


@pytest.fixture
def kitchen(small_release, tmp_path):
    return partial(own_release, small_release, tmp_path / "kitchen")


@pytest.fixture
def train(run):
    return partial(run, "run", dataset=None, max_steps=4)


@pytest.fixture
def validate_briefly(tiny_backbone):
    return partial(validate, backbone=tiny_backbone, changes=SMALL | {"explain_steps": 3})


@pytest.mark.parametrize("has_questions", [True, False])
def test_the_baselines_follow_the_datasets_info(kitchen, tiny_backbone, tmp_path, has_questions):
    release = kitchen(has_questions=has_questions)
    result = run_baselines(release, tmp_path / "out", backbone=tiny_backbone, max_steps=1, changes=SMALL)
    names = [report.name for report in result.datasets["kitchen-x"]]
    assert ("pjx-finetuned" in names) == has_questions
    tensors = load_checkpoint(tmp_path / "out/kitchen-x/runs/pjx").tensors
    assert ("answerer.embedding.weight" in tensors) == has_questions


def test_rows_without_an_explanation_or_an_answer_are_counted_and_not_learnt(kitchen, train, tmp_path):
    def change(parts):
        remove_explanations(parts["train"][:5])
        remove_answers(parts["train"][5:6])
        parts["train"][5].explanations = ["zebra"]
        parts["train"][5].explanation_annotators = [None]

    release = kitchen(change)
    report = train(release=release)
    assert report.train_rows == release.part("kitchen-x", "train").counts.rows - 6
    assert report.notes[:2] == [
        "1 row of train has no answer. Such rows are not used.",
        "5 rows of train have no explanation. The explainer does not use such rows.",
    ]
    vocabularies = load_checkpoint(tmp_path / "run").state["vocabularies"]
    assert "" not in vocabularies["answers"]
    assert "zebra" not in vocabularies["words"]


@pytest.mark.parametrize(
    ("remove", "cause"), [(remove_answers, "has no answers"), (remove_explanations, "an answer and an explanation")]
)
def test_a_split_with_nothing_to_learn_is_refused(kitchen, train, tmp_path, remove, cause):
    with pytest.raises(VqaxError, match=cause):
        train(release=kitchen(lambda parts: remove(parts["train"])))
    assert not (tmp_path / "run").exists()


def test_a_val_split_without_explanations_counts_as_absent(small_release, run, tmp_path):
    unexplained = own_release(small_release, tmp_path / "a", lambda parts: remove_explanations(parts["val"]))
    absent = own_release(small_release, tmp_path / "b", lambda parts: parts.pop("val"))
    report = run("run-a", release=unexplained, dataset=None)
    assert report.notes[0].endswith("that split is not used.")
    assert report.val_loss == run("run-b", release=absent, dataset=None).val_loss > 0


def test_one_row_is_enough_to_train_on(kitchen, train, tmp_path):
    def change(parts):
        del parts["val"]
        del parts["train"][1:]

    report = train(release=kitchen(change))
    assert report.notes[0] == "train has too few images to hold any out, so the last weights are kept."
    assert report.val_loss is None
    assert weights(tmp_path / "run")


def test_a_hidden_test_split_is_predicted_but_not_scored(kitchen, train, validate_briefly, tmp_path):
    def hide(parts):
        remove_answers(parts["test"])
        remove_explanations(parts["test"])

    release = kitchen(hide)
    run = train(release=release).out
    assert predict(run, release, tmp_path / "out").items == 15
    with pytest.raises(VqaxError, match="15 rows have no true answer to explain"):
        predict(run, release, tmp_path / "true", explain="true")
    with pytest.raises(VqaxError, match="cannot be scored"):
        run_baselines(release, tmp_path / "baselines")

    (result,) = validate_briefly(release).datasets
    assert result.notes == ["15 rows of test have no answer. Such rows are not judged."]
    assert {suspect.split for suspect in result.suspects} == {"train", "val"}


def test_any_id_names_a_map_inside_the_folder(kitchen, train, tmp_path):
    def change(parts):
        for row, row_id in zip(parts["test"], ["../a/1", "b/1", "7.jpg#2r1c"], strict=False):
            row.id = row_id

    release = kitchen(change)
    predict(train(release=release).out, release, tmp_path / "out")
    names = {path.name for path in (tmp_path / "out/exp-att").iterdir()}
    assert len(names) == 15
    assert {"%2E.%2Fa%2F1.npy", "b%2F1.npy", "7.jpg#2r1c.npy"} <= names


@pytest.mark.parametrize(("sentence", "alphabet"), [("它有很长的脖子", "它有很长的脖子"), ("🦒!", "")])
def test_text_without_spaces_or_letters(kitchen, train, validate_briefly, tmp_path, sentence, alphabet):
    def change(parts):
        for rows in parts.values():
            for row in rows:
                row.question = sentence
                row.explanations = [sentence] * len(row.explanations)

    release = kitchen(change, language="zh")
    predict(train(release=release).out, release, tmp_path / "out", beam=2)
    for record in json_lines(tmp_path / "out/predictions.jsonl"):
        assert set(record["explanation"]) <= set(alphabet)
        assert bool(record["explanation"]) == bool(alphabet)
    assert "text scores assume English" in render_validation(validate_briefly(release))


def test_validation_counts_the_rows_that_it_does_not_judge(kitchen, validate_briefly):
    release = kitchen(lambda parts: remove_explanations(parts["test"][:1]), language="en-GB")
    (result,) = validate_briefly(release).datasets
    assert result.notes == ["1 row of test has no explanation. Such rows are not judged."]
    assert result.held_out_rows == 14


def test_validation_refuses_a_release_without_explanations(kitchen, validate_briefly):
    def change(parts):
        for rows in parts.values():
            remove_explanations(rows)

    with pytest.raises(VqaxError, match="has both an answer and an explanation"):
        validate_briefly(kitchen(change))


def test_validation_names_linked_photos_that_are_absent(kitchen, validate_briefly, tmp_path, monkeypatch):
    monkeypatch.setenv("VQAX_CACHE", str(tmp_path / "cache"))
    with pytest.raises(VqaxError, match=r"links \d+ photos that were not found.*--photos"):
        validate_briefly(kitchen(embedded=False))


def test_rows_whose_photo_was_removed_are_counted_and_left_out(tiny_backbone, validate_briefly, tmp_path):
    own = Kitchen(tmp_path)
    lines = ["id,split,image,question,answer,explanation"]
    for number in range(40):
        own.write(f"photos/{number}.jpg", noise_photo(number))
        lines.append(f"{number},{'train' if number < 30 else 'test'},photos/{number}.jpg,Hot?,yes,it steams {number}")
    fixes = own.write("../fixes.csv", "id,action,reason\n1,drop-photo,asked\n35,drop-photo,asked\n")
    own.build("\n".join(lines), corrections=fixes)

    result = run_baselines(own.out, tmp_path / "out", backbone=tiny_backbone, max_steps=1, changes=SMALL)
    assert "1 row of train has no photo" in " ".join(result.notes)
    report = predict(tmp_path / "out/kitchen-x/runs/pjx", own.out, tmp_path / "predicted")
    assert report.items == 9
    assert "1 row has no photo" in report.notes[0]
    assert "1 row of test has no photo" in render_validation(validate_briefly(own.out))
