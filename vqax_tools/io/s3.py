"""Reaching S3 with boto3's usual credentials and endpoints."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from vqax_tools.errors import VqaxError

_REMEDY_FOR_CODES = {
    ("InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken"): "Check your AWS credentials.",
    ("AccessDenied", "AllAccessDisabled", "403"): "Ask for permission to list, read and write there.",
    ("NoSuchBucket",): "Create the bucket, or check its name.",
    ("QuotaExceeded", "XMinioStorageFull", "XMinioAdminBucketQuotaExceeded"): "Free some space, or raise the quota.",
    ("SlowDown", "TooManyRequests", "429"): "The server is limiting requests. Wait, then run again to resume.",
    ("PermanentRedirect", "AuthorizationHeaderMalformed", "301"): "Set AWS_DEFAULT_REGION to the bucket's region.",
}


def split_address(address: str) -> tuple[str, str]:
    """The bucket of `s3://BUCKET/PREFIX`, and the prefix, which is empty or ends in a slash.

    >>> split_address("s3://lab/data/vqa-x"), split_address("s3://lab")
    (('lab', 'data/vqa-x/'), ('lab', ''))
    """
    bucket, _, prefix = address.removeprefix("s3://").partition("/")
    if not address.startswith("s3://") or not bucket:
        raise VqaxError(f"{address} is not of the form s3://BUCKET/PREFIX.")
    prefix = prefix.strip("/")
    return bucket, f"{prefix}/" if prefix else ""


@contextmanager
def s3_client(address: str) -> Iterator[Any]:
    """A client whose failures inside the block come out as `VqaxError`."""
    from botocore import exceptions

    try:
        yield new_client()
    except exceptions.ClientError as error:
        code = error_code(error)
        message = error.response["Error"].get("Message", "").rstrip(".")
        raise VqaxError(f"{address}: {message} ({code}). {_remedy(code)}") from None
    except exceptions.NoCredentialsError:
        raise VqaxError(f"{address}: no credentials. Set AWS_PROFILE, or the AWS_ACCESS_KEY_ID pair.") from None
    except exceptions.BotoCoreError as error:
        raise VqaxError(f"{address}: {error}. Check the connection and AWS_ENDPOINT_URL, and run again.") from None


def new_client(*, anonymous: bool = False) -> Any:
    """An anonymous client signs nothing, but finds its endpoint and a bucket's region just as the usual one does."""
    import boto3
    import botocore
    from botocore.config import Config

    config = Config(max_pool_connections=32, retries={"mode": "standard"})
    if anonymous:
        config = config.merge(Config(signature_version=botocore.UNSIGNED))
    try:
        return boto3.Session().client("s3", config=config)
    except ValueError as error:
        raise VqaxError(
            f"The S3 settings cannot be used ({error}). Check them: AWS_ENDPOINT_URL must start with https:// or http://."
        ) from None


def error_code(error: Any) -> str:
    """S3's name for a `ClientError`, such as "NoSuchKey". An answer without a body has only its status, as "404"."""
    return error.response["Error"].get("Code", "")


def http_status(error: Any) -> int:
    """The status of a `ClientError`."""
    return error.response["ResponseMetadata"]["HTTPStatusCode"]


def _remedy(code: str) -> str:
    for codes, remedy in _REMEDY_FOR_CODES.items():
        if code in codes:
            return remedy
    return "Run again to resume."
