"""dataset.toml, and what the card says because of it."""

import re
import textwrap

import pytest
import yaml

from tests.support.helpers import HOSTILE
from vqax_tools.errors import VqaxError
from vqax_tools.release.check import check

STATED = """
title = "Kitchen-X"
Description = "Why pots are hot."
licence = "CC BY 4.0"
creators = ["The Kitchen Project"]
citation = "@misc{kitchen, title = {Kitchen-X}}"
language = "de"
"""


def documents(kitchen):
    return [(kitchen.out / name).read_text() for name in ("README.md", "croissant.json")]


def test_nothing_is_credited_or_licensed_that_the_user_did_not_state(kitchen):
    kitchen.build()
    card, croissant = documents(kitchen)
    assert not re.search("Park|COCO|VQA|MPII|CC BY|cc-by", card + croissant)
    assert not {"license", "language"} & yaml.safe_load(card.split("---")[1]).keys()
    assert "No licence is known for the annotations of kitchen-x" in card
    assert not re.search("pointing|and masks|some, masks", card + croissant)
    assert check(kitchen.out).ok


def test_card_and_croissant_carry_what_is_stated(kitchen):
    kitchen.describe(STATED)
    kitchen.build()
    card, croissant = documents(kitchen)
    header = yaml.safe_load(card.split("---")[1])
    assert (header["pretty_name"], header["license"], header["language"]) == ("Kitchen-X", "cc-by-4.0", ["de"])
    for stated in ("Kitchen-X", "Why pots are hot.", "The Kitchen Project", "@misc{kitchen"):
        assert stated in card
        assert stated in croissant


def test_users_words_stay_words_in_the_card(kitchen):
    kitchen.describe(f"title = '{HOSTILE}'\nlicense = 'Ask us first'\ncitation = '``` <b>'")
    kitchen.build()
    _, header, prose = documents(kitchen)[0].split("---\n", 2)
    assert yaml.safe_load(header)["license"] == "other"  # the Hub takes only its own identifiers
    assert "is Ask us first." in prose
    assert "````text\n``` <b>\n````" in prose
    assert not re.search(r"(?<!\\)<img", prose)


@pytest.mark.parametrize("named", ["folder", "table"])
def test_table_without_settings_gets_some_to_start_from(kitchen, named):
    (kitchen.folder / "dataset.toml").unlink()
    with pytest.raises(VqaxError, match=r"rows\.csv has no dataset\.toml") as raised:
        kitchen.build(sources=[kitchen.folder if named == "folder" else kitchen.folder / "rows.csv"], download=True)
    kitchen.write("dataset.toml", textwrap.dedent(str(raised.value).partition("\n\n")[2]))
    assert [part.name for part in kitchen.build().parts] == ["kitchen/train", "kitchen/test"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('rows = "rows.csv"', "missing required field `name`"),
        ('name = "Kitchen X"\nrows = "rows.csv"', 'Try "kitchen-x"'),
        ('name = "vqa-x"\nrows = "rows.csv"', "other people's dataset"),
        ('name = “k”\nrows = "rows.csv"', "straight quotes"),
        ('name = "k"\nrows = "lost.csv"', "names lost.csv, which does not exist"),
        ('name = "k"\nrows = "rows.csv"\ntitel = "K"', "unknown field `titel`"),
        ('name = "k"\nrows = "rows.csv"\nlanguage = "German"', "two or three letters"),
        ('name = "k"\nrows = { all = "rows.csv" }', "rows has the splits all"),
        ('name = "k"\nrows = { val = "rows.csv" }', "dataset.toml says that this is val"),
        ('name = "k"\nrows = "rows.csv"\n[columns]\nphoto = "image"', r"\[columns\] has 'photo'"),
        ('name = "k"\nrows = "rows.csv"\n[columns]\nid = "key"', "has no column 'key'"),
    ],
)
def test_bad_settings_name_the_cause(kitchen, content, cause):
    kitchen.write("dataset.toml", content)
    with pytest.raises(VqaxError, match=cause):
        kitchen.build()
    assert not kitchen.out.exists()
