"""The names and the metadata of people's own photos stay at home."""

import re

import msgspec
import pytest
from msgspec.structs import replace

from tests.publish.releases import KITCHEN, NAME, REPO, make_release, photo, readable_content, row, sha256
from tests.support.helpers import cli_json
from vqax_tools.errors import VqaxError
from vqax_tools.io.images import decode_image
from vqax_tools.io.photo_metadata import without_metadata
from vqax_tools.io.photo_names import anonymous_image_id
from vqax_tools.publish import publish
from vqax_tools.pull import pull
from vqax_tools.release import shards
from vqax_tools.release.check import check
from vqax_tools.release.manifest import Finding, Rejection, SourceEntry
from vqax_tools.release.read import Release
from vqax_tools.release.validation import DatasetValidation, Suspect, Validation, current_validation
from vqax_tools.schema import COLUMNS, Column

JANE = "Jane_Doe_1984-03-02"
PHOTOS = {f"{JANE}.jpg": photo(1), "Jane at home.JPG": photo(2), "7.jpg": photo(3, owner=None)}
NEW_ID = anonymous_image_id(sha256(photo(1)))


@pytest.fixture
def own(tmp_path):
    """A validated release in which a name has spread everywhere."""

    def with_names(part):
        findings = [Finding("resized-image", "warning", f"{JANE}.jpg has another size", [f"{JANE}#1", JANE, "Jane_2"])]
        sources = [SourceEntry(f"{JANE}.json", "0" * 64), SourceEntry("photos", "1" * 64)]
        rejected = [Rejection("Jane_2", "Jane_2.jpg", "its photo Jane_2.jpg is missing", "Add it.")]
        return replace(part, findings=findings, sources=sources, rejected=rejected) if part.split == "val" else part

    address = f"https://example.org/{JANE}.jpg"
    rows = {
        "val": [
            row(f"{JANE}#1", f"{JANE}.jpg", photo(1), image_url=address, extra={"file": f"raw/{JANE}.jpg"}),
            row("17", "7.jpg", photo(3, owner=None), complement_id=f"{JANE}#1", extra={"file": "7 pots"}),
        ],
        "test": [row("jane-doe-1984-03-02-b", f"{JANE}.jpg", photo(1)), row("q2", "Jane at home.JPG", photo(2))],
    }
    info = replace(KITCHEN, extra_columns=[Column("file", "string")])
    release = make_release(tmp_path / "own", rows, info=info, change_part=with_names)
    scores = dict.fromkeys(("accuracy", "bleu4", "meteor", "rouge_l", "cider"), 1.0)
    result = DatasetValidation("kitchen", 2, scores, [], [], [Suspect(f"{JANE}#1", "val", "image", 1.0)])
    report = Validation(
        digest=release.digest,
        verdict="pass",
        causes=[],
        significance=0.001,
        seed=0,
        backbone="none",
        findings=release.manifest.findings,
        datasets=[result],
    )
    (release.path / "validation.json").write_bytes(msgspec.json.encode(report))
    return release


def pulled(tmp_path, tag="v1", address=REPO, **options):
    return Release(pull(address, tag, tmp_path / f"pulled-{tag}", **options).out)


def rows_by_id(release, split):
    return {row.id: row for row in release.rows("kitchen", split, COLUMNS)}


@pytest.mark.parametrize("public", [False, True])
def test_no_trace_of_the_person_goes_out(own, hub, tmp_path, public):
    report = publish(own, REPO, "v1", public=public)
    assert re.findall(r"(?i).{0,30}(?:jane|1984-03).{0,30}", readable_content(hub.files(NAME))) == []
    assert any("3 photos were renamed" in note for note in report.notes)
    assert any("removed from 2 photos" in note for note in report.notes) != public

    release = pulled(tmp_path)
    assert check(release).ok
    assert release.manifest.linked_from == own.digest
    assert current_validation(release).datasets[0].suspects[0].id == f"{NEW_ID}#1"
    val = rows_by_id(release, "val")
    test = rows_by_id(release, "test")
    assert [*val, *test] == [f"{NEW_ID}#1", "17", f"{NEW_ID}-b", "q2"]
    assert val[f"{NEW_ID}#1"].image_file == test[f"{NEW_ID}-b"].image_file == f"{NEW_ID}.jpg"
    assert (val["17"].complement_id, val["17"].extra) == (f"{NEW_ID}#1", {"file": "7 pots"})


def test_pixels_and_orientation_stay(own, hub, tmp_path):
    publish(own, REPO, "v1")
    val = rows_by_id(pulled(tmp_path), "val")
    assert decode_image(val[f"{NEW_ID}#1"].image).size == (32, 41)
    assert decode_image(val[f"{NEW_ID}#1"].image).tobytes() == decode_image(photo(1)).tobytes()
    assert val["17"].image == photo(3, owner=None)


def test_the_originals_join_back_by_content_and_stay_validated(own, hub, tmp_path):
    (tmp_path / "originals").mkdir()
    for name, content in PHOTOS.items():
        (tmp_path / "originals" / name).write_bytes(content)
    publish(own, REPO, "v1", public=True)
    joined = pulled(tmp_path, photos=[tmp_path / "originals"])
    assert rows_by_id(joined, "test")["q2"].image == photo(2)
    assert current_validation(joined).digest == own.digest
    assert check(joined).ok
    assert pulled(tmp_path, photos=[tmp_path / "originals"]).digest == joined.digest


def test_a_pulled_publication_can_be_published_again(own, hub, tmp_path):
    digest = publish(own, REPO, "v1").digest
    again = publish(pulled(tmp_path), REPO, "v2")
    assert (again.digest, again.validated, again.notes) == (digest, True, [])
    assert publish(tmp_path / "pulled-v1", "hf://lab/open", "v3", public=True).validated
    assert current_validation(pulled(tmp_path, "v3", "hf://lab/open", photos=[tmp_path / "pulled-v1"]))


@pytest.mark.slow
def test_names_and_metadata_can_be_kept(own, hub, tmp_path):
    def publish_with(tag, *options):
        return cli_json("publish", own.path, REPO, "--tag", tag, *options)

    assert publish_with("both", "--keep-photo-names", "--keep-photo-metadata")["digest"] == own.digest
    publish_with("names", "--keep-photo-names")
    kept = rows_by_id(pulled(tmp_path, "names"), "test")["q2"]
    assert (kept.image_file, kept.image) == ("Jane at home.JPG", without_metadata(photo(2)))
    publish_with("metadata", "--keep-photo-metadata")
    kept = rows_by_id(pulled(tmp_path, "metadata"), "test")["q2"]
    assert (kept.image_id, kept.image) == (anonymous_image_id(sha256(photo(2))), photo(2))


def test_a_name_without_a_digest_stops_the_command(tmp_path):
    rows = [row("1", f"{JANE}.jpg", photo(1), image_sha256=None)]
    release = make_release(tmp_path, {"test": rows}, embedded=False)
    with pytest.raises(VqaxError, match=f"1 row links a photo only by a name .*{JANE}.*--keep-photo-names"):
        publish(release, REPO, "v1", dry_run=True)
    assert publish(release, REPO, "v1", dry_run=True, keep_photo_names=True).digest == release.digest


def test_copies_of_one_file_become_one_image_and_stay_two_rows(hub, tmp_path):
    rows = [row("Jane", "Jane.jpg", photo(1)), row("Jane copy", "Jane copy.jpg", photo(1))]
    publish(make_release(tmp_path / "own", {"test": rows}), REPO, "v1", unvalidated=True)
    release = pulled(tmp_path)
    assert list(rows_by_id(release, "test")) == [NEW_ID, f"{NEW_ID}-2"]
    assert release.part("kitchen", "test").counts.images == 1
    assert check(release).ok


def test_a_public_collections_photos_lose_only_place_and_owner(hub, tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "MIN_SHARD_BYTES", 1)
    monkeypatch.setattr(shards, "MAX_SHARD_BYTES", 1)  # a shard for each row
    commented = photo(3, owner=None).replace(b"\xff\xdb", b"\xff\xfe\x00\x08Lavc58\xff\xdb", 1)
    rows = [row("1", "001.jpg", commented), row("2", "002.jpg", photo(1)), row("3", "003.jpg", photo(2, owner=None))]
    release = make_release(tmp_path / "own", {"test": rows}, info=replace(KITCHEN, public_photo_names=r"\d+\.jpg"))
    publish(release, REPO, "v1", unvalidated=True)
    published = pulled(tmp_path)
    is_same = [published.manifest.files[path] == release.manifest.files[path] for path in release.manifest.shard_paths]
    assert is_same == [True, False, True]
    stripped = rows_by_id(published, "test")["2"]
    assert (stripped.image_file, stripped.image) == ("002.jpg", without_metadata(photo(1)))
