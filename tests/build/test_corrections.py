"""Corrections last."""

import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.helpers import cli, tree, write_campaign
from tests.support.own_dataset import TABLE, Kitchen, noise_photo
from vqax_tools.build import build
from vqax_tools.errors import VqaxError
from vqax_tools.release.check import check
from vqax_tools.release.contributions import Contribution
from vqax_tools.release.diff import diff
from vqax_tools.release.read import Release
from vqax_tools.view import view

HEADER = "id,action,column,value,reason\n"


@pytest.fixture
def kitchen(tmp_path):
    kitchen = Kitchen(tmp_path)
    kitchen.build()
    return kitchen


def correct(kitchen, lines, header=HEADER, **options):
    table = kitchen.out.with_name("corrections.csv")
    table.write_text(header + lines)
    return build(kitchen.out, corrections=table, **options)


def holds(folder, content):
    return any(content in data for data in tree(folder).values())


def test_no_later_build_brings_the_old_values_back(kitchen, tmp_path):
    lines = "1,set,explanation_2,it glows,typo\n2,drop,,,not ours\n3,Set,Answer,yes,wrong\n1,drop,explanation,,false\n"
    digest = correct(kitchen, lines).digest
    rows = kitchen.rows()
    assert (list(rows), rows["1"].explanations, rows["3"].answer) == (["1", "3", "4"], ["it glows"], "yes")
    for later in (
        kitchen.build(),
        kitchen.build(replace=True),
        kitchen.build(sources=[kitchen.out]),
        correct(kitchen, lines),
        correct(kitchen, lines.replace("false", "another reason"), sources=[kitchen.folder]),
        build(tmp_path / "next", sources=[kitchen.folder, kitchen.out]),
        build(tmp_path / "fresh", sources=[kitchen.folder], corrections=tmp_path / "corrections.csv"),
    ):
        assert (later.digest, later.findings) == (digest, [])
    assert not holds(kitchen.out, b"it steams")


def test_sentence_is_found_wherever_and_however_a_later_source_has_it(kitchen):
    correct(kitchen, "1,set,explanation,it boils,clearer\n")
    kitchen.build(TABLE.replace("it steams,it is red", "it is red,It steams."))
    assert kitchen.rows()["1"].explanations == ["it is red", "it boils"]


def test_correction_of_a_correction_and_undoing_both(kitchen):
    original = Release(kitchen.out).digest
    correct(kitchen, "1,set,explanation,call 555 0100,oops\n1,set,answer,no,oops\n")
    correct(kitchen, "1,set,explanation,it boils,private\n1,set,answer,maybe,unsure\n")
    assert kitchen.build().findings == []
    assert (kitchen.rows()["1"].explanations, kitchen.rows()["1"].answer) == (["it boils", "it is red"], "maybe")
    assert not holds(kitchen.out, b"555 0100")
    assert correct(kitchen, "1,undo,,,\n", sources=[kitchen.folder], replace=True).digest == original


def test_one_of_two_equal_sentences_is_dropped_and_only_once(kitchen):
    kitchen.build(TABLE.replace("it is red", "it steams"), replace=True)
    correct(kitchen, "1,drop,explanation_2,,repeat\n")
    for sources in ([kitchen.out], [kitchen.folder]):
        kitchen.build(sources=sources)
        assert kitchen.rows()["1"].explanations == ["it steams"]


def test_correction_that_no_longer_applies_is_reported_and_changes_nothing(kitchen):
    correct(kitchen, "1,set,explanation,it boils,clearer\n2,drop,,,not ours\n3,set,answer,yes,wrong\n")
    table = (
        TABLE.replace("it steams", "upstream mended it")
        .replace("2,train", "5,train")
        .replace("clean?,no", "clean?,half")
    )
    report = kitchen.build(table, replace=True)
    assert [(finding.code, finding.ids) for finding in report.findings] == [
        ("stale-correction", ["1", "2"]),
        ("stale-correction", ["3"]),
    ]
    assert (kitchen.rows()["1"].explanations[0], kitchen.rows()["3"].answer) == ("upstream mended it", "half")


def test_campaigns_bring_nothing_back_and_do_not_conflict(small_release, small_sources, tmp_path):
    first, second = list(small_release.rows("vqa-x", "train"))[:2]
    work = [Contribution(row.id, "train", row, explanations={"a": "it is rude"}) for row in (first, second)]
    campaign = write_campaign(tmp_path / "campaign", "vqa-x", *work)
    table = tmp_path / "corrections.csv"
    table.write_text(
        "id,action,column,value,reason,old\n"
        f"{first.id},set,explanation,it is kind,rude,it is rude\n"
        f"{first.id},set,answer,plaid,wrong,\n{second.id},drop,,,bad,\n"
    )
    digest = build(tmp_path / "out", sources=[small_release.path, campaign], corrections=table).digest
    row = next(Release(tmp_path / "out").rows("vqa-x", "train"))
    assert (row.answer, row.explanations[-1], row.explanation_annotators[-1]) == ("plaid", "it is kind", "a")
    for source in (tmp_path / "out", small_sources):
        assert build(tmp_path / "out", sources=[source, campaign]).digest == digest


@pytest.mark.slow
def test_removed_photo_leaves_every_row_that_shows_it_and_their_text_stays(kitchen, load):
    shutil.copy(kitchen.folder / "photos/c.jpg", kitchen.folder / "photos/copy.jpg")
    table = TABLE + "5,test,photos/copy.jpg,Is it old?,yes,it has dents,\n"
    kitchen.build(table)
    digest = correct(kitchen, "3,drop-photo,,,the owner asked\n").digest
    assert kitchen.build().digest == kitchen.build(sources=[kitchen.out]).digest == digest
    assert not holds(kitchen.out, noise_photo(2))
    rows = load(kitchen.out, split="test")
    assert (rows["image"], rows["answer"]) == ([None] * 3, ["no", "no", "yes"])
    assert [(finding.code, finding.ids) for finding in check(kitchen.out).findings] == [
        ("removed-photo", ["3", "4", "5"])
    ]
    (kitchen.folder / "photos/c.jpg").unlink()
    assert kitchen.build().digest == digest


def test_removed_photo_cannot_stay_in_a_split_that_is_only_kept(kitchen):
    kitchen.build(TABLE + "5,val,photos/c.jpg,Is it old?,yes,it has dents,\n")
    with pytest.raises(VqaxError, match=r"also in kitchen-x/val \(ids 5\)"):
        correct(kitchen, "3,drop-photo,,,the owner asked\n", splits=["test"])


def test_correction_can_drop_a_row_that_cannot_be_built(kitchen):
    kitchen.write(
        "rows.csv", TABLE + "5,test,,Is it old?,yes,it has dents,\n6,test,photos/lost.jpg,Is it?,no,it is not,\n"
    )
    assert correct(kitchen, "5,drop,,,no image\n6,drop,,,lost\n", sources=[kitchen.folder]).rows == 4


@pytest.mark.slow
def test_diff_and_the_card_say_what_changed(kitchen, tmp_path):
    before = shutil.copytree(kitchen.out, tmp_path / "before")
    correct(kitchen, "1,set,explanation_2,it glows,a | typo\n3,drop,,,not ours\n")
    assert "  1, explanations:\n    - it is red\n    + it glows\n" in cli("diff", before, kitchen.out).stdout
    assert diff(before, kitchen.out).splits[0].values["1"]["explanations"].old == ["it steams", "it is red"]
    kitchen.build()
    card = (kitchen.out / "README.md").read_text()
    assert Release(before).digest in card
    for line in ("| kitchen-x/train | 0 | 0 | explanations: 1 |", "| kitchen-x/test | 0 | 1 |", r"| a \| typo |"):
        assert line in card


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("9,drop,,,gone\n8,drop,,,gone", r"(?s)2 corrections cannot be made.*line 2, id 9: no row of kitchen-x/train"),
        ("1,mend,answer,no,wrong", "the action is 'mend'"),
        ("1,set,answer,no,", "the reason is empty"),
        ("1,set,answer,,wrong", "set needs a column and a value"),
        ("1,drop,,it steams,false", "drop takes no value"),
        ("1,set,colour,red,wrong", "'colour' cannot be corrected"),
        ("1,set,explanation_4,it is new,more", "has no explanation_4: it has 2"),
        ("1,set,explanations,it is new,more", "has 2 explanations. Name one"),
        ("1,set,answer,no,wrong\n1,set,Answer,maybe,wrong", "an earlier line corrects the same thing"),
    ],
)
def test_bad_corrections_name_the_cause_and_change_nothing(kitchen, lines, cause):
    before = tree(kitchen.out)
    with pytest.raises(VqaxError, match=cause):
        correct(kitchen, lines)
    assert tree(kitchen.out) == before


def test_column_under_another_header_does_not_turn_into_dropping_the_row(kitchen):
    with pytest.raises(VqaxError, match="has no column column, but it has 'column name'"):
        correct(kitchen, "1,drop,explanation,false", header="id,action,column name,reason\n")


STEPS = st.tuples(st.sampled_from(["set", "drop", "list"]), st.integers(0, 3))


@pytest.mark.slow
@settings(max_examples=20)
@given(st.lists(STEPS, min_size=1, max_size=5))
def test_any_series_of_corrections_is_repeated_from_the_upstream_table(tmp_path_factory, steps):
    kitchen = Kitchen(tmp_path_factory.mktemp("series"))
    kitchen.build()
    expected = ["it steams", "it is red"]
    for number, (action, position) in enumerate(steps):
        position = min(position, len(expected))
        text = f"new text {number}"
        if action == "list":
            expected = [*expected[position:], text]
            correct(kitchen, f'1,set,explanations,"{expected}",why,\n', header=HEADER.replace("\n", ",old\n"))
        elif action == "drop" and position < len(expected):
            correct(
                kitchen, f"1,drop,explanation,,why,{expected.pop(position)}\n", header=HEADER.replace("\n", ",old\n")
            )
        else:
            expected[position : position + 1] = [text]
            correct(kitchen, f"1,set,explanation_{position + 1},{text},why\n")
        assert kitchen.rows()["1"].explanations == expected
    kitchen.build()
    assert kitchen.rows()["1"].explanations == expected


def test_view_says_that_a_photo_was_removed(kitchen, tmp_path):
    correct(kitchen, "1,drop-photo,,,asked\n")
    notes = view(kitchen.out, tmp_path / "page.html").notes
    assert notes == ["A correction has removed the photo of 1 row."]
