"""In S3, private means shown to be private."""

import boto3
import pytest

from tests.publish.releases import keys, open_to_anyone
from tests.support.proxies import is_anonymous, running_s3_proxy, s3_error, write_regional_endpoints
from vqax_tools.errors import VqaxError
from vqax_tools.publish import publish
from vqax_tools.pull import pull


@pytest.mark.parametrize("pattern", ["*", "data/v*", "*.parquet", "data/*/act-x/*", "*/test-pointing-*", "*.md"])
def test_a_policy_that_opens_any_file_is_found(first, bucket, proxy, pattern):
    def as_aws_does(request):
        is_absent = request.path.removeprefix(f"/{bucket}/") not in present
        if request.method == "PUT":
            present.add(request.path.removeprefix(f"/{bucket}/"))
        return s3_error(403, "AccessDenied") if is_anonymous(request) and is_absent else None

    open_to_anyone(bucket, pattern)
    present = set()
    proxy.intercept = as_aws_does
    with pytest.raises(VqaxError, match="Add --public"):
        publish(first, f"s3://{bucket}/data", "v1")
    assert keys(bucket) == []
    assert not any(request.body for request in proxy.requests if request.path.endswith(".parquet"))


def test_a_tag_that_was_opened_later_is_not_called_private(first, bucket):
    assert publish(first, f"s3://{bucket}", "v1").visibility == "private"
    before = keys(bucket)
    open_to_anyone(bucket, "*.parquet")
    with pytest.raises(VqaxError, match="can be read by anyone"):
        publish(first, f"s3://{bucket}", "v1")
    assert keys(bucket) == before


@pytest.mark.parametrize("status", [301, 400, 404, 405, 429, 500, 503])
def test_any_other_answer_than_no_stops_the_command(first, second, bucket, proxy, status):
    answer = s3_error(status, str(status), {"x-amz-bucket-region": "eu-south-1"})
    proxy.intercept = lambda request: answer if is_anonymous(request) else None
    with pytest.raises(VqaxError, match=f"Cannot tell who can read .* answered {status}"):
        publish(first, f"s3://{bucket}", "v1")
    assert keys(bucket) == []
    proxy.intercept = lambda request: s3_error(401, "Unauthorized") if is_anonymous(request) else None
    assert publish(second, f"s3://{bucket}", "v1").visibility == "private"


def test_probes_that_cannot_be_deleted_block_no_tag(first, second, bucket, proxy, tmp_path):
    proxy.intercept = lambda request: s3_error(403, "AccessDenied") if request.method == "DELETE" else None
    open_to_anyone(bucket, "*")
    with pytest.raises(VqaxError, match="Add --public"):
        publish(first, f"s3://{bucket}", "v1")
    report = publish(second, f"s3://{bucket}", "v1", public=True)
    assert pull(f"s3://{bucket}", "v1", tmp_path / "pulled").digest == report.digest


@pytest.mark.parametrize(("status", "code"), [(301, "PermanentRedirect"), (400, "IllegalLocationConstraintException")])
def test_a_bucket_in_another_region_is_asked_there(first, bucket, minio, monkeypatch, tmp_path, status, code):
    open_to_anyone(bucket, "open/*")
    with running_s3_proxy(minio["AWS_ENDPOINT_URL"]) as wrong, running_s3_proxy(minio["AWS_ENDPOINT_URL"]) as right:
        wrong.intercept = lambda request: s3_error(status, code, {"x-amz-bucket-region": "eu-south-1"})
        rules = write_regional_endpoints(tmp_path / "rules", wrong.url, {"eu-south-1": right.url})
        monkeypatch.setenv("AWS_DATA_PATH", str(rules))
        monkeypatch.delenv("AWS_ENDPOINT_URL")

        with pytest.raises(VqaxError, match="Add --public"):
            publish(first, f"s3://{bucket}", "open")
        assert publish(first, f"s3://{bucket}", "closed").visibility == "private"
        assert publish(first, f"s3://{bucket}", "open", public=True).visibility == "public"
        pull(f"s3://{bucket}", "open", tmp_path / "pulled")
        assert any(map(is_anonymous, wrong.requests))
        reader = boto3.Session().client("s3", endpoint_url=right.url)
        croissant = reader.get_object(Bucket=bucket, Key="open/croissant.json")["Body"].read().decode()
        assert f"{right.url}/{bucket}/open/vqa-x/train-00000.parquet" in croissant


def test_the_note_names_the_tags_folder_and_the_photos_beside_it(first, bucket):
    target = f"s3://{bucket}/data"
    publish(first, target, "v1")
    report = publish(first, target, "v2", public=True)
    assert report.visibility == "private"
    assert f"arn:aws:s3:::{bucket}/data/v2/*. Open only that folder." in report.notes[0]
    assert report.notes[0].endswith("may expose the photos of v1.")

    open_to_anyone(bucket, "data/v2/*")
    report = publish(first, target, "v2", public=True)
    assert (report.visibility, report.notes) == ("public", [])

    open_to_anyone(bucket, "data/*")
    assert publish(first, target, "v2", public=True).notes == [f"Anyone can read the photos of v1 in {target}."]
