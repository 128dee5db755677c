"""The Hub, through the real client: commits, visibility and failures. test_xet.py repeats the transfers with Xet."""

import re
import shutil
import subprocess
import sys

import pytest

from tests.publish.releases import NAME, REPO, plant
from tests.support.helpers import edit_json
from tests.support.hub_stand_in import Repo
from vqax_tools.errors import VqaxError
from vqax_tools.publish import publish
from vqax_tools.pull import pull

pytestmark = pytest.mark.slow

LOAD = """
import datasets
datasets.config.USE_PARQUET_EXPORT = False
{example}
streamed = next(iter(load_dataset("lab/data", "vqa-x-pointing", split="test", revision="v1", streaming=True)))
print(len(rows), rows[0]["image"].size, len(streamed["masks"]), len(load_dataset("lab/data", "act-x", revision="v1")))
"""
SHARD = "vqa-x/train-00000.parquet"


def test_hub_gets_one_commit_and_only_what_changed(first, second, hub):
    publish(first, REPO, "v1")
    example = re.search(r"```python\n(.*?)```", hub.files(NAME)["README.md"].decode(), re.DOTALL)[1]
    assert hub.repos[NAME].private
    assert len(hub.repos[NAME].commits) == 2
    hub.edit(NAME, {"NOTES.md": b"theirs"})
    hub.uploaded.clear()
    publish(second, REPO, "v2")
    assert hub.uploaded == [second.manifest.files[SHARD].sha256]
    assert hub.files(NAME).keys() == {*second.manifest.files, "manifest.json", "validation.json", "NOTES.md"}
    loaded = subprocess.run([sys.executable, "-c", LOAD.format(example=example)], capture_output=True, text=True)
    assert loaded.stdout.endswith("15 (256, 224) 3 3\n"), loaded.stderr


@pytest.mark.parametrize("path", ["croissant.json", "vqa-x/train-theirs.parquet"])
def test_other_peoples_files_are_neither_replaced_nor_loaded_as_rows(small_release, hub, path):
    hub.edit(NAME, {path: b"theirs"})
    with pytest.raises(VqaxError, match="not ours and is in the way"):
        publish(small_release, REPO, "v1", unvalidated=True)


def test_a_renamed_repository_is_followed(first, second, hub, tmp_path):
    publish(first, REPO, "v1")
    hub.rename(NAME, "lab/newer")
    report = publish(second, REPO, "v2")
    assert (report.target, report.notes) == ("hf://lab/newer", ["hf://lab/data is now called hf://lab/newer."])
    assert list(hub.repos) == ["lab/newer"]
    assert b'load_dataset("lab/newer"' in hub.files("lab/newer")["README.md"]
    assert pull(REPO, "v1", tmp_path / "pulled").digest == first.digest


# Visibility


def test_an_open_repository_needs_public(first, hub):
    hub.repos[NAME] = Repo(private=False)
    with pytest.raises(VqaxError, match="Add --public"):
        publish(first, REPO, "v1")
    assert hub.uploaded == []


@pytest.fixture
def closed(first, hub):
    """A private repository that holds only a linked release."""
    publish(first, REPO, "v1", public=True)
    hub.repos[NAME].private = True


def test_a_history_of_linked_releases_and_their_copies_is_opened(second, hub, closed):
    hub.edit(NAME, {".gitattributes": b"*.parquet filter=lfs"})
    hub.edit(NAME, {"vqa-x/train/0000.parquet": hub.files(NAME)[SHARD]}, ref="refs/convert/parquet")
    assert publish(second, REPO, "v2", public=True).visibility == "public"
    assert not hub.repos[NAME].private


@pytest.mark.parametrize(
    ("ref", "path", "content"),
    [
        ("main", ".env", b"SECRET=1"),
        ("main", "annotators.csv", b"Jane Doe"),
        ("main", SHARD, b"photos under the name of our shard"),
        ("main", "validation.json", b'{"people": ["Jane Doe"]}'),
        ("main", "README.md", b"Write to jane@example.org"),
        ("drafts", "notes.md", b"Jane Doe"),
        ("refs/pr/1", "notes.md", b"Jane Doe"),
        ("refs/convert/parquet", "vqa-x/train/0000.parquet", b"photos"),
    ],
)
def test_a_file_anywhere_in_the_history_keeps_the_repository_closed(first, hub, closed, ref, path, content):
    original = hub.files(NAME).get(path)
    hub.edit(NAME, {path: content}, ref)
    hub.edit(NAME, {path: original}, ref)
    for tag in ("v1", "v2"):
        with pytest.raises(VqaxError, match=rf"history holds .*\({re.escape(path)} in commit"):
            publish(first, REPO, tag, public=True)
    assert hub.repos[NAME].private


def test_photos_keep_it_closed_whatever_their_manifest_says(request, first, hub, tmp_path):
    folder = shutil.copytree(first.path, tmp_path / "lying")
    edit_json(folder / "manifest.json", lambda manifest: [part.update(embedded=False) for part in manifest["parts"]])
    plant(request, REPO, "v1", folder)
    with pytest.raises(VqaxError, match="history holds what may be photos"):
        publish(first, REPO, "v2", public=True)
    assert hub.repos[NAME].private


# Failures


@pytest.mark.parametrize("fault", [500, "drop", "lose reply"])
def test_a_failure_at_any_request_leaves_all_or_nothing_and_resumes(first, hub, no_pauses, fault):
    publish(first, REPO, "v1")
    expected = hub.files(NAME)
    for failing in range(len(hub.requests)):
        for state in (hub.repos, hub.blobs, hub.requests, hub.uploaded):
            state.clear()
        hub.fault = lambda number, failing=failing: fault if number >= failing else None
        with pytest.raises(VqaxError, match=r"(?i)run again"):
            publish(first, REPO, "v1")
        assert NAME not in hub.repos or hub.files(NAME) in ({}, expected)

        sent_before = set(hub.uploaded)
        hub.uploaded.clear()
        hub.fault = lambda number: None
        publish(first, REPO, "v1")
        assert hub.files(NAME, "v1") == expected
        assert len(hub.repos[NAME].commits) == 2
        assert sent_before.isdisjoint(hub.uploaded)


@pytest.mark.parametrize(
    ("step", "fault", "advice"),
    [
        ("batch", 401, "hf auth login"),
        ("batch", 403, "has permission"),
        ("batch", (403, "Private repository storage limit reached"), "Free some space"),
        ("batch", 429, "limiting requests"),
        ("validate-yaml", 429, "limiting requests"),
        ("validate-yaml", 503, "The Hub has a fault"),
        ("commit", 500, "The Hub has a fault"),
    ],
)
def test_refusals_say_what_to_do(small_release, hub, no_pauses, step, fault, advice):
    hub.fail(step, fault)
    with pytest.raises(VqaxError, match=advice) as raised:
        publish(small_release, REPO, "v1", unvalidated=True)
    assert "<html" not in str(raised.value)


def test_a_card_that_the_hub_refuses_is_named(first, hub):
    card = first.path / "README.md"
    card.write_text(card.read_text().replace("---\n", "---\nlicense: All Mine\n", 1))
    with pytest.raises(VqaxError, match=r"refuses the card.*license"):
        publish(first, REPO, "v1")
