"""The rows of a user's own table, however it is laid out."""

import csv
import datetime
import io
import json
import shutil

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.helpers import rewrite
from tests.support.own_dataset import TABLE, Kitchen, noise_photo
from vqax_tools.build import InvalidRows, build
from vqax_tools.errors import VqaxError
from vqax_tools.export import export
from vqax_tools.release.check import check
from vqax_tools.release.read import Release

LINES = list(csv.reader(io.StringIO(TABLE)))
RECORDS = [
    {"id": int(key), "split": split, "image": image, "question": question, "answer": answer}
    | {"explanations": [text for text in texts if text]}
    for key, split, image, question, answer, *texts in LINES[1:]
]


def as_csv(lines, **options):
    stream = io.StringIO()
    csv.writer(stream, **options).writerows(lines)
    return stream.getvalue()


def as_workbook(*sheets):
    workbook = openpyxl.Workbook()
    for lines in sheets:
        sheet = workbook.create_sheet()
        for line in lines:
            sheet.append(line)
    stream = io.BytesIO()
    workbook.save(stream)
    return stream.getvalue()


def as_parquet(records):
    stream = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(records), stream)
    return stream.getvalue()


def with_lists(write_list):
    records = [record | {"explanations": write_list(record["explanations"])} for record in RECORDS]
    return as_csv([records[0].keys(), *(record.values() for record in records)])


def one_line_for_each_sentence():
    lines = [[*line[:5], text] for column in (5, 6) for line in LINES[1:] if (text := line[column])]
    return as_csv([LINES[0][:6], *lines])


SAME_ROWS = {
    "semicolons.csv": lambda: "Our data\n\n" + as_csv([[cell.title() for cell in LINES[0]], *LINES[1:]], delimiter=";"),
    "repeated.csv": one_line_for_each_sentence,
    "json lists.csv": lambda: with_lists(json.dumps),
    "pandas lists.csv": lambda: with_lists(repr),
    "synonyms.csv": lambda: TABLE.replace(
        ",".join(LINES[0]), "QID,Set,Photo,Question text,Label,Rationale 1,Rationale 2"
    ),
    "other paths.csv": lambda: TABLE.replace("photos/a.jpg", r"C:\Users\me\A.JPG").replace("photos/b.jpg", "b"),
    "rows.json": lambda: json.dumps(RECORDS),
    "by id.json": lambda: json.dumps({record["id"]: record for record in RECORDS}),
    "rows.jsonl": lambda: "\n".join(map(json.dumps, RECORDS)),
    "rows.parquet": lambda: as_parquet(RECORDS),
    "rows.xlsx": lambda: as_workbook([["Notes"]], [["Our data"], [], LINES[0], *([int(a), *b] for a, *b in LINES[1:])]),
}


@pytest.mark.parametrize("name", SAME_ROWS)
def test_every_layout_gives_the_same_release(kitchen, name):
    expected = kitchen.build().digest
    assert kitchen.rows()["1"].explanations == ["it steams", "it is red"]
    kitchen.write(name, SAME_ROWS[name]())
    kitchen.describe(rows=json.dumps(name))
    assert kitchen.build().digest == expected


def test_zipped_folder_and_a_table_for_each_split(kitchen, tmp_path):
    expected = kitchen.build().digest
    kitchen.write("a.csv", as_csv([line[:1] + line[2:] for line in LINES[:3]]).replace("question", "Frage"))
    kitchen.write(
        "more/b.csv", as_csv([LINES[0], *LINES[3:]]).replace("question", "Frage").replace("photos", "../photos")
    )
    kitchen.describe('[columns]\nquestion = "Frage"', rows='{ train = "a.csv", test = "more/b.csv" }')
    archive = shutil.make_archive(tmp_path / "packed", "zip", kitchen.folder)
    assert kitchen.build(sources=[archive]).digest == expected


@pytest.mark.slow
def test_other_columns_are_kept_and_named(kitchen, load):
    others = {"Room no.": "007", "score": 0.5, "tags": ["a"], "width": 3, "ok": True, "more": {"a": 1}}
    kitchen.write("rows.json", json.dumps([RECORDS[0] | others, *RECORDS[1:]]))
    kitchen.describe(rows='"rows.json"')
    assert any("kept 'Room no.', 'score'" in note for note in kitchen.build().notes)
    expected = {"Room no_": "007", "score": 0.5, "tags": ["a"], "own_width": 3, "ok": True, "more": '{"a": 1}'}
    assert kitchen.rows()["1"].extra == expected
    assert load(kitchen.out, split="train").select_columns(list(expected))[:] == {
        k: [v, None] for k, v in expected.items()
    }
    assert check(kitchen.out).ok


def test_column_that_differs_between_the_lines_of_a_row_keeps_every_value(kitchen):
    kitchen.build("image,answer,explanation,by,room\na.jpg,pot,it is round,ann,1\na.jpg,pot,it is deep,ben,\n")
    (row,) = kitchen.rows().values()
    assert (row.question, row.extra) == (None, {"by": ["ann", "ben"], "room": "1"})


def test_made_ids_and_drawn_splits_do_not_depend_on_the_other_rows(kitchen):
    for number in range(60):
        kitchen.write(f"photos/{number}.jpg", noise_photo(100 + number))
    lines = [f"photos/{number}.jpg,Is it {what}?,yes,it looks so" for number in range(60) for what in ("hot", "big")]

    def placed(some_lines):
        kitchen.build("\n".join(["image,question,answer,explanation", *some_lines]))
        release = Release(kitchen.out)
        return {
            (part.split, row.id, row.image_id)
            for part in release.parts()
            for row in release.rows("kitchen-x", part.split)
        }

    few = placed(lines[:30])
    every = placed(lines[::-1])
    assert few < every
    assert len(every) == 120
    assert len({(split, image) for split, _, image in every}) == 60
    assert {split for split, _, _ in every} == {"train", "val", "test"}


def test_any_reasonable_id_is_kept_as_typed(kitchen, tmp_path):
    ids = ["1.100", "1100", "a/b.jpg#2", "007", "Küche 1"]
    kitchen.build(as_csv([["id", "image", "answer"], *([key, "a.jpg", "pot"] for key in ids)]))
    assert sorted(kitchen.rows()) == sorted(ids)


def test_photos_of_one_name_in_two_folders_stay_apart_also_when_linked(kitchen, tmp_path):
    kitchen.write("others/a.jpg", noise_photo(9))
    digest = kitchen.build(TABLE.replace("photos/b.jpg", "others/a.jpg")).digest
    assert [kitchen.rows()[key].image for key in "12"] == [noise_photo(0), noise_photo(9)]
    build(tmp_path / "linked", sources=[kitchen.out], images="link")
    assert build(tmp_path / "joined", sources=[tmp_path / "linked"], photos=[kitchen.folder]).digest == digest


def test_rows_may_wait_for_an_explanation_and_a_test_split_may_be_hidden(kitchen):
    report = kitchen.build(
        TABLE.replace("it has a handle", "").replace("no,it has stains", ",").replace("no,its bottom shows", ",")
    )
    assert [(finding.code, finding.ids) for finding in report.findings] == [("no-explanation", ["2"])]
    assert Release(kitchen.out).info("kitchen-x").hidden_splits == ["test"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("photos/b.jpg", "photos/lost.jpg", "line 3, id 2: its photo lost.jpg is missing"),
        ("photos/b.jpg", "", "line 3, id 2: its image is empty"),
        ("What is it?", "", "line 3, id 2: its question is missing"),
        ("pan", "", "line 3, id 2: its answer is missing"),
        ("2,train", "2,", "line 3, id 2: its split is empty"),
        ("4,test", "1,test", "line 2, id 1: rows.csv, line 5 is the same row, and has another split"),
    ],
)
def test_bad_rows_are_counted_and_can_be_skipped(kitchen, old, new, cause):
    kitchen.write("elsewhere/lost.jpg", noise_photo(9))  # a namesake, which must not be taken for it
    with pytest.raises(InvalidRows, match=f"(?s)1 row cannot be built.*{cause}"):
        kitchen.build(TABLE.replace(old, new))
    assert not kitchen.out.exists()
    assert sum(len(part.rejected) for part in kitchen.build(skip_invalid=True).parts) == 1


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("question", "Frage", "no question column, but 'Frage' may be it"),
        ("split", "Teil", "no split column, but 'Teil' may be it"),
        ("explanation,explanation_2", "Reason given,x", "no explanation column, but 'Reason given' may be it"),
        ("answer", "Antwort", "has no answer column"),
        ("train", "tarin", "(?s)2 lines cannot be read.*line 2: the split is 'tarin'"),
        ("it steams", "['it steams' 'it is hot']", "looks like a list"),
        ("\n1,", "\n2.62E+08,", "rounded the id"),
    ],
)
def test_doubtful_tables_name_the_cause(kitchen, old, new, cause):
    with pytest.raises(VqaxError, match=cause):
        kitchen.build(TABLE.replace(old, new))


@pytest.mark.parametrize(
    ("sheets", "cause"),
    [
        ([LINES, LINES], "a table in each of the sheets"),
        (
            [[LINES[0], [*LINES[1][:4], datetime.date(2027, 1, 2)]]],
            "row 2: a spreadsheet made a date or time of answer",
        ),
        ([[LINES[0], [*LINES[1][:5], "=A1"]]], "row 2: a formula has no result"),
    ],
)
def test_doubtful_workbooks_name_the_cause(kitchen, sheets, cause):
    kitchen.write("rows.xlsx", as_workbook(*sheets))
    kitchen.describe(rows='"rows.xlsx"')
    with pytest.raises(VqaxError, match=cause):
        kitchen.build()


def test_changed_photo_outside_the_sources_is_seen(kitchen, tmp_path):
    outside = tmp_path / "outside.jpg"
    for seed in (7, 8):
        outside.write_bytes(noise_photo(seed))
        kitchen.build(TABLE.replace("photos/b.jpg", "../outside.jpg") if seed == 7 else None, replace=True)
        assert kitchen.rows()["2"].image == noise_photo(seed)


def text_of(release, dataset):
    rows = (row for part in release.parts(dataset) for row in release.rows(dataset, part.split))
    return {row.id: (row.image_id, row.question, row.answer, row.answers, row.explanations) for row in rows}


def through_csv(release, dataset, folder):
    export(release, "csv", folder / "csv")
    rebuilt = build(folder / "rebuilt", sources=[folder / "csv"], datasets=[f"{dataset}-table"], images="link")
    return text_of(Release(rebuilt.out), f"{dataset}-table")


@pytest.mark.slow
def test_csv_export_of_real_data_builds_back_into_the_same_text(text_release, small_release, tmp_path):
    assert through_csv(text_release, "vqa-x", tmp_path / "real") == text_of(text_release, "vqa-x")
    assert "Park" in (tmp_path / "real/rebuilt/README.md").read_text()
    assert through_csv(small_release, "act-x", tmp_path / "sample") == text_of(small_release, "act-x")


AWKWARD = st.lists(st.sampled_from([*"'\"=[]|;, \n\r\t", " | ", "1/2", "007", "é", "a"]), min_size=1, max_size=5).map(
    "".join
)


@pytest.mark.slow
@settings(max_examples=25)
@given(
    question=AWKWARD, answers=st.lists(AWKWARD, min_size=1, max_size=3), texts=st.lists(AWKWARD, min_size=1, max_size=3)
)
def test_csv_export_of_any_text_builds_back_into_the_same(tmp_path_factory, question, answers, texts):
    def plant(parts):
        row = parts["kitchen-x", "train"][0]
        row.question, row.answer, row.answers = question, answers[0], answers
        row.explanations, row.explanation_annotators = texts, []

    folder = tmp_path_factory.mktemp("round-trip")
    release = rewrite(Release(Kitchen(folder).build().out), folder / "planted", plant)
    assert through_csv(release, "kitchen-x", folder) == text_of(release, "kitchen-x")
