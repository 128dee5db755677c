import json
import os
import shutil
import socket
import subprocess
import uuid
from pathlib import Path
from types import SimpleNamespace

# Set before anything imports `datasets` or boto3: tests reach no host but their own servers.
os.environ.setdefault("VQAX_CACHE", str(Path(__file__).parents[1] / ".tools" / "cache"))
os.environ.update(
    HF_UPDATE_DOWNLOAD_COUNTS="0",
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_XET="1",
    POT_BACKEND_DISABLE_PYTORCH="1",
    AWS_EC2_METADATA_DISABLED="true",
    VQAX_MIRROR="http://127.0.0.1:0",
    OMP_NUM_THREADS="1" if os.environ.get("PYTEST_XDIST_WORKER") else str(os.cpu_count()),
)

import hypothesis
import pytest
from msgspec.structs import replace

from tests.support.helpers import (
    CLI,
    HOSTILE,
    SHARED,
    free_port,
    need,
    rewrite,
    running_minio,
    use_hub,
    write_tiny_backbone,
)
from tests.support.hub_stand_in import running_hub
from tests.support.mirror import running_mirror, trust
from vqax_tools.build import build
from vqax_tools.io import download
from vqax_tools.release.read import Release
from vqax_tools.sample import write_sample

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def only_loopback(request, monkeypatch):
    """Fail a test that looks up any other host, unless it is marked as downloading a model."""
    resolve = socket.getaddrinfo

    def guarded(host, *args, **options):
        if host not in ("127.0.0.1", "localhost", None):
            pytest.fail(f"the test tried to reach {host}")
        return resolve(host, *args, **options)

    if not request.node.get_closest_marker("downloads_model"):
        monkeypatch.setattr(socket, "getaddrinfo", guarded)


@pytest.fixture(scope="session")
def shared():
    need(SHARED.is_dir(), "../shared/data is not there")
    return SHARED


@pytest.fixture(scope="session")
def small_sources(tmp_path_factory):
    write_sample(folder := tmp_path_factory.mktemp("small-sources"), scale=0.1)
    return folder


@pytest.fixture(scope="session")
def small_release(tmp_path_factory, small_sources):
    return Release(build(tmp_path_factory.mktemp("small") / "release", sources=[small_sources]).out)


@pytest.fixture(scope="session")
def text_release(tmp_path_factory, shared):
    """Real VQA-X without photos."""
    return Release(build(tmp_path_factory.mktemp("text") / "release", sources=[shared / "vqax"], images="link").out)


@pytest.fixture(scope="session")
def photo_release(tmp_path_factory, shared):
    """325 real test rows with their photos."""
    sources = [shared / "vqax-photos", shared / "coco"]
    return Release(build(tmp_path_factory.mktemp("photos") / "release", splits=["test"], sources=sources).out)


@pytest.fixture
def edited(small_release, tmp_path):
    def change(parts):
        first, second, third, *_ = rows = parts["vqa-x", "test"]
        first.explanations, first.explanation_annotators = [*first.explanations, HOSTILE], [None] * 3 + ["annotator-1"]
        second.image, second.image_sha256 = rows[-1].image, rows[-1].image_sha256
        rows[2] = replace(third, id="7", explanations=["it is new"], explanation_annotators=["annotator-1"])
        del parts["act-x", "val"]

    return rewrite(small_release, tmp_path / "edited", change)


@pytest.fixture
def load(tmp_path):
    import datasets

    return lambda path, *args, **options: datasets.load_dataset(
        str(path), *args, cache_dir=str(tmp_path / "datasets"), **options
    )


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory):
    return write_tiny_backbone(tmp_path_factory.mktemp("backbone"))


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    need(program := shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium is not installed")
    # Nothing but loopback resolves, whatever a page asks for.
    flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-quic", "--disable-gpu"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    """A real S3 server, as the environment variables that reach it."""
    need(shutil.which("minio"), "MinIO is not installed")
    with running_minio(tmp_path_factory.mktemp("minio")) as variables:
        yield variables


@pytest.fixture
def bucket(minio, monkeypatch):
    import boto3

    for name, value in minio.items():
        monkeypatch.setenv(name, value)
    boto3.Session().client("s3").create_bucket(Bucket=(name := f"test-{uuid.uuid4().hex[:12]}"))
    return name


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with running_hub() as running:
        for name, value in (running.variables | {"HF_HOME": str(tmp_path / "hf")}).items():
            monkeypatch.setenv(name, value)
        use_hub(running.url, monkeypatch.setattr)
        yield running


@pytest.fixture
def mirror(small_sources, tmp_path, monkeypatch):
    with running_mirror(small_sources) as running:
        trust(running.digests, monkeypatch.setitem)
        (tmp_path / "cache/downloads").mkdir(parents=True)
        monkeypatch.setattr("vqax_tools.build.fetch.cache_folder", lambda name: tmp_path / "cache" / name)
        monkeypatch.setattr(download, "FIRST_PAUSE_SECONDS", 0.001)
        monkeypatch.setenv("VQAX_MIRROR", running.url)
        yield running


@pytest.fixture(scope="session")
def server(tmp_path_factory, request):
    """A real Label Studio, as `campaign serve` runs it."""
    # Its guard against private addresses is lifted only so that it can reach the tests' own MinIO.
    s3 = request.getfixturevalue("minio") | {"SSRF_PROTECTION_ENABLED": "false"} if shutil.which("minio") else {}
    command = [*CLI, "campaign", "serve", "--port", str(free_port()), "--json"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VQAX_SERVER_HOME", str(home := tmp_path_factory.mktemp("server")))
        with subprocess.Popen(command, env=os.environ | s3, stdout=subprocess.PIPE) as process:
            try:
                started = json.loads(process.stdout.readline())
                assert "url" in started, started
                yield SimpleNamespace(home=home, **started)
            finally:
                process.terminate()


SLOW_FIXTURES = {"server", "minio", "browser", "jar", "tiny_backbone"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """`scripts/test -m quick` selects all that is not slow."""
    for item in items:
        is_slow = item.get_closest_marker("slow") or SLOW_FIXTURES & set(getattr(item, "fixturenames", ()))
        item.add_marker("slow" if is_slow else "quick")
