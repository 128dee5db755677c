"""One model's four predictions, as people's files have them. Two of its answers are right."""

import json

import pandas as pd
import pytest

from tests.evaluate.own_releases import INPUTS
from tests.support.helpers import cli_json
from vqax_tools.errors import VqaxError
from vqax_tools.evaluate import evaluate

FILES = INPUTS / "predictions"
RIGHT = json.loads((FILES / "right.json").read_text())
WITH_BOTH = """colon.json in_answer.json in_explanation.json labelled.json lead_because.json reason_first.json eos.json
    pandas_list.csv pred_explain.json output.csv predict.json e-vil.jsonl flat.json llava.jsonl""".split()


def scored_texts(source, release, **options):
    items = evaluate(source, release, resamples=0, per_item=True, **options).per_item
    return [{"id": key, "answer": item["answer"], "explanation": item["explanation"]} for key, item in items.items()]


@pytest.mark.parametrize("name", WITH_BOTH)
def test_answers_and_explanations_are_found(four_rows, name):
    found = scored_texts(FILES / name, four_rows)
    assert [record | {"explanation": record["explanation"].rstrip(".")} for record in found] == RIGHT


@pytest.mark.parametrize("name", ["text.jsonl", "lmms.jsonl", "vlmevalkit.tsv", "wrapped.json"])
def test_answers_alone_are_found(four_rows, name):
    report = evaluate(FILES / name, four_rows)
    assert (report.accuracy, report.cider) == (50, None)


def test_a_workbook_of_vlmevalkit(four_rows, tmp_path):
    table = pd.read_csv(FILES / "vlmevalkit.tsv", sep="\t")
    table["answer"] = [str([answer] * 10) for answer in table["answer"]]
    table.to_excel(tmp_path / "model.xlsx", index=False)
    assert evaluate(tmp_path / "model.xlsx", four_rows).accuracy == 50


def test_lmms_eval_without_its_documents(four_rows):
    samples = []
    for number, record in enumerate(RIGHT):
        text = f"{record['answer']} because {record['explanation']}"
        submission = {"question_id": int(record["id"]), "answer": text}
        samples.append({"doc_id": number, "resps": [[text]], "filtered_resps": [text], "submission": submission})
    assert scored_texts(samples, four_rows) == RIGHT


def test_objects_from_python(four_rows):
    frame = pd.DataFrame(RIGHT)
    by_id = {int(record["id"]): f"{record['answer']} because {record['explanation']}" for record in RIGHT}
    for source in (RIGHT, frame, frame.set_index("id"), frame.to_dict("list"), by_id, pd.Series(by_id)):
        assert scored_texts(source, four_rows) == RIGHT
    with pytest.raises(VqaxError, match="record 1: expected an object with named fields and an id"):
        evaluate(["yes", "tennis", "horse", "yes"], four_rows)


@pytest.mark.parametrize("placeholder", ["None", "nan", float("nan"), None, " ", "</s>"])
def test_blanks_make_a_report_partial(four_rows, placeholder):
    report = evaluate([*RIGHT[:3], RIGHT[3] | {"explanation": placeholder}], four_rows, per_item=True)
    assert (report.partial, report.reading.blank, report.per_item["4001"]["explanation"]) == (True, 1, "")
    assert "|partial:3/4|blank:1|" in report.signature


def test_e_vil_explains_only_right_answers(four_rows):
    assert evaluate(FILES / "none.jsonl", four_rows).reading.blank == 2


@pytest.mark.parametrize("header", ["answer", "pred", "output", "llava"])
def test_true_answers_are_scored_only_when_named(four_rows, header):
    truth = [{"id": row.id, header: row.answer.upper()} for row in four_rows.rows("vqa-x", "test")]
    with pytest.raises(VqaxError, match=f"the release's own answers.*--answer-column {header}"):
        evaluate(truth, four_rows)
    assert evaluate(truth, four_rows, answer_column=header).accuracy == 100


def test_references_are_scored_only_when_named(four_rows):
    rows = four_rows.rows("vqa-x", "test")
    truth = [{"id": row.id, "caption": f"{row.answer} because {row.explanations[1]} ."} for row in rows]
    with pytest.raises(VqaxError, match=r"the release's own explanations.*--text-column caption"):
        evaluate(truth, four_rows)
    assert evaluate(truth, four_rows, text_column="caption").bleu4 == pytest.approx(100)


def test_two_columns_that_differ_are_not_guessed_between(four_rows):
    records = [record | {"output": "zebra"} for record in RIGHT]
    with pytest.raises(VqaxError, match=r"both 'answer' and 'output'.*--answer-column"):
        evaluate(records, four_rows)
    assert evaluate(records, four_rows, answer_column="output").accuracy == 25


def test_the_report_shows_its_parsing(four_rows):
    report = evaluate(FILES / "labelled.json", four_rows)
    assert "|parse:labels|" in report.signature
    assert report.notes[-1] == (
        "labelled.json: parsed (labels 4); 0 blank, 0 unparsed. Id 1001 has answer 'yes' and explanation "
        r"'the street is wet', from 'Answer: yes\nExplanation: the street is wet'."
    )


def test_what_records_state_about_the_run(four_rows):
    report = evaluate([record | {"explains": "TRUE", "trained_on_split": True} for record in RIGHT], four_rows)
    assert "|trained-on-split|answers:vqa|explains:true|" in report.signature
    assert any("was trained on vqa-x/test" in note for note in report.notes)


def test_predictions_for_more_than_the_release_holds(four_rows):
    more = [*RIGHT, RIGHT[0] | {"id": "5001"}]
    with pytest.raises(VqaxError, match="add --partial"):
        evaluate(more, four_rows)
    assert "|extra-ids:1|" in evaluate(more, four_rows, partial=True).signature
    with pytest.raises(VqaxError, match="1 of 4 ids is not in"):  # it may be a mistyped 1001
        evaluate(more[1:], four_rows, partial=True)


@pytest.mark.slow
def test_columns_are_named_on_the_command_line(four_rows, tmp_path):
    pd.DataFrame(RIGHT).set_axis(["nr", "a", "b"], axis=1).to_csv(tmp_path / "p.csv", index=False)
    names = ["--id-column", "nr", "--answer-column", "a", "--explanation-column", "b"]
    assert cli_json("evaluate", tmp_path / "p.csv", "--release", four_rows.path, *names)["accuracy"] == 50
    page = cli_json("view", four_rows.path, "--out", tmp_path / "p.html", "--predictions", tmp_path / "p.csv", *names)
    assert "p.csv: read 'nr' as id, 'a' as answer, 'b' as explanation." in page["notes"]
