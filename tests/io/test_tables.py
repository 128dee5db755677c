import csv
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vqax_tools.errors import VqaxError
from vqax_tools.io.ids import IdMatcher, clean_id
from vqax_tools.io.tables import read_table

COLUMNS = {"id": ("id", "question_id"), "text": ("text",)}
texts = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=20).map(str.strip)


def read(content, name="table.csv"):
    data = content.encode() if isinstance(content, str) else content
    return [(record.values["id"], record.values["text"]) for record in read_table(data, name, COLUMNS, COLUMNS).records]


@given(
    rows=st.lists(st.tuples(st.integers(0).map(str), texts), max_size=5),
    separator=st.sampled_from(",;\t|"),
    title=st.sampled_from(["", "\ufeff", "sep=;\r\n", "My table, version 2\n\n"]),
    header=st.sampled_from([("id", "text"), ("Question ID", "TEXT "), ("ID", "Text")]),
)
def test_any_way_of_saving_gives_the_same_records(rows, separator, title, header):
    csv.writer(saved := io.StringIO(), delimiter=separator).writerows([header, (), *rows, ("", "")])
    assert read(title + saved.getvalue()) == rows
    lines = [json.dumps(dict(zip(header, row, strict=True)), ensure_ascii=False) for row in rows]
    assert read("\r\n\r\n".join(lines), "table.jsonl") == read(f"\ufeff[{','.join(lines)}]", "table.json") == rows


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("id,text\n1,red, and round\n", "t.csv", "line 2: more cells than the header"),
        ('id,text\n1,"open\n2,b\n', "t.csv", "Check the quotes"),
        ("1,red\n", "t.csv", "no header"),
        ("id,text,Text\n", "t.csv", "two columns"),
        ("id,text\n1,é".encode("cp1252"), "t.csv", "line 2: the text is not UTF-8"),
        ('{"id": 1, "text": "a"}\n{"id": 2', "t.jsonl", "line 2 is cut off"),
        ("[" * 100_000, "t.json", "nested too deeply"),
        ("PAR1", "t.parquet", "not Parquet"),
        ("PK", "t.xlsx", "not an Excel workbook"),
        ("PK", "t.ods", "Save it as CSV"),
    ],
)
def test_ambiguous_or_broken_tables_name_the_cause(content, name, cause):
    with pytest.raises(VqaxError, match=cause):
        read(content, name)


@pytest.mark.parametrize("typed", ["015601864", " 15601864 ", "15601864.0", 15601864.0, 15601864, "15,601,864.00"])
def test_ids_survive_spreadsheets(typed):
    assert IdMatcher({"015601864", "2"}).find(clean_id(typed, "here")) == "015601864"


def test_lost_digits_are_not_guessed():
    assert IdMatcher({"01", "001"}).find("1") is None
    with pytest.raises(VqaxError, match="rounded the id"):
        clean_id("2.62E+08", "here")


def test_an_id_is_kept_as_typed_unless_a_known_one_says_otherwise():
    assert clean_id("1.100", "here") == IdMatcher({"1.100", "1100"}).find("1.100") == "1.100"
    assert IdMatcher({"1100"}).find("1.100") == "1100"


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl", "t.parquet"])
def test_reader_says_which_columns_it_used_and_ignored(name):
    record = {"Question ID": "1", "Notes": "hard", "text": "red"}
    pq.write_table(pa.Table.from_pylist([record]), parquet := io.BytesIO())
    content = {
        "t.csv": b"Question ID,Notes,text\n1,hard,red",
        "t.jsonl": json.dumps(record).encode(),
        "t.parquet": parquet.getvalue(),
    }
    table = read_table(content[name], name, COLUMNS, ["id"])
    assert table.summary() == f"{name}: read 'Question ID' as id, text; ignored 'Notes'."


@pytest.mark.parametrize("header", ["Texts", "text (English)", "fullText", "txet text", "my_text_1"])
def test_reader_stops_where_an_ignored_column_may_be_a_missing_one(header):
    with pytest.raises(VqaxError, match=r"has no text column, but it has"):
        read_table(f"id,{header}\n1,red".encode(), "t.csv", COLUMNS, ["id"], guarded=["text"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("column", "limit"),
    [
        (lambda: pa.repeat(1, 5_000_000), "a row a byte"),
        (lambda: pa.array(["a" * 100_000]).take([0] * 4000), "expands more than"),
    ],
    ids=["rows", "text"],
)
def test_small_parquet_file_that_stands_for_a_huge_table_is_refused(column, limit):
    pq.write_table(pa.table({"id": column()}), parquet := io.BytesIO(), compression="zstd")
    with pytest.raises(VqaxError, match=limit):
        read_table(parquet.getvalue(), "t.parquet", COLUMNS, ["id"])
