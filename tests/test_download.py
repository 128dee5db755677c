"""Downloads from a loopback server that misbehaves."""

import hashlib
import io
import re
import tomllib
import zipfile
from collections import defaultdict
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace

import pytest
import tomli_w

from tests.support import picture, serving
from vqax_tools.build import InvalidRows, build
from vqax_tools.errors import VqaxError
from vqax_tools.sources import catalogue, download

ANSWERS = "/v2_Annotations_Val_mscoco.zip"
PHOTO = "/val2014/COCO_val2014_000030000000.jpg"


def zipped(path):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.write(path, path.name)
    return stream.getvalue()


@pytest.fixture
def host(small_sources, tmp_path, monkeypatch):
    """A mirror of the sample. `faults[path]` lists what the next requests for it meet."""
    vqa = small_sources / "VQA-X"
    content = {f"/{photo.parent.name}/{photo.name}": photo.read_bytes() for photo in vqa.rglob("*.jpg")} | {
        "/test_exp_anno.json": (vqa / "Annotations/test_exp_anno.json").read_bytes(),
        "/v2_Questions_Val_mscoco.zip": zipped(vqa / "Questions/v2_OpenEnded_mscoco_val2014_questions.json"),
        ANSWERS: zipped(vqa / "Annotations/v2_mscoco_val2014_annotations.json"),
        "/annotations/annotations_trainval2014.zip": zipped(vqa / "Annotations/captions_val2014.json"),
    }
    table = tomllib.loads(catalogue.CATALOGUE.read_text())
    for file in table["files"]:
        file["sha256"] = hashlib.sha256(content.get("/" + file["path"], b"")).hexdigest()
    (tmp_path / "downloads.toml").write_text(tomli_w.dumps(table))
    monkeypatch.setattr(catalogue, "CATALOGUE", tmp_path / "downloads.toml")
    monkeypatch.setattr(download, "FIRST_PAUSE_SECONDS", 0.001)
    monkeypatch.setenv("VQAX_CACHE", str(tmp_path / "cache"))
    state = SimpleNamespace(faults=defaultdict(list), requests=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests.append((self.path, self.headers["Range"]))
            fault = state.faults[self.path].pop(0) if state.faults[self.path] else None
            if isinstance(fault, int):
                return self.send_error(fault)
            start = 0 if fault == "no ranges" else int(re.sub(r"\D", "", self.headers["Range"] or "0"))
            body = picture() if fault == "wrong" else content[self.path][start:]
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return self.wfile.write(body[: len(body) // 2] if fault == "drop" else body)

        def log_message(self, *args):
            pass

    with serving(Handler) as url:
        monkeypatch.setenv("VQAX_MIRROR", url)
        yield state


@pytest.fixture
def expected(small_sources, tmp_path):
    return build(tmp_path / "local", datasets=["vqa-x"], splits=["test"], sources=[small_sources]).parts[0]


def test_plain_build_fetches_only_what_it_needs_and_only_once(host, tmp_path, expected):
    first = build(tmp_path / "release", splits=["test"])
    assert first.rows == expected.counts.rows
    assert len(host.requests) == 4 + expected.counts.images
    host.requests.clear()
    assert build(tmp_path / "release", splits=["test"]).digest == first.digest
    assert host.requests == []


@pytest.mark.parametrize("path", [ANSWERS, PHOTO])
@pytest.mark.parametrize("faults", [["drop"] * 8, [429, 500, 503], ["wrong"], ["drop", "no ranges"], ["drop", "wrong"]])
def test_faults_are_survived(host, tmp_path, expected, path, faults):
    host.faults[path] = list(faults)
    part = build(tmp_path / "release", splits=["test"]).parts[0]
    assert set(part.sources) <= set(expected.sources)
    assert any(asked for _, asked in host.requests) == ("drop" in faults)


def test_lasting_wrong_bytes_are_never_used(host, tmp_path):
    host.faults[ANSWERS] = ["wrong"] * 99
    with pytest.raises(VqaxError, match=r"v2_Annotations_Val_mscoco\.zip: the server sent the wrong bytes"):
        build(tmp_path / "release", splits=["test"])
    assert not list(tmp_path.rglob("v2_Annotations*"))
    assert not (tmp_path / "release").exists()


def test_photo_that_is_gone_rejects_its_rows_without_retries(host, tmp_path):
    host.faults[PHOTO] = [404] * 9
    with pytest.raises(InvalidRows, match="answered 404"):
        build(tmp_path / "release", splits=["test"])
    assert len(host.faults[PHOTO]) == 8


def test_damaged_cache_is_fetched_again(host, tmp_path):
    digest = build(tmp_path / "release", splits=["test"]).digest
    for path in (ANSWERS, PHOTO):
        (tmp_path / "cache/downloads" / path[1:]).write_bytes(b"rot")
    assert build(tmp_path / "release", splits=["test"]).digest == digest


def test_sources_download_only_when_asked(host, small_sources, tmp_path):
    sources = [small_sources / "VQA-X/Annotations", small_sources / "VQA-X/Questions"]
    with pytest.raises(InvalidRows, match="--download"):
        build(tmp_path / "release", splits=["test"], sources=sources)
    assert host.requests == []
    build(tmp_path / "release", splits=["test"], sources=sources, download=True)
    assert {path.split("/")[1] for path, _ in host.requests} == {"val2014"}
