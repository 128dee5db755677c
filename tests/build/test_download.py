"""Downloads from a loopback server that misbehaves."""

import os
import signal
import socket
import subprocess

import pytest

from tests.support.helpers import CLI, free_port
from tests.support.mirror import PAIR
from vqax_tools.build import InvalidRows, build
from vqax_tools.errors import VqaxError
from vqax_tools.io import download
from vqax_tools.release.read import Release

ANSWERS = "/v2_Annotations_Val_mscoco.zip"
PAIRS = "/v2_Complementary_Pairs_Val_mscoco.zip"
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


def test_complementary_pairs_come_along_and_a_mirror_without_them_still_serves(mirror, tmp_path):
    mirror.faults[PAIRS] = [404]
    assert any("without an optional file" in note for note in build(tmp_path / "release", splits=["test"]).notes)
    release = Release(build(tmp_path / "release", splits=["test"]).out)
    assert {row.id: row.complement_id for row in release.rows("vqa-x", "test")}[str(PAIR[0])] == str(PAIR[1])


@pytest.fixture
def silent_host():
    """It accepts connections and never answers, like a firewall that swallows them."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        yield server


@pytest.mark.parametrize("kind", ["refusing", "silent"])
def test_unreachable_host_is_named_with_the_ways_round_it(mirror, silent_host, tmp_path, monkeypatch, kind):
    assert download.FIRST_ANSWER_SECONDS < 9
    monkeypatch.setattr(download, "FIRST_ANSWER_SECONDS", 0.3)
    port = free_port() if kind == "refusing" else silent_host.getsockname()[1]
    with pytest.raises(
        VqaxError, match=rf"(?s)Cannot reach 127.0.0.1:{port}: .*--sample.*--sources.*--mirror"
    ) as raised:
        build(tmp_path / "release", mirror=f"http://me:secret@127.0.0.1:{port}")
    assert "secret" not in str(raised.value)


def test_ctrl_c_stops_a_stalled_download(silent_host, tmp_path):
    command = [*CLI, "build", "--mirror", f"http://127.0.0.1:{silent_host.getsockname()[1]}"]
    environment = os.environ | {"VQAX_CACHE": str(tmp_path / "cache")}
    with subprocess.Popen(command, cwd=tmp_path, env=environment, preexec_fn=allow_ctrl_c) as process:
        connection, _ = silent_host.accept()
        connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 1000\r\n\r\nonly the start")
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 130  # the connection would time out after 30 seconds
    assert not (tmp_path / "release").exists()


def allow_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a test run in the background inherits that it is ignored


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks"])
def test_usual_proxy_settings_are_understood(mirror, tmp_path, monkeypatch, scheme):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://127.0.0.1:{free_port()}")
    monkeypatch.setenv("NO_PROXY", "[::1]")
    with pytest.raises(VqaxError, match="Cannot reach"):  # because the proxy is used, and nothing listens there
        build(tmp_path / "release", splits=["test"])
    monkeypatch.setenv("NO_PROXY", "[::1],127.0.0.1")
    assert build(tmp_path / "release", splits=["test"]).rows == 15
