"""Campaigns on a user's own table, and the releases that they make."""

import re

import pytest

from tests.support.helpers import write_export
from tests.support.own_dataset import TABLE, Kitchen, noise_photo
from vqax_annotation.campaign import Campaign
from vqax_annotation.collect import collect
from vqax_annotation.create import create
from vqax_annotation.selection import Selection
from vqax_tools.build import build
from vqax_tools.errors import VqaxError
from vqax_tools.release.read import Release

WAITING = (
    "id,split,image,question,answer,room\n1,train,photos/a.jpg,Is it hot?,yes,7\n3,test,photos/c.jpg,Is it?,no,8\n"
)


@pytest.fixture
def kitchen(tmp_path):
    return Kitchen(tmp_path)


@pytest.fixture
def loose(kitchen):
    """Writes a table that no dataset.toml describes."""
    return lambda text: kitchen.write("My items.csv", text)


def explained(folder, source, **options):
    """A campaign in which one person has explained every item."""
    create(folder, "explain", source, launch=False, **options)
    campaign = Campaign(folder)
    entries = [(number, 1, f"sentence number {number} is plain", {}) for number in range(len(campaign.items))]
    collect(folder, exports=[write_export(campaign, folder.with_suffix(".json"), entries)])
    return folder


@pytest.mark.parametrize("source", ["folder", "table", "release"])
def test_rows_that_wait_get_their_first_explanation(kitchen, tmp_path, source):
    kitchen.build(WAITING)
    items = {"folder": kitchen.folder, "table": kitchen.folder / "rows.csv", "release": Selection(kitchen.out)}[source]
    report = kitchen.build(sources=[kitchen.folder, explained(tmp_path / "campaign", items)])
    assert report.findings == []
    assert [(len(row.explanations), row.extra) for row in kitchen.rows().values()] == [
        (1, {"room": "7"}),
        (1, {"room": "8"}),
    ]
    assert build(tmp_path / "alone", sources=[tmp_path / "campaign"]).digest == report.digest


def test_loose_table_is_nobody_elses_dataset_and_keeps_file_names_to_itself(kitchen, loose, tmp_path):
    kitchen.write("Jane_Doe_1984-03-02.jpg", noise_photo(5))
    campaign = explained(tmp_path / "campaign", loose("image,question,answer\nJane_Doe_1984-03-02.jpg,Who?,Jo"))
    release = Release(build(tmp_path / "out", sources=[campaign]).out)
    (row,) = release.rows("my-items", "train")
    assert "Jane" not in repr(row)
    assert not re.search("Park|COCO|VQA", (release.path / "README.md").read_text())


def test_items_may_join_a_known_dataset(loose, tmp_path):
    campaign = explained(tmp_path / "campaign", loose(WAITING), dataset="vqa-x")
    assert [part.name for part in build(tmp_path / "out", sources=[campaign]).parts] == ["vqa-x/train", "vqa-x/test"]
    with pytest.raises(VqaxError, match="cannot join act-x"):
        create(tmp_path / "other", "explain", loose(WAITING), dataset="act-x", launch=False)


def test_headers_as_people_write_them_are_read_and_named(loose, tmp_path):
    table = loose("ID,Set,Image,Question text,Answer,Explanations\n1.100,Test,photos/a.jpg,Is it hot?,yes,it steams")
    report = create(tmp_path / "campaign", "point", table, launch=False)
    (item,) = Campaign(tmp_path / "campaign").items.values()
    assert (item.split, item.row.id, item.row.question, item.row.explanations) == (
        "test",
        "1.100",
        "Is it hot?",
        ["it steams"],
    )
    assert "'Set' as split" in report.notes[0]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE.replace("b.jpg", "lost.jpg"), "line 3, id 2: its photo lost.jpg is missing"),
        (TABLE.replace("photos/b.jpg", "rows.csv"), "not a readable image"),
        (TABLE.replace("c.jpg", "a.jpg"), "line 4: this image is also in train"),
        (TABLE.replace("What is it?", ""), "line 3, id 2: its question is missing"),
        (TABLE.replace("question", "Frage"), "no question column, but 'Frage' may be it"),
        (TABLE.replace("split", "Teil"), "no split column, but 'Teil' may be it"),
        (TABLE.replace("\n2,", f"\n{'2' * 201},"), "limit of 200 characters"),
    ],
    ids=range(7),
)
def test_bad_tables_make_nothing(loose, tmp_path, table, message):
    with pytest.raises(VqaxError, match=message):
        create(tmp_path / "campaign", "explain", loose(table), launch=False)
    assert not (tmp_path / "campaign").exists()
