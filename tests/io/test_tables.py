import csv
import io
import json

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
        ("PK", "t.xlsx", "Save it as CSV"),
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
