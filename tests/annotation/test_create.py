"""Making the folder. test_launch.py has what needs a server."""

import os
import shutil

import pyarrow.parquet as pq
import pytest

from tests.annotation.support import collect_work, edit_settings, prepared
from tests.support.helpers import ROOT, picture, tree
from vqax_annotation.campaign import Campaign
from vqax_annotation.create import create
from vqax_annotation.selection import Selection
from vqax_tools.errors import VqaxError
from vqax_tools.schema import MAX_MASKS_PER_ROW


def cut(shard):
    shard.write_bytes(shard.read_bytes()[:-100])


def replace_with_pointer(shard):
    shard.write_text("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n")


def drop_a_column(shard):
    pq.write_table(pq.read_table(shard).drop_columns("answer"), shard)


@pytest.mark.parametrize("is_skipped", [False, True])
@pytest.mark.parametrize(
    ("damage", "message"), [(cut, "damaged"), (replace_with_pointer, "Git LFS pointer"), (drop_a_column, "damaged")]
)
def test_a_damaged_release_is_a_message(birds, tmp_path, damage, message, is_skipped):
    damaged = shutil.copytree(birds, tmp_path / "damaged")
    damage(damaged / "birds/train-00000.parquet")
    selection = Selection(birds, skip=[damaged]) if is_skipped else Selection(damaged)
    with pytest.raises(VqaxError, match=message) as raised:
        prepared(tmp_path / "c", "explain", selection)
    assert "train-00000.parquet" in str(raised.value)
    assert not (tmp_path / "c").exists()


def test_an_unreadable_photo_makes_nothing(tmp_path):
    (tmp_path / "a.jpg").write_bytes(picture()[:200])
    (tmp_path / "items.csv").write_text("image,answer\na.jpg,yes")
    with pytest.raises(VqaxError, match=r"a\.jpg"):
        prepared(tmp_path / "c", "explain", tmp_path / "items.csv")
    assert not (tmp_path / "c").exists()


def test_a_folder_of_someone_elses_is_left_alone(birds, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(VqaxError, match="is not a campaign, so it is left alone"):
        prepared(tmp_path, "explain", Selection(birds))
    assert tree(tmp_path) == {"notes.txt": b"mine"}


@pytest.mark.parametrize(
    ("kind", "number", "message"),
    [
        ("point", MAX_MASKS_PER_ROW + 1, f"limit of {MAX_MASKS_PER_ROW} for --kind point"),
        ("explain", 100_000, "100,000 annotators for each item are over the limit of 1,000"),
        ("explain", 0, "at least 1"),
    ],
)
def test_the_limit_on_annotators_is_named(birds, tmp_path, kind, number, message):
    with pytest.raises(VqaxError, match=message):
        prepared(tmp_path / "c", kind, Selection(birds), annotators={"test": number})
    assert not (tmp_path / "c").exists()


def test_the_limit_on_annotators_also_holds_for_edited_settings(birds, tmp_path):
    campaign = prepared(tmp_path / "c", "point", Selection(birds), annotators={"test": MAX_MASKS_PER_ROW})
    edit_settings(campaign, f"test = {MAX_MASKS_PER_ROW}", "test = 99")
    with pytest.raises(VqaxError, match=rf"campaign\.toml: 99 annotators .* limit of {MAX_MASKS_PER_ROW}"):
        create(campaign.path)


def test_masks_that_a_row_has_already_count_towards_the_limit(small_release, tmp_path):
    selection = Selection(small_release.path, "act-x", {"test": 8}, again=True)
    report = create(tmp_path / "c", "point", selection, annotators={"test": MAX_MASKS_PER_ROW}, launch=False)
    with_masks = small_release.part("act-x", "test").counts.rows_with_masks
    assert f"{with_masks} items will have more than the limit of {MAX_MASKS_PER_ROW} masks" in report.notes[-1]


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("point", {"pairs": True}, "--pairs is for --kind explain"),
        ("explain", {"predictions": "p.json"}, "--predictions is for --kind judge"),
        ("explain", {"captions": "full"}, "--captions is for --kind judge"),
        ("judge", {}, "--kind judge needs --predictions"),
        ("explain", {"count": 0}, "at least 1 item"),
        ("explain", {"counts": {"dev": 1}}, "Unknown split 'dev'"),
        ("paint", {}, "Choose from explain, point, judge"),
    ],
)
def test_options_that_do_not_fit_the_kind_are_refused(birds, tmp_path, kind, options, message):
    with pytest.raises(VqaxError, match=message):
        prepared(tmp_path / "c", kind, Selection(birds, **options))


def test_a_table_cannot_be_judged(tmp_path):
    with pytest.raises(VqaxError, match="needs --release and --predictions, not --items"):
        prepared(tmp_path / "c", "judge", tmp_path / "items.csv")


def test_a_table_is_of_the_dataset_that_it_was_given(tmp_path):
    table = tmp_path / "items.csv"
    table.write_text("image,answer\na.jpg,wren")
    (tmp_path / "a.jpg").write_bytes(picture())
    assert prepared(tmp_path / "c", "explain", table, dataset="birds").settings.dataset == "birds"
    assert len(prepared(tmp_path / "c", "explain", table, dataset="birds").items) == 1
    with pytest.raises(VqaxError, match=r"other options \(dataset: birds\)"):
        prepared(tmp_path / "c", "explain", table, dataset="fish")


def test_a_request_of_version_1_still_compares(tmp_path):
    folder = shutil.copytree(ROOT / "tests/stored/v1/campaign", tmp_path / "c")
    options = {"release": "release", "dataset": "act-x", "counts": {"test": 2}, "again": True}
    assert create(folder, "explain", Selection(**options), launch=False).items == 2
    for other in ({"seed": 1}, {"captions": "full"}):
        with pytest.raises(VqaxError, match=rf"other options \({min(other)}"):
            create(folder, "explain", Selection(**options, **other), launch=False)


def test_paths_need_not_be_utf_8(birds, tmp_path):
    release = shutil.copytree(birds, tmp_path / os.fsdecode(b"r\xe9lease"))
    folder = tmp_path / os.fsdecode(b"caf\xe9")
    prepared(folder, "explain", Selection(release))
    create(folder, "explain", Selection(release), launch=False)
    assert collect_work(Campaign(folder), [(0, 1, "it has long legs")]).accepted == 1
