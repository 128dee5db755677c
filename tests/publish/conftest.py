import shutil
from types import SimpleNamespace

import pytest

from tests.publish.releases import REPO
from tests.support.helpers import rewrite, with_report
from tests.support.proxies import running_s3_proxy
from vqax_tools.release.read import Release


@pytest.fixture
def first(small_release, tmp_path):
    return with_report(Release(shutil.copytree(small_release.path, tmp_path / "first")))


@pytest.fixture
def second(small_release, tmp_path):
    def change(parts):
        parts["vqa-x", "train"][0].explanations[0] = "it was changed"
        del parts["act-x", "val"]

    return with_report(rewrite(small_release, tmp_path / "second", change))


@pytest.fixture(params=["hub", "s3"])
def target(request):
    if request.param == "hub":
        request.getfixturevalue("hub")
        return REPO
    return f"s3://{request.getfixturevalue('bucket')}/vqax"


@pytest.fixture
def proxy(bucket, minio, monkeypatch):
    """Between boto3 and MinIO."""
    with running_s3_proxy(minio["AWS_ENDPOINT_URL"]) as running:
        monkeypatch.setenv("AWS_ENDPOINT_URL", running.url)
        monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
        yield running


@pytest.fixture
def no_pauses(monkeypatch):
    """The Hub's client waits before it tries again."""
    from huggingface_hub.utils import _http

    monkeypatch.setattr(_http, "time", SimpleNamespace(**vars(_http.time) | {"sleep": lambda seconds: None}))


@pytest.fixture(autouse=True)
def own_caches(tmp_path, monkeypatch):
    """Tests that run at once may pull the same release."""
    monkeypatch.setattr("vqax_tools.pull.cache_folder", lambda name: tmp_path / "cache" / name)
