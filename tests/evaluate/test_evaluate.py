"""Scores, options and reports."""

import json
import pickle
import re
import subprocess
import sys

import msgspec
import pytest

from tests.support.helpers import cli, cli_json, write_json
from vqax_tools.errors import VqaxError
from vqax_tools.evaluate import compare, evaluate, evaluate_vqa_hat
from vqax_tools.evaluate.report import render_reports


@pytest.mark.slow
@pytest.mark.parametrize("subset", ["all", "majority", "any"])
def test_published_predictions_give_the_expected_scores_without_java(shared, text_release, subset):
    arguments = [shared / "nlxgpt/predictions_test_full.json", "--release", text_release.path, "--subset", subset]
    report = cli_json("evaluate", *arguments, env={"PATH": ""})
    expected = json.loads((shared / "nlxgpt/expected_scores.json").read_text())["vqax"][subset]
    assert {key: report[key] for key in expected} == pytest.approx(expected, abs=1e-6)
    assert report["accuracy"] == pytest.approx(78.7703, abs=1e-4)
    low, high = report["intervals"]["cider"]
    assert low < report["cider"] < high
    assert report["signature"].startswith(
        f"release:{text_release.digest[:12]}|split:vqa-x/test|subset:{subset}|answers:vqa|explains:unstated|"
        "tok:ptb-3.4.1|bleu:closest|meteor:1.5|rouge:l-1.2|cider:d|bootstrap:1000|seed:0|"
    )
    assert report["spice"] is None


def test_short_activity_labels_count_only_when_the_file_uses_them(small_release, score):
    rows = list(small_release.rows("act-x", "test"))
    short = [{"id": int(row.id), "answer": row.answer.split(",")[0]} for row in rows]
    report = score(short, answer_column="answer")
    assert report.accuracy == 100
    assert "answers:short-labels" in report.signature
    wrong_detail = [record | {"answer": record["answer"] + ", other"} for record in short]
    assert score(wrong_detail).accuracy < 100


def test_comparison_marks_real_differences_only(records, rows, small_release, tmp_path):
    perfect = [{"id": row.id, "answer": row.answer, "explanation": row.explanations[0]} for row in rows]
    documents = {"base": records, "same": records, "50%_<b>": perfect}
    files = [write_json(tmp_path / f"{name}.json", document) for name, document in documents.items()]
    reports = compare(files, small_release, per_item=True, answer_column="answer", explanation_column="explanation")
    base, same, better = reports
    assert base.p_values == {}
    assert set(same.p_values.values()) == {1}
    assert better.p_values["cider"] < 0.01
    assert better.per_item[rows[0].id]["rouge_l"] == pytest.approx(100)

    def without_padding(style):
        return re.sub(" +", " ", render_reports(reports, style))

    assert r"50\%\_$<$b$>$ & 15 & 100.00 $\pm$0.00*" in without_padding("latex")
    assert r"| 50%\_\<b\> | 15 |" in without_padding("markdown")
    same_row = render_reports(reports).splitlines()[2]
    assert same_row.startswith("same")
    assert "*" not in same_row


@pytest.mark.slow
def test_several_systems_on_the_command_line(records, small_release, tmp_path):
    files = [write_json(tmp_path / f"{name}.json", records) for name in ("first", "second")]
    arguments = ["evaluate", *files, "--release", small_release.path]
    assert [system["name"] for system in cli_json(*arguments)["systems"]] == ["first", "second"]
    assert r"\begin{tabular}" in cli(*arguments, "--format", "latex").stdout


def test_reciting_model_is_exposed(records, score, small_release):
    recited = next(small_release.rows("vqa-x", "train")).explanations[0].upper() + "!"
    report = score([record | {"explanation": recited} for record in records])
    assert (report.copied_from_train, report.across_questions.changed) == (100, 0)
    assert score(records).copied_from_train == 0


def test_a_report_is_plain_data(records, score):
    report = score(records)
    assert msgspec.to_builtins(report)["cider"] == report.cider
    assert pickle.loads(pickle.dumps(report)) == report


def test_a_mistyped_keyword_is_an_error(records, score, small_release):
    assert score(records, subset="majority").items < score(records).items
    with pytest.raises(TypeError, match="subsets"):
        score(records, subsets="majority")
    with pytest.raises(TypeError, match="subsets"):
        compare(["model.json"], small_release, subsets="majority")
    with pytest.raises(TypeError, match="grids"):
        evaluate_vqa_hat(["maps"], "hat", grids=7)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"subset": "most"}, "Unknown subset 'most'"),
        ({"captions": "whole"}, "Unknown captions 'whole'"),
        ({"explains": True}, "Unknown explains True"),
        ({"grid": 1}, "from 2 to 64"),
        ({"resamples": -1}, "cannot be negative"),
        ({"compare_maps": "other.npz"}, "no maps to hold to --compare-maps"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(records, score, options, message):
    with pytest.raises(VqaxError, match=message):
        score(records, **options)


def test_a_subset_needs_answers(records, score, small_release):
    with pytest.raises(VqaxError, match="narrows explanations, not maps"):
        evaluate(None, small_release, maps="maps.npz", subset="any")
    with pytest.raises(VqaxError, match="has no answers, so there is no any subset"):
        score([{"id": record["id"], "explanation": "it is"} for record in records], subset="any")


def test_a_repeated_subset_is_refused():
    done = cli("evaluate", "model.json", "--release", "release", "--subset", "any", "--subset", "all", code=2)
    assert "--subset is given 2 times" in done.stderr


def test_the_options_import_nothing_heavy():
    program = "import sys, vqax_tools.cli.evaluate; print({'numpy', 'pyarrow', 'PIL'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
