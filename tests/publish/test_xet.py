"""The Hub with Xet, its default: the real hf_xet against a loopback stand-in. Its settings are read once a process."""

import subprocess
import sys

import pytest

from tests.publish.releases import NAME, REPO
from tests.support.helpers import cli, cli_json, tree
from tests.support.proxies import running_socks_proxy
from vqax_tools.build import build
from vqax_tools.publish import publish
from vqax_tools.release.check import check
from vqax_tools.release.read import Release
from vqax_tools.release.validation import current_validation

pytestmark = pytest.mark.slow

ADVICE = {
    "drop": "Check the connection",
    403: "Use a token that has permission",
    429: "limiting requests",
    500: "The Hub has a fault",
}


@pytest.fixture
def xet(hub, tmp_path):
    return hub.xet_variables | {"VQAX_CACHE": str(tmp_path / "cache")}


def test_shards_go_up_and_come_down_through_xet(first, hub, xet, tmp_path):
    cli("publish", first.path, REPO, "--tag", "v1", env=xet)
    assert cli_json("pull", REPO, "--tag", "v1", "--out", tmp_path / "pulled", env=xet)["digest"] == first.digest
    assert check(tmp_path / "pulled").ok
    assert len(hub.xet.terms) == len(first.manifest.shard_paths)
    assert not any(path.startswith("/lfs/") for _, path in hub.requests)
    assert hub.bytes_served == 0  # without Xet


@pytest.mark.parametrize("step", ["/xet/v1/xorbs/", "xet-write-token"])
def test_each_failure_of_an_upload_has_its_advice(first, hub, xet, step):
    for fault, advice in ADVICE.items():
        hub.fail(step, fault)
        assert advice in cli("publish", first.path, REPO, "--tag", "v1", env=xet, code=1).stderr
        assert hub.files(NAME) == {}
    hub.fail(step, None)
    assert cli_json("publish", first.path, REPO, "--tag", "v1", env=xet)["outcome"] == "published"


@pytest.mark.parametrize("step", ["/reconstructions/", "/xet/signed/"])
def test_each_failure_of_a_download_has_its_advice(first, hub, xet, tmp_path, step):
    cli("publish", first.path, REPO, "--tag", "v1", env=xet)
    for fault, advice in ADVICE.items():
        hub.fail(step, fault)
        assert advice in cli("pull", REPO, "--tag", "v1", "--out", tmp_path / "pulled", env=xet, code=1).stderr
        assert not (tmp_path / "pulled").exists()
    hub.fail(step, None)
    assert cli_json("pull", REPO, "--tag", "v1", "--out", tmp_path / "pulled", env=xet)["digest"] == first.digest


def test_a_socks_proxy_is_used_and_brackets_in_no_proxy_do_no_harm(first, hub, xet, tmp_path):
    program = f"""
from vqax_tools.publish import publish
from vqax_tools.pull import pull
publish({str(first.path)!r}, {REPO!r}, "v1")
print(pull({REPO!r}, "v1", {str(tmp_path / "pulled")!r}).digest)
"""
    with running_socks_proxy(hub.url) as (address, ports):
        environment = xet | {"ALL_PROXY": address, "NO_PROXY": "[::1]", "PYTHONPATH": ":".join(sys.path)}
        environment |= {"HF_HOME": str(tmp_path / "hf")}
        done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    assert done.stdout.strip() == first.digest, done.stderr
    assert {f"http://127.0.0.1:{port}" for port in ports} == {hub.url}


def test_the_folder_that_snapshot_download_leaves_is_a_release(first, hub, xet, tmp_path):
    cli("publish", first.path, REPO, "--tag", "v1", env=xet)
    program = f"import huggingface_hub as h; print(h.snapshot_download({NAME!r}, repo_type='dataset', revision='v1'))"
    environment = xet | {"HF_HOME": str(tmp_path / "hf")}
    folder = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True).strip()
    snapshot = Release(folder)
    assert (snapshot.path / "vqa-x/train-00000.parquet").is_symlink()
    assert check(snapshot).ok
    assert current_validation(snapshot).verdict == "pass"
    assert build(tmp_path / "rebuilt", sources=[folder]).digest == first.digest
    assert not any(path.is_symlink() for path in (tmp_path / "rebuilt").rglob("*"))
    assert publish(snapshot, "hf://lab/copy", "v1").validated
    assert hub.files("lab/copy")["vqa-x/train-00000.parquet"] == tree(first.path)["vqa-x/train-00000.parquet"]
