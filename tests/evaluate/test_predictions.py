"""Reading predictions."""

import json
import os

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.evaluate.own_releases import own_release, own_row
from tests.support.helpers import write_json
from vqax_tools.errors import VqaxError


def without_notes(report):
    return msgspec.structs.replace(report, notes=[], reading=None, signature="")


def test_every_shape_gives_the_same_scores(records, score, tmp_path):
    expected = score(records)
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "model.parquet")
    (tmp_path / "model.jsonl").write_text("\n".join(map(json.dumps, records[::-1])))
    lines = [f"{r['id']}.0;{r['answer']};{r['explanation']}" for r in records]
    (tmp_path / "model.csv").write_text("\ufeffMy run\r\n\r\nID;Answer;Explanation\r\n" + "\r\n".join(lines))
    pjx = {r["id"]: {"pred": r["answer"], "exp": r["explanation"], "ans": "truth"} for r in records}
    nlxgpt = [{"image_id": int(r["id"]), "caption": f"{r['answer']} because {r['explanation']}"} for r in records]
    for shape in (pjx, nlxgpt, tmp_path / "model.parquet", tmp_path / "model.jsonl", tmp_path / "model.csv"):
        assert without_notes(score(shape)) == without_notes(expected)

    bare = score([{"image_id": r["id"], "caption": r["explanation"]} for r in records])
    assert (bare.cider, bare.accuracy) == (expected.cider, None)
    answers = score([{"question_id": int(r["id"]), "answer": r["answer"]} for r in records])
    assert (answers.cider, answers.accuracy) == (None, expected.accuracy)


def test_doubtful_captions_are_not_guessed(records, score):
    captions = [{"image_id": record["id"], "caption": "zebra because it is striped"} for record in records]
    with pytest.raises(VqaxError, match="--captions full"):
        score(captions)
    assert score(captions, captions="full").accuracy == 0
    captions[0]["caption"] = "zebra"
    assert '1 text lacks "because" and counts' in " ".join(score(captions, captions="full").notes)


def test_wrong_ids_say_how_many_and_why(records, rows, score, small_release):
    val = [records[0] | {"id": f"{row.id}.0"} for row in small_release.rows("vqa-x", "val")]
    for document, message in [
        (records[2:], "2 of the 15 ids of vqa-x/test have no prediction.*--partial"),
        (records[1:], "1 of the 15 ids of vqa-x/test has no prediction"),
        (records + records[:3], "3 ids occur more than once"),
        (records + records[:1], "1 id occurs more than once"),
        (val, "9 of 9 ids are not.*--split val"),
        (val[:1], "1 of 1 id is not"),
        ([records[0] | {"id": row.image_id} for row in rows], "They are image ids"),
    ]:
        with pytest.raises(VqaxError, match=message):
            score(document, dataset="vqa-x")
    assert "partial:13/15" in score(records[2:], partial=True).signature


@pytest.mark.parametrize("dataset", ["vqa-x", "act-x"])
def test_ids_tell_which_dataset_is_meant(small_release, score, dataset):
    answers = [{"id": row.id, "answer": row.answer} for row in small_release.rows(dataset, "test")]
    assert f"split:{dataset}/test" in score(answers, answer_column="answer").signature


def test_an_id_that_looks_like_a_formatted_number_is_first_taken_as_typed(score, tmp_path):
    release = own_release(tmp_path / "release", {"test": [own_row("1.100", answer="pot"), own_row("1100")]})
    assert (
        score(
            [{"id": "1.100", "answer": "pot"}, {"id": "1,100", "answer": "pan"}], release, answer_column="answer"
        ).accuracy
        == 100
    )


def test_a_column_of_truth_is_not_scored_as_the_prediction(rows, score):
    table = [{"id": number, "image_id": row.id, "answer": row.answer} for number, row in enumerate(rows)]
    report = score([record | {"pred_answer": "zzz"} for record in table], dataset="vqa-x")
    assert report.accuracy == 0
    assert report.notes[0] == "model.json: read 'image_id' as id, 'pred_answer' as answer; ignored 'id', 'answer'."
    for header in ("prediction", "answer_pred", "text"):
        assert score([record | {header: "zzz"} for record in table], dataset="vqa-x").accuracy == 0


def test_the_report_says_which_columns_were_read_and_ignored(records, score):
    report = score([record | {"question": "Is it?", "caption": "a dog"} for record in records])
    assert report.notes[-2] == "model.json: read id, answer, explanation; ignored 'question', 'caption'."


@pytest.mark.parametrize(
    ("present", "overlooked"),
    [
        ("pred_ans", "pred_explain"),
        ("pred_ans", "predexplain"),
        ("answer", "Explanations"),
        ("answer", "explantion"),
        ("answer", "outputExplanation"),
        ("answer", "rationale"),
        ("answer", "generated_text"),
        ("explanation", "answer_pred"),
        ("explanation", "Final answer"),
        ("caption", "ans"),
    ],
)
def test_a_column_with_an_unusual_name_is_not_overlooked(rows, score, present, overlooked):
    def text_for(header):
        return "zzz" if "ans" in header else "it is so"

    report = score([{"id": row.id, present: text_for(present), overlooked: text_for(overlooked)} for row in rows])
    assert set(report.reading.columns.values()) == {"id", present, overlooked}


@pytest.mark.parametrize("present", ["answer", "explanation"])
def test_ordinary_extra_columns_do_not_stop_the_run(rows, score, present):
    extras = """question question_text answer_type answer_id answer_confidence gt_answer true_answer gt_explanation
        explanation_length image model experiment exp_name finish_reason transcript""".split()
    report = score([{"id": row.id, present: "it is"} | dict.fromkeys(extras, "x") for row in rows], resamples=0)
    assert report.items == len(rows)
    assert all(repr(header) in report.notes[-2] for header in extras)


@pytest.mark.parametrize("column", ["id", "answer", "explanation"])
def test_half_a_character_gets_a_message(records, score, column):
    records[3][column] += "\ud83d"
    with pytest.raises(VqaxError, match=r"model\.json, record 4: .* half of a Unicode surrogate pair"):
        score(records)


def test_notes_can_be_saved_whatever_the_names_in_the_input(records, score, tmp_path):
    odd_records = [record | {"odd\ud83d": 1} for record in records]
    report = score(write_json(tmp_path / os.fsdecode(b"caf\xe9.json"), odd_records))
    assert rb"caf\udce9.json: read id, answer, explanation; ignored 'odd\ud83d'." in " ".join(report.notes).encode()
