"""What `publish` does at any target: a real MinIO, or a stand-in for the Hub behind the real client."""

import shutil

import msgspec
import pytest

from tests.publish.releases import KITCHEN, NAME, REPO, add_to_card, make_release, photo, row
from tests.support.helpers import cli, cli_json, edit_json, tree, with_report
from vqax_tools.build import build
from vqax_tools.errors import VqaxError
from vqax_tools.publish import publish
from vqax_tools.pull import pull
from vqax_tools.release.check import check
from vqax_tools.release.read import Release
from vqax_tools.release.validation import current_validation
from vqax_tools.schema import Column

pytestmark = pytest.mark.slow


def test_publish_then_pull_and_a_tag_never_moves(first, second, target, tmp_path):
    assert publish(first, target, "v1").outcome == "published"
    again = publish(first, target, "v1")
    assert (again.outcome, again.notes) == ("unchanged", [])
    with pytest.raises(VqaxError, match="never moved"):
        publish(second, target, "v1")
    publish(second, target, "v2")
    for release, tag in ((first, "v1"), (second, "v2")):
        assert cli_json("pull", target, "--tag", tag, "--out", tmp_path / tag)["digest"] == release.digest
        assert check(tmp_path / tag).ok
        assert current_validation(Release(tmp_path / tag)).verdict == "pass"
    assert "| vqa-x | 15 | 12.5 |" in (tmp_path / "v1/README.md").read_text()
    assert not any(str(tmp_path).encode() in content for content in tree(tmp_path / "v1").values())


def test_only_a_passing_report_for_this_digest_lets_it_out(first, second, hub):
    shutil.copy(second.path / "validation.json", first.path)
    with pytest.raises(VqaxError, match="no validation report"):
        publish(first, REPO, "v1")
    with pytest.raises(VqaxError, match="rebuilt while it was validated"):
        publish(first, REPO, "v1", validator=lambda release: current_validation(second))
    with pytest.raises(VqaxError, match="was: inconclusive"):
        publish(first, REPO, "v1", validator=lambda release: current_validation(with_report(release, "inconclusive")))
    assert hub.requests == []
    publish(first, REPO, "v1", unvalidated=True)
    assert b"This release is unvalidated" in hub.files(NAME)["README.md"]
    assert "validation.json" not in hub.files(NAME)
    assert not publish(with_report(first), REPO, "v1").validated  # the tag keeps the card that it has


def test_a_dry_run_shows_what_would_go_out(first, hub):
    printed = cli("publish", first.path, REPO, "--tag", "v1", "--dry-run", "--public").stdout
    assert all(words in printed for words in ("vqa-x/train-00000.parquet", "not stated", "public, without photos"))
    assert hub.requests == []


@pytest.mark.parametrize("public", [False, True])
def test_a_build_meanwhile_changes_nothing_that_goes_out(first, second, hub, tmp_path, public):
    report = current_validation(first)
    (first.path / "validation.json").unlink()

    def validate_during_a_build(release):
        build(first.path, sources=[second.path], replace=True)
        add_to_card(first.path, "About the newer version.")
        return report

    publish(first.path, REPO, "v1", public=public, validator=validate_during_a_build)
    pull(REPO, "v1", tmp_path / "pulled")
    pulled = Release(tmp_path / "pulled")
    assert Release(first.path).digest != first.digest
    assert list(pulled.rows("vqa-x", "train")) == list(first.rows("vqa-x", "train"))
    assert current_validation(pulled) == report
    assert b"newer version" not in pulled.card()


def test_a_shard_that_is_written_to_during_the_upload_gets_no_tag(first, hub):
    def damage_the_shard(number):
        if "preupload" in hub.requests[number][1]:
            with (first.path / "vqa-x/train-00000.parquet").open("r+b") as file:
                file.write(b"oops")

    hub.fault = damage_the_shard
    with pytest.raises(VqaxError, match="does not match its SHA-256"):
        publish(first, REPO, "v1")
    assert hub.repos[NAME].tags == {}


def test_a_manifest_cannot_pass_photos_off_as_linked(first, hub):
    edit_json(first.path / "manifest.json", lambda manifest: manifest["parts"][0].update(embedded=False))
    with pytest.raises(VqaxError, match="has the column image, which the manifest does not declare"):
        publish(first.path, REPO, "v1", public=True)
    assert hub.requests == []


def test_a_persons_text_goes_out_or_is_said_not_to(first, target, tmp_path):
    add_to_card(first.path, "Collected in Tübingen.")
    publish(first, target, "v1")
    assert publish(first, target, "v1").notes == []
    add_to_card(first.path, "A second thought.")
    (note,) = publish(first, target, "v1").notes
    assert "new text did not go out" in note
    pull(target, "v1", tmp_path / "pulled")
    card = (tmp_path / "pulled/README.md").read_text()
    assert "Collected in Tübingen." in card
    assert "A second thought." not in card


def test_any_dataset_keeps_all_its_rows(hub, tmp_path):
    info = msgspec.structs.replace(KITCHEN, language="de", extra_columns=[Column("votes", "int64", is_list=True)])
    rows = [
        row("a/b#1", "one.jpg", photo(1), explanations=[], extra={"votes": [1, 2]}),
        row("ü 2", "two.jpg", photo(2), answer="", extra={"votes": []}),
    ]
    release = make_release(tmp_path / "release", {"test": rows}, info=info)
    for tag, public in (("v1", True), ("v2", False)):
        publish(release, f"{REPO}-{tag}", tag, public=public, unvalidated=True)
        pull(f"{REPO}-{tag}", tag, tmp_path / tag)
        columns = ["answer", "explanations", "extra"]
        assert list(Release(tmp_path / tag).rows("kitchen", "test", columns)) == list(
            release.rows("kitchen", "test", columns)
        )


@pytest.mark.parametrize(("address", "tag"), [("ftp://x", "v1"), ("hf://lab", "v1"), (REPO, "main"), (REPO, "a/b")])
def test_bad_addresses_and_tags_are_refused(small_release, address, tag):
    with pytest.raises(VqaxError, match=r"neither hf://|cannot be a tag"):
        publish(small_release, address, tag, dry_run=True)
