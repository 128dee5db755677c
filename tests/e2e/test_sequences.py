"""Random sequences of building, correcting, validating, publishing and pulling, with open readers alongside.

After each step the folder, every reader and every tag is compared with a plain model of what it should hold.
"""

import io
import itertools
import os
import tempfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test
from PIL import Image

from tests.support.helpers import tree
from tests.support.own_dataset import Kitchen, noise_photo
from vqax_tools.build import build
from vqax_tools.build.losses import WouldLoseWork
from vqax_tools.errors import VqaxError
from vqax_tools.publish import publish
from vqax_tools.pull import pull
from vqax_tools.release.check import check
from vqax_tools.release.read import Release
from vqax_tools.release.validation import Validation, current_validation
from vqax_tools.schema import COLUMNS

pytestmark = pytest.mark.slow

EXAMPLES = int(os.environ.get("VQAX_TEST_SEQUENCES", 5))  # each takes a second or two
SIZE = (64, 48)
MAX_PIECES = 3
SENTENCES = ("it steams", "its bottom shows", "there is a handle")  # none is a near copy of another
LASTING_IDS = ("1", "2")  # never removed, since a split without rows cannot be built

picks = st.integers(0, 11)  # among what exists at that step
splits = st.sampled_from(["train", "test"])
verdicts = st.sampled_from(["pass", "pass", "fail", "inconclusive"])


class Entry(NamedTuple):
    """A row, as the model knows it."""

    split: str
    photo: bytes | None
    answer: str = "yes"
    sentences: tuple[str, ...] = SENTENCES[:2]
    masks: tuple[int, ...] = (0,)
    """Each mask is a stripe of its own, and is known by the stripe's number."""


class Version(NamedTuple):
    """What the folder held at one moment."""

    digest: str
    rows: dict[str, Entry]
    remarks: tuple[str, ...]


class Publication(NamedTuple):
    version: Version
    validated: bool


def picked(choices, pick):
    return list(choices)[pick % len(choices)]


def stripe(number):
    mask = Image.new("L", SIZE)
    mask.paste(255, (16 * number, 0, 16 * number + 16, SIZE[1]))
    stream = io.BytesIO()
    mask.save(stream, "PNG")
    return stream.getvalue()


def stripe_number(mask):
    left, *_ = Image.open(io.BytesIO(mask)).getbbox()
    return left // 16


def entries(release):
    found = {}
    for part in release.parts():
        for row in release.rows(part.dataset, part.split, COLUMNS):
            assert row.id not in found
            masks = tuple(map(stripe_number, row.masks))
            found[row.id] = Entry(part.split, row.image, row.answer, tuple(row.explanations), masks)
    return found


def remarks(release):
    return tuple(line for line in release.card().decode().splitlines() if line.startswith("Our remark"))


def report_on(release, verdict):
    """Stands in for the training that `validate` does."""
    return Validation(
        digest=release.digest,
        verdict=verdict,
        causes=[],
        significance=0.001,
        seed=0,
        backbone="none",
        findings=[],
        datasets=[],
    )


class Maintainer(RuleBasedStateMachine):
    def __init__(self, parent):
        super().__init__()
        self.root = Path(tempfile.mkdtemp(dir=parent))
        self.kitchen = Kitchen(self.root)
        self.out = self.kitchen.out
        self.numbers = itertools.count(4)

        self.table = {
            "1": Entry("train", noise_photo(1)),
            "2": Entry("test", noise_photo(2)),
            "3": Entry("test", noise_photo(3)),
        }
        self.corrections = {}  # the action, by id
        self.remarks = ()
        self.saved_verdict = {}  # by digest; a folder holds one report at most
        self.readers = []  # each with the version that it opened
        self.publications = {}  # by target and tag

        for number in range(MAX_PIECES):
            self.kitchen.write(f"masks/stripe-{number}.png", stripe(number))
        self.build_from(self.table)

    def teardown(self):
        for reader, _ in self.readers:
            reader.close()

    # The model

    def expected_rows(self):
        rows = {}
        for row_id, entry in self.table.items():
            action = self.corrections.get(row_id)
            if action == "set":
                entry = entry._replace(answer="maybe")
            if action == "drop-photo":
                entry = entry._replace(photo=None)
            if action != "drop":
                rows[row_id] = entry
        return rows

    def open_current(self):
        release = Release(self.out)
        return release, Version(release.digest, self.expected_rows(), self.remarks)

    def picked_release(self, pick):
        """For 0 the folder as it is now, and otherwise a reader that was opened earlier."""
        return picked([self.open_current(), *self.readers], pick)

    # Building

    def build_from(self, table, **options):
        lines = ["id,split,image,question,answer,explanation,explanation_2,explanation_3,mask,mask_2,mask_3"]
        for row_id, entry in table.items():
            photo = f"photos/shot-{row_id}.jpg"
            self.kitchen.write(photo, entry.photo)
            masks = [f"masks/stripe-{number}.png" for number in entry.masks]
            cells = [row_id, entry.split, photo, "Is it hot?", entry.answer]
            for pieces in (entry.sentences, masks):
                cells += [*pieces] + [""] * (MAX_PIECES - len(pieces))
            lines.append(",".join(cells))
        assert self.kitchen.build("\n".join(lines) + "\n", **options).ok

    def extend(self, row_id, entry, *, only_news):
        """From the whole table, or from the release and a table of the one row."""
        self.table[row_id] = entry
        if only_news:
            self.build_from({row_id: entry}, sources=[self.out, self.kitchen.folder])
        else:
            self.build_from(self.table)

    def assert_refused(self, table, lost, **options):
        before = tree(self.out)
        with pytest.raises(WouldLoseWork) as refusal:
            self.build_from(table, **options)
        assert any(losses.counts[lost] for losses in refusal.value.losses)
        assert tree(self.out) == before

    @rule(only=st.lists(splits, max_size=1))
    def rebuild(self, only):
        self.build_from(self.table, splits=only)

    @rule(split=splits, only_news=st.booleans())
    def add_row(self, split, only_news):
        number = next(self.numbers)
        self.extend(str(number), Entry(split, noise_photo(number), masks=()), only_news=only_news)

    @rule(pick=picks, only_news=st.booleans())
    def add_sentence(self, pick, only_news):
        row_id = picked(self.expected_rows(), pick)
        entry = self.table[row_id]
        sentences = SENTENCES[: len(entry.sentences) + 1]
        self.extend(row_id, entry._replace(sentences=sentences), only_news=only_news)

    @rule(pick=picks, only_news=st.booleans())
    def add_mask(self, pick, only_news):
        row_id = picked(self.expected_rows(), pick)
        entry = self.table[row_id]
        count = min(len(entry.masks) + 1, MAX_PIECES)
        self.extend(row_id, entry._replace(masks=tuple(range(count))), only_news=only_news)

    def possible_losses(self):
        """Smaller tables, by the kind of thing that they lack and its row."""
        found = {}
        for row_id in self.expected_rows():
            entry = self.table[row_id]
            if row_id not in LASTING_IDS:
                found["row", row_id] = {other: kept for other, kept in self.table.items() if other != row_id}
            if len(entry.sentences) > 1:
                found["explanation", row_id] = self.table | {row_id: entry._replace(sentences=entry.sentences[:-1])}
            if entry.masks:
                found["mask", row_id] = self.table | {row_id: entry._replace(masks=entry.masks[:-1])}
        return found

    @precondition(possible_losses)
    @rule(pick=picks, replace=st.booleans())
    def rebuild_with_less(self, pick, replace):
        tables = self.possible_losses()
        lost, row_id = picked(tables, pick)
        smaller = tables[lost, row_id]
        self.assert_refused(smaller, lost)
        if replace:
            self.build_from(smaller, replace=True)
            self.table = smaller

    @rule()
    def rebuild_without_photos(self):
        self.assert_refused(self.table, "photo", images="link")

    @rule(pick=picks, action=st.sampled_from(["set", "drop", "drop-photo"]))
    def correct(self, pick, action):
        row_id = picked(self.expected_rows(), pick)
        if row_id in LASTING_IDS:
            action = "set"
        action = self.corrections.setdefault(row_id, action)  # a line that is given again changes nothing
        column_and_value = "answer,maybe" if action == "set" else ","
        fixes = self.root / "fixes.csv"
        fixes.write_text(f"id,action,column,value,reason\n{row_id},{action},{column_and_value},it was asked for\n")
        assert build(self.out, corrections=fixes).ok

    @rule()
    def edit_card(self):
        remark = f"Our remark {next(self.numbers)}."
        with (self.out / "README.md").open("a") as card:
            card.write(f"\n{remark}\n")
        self.remarks += (remark,)

    # Reading, validating, publishing and pulling

    @rule()
    def open_reader(self):
        self.readers.append(self.open_current())

    @rule(pick=picks, verdict=verdicts)
    def validate(self, pick, verdict):
        from vqax_baselines.validation.saving import save_validation

        release, version = self.picked_release(pick)
        problem = save_validation(release, report_on(release, verdict))
        if version.digest == Release(self.out).digest:
            assert problem is None
            self.saved_verdict = {version.digest: verdict}
        else:
            assert "was rebuilt" in problem

    def target(self, *, public):
        """Two repositories, since one that has ever held photos is not opened to the public."""
        return f"hf://lab/{self.root.name.replace('_', 'x')}-{'public' if public else 'private'}"

    def publish_anew(self, release, version, *, validated, public=False, **options):
        target = self.target(public=public)
        tag = f"v{next(self.numbers)}"
        report = publish(release, target, tag, public=public, **options)
        assert (report.outcome, report.validated) == ("published", validated)
        self.publications[target, tag] = Publication(version, validated)
        self.assert_pulls_back(target, tag)

    @rule(pick=picks, public=st.booleans())
    def publish(self, pick, public):
        release, version = self.picked_release(pick)
        has_passed = self.saved_verdict.get(version.digest) == "pass"
        if not has_passed:
            with pytest.raises(VqaxError, match=r"no validation report|The validation of"):
                publish(release, self.target(public=public), "refused", public=public)
        self.publish_anew(release, version, validated=has_passed, public=public, unvalidated=not has_passed)

    @precondition(lambda self: Release(self.out).digest not in self.saved_verdict)
    @rule(split=splits)
    def publish_while_a_build_lands(self, split):
        _, version = self.open_current()

        def slow_validator(release):
            self.add_row(split, only_news=False)
            return report_on(release, "pass")

        self.publish_anew(self.out, version, validated=True, validator=slow_validator)

    @precondition(lambda self: self.publications)
    @rule(pick=picks)
    def publish_under_a_taken_tag(self, pick):
        target, tag = picked(self.publications, pick)
        options = {"public": target == self.target(public=True), "unvalidated": True}
        earlier = self.publications[target, tag]
        if earlier.version.rows == self.expected_rows():
            report = publish(self.out, target, tag, **options)
            assert (report.outcome, report.validated) == ("unchanged", earlier.validated)
        else:
            with pytest.raises(VqaxError, match="never moved"):
                publish(self.out, target, tag, **options)
        self.assert_pulls_back(target, tag)

    @precondition(lambda self: self.publications)
    @rule(pick=picks)
    def pull(self, pick):
        self.assert_pulls_back(*picked(self.publications, pick))

    def assert_pulls_back(self, target, tag):
        version, validated = self.publications[target, tag]
        folder = self.root / f"pulled-{next(self.numbers)}"
        # A public release has no photos, so they are joined back from home.
        photos = [self.kitchen.folder / "photos"] if target == self.target(public=True) else []
        pull(target, tag, folder, photos=photos)
        with Release(folder) as pulled:
            assert entries(pulled) == version.rows
            assert remarks(pulled)[: len(version.remarks)] == version.remarks  # an open reader sees later ones too
            report = current_validation(pulled)
            assert (report.verdict if report else None) == ("pass" if validated else None)
            assert check(pulled).ok

    # What always holds

    @invariant()
    def nothing_is_lost(self):
        with Release(self.out) as release:
            assert entries(release) == self.expected_rows()
            assert remarks(release) == self.remarks

    @invariant()
    def a_report_counts_only_for_its_own_version(self):
        with Release(self.out) as release:
            report = current_validation(release)
            assert (report.verdict if report else None) == self.saved_verdict.get(release.digest)

    @invariant()
    def an_open_release_stays_one_version(self):
        for reader, version in self.readers:
            assert reader.digest == version.digest
            assert entries(reader) == version.rows


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    """Tests that run at once may pull the same release."""
    monkeypatch.setattr("vqax_tools.pull.cache_folder", lambda name: tmp_path / "cache" / name)


def test_no_sequence_loses_or_mixes_anything(hub, tmp_path):
    budget = settings(max_examples=EXAMPLES, stateful_step_count=12)
    run_state_machine_as_test(lambda: Maintainer(tmp_path), settings=budget)


def test_a_sequence_that_meets_every_guard(hub, tmp_path):
    """So few random sequences may miss a rule, and which they miss changes with Hypothesis's version."""
    maintainer = Maintainer(tmp_path)
    steps = [
        maintainer.edit_card,
        maintainer.open_reader,
        partial(maintainer.validate, pick=0, verdict="pass"),
        partial(maintainer.add_sentence, pick=0, only_news=True),
        partial(maintainer.publish, pick=0, public=False),  # the report is about the version before
        partial(maintainer.publish, pick=1, public=False),  # and that version is still open
        partial(maintainer.publish_under_a_taken_tag, pick=1),
        partial(maintainer.validate, pick=1, verdict="fail"),
        partial(maintainer.correct, pick=0, action="set"),
        partial(maintainer.correct, pick=2, action="drop-photo"),
        partial(maintainer.add_mask, pick=1, only_news=False),
        partial(maintainer.publish_while_a_build_lands, split="train"),
        partial(maintainer.rebuild_with_less, pick=0, replace=False),  # a sentence
        partial(maintainer.rebuild_with_less, pick=1, replace=True),  # a mask
        partial(maintainer.rebuild_with_less, pick=-2, replace=False),  # a row
        maintainer.rebuild_without_photos,
        partial(maintainer.correct, pick=3, action="drop"),
        partial(maintainer.rebuild, only=["train"]),
        partial(maintainer.validate, pick=0, verdict="pass"),
        partial(maintainer.publish, pick=0, public=True),
        partial(maintainer.publish_under_a_taken_tag, pick=-1),
        partial(maintainer.pull, pick=0),
    ]
    for step in steps:
        step()
        maintainer.nothing_is_lost()
        maintainer.a_report_counts_only_for_its_own_version()
        maintainer.an_open_release_stays_one_version()
    maintainer.teardown()
    assert [publication.validated for publication in maintainer.publications.values()] == [False, True, True, True]
