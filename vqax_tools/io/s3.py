"""Reaching S3 with boto3's usual credentials and endpoints."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from vqax_tools.errors import VqaxError

_REMEDIES = {
    ("InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken"): "Check your AWS credentials.",
    ("AccessDenied", "AllAccessDisabled", "403"): "Ask for permission to list, read and write there.",
    ("NoSuchBucket",): "Create the bucket, or check its name.",
    ("QuotaExceeded", "XMinioStorageFull", "XMinioAdminBucketQuotaExceeded"): "Free some space, or raise the quota.",
}


def split_address(address: str) -> tuple[str, str]:
    """The bucket of `s3://BUCKET/PREFIX`, and the prefix, which is empty or ends in a slash."""
    bucket, _, prefix = address.removeprefix("s3://").partition("/")
    if not address.startswith("s3://") or not bucket:
        raise VqaxError(f"{address} is not of the form s3://BUCKET/PREFIX.")
    return bucket, prefix.strip("/") + "/" if prefix.strip("/") else ""


@contextmanager
def s3_client(address: str) -> Iterator[Any]:
    """A client whose failures inside the block come out as `VqaxError`."""
    import boto3
    from botocore import exceptions
    from botocore.config import Config

    try:
        yield boto3.Session().client("s3", config=Config(max_pool_connections=32, retries={"mode": "standard"}))
    except exceptions.ClientError as error:
        code, message = (error.response["Error"].get(key, "") for key in ("Code", "Message"))
        remedy = next((text for codes, text in _REMEDIES.items() if code in codes), "Run again to resume.")
        raise VqaxError(f"{address}: {message.rstrip('.')} ({code}). {remedy}") from None
    except exceptions.NoCredentialsError:
        raise VqaxError(f"{address}: no credentials. Set AWS_PROFILE, or the AWS_ACCESS_KEY_ID pair.") from None
    except exceptions.BotoCoreError as error:
        raise VqaxError(f"{address}: {error}. Check the connection and AWS_ENDPOINT_URL, and run again.") from None
