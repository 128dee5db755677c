"""Downloads from a loopback server that misbehaves."""

import pytest

from vqax_tools.build import InvalidRows, build
from vqax_tools.errors import VqaxError

ANSWERS = "/v2_Annotations_Val_mscoco.zip"
PHOTO = "/val2014/COCO_val2014_000030000000.jpg"


@pytest.fixture
def expected(small_sources, tmp_path):
    return build(tmp_path / "local", datasets=["vqa-x"], splits=["test"], sources=[small_sources]).parts[0]


def test_plain_build_fetches_only_what_it_needs_and_only_once(mirror, tmp_path, expected):
    first = build(tmp_path / "release", splits=["test"])
    assert first.rows == expected.counts.rows
    assert len(mirror.requests) == 5 + expected.counts.images
    mirror.requests.clear()
    assert build(tmp_path / "release", splits=["test"]).digest == first.digest
    assert mirror.requests == []


@pytest.mark.parametrize("path", [ANSWERS, PHOTO])
@pytest.mark.parametrize("faults", [["drop"] * 8, [429, 500, 503], ["wrong"], ["drop", "no ranges"], ["drop", "wrong"]])
def test_faults_are_survived(mirror, tmp_path, expected, path, faults):
    mirror.faults[path] = list(faults)
    part = build(tmp_path / "release", splits=["test"]).parts[0]
    assert {entry for entry in part.sources if "pairs" not in entry.name} <= set(expected.sources)
    assert any(asked for _, asked in mirror.requests) == ("drop" in faults)


def test_lasting_wrong_bytes_are_never_used(mirror, tmp_path):
    mirror.faults[ANSWERS] = ["wrong"] * 99
    with pytest.raises(VqaxError, match=r"v2_Annotations_Val_mscoco\.zip: the server sent the wrong bytes"):
        build(tmp_path / "release", splits=["test"])
    assert not list(tmp_path.rglob("v2_Annotations*"))
    assert not (tmp_path / "release").exists()


def test_photo_that_is_gone_rejects_its_rows_without_retries(mirror, tmp_path):
    mirror.faults[PHOTO] = [404] * 9
    with pytest.raises(InvalidRows, match="answered 404"):
        build(tmp_path / "release", splits=["test"])
    assert len(mirror.faults[PHOTO]) == 8


def test_damaged_cache_is_fetched_again(mirror, tmp_path):
    digest = build(tmp_path / "release", splits=["test"]).digest
    for path in (ANSWERS, PHOTO):
        (tmp_path / "cache/downloads" / path[1:]).write_bytes(b"rot")
    assert build(tmp_path / "release", splits=["test"]).digest == digest


def test_sources_download_only_when_asked(mirror, small_sources, tmp_path):
    sources = [small_sources / "VQA-X/Annotations", small_sources / "VQA-X/Questions"]
    with pytest.raises(InvalidRows, match="--download"):
        build(tmp_path / "release", splits=["test"], sources=sources)
    assert mirror.requests == []
    build(tmp_path / "release", splits=["test"], sources=sources, download=True)
    assert {path.split("/")[1] for path, _ in mirror.requests} == {"val2014"}
