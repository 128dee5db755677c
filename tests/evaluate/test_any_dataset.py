"""Datasets with their own rule for answers, in other languages, and with rows that lack answers or explanations."""

import json

import pytest

from tests.evaluate.own_releases import own_release, own_row
from vqax_tools.errors import VqaxError
from vqax_tools.evaluate.report import render_reports
from vqax_tools.schema import AnswerRule, Column

A_OKVQA = {
    "answer_rule": AnswerRule(
        normalize=False, votes="all", exempt_column="difficult_direct_answer", choices_column="choices"
    ),
    "extra_columns": [Column("choices", "string", is_list=True), Column("difficult_direct_answer", "bool")],
}
TEXT = "it has a long handle"


@pytest.fixture
def quiz(tmp_path):
    """Three rows like A-OKVQA's, of which "hard" does not count for direct answers."""
    rows = []
    for row_id in ("aB", "Ab", "hard"):
        extra = {"choices": ["pan", "pot"], "difficult_direct_answer": row_id == "hard"}
        rows.append(own_row(row_id, answers=["pan"] * 8 + ["skillet"] * 2, extra=extra))
    return own_release(tmp_path / "quiz", {"test": rows}, **A_OKVQA)


def test_official_results_give_both_accuracies(quiz, score_as_named):
    results = {
        "aB": {"multiple_choice": "pan", "direct_answer": "skillet"},
        "Ab": {"multiple_choice": "pot", "direct_answer": "Pan"},
        "hard": {"multiple_choice": "pan", "direct_answer": "pan"},
    }
    report = score_as_named(results, quiz, per_item=True)
    assert report.accuracy == pytest.approx(100 * (2 / 3 + 0) / 2)
    assert report.accuracy_multiple_choice == pytest.approx(100 * 2 / 3)
    assert report.per_item["hard"]["accuracy_multiple_choice"] == 100
    assert "accuracy" not in report.per_item["hard"]
    assert set(report.intervals) > {"accuracy", "accuracy_multiple_choice"}
    assert "|answers:votes-exact|exempt:difficult_direct_answer|" in report.signature
    assert "Multiple choice" in render_reports([report])


def test_either_field_is_enough(quiz, score_as_named):
    choices = score_as_named({row_id: {"multiple_choice": "pan"} for row_id in ("aB", "Ab", "hard")}, quiz)
    assert (choices.accuracy, choices.accuracy_multiple_choice) == (None, 100)
    for field in ("direct_answer", "answer"):
        direct = score_as_named({row_id: {field: "pan"} for row_id in ("aB", "Ab", "hard")}, quiz)
        assert (direct.accuracy, direct.accuracy_multiple_choice) == (100, None)


def test_only_an_exempt_row_may_lack_its_direct_answer(quiz, score_as_named):
    both = {"multiple_choice": "pan", "direct_answer": "pan"}
    assert score_as_named({"aB": both, "Ab": both, "hard": {"multiple_choice": "pan"}}, quiz).accuracy == 100
    with pytest.raises(VqaxError, match="record Ab: no answer"):
        score_as_named({"aB": both, "Ab": {"multiple_choice": "pan"}, "hard": both}, quiz)

    report = score_as_named({"aB": {"direct_answer": "pan"}, "Ab": {"direct_answer": "pan"}}, quiz)
    assert report.accuracy == 100
    assert "partial" not in report.signature
    with pytest.raises(VqaxError, match=r"has no prediction \(hard\)"):
        score_as_named({"aB": both, "Ab": both}, quiz)


@pytest.mark.parametrize("choice", ["A", 0, "Pan"])
def test_a_choice_that_was_not_offered_is_refused(quiz, score_as_named, choice):
    results = {"aB": {"multiple_choice": choice}, "Ab": {"multiple_choice": "pan"}, "hard": {"multiple_choice": ""}}
    with pytest.raises(VqaxError, match=f"in 1 row, multiple_choice is not one of the choices .'{choice}' for aB"):
        score_as_named(results, quiz)


def test_choices_decide_the_subset_where_there_is_no_direct_answer(quiz, score_as_named):
    choices = {"aB": "pan", "Ab": "pot", "hard": "pan"}
    results = {row_id: {"multiple_choice": choice, "explanation": TEXT} for row_id, choice in choices.items()}
    assert score_as_named(results, quiz, subset="majority").items == 2


def test_real_a_okvqa_is_scored_as_its_authors_describe(shared, score_as_named, tmp_path):
    questions = json.loads((shared / "a-okvqa/aokvqa_v1p0_val.json").read_text())
    rows = []
    results = {}
    direct_credits = []
    for question in questions:
        extra = {name: question[name] for name in ("choices", "difficult_direct_answer")}
        answer = question["choices"][question["correct_choice_idx"]]
        rows.append(own_row(question["question_id"], answer=answer, answers=question["direct_answers"], extra=extra))
        guess = question["choices"][0]
        results[question["question_id"]] = {"multiple_choice": guess, "direct_answer": guess}
        if not question["difficult_direct_answer"]:
            direct_credits.append(min(1, question["direct_answers"].count(guess) / 3))
    report = score_as_named(results, own_release(tmp_path / "release", {"test": rows}, **A_OKVQA), resamples=0)
    right_choices = sum(row.answer == row.extra["choices"][0] for row in rows)
    assert len(direct_credits) == 1145 - 70
    assert report.accuracy == pytest.approx(100 * sum(direct_credits) / len(direct_credits))
    assert report.accuracy_multiple_choice == pytest.approx(100 * right_choices / 1145)


def test_rows_without_an_explanation_or_an_answer_are_left_out_and_counted(score_as_named, tmp_path):
    rows = [own_row("1"), own_row("2", explanations=[]), own_row("3", answer=""), own_row("4", answer="")]
    release = own_release(tmp_path / "release", {"test": rows})
    report = score_as_named(
        [{"id": row.id, "answer": "pan", "explanation": TEXT} for row in rows], release, per_item=True
    )
    assert (report.accuracy, report.items, report.rouge_l) == (100, 3, pytest.approx(100))
    assert "|answered:2/4|explained:3/4|" in report.signature
    assert "kitchen-x/test: 1 row has no explanation and is left out of the text scores." in report.notes
    assert "kitchen-x/test: 2 rows have no answer and are left out of the accuracy." in report.notes
    assert report.per_item["2"]["accuracy"] == 100
    assert "rouge_l" not in report.per_item["2"]
    assert "accuracy" not in report.per_item["3"]


@pytest.mark.parametrize(
    ("row_fields", "predicted", "message"),
    [
        ({"answer": "", "explanations": []}, {"answer": "pan"}, "no answers and no explanations.*hidden test set"),
        ({"answer": ""}, {"answer": ""}, "has only answers, and kitchen-x/test has none"),
        ({"explanations": []}, {"explanation": TEXT}, "has only explanations, and kitchen-x/test has none"),
    ],
)
def test_a_split_with_nothing_to_score_against_is_refused(score_as_named, tmp_path, row_fields, predicted, message):
    release = own_release(tmp_path / "release", {"test": [own_row("1", **row_fields)]})
    with pytest.raises(VqaxError, match=message):
        score_as_named([{"id": "1"} | predicted], release)


def test_the_half_that_a_split_has_is_scored(score_as_named, tmp_path):
    predictions = [{"id": "1", "answer": "pan", "explanation": TEXT}]
    report = score_as_named(predictions, own_release(tmp_path / "a", {"test": [own_row("1", explanations=[])]}))
    assert (report.accuracy, report.rouge_l) == (100, None)
    assert "kitchen-x/test has no explanations, so no text was scored." in report.notes
    report = score_as_named(predictions, own_release(tmp_path / "b", {"test": [own_row("1", answer="")]}))
    assert (report.accuracy, report.rouge_l) == (None, pytest.approx(100))
    assert "kitchen-x/test has no answers, so there is no accuracy." in report.notes


@pytest.mark.parametrize(("language", "warns"), [(None, False), ("en", False), ("en-GB", False), ("de", True)])
def test_another_language_is_warned_of(score_as_named, tmp_path, language, warns):
    release = own_release(tmp_path / "release", {"test": [own_row("1")]}, language=language)
    notes = " ".join(score_as_named([{"id": "1", "answer": "pan"}], release).notes)
    assert ("the tokenizer, METEOR, SPICE and answer normalisation assume English" in notes) == warns
