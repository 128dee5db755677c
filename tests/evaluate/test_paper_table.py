"""Metrics on request, the row of correct answers, e-ViL's scores and the breakdowns."""

import json
from dataclasses import replace
from statistics import harmonic_mean

import pytest

from tests.evaluate.own_releases import INPUTS, own_release, own_row
from tests.support.helpers import cli_json
from vqax_tools.errors import VqaxError
from vqax_tools.evaluate import evaluate
from vqax_tools.evaluate.report import render_reports
from vqax_tools.metrics.definition import Metric
from vqax_tools.metrics.inputs import Texts
from vqax_tools.metrics.registry import METRICS
from vqax_tools.metrics.score import Score
from vqax_tools.schema import AnswerRule

MODEL = INPUTS / "predictions/right.json"


@pytest.fixture
def toy_calls(monkeypatch):
    """SPICE is replaced by a tenth of the number of words. The list gets an entry for each computation."""
    calls = []

    def compute(texts):
        calls.append(len(texts.hypotheses))
        return {"spice": Score.mean_of([len(text.split()) / 10 for text in texts.hypotheses])}

    toy = Metric(titles={"spice": "SPICE"}, needs=Texts, compute=compute, higher_is_better=True, on_request=True)
    for name in [name for name, metric in METRICS.items() if metric.on_request]:
        monkeypatch.setitem(METRICS, name, replace(METRICS[name], on_request=False, compute=lambda texts: {}))
        monkeypatch.setitem(METRICS, name, replace(METRICS[name], why_unavailable=None))
    monkeypatch.setitem(METRICS, "spice", toy)
    return calls


def test_a_slow_metric_runs_on_request_and_once_for_both_rows(four_rows, toy_calls):
    plain = evaluate(MODEL, four_rows)
    assert (plain.spice, plain.correct, toy_calls) == (None, None, [])
    report = evaluate(MODEL, four_rows, metrics="all")
    assert (report.spice, report.correct.spice) == pytest.approx((57.5, 55))
    assert toy_calls == [4]
    assert report.correct.cider == evaluate(MODEL, four_rows, subset="majority").cider
    assert "right, correct (majority)" in render_reports([report])
    assert report.s_e is None  # it has no BERTScore


def test_a_metric_that_cannot_run_is_an_error(four_rows, toy_calls, monkeypatch):
    with pytest.raises(VqaxError, match="Unknown metric 'spicy'"):
        evaluate(MODEL, four_rows, metrics="spice,spicy")
    with pytest.raises(VqaxError, match="Cannot compute spice for wrapped: it scores texts"):
        evaluate(INPUTS / "predictions/wrapped.json", four_rows, metrics=["spice"])
    monkeypatch.setitem(METRICS, "spice", replace(METRICS["spice"], why_unavailable=lambda: "it needs Java"))
    with pytest.raises(VqaxError, match="Cannot compute spice: it needs Java"):
        evaluate(MODEL, four_rows, metrics="all")


@pytest.mark.slow
def test_e_vil_scores_follow_from_the_correct_row(four_rows):
    arguments = ["evaluate", MODEL, "--release", four_rows.path, "--metrics", "spice,bertscore", "--correct", "any"]
    report = cli_json(*arguments, adding="tests.evaluate.toy_slow_metrics")
    correct = report["correct"]
    overlap = harmonic_mean([correct[key] for key in ("meteor", "rouge_l", "cider", "spice")])
    explanation_score = harmonic_mean([overlap, correct["bertscore"]])
    assert [report["s_t"], report["s_e"], report["s_o"]] == pytest.approx(
        [50, explanation_score, explanation_score / 2]
    )


@pytest.mark.slow
def test_one_run_gives_both_published_rows(shared, text_release):
    report = evaluate(shared / "nlxgpt/predictions_test_full.json", text_release, correct="majority")
    expected = json.loads((shared / "nlxgpt/expected_scores.json").read_text())["vqax"]
    for row in (report, report.correct):
        assert {key: getattr(row, key) for key in expected["all"]} == pytest.approx(expected[row.subset], abs=1e-6)
    assert (report.accuracy_majority, report.accuracy_any) == pytest.approx((100 * 1477 / 1968, 100 * 1635 / 1968))


def test_breakdowns_have_counts(four_rows):
    report = evaluate(MODEL, four_rows, subset="majority")
    group = report.by_question_type["what sport"]
    assert (group.items, group.scores["accuracy"], group.counts["cider"]) == (1, 100, 1)
    assert "cider" not in report.by_question_type["what animal"].scores


def test_an_answer_type_shows_how_many_items_it_rests_on(tmp_path):
    release = own_release(tmp_path / "release", {"test": [own_row("1", answer_type="number")]})
    assert "0.00 (1 item)" in render_reports([evaluate({"1": {"answer": "7"}}, release)])


@pytest.mark.parametrize("answers", [["pan"], ["pan"] * 2, ["pan"] * 3, ["pan", "pan", "pot"]])
def test_a_perfect_model_scores_100_with_few_annotators(tmp_path, answers):
    rows = {"test": [own_row("1", answers=answers)]}
    release = own_release(tmp_path / "release", rows, answer_rule=AnswerRule(votes="leave-one-out"))
    assert evaluate({"1": {"answer": "pan"}}, release, answer_column="answer").accuracy == 100
    assert evaluate({"1": {"answer": "wok"}}, release).accuracy == 0
