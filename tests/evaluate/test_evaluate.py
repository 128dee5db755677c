import json
import os
import shutil
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.helpers import cli, cli_json, write_json
from vqax_tools.errors import VqaxError
from vqax_tools.evaluate import compare, evaluate
from vqax_tools.metrics import bootstrap, spice
from vqax_tools.metrics.accuracy import normalize_answer, vqa_accuracy
from vqax_tools.metrics.robustness import variation
from vqax_tools.metrics.score import Score
from vqax_tools.metrics.text import score_text


@pytest.mark.parametrize("subset", ["all", "majority", "any"])
def test_published_predictions_give_the_expected_scores_without_java(shared, text_release, subset):
    arguments = [shared / "nlxgpt/predictions_test_full.json", "--release", text_release.path, "--subset", subset]
    report = cli_json("evaluate", *arguments, env={"PATH": ""})
    expected = json.loads((shared / "nlxgpt/expected_scores.json").read_text())["vqax"][subset]
    assert {key: report[key] for key in expected} == pytest.approx(expected, abs=1e-6)
    assert report["accuracy"] == pytest.approx(78.7703, abs=1e-4)
    assert report["intervals"]["cider"][0] < report["cider"] < report["intervals"]["cider"][1]
    assert f"release:{text_release.digest[:12]}|split:vqa-x/test|subset:{subset}" in report["signature"]
    assert report["spice"] is None
    assert "SPICE was not computed" in report["notes"][0]


@pytest.fixture
def rows(small_release):
    return list(small_release.rows("vqa-x", "test"))


@pytest.fixture
def records(rows):
    return [
        {
            "id": row.id,
            "answer": row.answer if n % 3 else "no",
            "explanation": f"it is {row.answer}, because it looks so",
        }
        for n, row in enumerate(rows)
    ]


@pytest.fixture
def score(small_release, tmp_path):
    def score(document, **options):
        path = document if isinstance(document, os.PathLike) else write_json(tmp_path / "model.json", document)
        return evaluate(path, small_release, **{"dataset": "vqa-x"} | options)

    return score


def test_every_shape_gives_the_same_report(records, score, tmp_path):
    expected = score(records)
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "model.parquet")
    (tmp_path / "model.jsonl").write_text("\n".join(map(json.dumps, records[::-1])))
    lines = [f"{r['id']}.0;{r['answer']};{r['explanation']}" for r in records]
    (tmp_path / "model.csv").write_text("\ufeffMy run\r\n\r\nID;Answer;Explanation\r\n" + "\r\n".join(lines))
    for shape in (
        {r["id"]: {"pred": r["answer"], "exp": r["explanation"], "ans": "truth"} for r in records},
        [{"image_id": int(r["id"]), "caption": f"{r['answer']} because {r['explanation']}"} for r in records],
        *(tmp_path / f"model.{suffix}" for suffix in ("parquet", "jsonl", "csv")),
    ):
        assert score(shape) == expected

    bare = score([{"image_id": r["id"], "caption": r["explanation"]} for r in records])
    assert (bare.cider, bare.accuracy) == (expected.cider, None)
    answers = score([{"question_id": int(r["id"]), "answer": r["answer"]} for r in records])
    assert (answers.cider, answers.accuracy) == (None, expected.accuracy)


def test_doubtful_captions_are_not_guessed(records, score):
    captions = [{"image_id": r["id"], "caption": "zebra because it is striped"} for r in records]
    with pytest.raises(VqaxError, match="--captions full"):
        score(captions)
    assert score(captions, captions="full").accuracy == 0


def test_wrong_ids_say_how_many_and_why(records, rows, score, small_release):
    val = [records[0] | {"id": row.id} for row in small_release.rows("vqa-x", "val")]
    for document, message in [
        (records[2:], "2 of the 15 ids.*--partial"),
        (records + records[:3], "3 ids occur more than once"),
        (val, "9 of 9 ids.*--split val"),
        ([records[0] | {"id": row.image_id} for row in rows], "They are image ids"),
    ]:
        with pytest.raises(VqaxError, match=message):
            score(document)
    assert "partial:13/15" in score(records[2:], partial=True).signature


def test_short_activity_labels_count_only_when_the_file_uses_them(small_release, score):
    rows = list(small_release.rows("act-x", "test"))
    short = [{"id": int(row.id), "answer": row.answer.split(",")[0]} for row in rows]
    report = score(short, dataset="act-x")
    assert (report.accuracy, "short-labels" in report.signature) == (100, True)
    wrong_detail = [record | {"answer": record["answer"] + ", other"} for record in short]
    assert score(wrong_detail, dataset="act-x").accuracy < 100


def test_comparison_marks_real_differences_only(records, rows, small_release, tmp_path):
    perfect = [{"id": row.id, "answer": row.answer, "explanation": row.explanations[0]} for row in rows]
    files = [
        write_json(tmp_path / f"{n}.json", d) for n, d in {"base": records, "same": records, "50%_<b>": perfect}.items()
    ]
    _, same, better = compare(files, small_release, dataset="vqa-x", per_item=True)
    assert set(same.p_values.values()) == {1}
    assert better.p_values["cider"] < 0.01
    assert better.per_item[rows[0].id]["rouge_l"] == pytest.approx(100)
    arguments = ["evaluate", *files, "--release", small_release.path, "--dataset", "vqa-x"]
    assert r"50\%\_$<$b$>$ & 15 & 100.00 $\pm$0.00*" in cli(*arguments, "--format", "latex").stdout
    assert r"| 50%\_\<b\> | 15 |" in cli(*arguments, "--format", "markdown").stdout
    assert len(cli_json(*arguments)["systems"]) == 3


def test_paired_test_keeps_its_level():
    random = np.random.default_rng(0)

    def p_value():
        scores = [Score.mean_of(random.normal(size=200)) for _ in range(2)]
        first, second = bootstrap.resample(scores, 200, seed=0)
        return bootstrap.paired_p_value(scores[0].corpus - scores[1].corpus, first - second)

    assert 0.02 < np.mean([p_value() < 0.05 for _ in range(300)]) < 0.09


def test_reciting_model_is_exposed(records, score, small_release):
    recited = next(small_release.rows("vqa-x", "train")).explanations[0].upper() + "!"
    report = score([record | {"explanation": recited} for record in records])
    assert (report.copied_from_train, report.across_questions.changed) == (100, 0)
    assert score(records).copied_from_train == 0


def test_variation_counts_pairs_within_groups():
    found = variation(["a b", "A b.", "a c", "x"], groups="gggh", members="1234")
    assert (found.pairs, found.changed, found.word_change) == pytest.approx((3, 200 / 3, 100 / 3))


@given(st.lists(st.sampled_from(["yes", "no"]), min_size=10, max_size=10))
def test_vqa_accuracy_is_the_leave_one_out_mean(given_answers):
    left_out = [min(1, (given_answers[:n] + given_answers[n + 1 :]).count("yes") / 3) for n in range(10)]
    assert vqa_accuracy("Yes.", given_answers) == pytest.approx(np.mean(left_out))


@pytest.mark.parametrize(
    ("answer", "plain"),
    [
        ("The T-shirt!", "t shirt"),
        ("Two", "2"),
        ("1,000", "1000"),
        ("2.5.", "2.5"),
        ("dont", "don't"),
        ("red, blue", "red blue"),
    ],
)
def test_answers_are_normalized(answer, plain):
    assert normalize_answer(answer) == plain


def test_scoring_does_not_read_photos(records, score, small_release, tmp_path):
    copy = shutil.copytree(small_release.path, tmp_path / "release")
    for shard in copy.glob("vqa-x/*.parquet"):
        shard.write_bytes(shard.read_bytes().replace(b"JFIF", b"XXXX"))  # reading them would fail the page checksum
    assert evaluate(write_json(tmp_path / "model.json", records), copy, dataset="vqa-x") == score(records)


STAND_IN_JAVA = """#!{python}
import json, sys
if "-version" in sys.argv:
    sys.exit('openjdk version "{version}"')
items = json.load(open(sys.argv[sys.argv.index("-out") - 1]))
scores = [dict(image_id=i["image_id"], scores=dict(All=dict(f=float(i["test"] in i["refs"])))) for i in items]
json.dump(scores[::-1], open(sys.argv[sys.argv.index("-out") + 1], "w"))
"""


def test_spice_plumbing_against_a_stand_in(tmp_path, monkeypatch):
    monkeypatch.setenv("VQAX_CORENLP", str(tmp_path))
    assert "has no stanford-corenlp-3.6.0.jar" in spice.why_unavailable()
    for jar in spice.CORENLP_JARS:
        (tmp_path / jar).touch()
    (java := tmp_path / "java").touch(0o755)
    monkeypatch.setenv("VQAX_JAVA", str(java))
    java.write_text(STAND_IN_JAVA.format(python=sys.executable, version="17.0.1"))
    assert "Java 14 or older" in spice.why_unavailable()
    java.write_text(STAND_IN_JAVA.format(python=sys.executable, version="1.8.0"))
    assert spice.spice(["A dog.", "a cat"], [["a dog"], ["a bird"]]).per_item.tolist() == [1, 0]


@pytest.mark.spice
def test_real_spice():
    if reason := spice.why_unavailable():
        pytest.skip(reason)
    assert spice.spice(["a red dog", "a car"], [["a red dog"], ["a blue bird"]]).per_item.tolist() == [1, 0]


def test_a_column_of_truth_is_not_scored_as_the_prediction(rows, score):
    table = [{"id": n, "image_id": row.id, "answer": row.answer} for n, row in enumerate(rows)]
    assert score([record | {"pred_answer": "zzz"} for record in table]).accuracy == 0
    with pytest.raises(VqaxError, match="Call it predicted_answer"):
        score([record | {"prediction": "zzz"} for record in table])


@pytest.mark.parametrize("dataset", ["vqa-x", "act-x"])
def test_ids_tell_which_dataset_is_meant(small_release, tmp_path, dataset):
    answers = [{"id": row.id, "answer": row.answer} for row in small_release.rows(dataset, "test")]
    assert f"split:{dataset}/test" in evaluate(write_json(tmp_path / "p.json", answers), small_release).signature


def test_slips_in_python_calls_are_errors_and_not_zeros(small_release):
    with pytest.raises(VqaxError, match="a list of one or more references"):
        score_text(["it is tall"], ["it is tall"])
    with pytest.raises(VqaxError, match="Unknown column 'answr'"):
        next(small_release.rows("vqa-x", "test", ["answr"]))
