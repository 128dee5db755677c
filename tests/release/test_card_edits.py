"""A person's text in README.md survives."""

import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vqax_tools.build import build
from vqax_tools.errors import VqaxError
from vqax_tools.release.card_edits import CardEdits, with_edits
from vqax_tools.release.check import check

STORED = Path(__file__).parents[1] / "stored/v1/release"
EDITS = {
    "at the end": lambda card: card + "\n## Our notes\n\nMind the gap.\n",
    "in the middle": lambda card: card.replace("## Loading", "Mind the gap.\n\n## Loading"),
    "in a line that changes": lambda card: card.replace("`.\n\n## Loading", "`. Mind the gap.\n\n## Loading"),
    "in the YAML": lambda card: card.replace("tags:", "license_name: Mind the gap.\ntags:"),
    "saved on Windows": lambda card: "\ufeff" + (card + "Mind the gap.\n").replace("\n", "\r\n"),
    "in place of all": lambda card: "# Ours\n\nMind the gap.\n",
}


def edit_card(folder, edit):
    card = folder / "README.md"
    card.write_bytes(edit(card.read_text()).encode())


@pytest.mark.parametrize("where", EDITS)
def test_text_survives_rebuilding_and_extending(folder, edited, small_release, tmp_path, where):
    edit_card(folder, EDITS[where])
    assert check(folder).ok == (where != "in place of all")  # `load_dataset` needs the YAML
    for source in (edited, small_release, edited):
        build(folder, sources=[source.path], replace=True)
    build(tmp_path / "extended", sources=[folder])
    for release in (folder, tmp_path / "extended"):
        assert (release / "README.md").read_text().count("Mind the gap.") == 1
        assert "| vqa-x/test | 15 | 5 | 44 |" in (release / "README.md").read_text()
        assert check(release).ok


def test_edits_that_would_change_what_is_loaded_stop_the_build(folder):
    edit_card(folder, lambda card: card.replace("path: vqa-x/train-", "path: vqa-x/test-"))
    assert not check(folder).ok
    with pytest.raises(VqaxError, match="edits to its YAML"):
        build(folder, sources=[folder])


def test_text_in_a_card_of_format_version_1_is_kept_or_the_build_stops(tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "one")
    edit_card(folder, EDITS["in the middle"])
    build(folder, sources=[folder])
    card = (folder / "README.md").read_text()
    assert (card.count("Mind the gap."), card.count("## Statistics")) == (1, 1)

    folder = shutil.copytree(STORED, tmp_path / "two")
    edit_card(folder, lambda card: EDITS["at the end"](EDITS["in the middle"](card)))
    with pytest.raises(VqaxError, match="too old to tell your text"):
        build(folder, sources=[folder])


def lines(prefix):
    return st.lists(st.sampled_from(["", *(f"{prefix} {number}" for number in range(6))]), max_size=12)


@given(old=lines("ours"), new=lines("ours"), additions=st.lists(st.integers(0, 12), max_size=4))
def test_merge_keeps_all_that_a_person_added_and_all_that_is_generated(old, new, additions):
    edited = list(old)
    for number, place in enumerate(additions):
        edited.insert(place, f"theirs {number}")
    texts = ["".join(line + "\n" for line in card) for card in (old, edited, new)]
    merged = with_edits(texts[2], CardEdits("README.md", *texts[:2])).splitlines()
    assert [line for line in merged if "theirs" in line] == [line for line in edited if "theirs" in line]
    assert {line for line in new if line} <= set(merged)
