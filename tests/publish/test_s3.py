"""S3, on a real MinIO: uploads, claims, mending, and readers."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.publish.releases import keys, open_to_anyone, s3
from tests.support.helpers import cli, free_port, with_report
from tests.support.proxies import is_anonymous, s3_error
from vqax_tools.errors import VqaxError
from vqax_tools.publish import publish
from vqax_tools.pull import pull
from vqax_tools.release.read import Release
from vqax_tools.release.validation import current_validation

SHARD = "vqa-x/train-00000.parquet"


def test_two_publishers_at_once_never_mix(first, second, bucket, tmp_path):
    for tag in ("a", "b", "c"):
        with ThreadPoolExecutor(2) as pool:
            runs = [pool.submit(publish, release, f"s3://{bucket}", tag) for release in (first, second)]
        (winner,) = [run.result() for run in runs if not isinstance(run.exception(), VqaxError)]
        assert pull(f"s3://{bucket}", tag, tmp_path / tag).digest == winner.digest


def test_only_new_shards_are_sent_and_the_manifest_last(first, second, bucket, proxy):
    publish(first, f"s3://{bucket}", "v1")
    proxy.requests.clear()
    publish(second, f"s3://{bucket}", "v2")
    sent = [request.path for request in proxy.requests if request.method == "PUT" and request.body]
    assert [path for path in sent if path.endswith(".parquet")] == [f"/{bucket}/v2/{SHARD}"]
    assert sent[-1] == f"/{bucket}/v2/manifest.json"


@pytest.mark.parametrize("harm", ["delete", "overwrite"])
def test_a_lost_shard_is_mended(first, bucket, tmp_path, harm):
    publish(first, f"s3://{bucket}", "v1")
    if harm == "delete":
        s3().delete_object(Bucket=bucket, Key=f"v1/{SHARD}")
    else:
        content = bytes(first.manifest.files[SHARD].size)
        s3().put_object(Bucket=bucket, Key=f"v1/{SHARD}", Body=content)
    with pytest.raises(VqaxError, match=r"train-00000\.parquet is missing or does not match"):
        pull(f"s3://{bucket}", "v1", tmp_path / "pulled")
    assert not (tmp_path / "pulled").exists()
    report = publish(first, f"s3://{bucket}", "v1")
    assert (report.outcome, report.notes) == ("mended", [f"Sent again what was missing or damaged: {SHARD}."])
    assert pull(f"s3://{bucket}", "v1", tmp_path / "pulled").digest == first.digest
    assert publish(first, f"s3://{bucket}", "v1").outcome == "unchanged"


def test_a_lost_report_is_mended(first, bucket):
    publish(first, f"s3://{bucket}", "v1")
    s3().delete_object(Bucket=bucket, Key="v1/validation.json")
    report = publish(first, f"s3://{bucket}", "v1")
    assert (report.outcome, report.validated) == ("mended", True)


def test_an_empty_folder_is_free_and_one_with_files_is_not(first, bucket):
    s3().put_object(Bucket=bucket, Key="v1/", Body=b"")
    assert publish(first, f"s3://{bucket}", "v1").outcome == "published"
    s3().put_object(Bucket=bucket, Key="v2/notes.txt", Body=b"theirs")
    with pytest.raises(VqaxError, match="never moved"):
        publish(first, f"s3://{bucket}", "v2")
    assert [key for key in keys(bucket) if key.startswith("v2")] == ["v2/notes.txt"]


def test_an_interrupted_publication_resumes_after_validation(first, second, bucket, proxy, tmp_path):
    def refuse_the_manifest(request):
        if request.path.endswith("manifest.json") and request.body:
            return s3_error(500, "InternalError")
        return None

    (first.path / "validation.json").unlink()
    proxy.intercept = refuse_the_manifest
    with pytest.raises(VqaxError, match="Run again to resume"):
        publish(first, f"s3://{bucket}", "v1", unvalidated=True)
    proxy.intercept = lambda request: None
    with pytest.raises(VqaxError, match="no release tagged"):
        pull(f"s3://{bucket}", "v1", tmp_path / "pulled")
    with pytest.raises(VqaxError, match="unfinished publication of other content"):
        publish(second, f"s3://{bucket}", "v1")

    proxy.requests.clear()
    assert publish(with_report(first), f"s3://{bucket}", "v1").validated
    assert not any(request.body for request in proxy.requests if request.path.endswith(".parquet"))
    pull(f"s3://{bucket}", "v1", tmp_path / "pulled")
    assert current_validation(Release(tmp_path / "pulled"))


@pytest.mark.parametrize("reader", ["no credentials", "unknown credentials", "denied credentials"])
def test_strangers_can_pull_a_public_release_and_no_other(small_release, bucket, proxy, monkeypatch, tmp_path, reader):
    open_to_anyone(bucket, "open/*")
    digest = publish(small_release, f"s3://{bucket}", "open", public=True, unvalidated=True).digest
    publish(small_release, f"s3://{bucket}", "closed", unvalidated=True)
    proxy.hides_absent_keys = True  # validation.json is one
    if reader == "no credentials":
        monkeypatch.delenv("AWS_ACCESS_KEY_ID")
        monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
        for name in ("AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE"):
            monkeypatch.setenv(name, str(tmp_path / "none"))
    elif reader == "unknown credentials":
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "stranger")
    else:
        proxy.intercept = lambda request: None if is_anonymous(request) else s3_error(403, "AccessDenied")
    assert pull(f"s3://{bucket}", "open", tmp_path / "open").digest == digest
    with pytest.raises(VqaxError, match="credentials"):
        pull(f"s3://{bucket}", "closed", tmp_path / "closed")


def test_refusals_say_what_to_do(first, bucket, monkeypatch):
    with pytest.raises(VqaxError, match="Create the bucket"):
        publish(first, "s3://not-there", "v1")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(VqaxError, match="Check your AWS credentials"):
        publish(first, f"s3://{bucket}", "v1")
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    with pytest.raises(VqaxError, match="Check the connection"):
        publish(first, f"s3://{bucket}", "v1")


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_an_endpoint_without_a_scheme_is_named(first, bucket, minio, monkeypatch, tmp_path, host):
    monkeypatch.setenv("AWS_ENDPOINT_URL", minio["AWS_ENDPOINT_URL"].replace("http://127.0.0.1", host))
    with pytest.raises(VqaxError, match="AWS_ENDPOINT_URL must start with https://"):
        publish(first, f"s3://{bucket}", "v1")
    with pytest.raises(VqaxError, match="AWS_ENDPOINT_URL must start with https://"):
        pull(f"s3://{bucket}", "v1", tmp_path / "pulled")


def test_proxy_settings_that_boto3_does_not_use_do_no_harm(first, bucket, tmp_path):
    settings = {"ALL_PROXY": f"socks5://127.0.0.1:{free_port()}", "NO_PROXY": "[::1]"}
    cli("publish", first.path, f"s3://{bucket}", "--tag", "v1", env=settings)
    cli("pull", f"s3://{bucket}", "--tag", "v1", "--out", tmp_path / "pulled", env=settings)
