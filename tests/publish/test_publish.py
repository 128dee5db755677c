"""Publishing to a real MinIO, and through the real client to a stand-in for the Hub."""

import json
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import boto3
import pytest
from huggingface_hub.utils import _http

from tests.support.helpers import cli, cli_json, free_port, rewrite, tree, with_report
from tests.support.hub_stand_in import Repo
from vqax_tools.build import build
from vqax_tools.errors import VqaxError
from vqax_tools.publish import publish
from vqax_tools.pull import pull
from vqax_tools.release.check import check
from vqax_tools.release.read import Release
from vqax_tools.release.validation import current_validation

NAME, REPO = "lab/data", "hf://lab/data"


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
    place = request.getfixturevalue("hub" if request.param == "hub" else "bucket")
    return REPO if request.param == "hub" else f"s3://{place}/vqax"


def test_publish_then_pull_and_a_tag_never_moves(first, second, target, tmp_path):
    assert [publish(first, target, "v1").outcome for _ in range(2)] == ["published", "unchanged"]
    with pytest.raises(VqaxError, match="never moved"):
        publish(second, target, "v1")
    publish(second, target, "v2")
    for release, tag in ((first, "v1"), (second, "v2")):
        assert cli_json("pull", target, "--tag", tag, "--out", tmp_path / tag)["digest"] == release.digest
        assert check(tmp_path / tag).ok
        assert current_validation(Release(tmp_path / tag)).verdict == "pass"
    assert "| vqa-x | 15 | 12.5 |" in (tmp_path / "v1/README.md").read_text()
    assert not any(str(tmp_path).encode() in content for content in tree(tmp_path / "v1").values())
    with pytest.raises(VqaxError, match="no release tagged v3"):
        pull(target, "v3", tmp_path / "v3")
    with pytest.raises(VqaxError, match="not an empty folder"):
        pull(target, "v2", tmp_path / "v1")


def test_public_release_has_no_pixels_and_its_card_joins_them_back(first, small_sources, target, tmp_path):
    assert not publish(first, target, "v1", public=True).photos_included
    pull(target, "v1", tmp_path / "linked")
    assert not any(b"JFIF" in content for content in tree(tmp_path / "linked").values())
    with pytest.raises(VqaxError, match=r"cannot be joined to \d+ rows .* with --photos"):
        pull(target, "v1", tmp_path / "partly", photos=small_sources / "ACT-X")
    command = re.search(r"vqax-tools (pull .*)", (tmp_path / "linked/README.md").read_text())[1].split()
    photos = shutil.copytree(small_sources, tmp_path / "photos")
    (photos / "VQA-X/Annotations/test_exp_anno.json").write_text('{"30000000000": ["only photos may be taken"]}')
    cli(*(photos if word == "PHOTOS" else word for word in command), cwd=tmp_path)
    assert Release(tmp_path / "release").digest == first.digest
    assert publish(first, target, "v2", public=True, include_photos=True).photos_included


def test_only_a_passing_report_for_this_digest_lets_it_out(first, second, hub):
    shutil.copy(second.path / "validation.json", first.path)
    with pytest.raises(VqaxError, match="no validation report"):
        publish(first, REPO, "v1")
    with pytest.raises(VqaxError, match="was: inconclusive"):
        publish(first, REPO, "v1", validator=lambda release: current_validation(with_report(release, "inconclusive")))
    printed = cli("publish", second.path, REPO, "--tag", "v1", "--dry-run", "--public").stdout
    assert all(word in printed for word in ("vqa-x/train-00000.parquet", "not stated", "public, without photos"))
    assert hub.requests == []
    publish(first, REPO, "v1", unvalidated=True)
    assert b"This release is unvalidated" in hub.files(NAME)["README.md"]
    assert "validation.json" not in hub.files(NAME)
    assert not publish(with_report(first), REPO, "v1").validated  # the tag keeps the card that it has


@pytest.mark.parametrize("text", ["ask me@example.com", "see /scratch/me/a.txt", "hf_" + "a" * 34, r"C:\Users\me"])
def test_private_text_is_never_published(small_release, tmp_path, text):
    release = rewrite(
        small_release, tmp_path, lambda parts: parts["act-x", "train"][3].explanations.__setitem__(0, text)
    )
    with pytest.raises(VqaxError, match="act-x/train, id 010000003: explanations holds"):
        publish(release, REPO, "v1", dry_run=True)


def test_pools_and_each_annotators_answers_are_searched_too(small_sources, tmp_path):
    pool = Release(build(tmp_path / "pool", datasets=["vqa"], sources=[small_sources]).out)
    release = rewrite(pool, tmp_path / "out", lambda parts: parts["vqa", "train"][3].answers.append("me@example.com"))
    row = list(release.rows("vqa", "train"))[3]
    with pytest.raises(VqaxError, match=f"vqa/train, id {row.id}: answers holds an e-mail"):
        publish(release, REPO, "v1", dry_run=True, unvalidated=True)


def test_real_text_is_not_mistaken_for_private(text_release):
    assert publish(text_release, REPO, "v1", dry_run=True).outcome == "dry run"


LOAD = """
import datasets
datasets.config.USE_PARQUET_EXPORT = False
{example}
streamed = next(iter(load_dataset("lab/data", "vqa-x-pointing", split="test", revision="v1", streaming=True)))
print(len(rows), rows[0]["image"].size, len(streamed["masks"]), len(load_dataset("lab/data", "act-x", revision="v1")))
"""


def test_hub_gets_one_commit_and_only_what_changed(first, second, hub):
    publish(first, REPO, "v1")
    repo, example = hub.repos[NAME], re.search(r"```python\n(.*?)```", hub.files(NAME)["README.md"].decode(), re.S)[1]
    assert (repo.private, len(repo.commits)) == (True, 2)
    repo.commit(repo.commits[repo.resolve("main")] | {"NOTES.md": hub.keep(b"theirs")})
    hub.uploaded.clear()
    publish(second, REPO, "v2")
    assert hub.uploaded == [second.manifest.files["vqa-x/train-00000.parquet"].sha256]
    assert hub.files(NAME).keys() == {*second.manifest.files, "manifest.json", "validation.json", "NOTES.md"}
    loaded = subprocess.run([sys.executable, "-c", LOAD.format(example=example)], capture_output=True, text=True)
    assert loaded.stdout.endswith("15 (256, 224) 3 3\n"), loaded.stderr


def test_hub_visibility_is_never_a_surprise(first, hub):
    hub.repos["lab/open"] = Repo(private=False)
    with pytest.raises(VqaxError, match="Add --public"):
        publish(first, "hf://lab/open", "v1")
    assert hub.uploaded == []

    publish(first, REPO, "v1")
    hub.repos[NAME].commit({})  # the photos are now only in the history
    with pytest.raises(VqaxError, match="history holds what may be photos"):
        publish(first, REPO, "v2", public=True)
    assert hub.repos[NAME].private
    publish(first, "hf://lab/new", "v1", public=True)
    assert not hub.repos["lab/new"].private


@pytest.mark.parametrize("fault", [500, "drop", "lose reply"])
def test_a_failure_at_any_request_leaves_all_or_nothing_and_resumes(first, hub, monkeypatch, fault):
    monkeypatch.setattr(_http, "time", SimpleNamespace(**vars(_http.time) | {"sleep": lambda seconds: None}))
    publish(first, REPO, "v1")
    expected, requests = hub.files(NAME), len(hub.requests)
    for failing in range(requests):
        for state in (hub.repos, hub.blobs, hub.requests, hub.uploaded):
            state.clear()
        hub.fault = lambda number, failing=failing: fault if number >= failing else None
        with pytest.raises(VqaxError, match=r"(?i)run again"):
            publish(first, REPO, "v1")
        assert NAME not in hub.repos or hub.files(NAME) in ({}, expected)
        hub.fault, sent = lambda number: None, set(hub.uploaded)
        hub.uploaded.clear()
        publish(first, REPO, "v1")
        assert (hub.files(NAME, "v1"), len(hub.repos[NAME].commits)) == (expected, 2)
        assert not sent & set(hub.uploaded)


@pytest.mark.parametrize(
    ("fault", "advice"),
    [(401, "hf auth login"), (403, "has permission"), ((403, "Private repository storage limit reached"), "quota")],
)
def test_hub_refusals_say_what_to_do(first, hub, fault, advice):
    hub.fault = lambda number: fault if hub.requests[number][1].endswith("batch") else None
    assert advice in cli("publish", first.path, REPO, "--tag", "v1", code=1).stderr


def test_two_publishers_at_once_never_mix(first, second, bucket, tmp_path):
    for tag in ("a", "b", "c"):
        with ThreadPoolExecutor(2) as pool:
            runs = [pool.submit(publish, release, f"s3://{bucket}", tag) for release in (first, second)]
        (winner,) = [run.result() for run in runs if not isinstance(run.exception(), VqaxError)]
        assert pull(f"s3://{bucket}", tag, tmp_path / tag).digest == winner.digest


def test_s3_sends_only_new_shards_and_the_manifest_last(first, second, bucket, monkeypatch):
    from botocore.client import BaseClient

    publish(first, f"s3://{bucket}", "v1")
    calls, call = [], BaseClient._make_api_call
    monkeypatch.setattr(BaseClient, "_make_api_call", lambda *args: calls.append(args[1:]) or call(*args))
    publish(second, f"s3://{bucket}", "v2")
    sent = [options["Key"] for name, options in calls if name == "PutObject"]
    assert [key for key in sent if key.endswith(".parquet")] == ["v2/vqa-x/train-00000.parquet"]
    assert sent[-1] == "v2/manifest.json"


def test_s3_refusals_and_damage(first, bucket, tmp_path, monkeypatch):
    s3, target = boto3.Session().client("s3"), f"s3://{bucket}"
    publish(first, target, "v1")
    s3.put_object(Bucket=bucket, Key="v1/vqa-x/train-00000.parquet", Body=b"other")
    with pytest.raises(VqaxError, match=r"train-00000\.parquet is missing or does not match"):
        pull(target, "v1", tmp_path / "pulled")
    assert not (tmp_path / "pulled").exists()

    assert publish(first, target, "closed", public=True).visibility == "private"
    anyone = {"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": f"arn:aws:s3:::{bucket}/*"}
    s3.put_bucket_policy(Bucket=bucket, Policy=json.dumps({"Version": "2012-10-17", "Statement": [anyone]}))
    with pytest.raises(VqaxError, match="Add --public"):
        publish(first, target, "v2")
    assert publish(first, target, "open", public=True).visibility == "public"
    with pytest.raises(VqaxError, match="Create the bucket"):
        publish(first, "s3://not-there", "v1")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(VqaxError, match="Check your AWS credentials"):
        publish(first, target, "v2")
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    with pytest.raises(VqaxError, match="Check the connection"):
        publish(first, target, "v2")
