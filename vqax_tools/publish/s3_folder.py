"""The objects of one tag in S3, which all begin with `PREFIX/TAG/`."""

import base64
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

from botocore.exceptions import ClientError

from vqax_tools.errors import VqaxError
from vqax_tools.io.atomic import replacing_file
from vqax_tools.io.s3 import error_code

_ABSENT = ("404", "NoSuchKey")
_DENIED = ("403", "AccessDenied")
_CONDITION_FAILED = ("PreconditionFailed", "ConditionalRequestConflict")


class S3Folder:
    """The `RemoteFiles` of a tag, and the ways to write them. All paths are relative to the folder.

    Args:
        client: From boto3.
        bucket: The bucket's name.
        prefix: The folder, ending in a slash.
        only_reading: Take "denied" for "absent". That is what AWS tells readers who may not list the bucket.
    """

    def __init__(self, client: Any, bucket: str, prefix: str, *, only_reading: bool = False) -> None:
        self.label = f"s3://{bucket}/{prefix}"
        self.bucket = bucket
        self.prefix = prefix
        self._client = client
        self._codes_for_absent = _ABSENT + _DENIED if only_reading else _ABSENT

    # Reading

    def sizes(self) -> dict[str, int]:
        """Of all objects, by their path."""
        sizes = {}
        for page in self._client.get_paginator("list_objects_v2").paginate(Bucket=self.bucket, Prefix=self.prefix):
            for entry in page.get("Contents", []):
                sizes[entry["Key"].removeprefix(self.prefix)] = entry["Size"]
        return sizes

    def read(self, path: str) -> bytes | None:
        response = self._ask(self._client.get_object, path)
        return response["Body"].read() if response else None

    def read_range(self, path: str, start: int, end: int) -> bytes:
        response = self._ask(self._client.get_object, path, Range=f"bytes={start}-{end - 1}")
        if not response:
            raise VqaxError(f"{self.label}{path} is missing.")
        return response["Body"].read()

    def download(self, path: str, target: Path) -> bool:
        response = self._ask(self._client.get_object, path)
        if not response:
            return False
        with replacing_file(target) as scratch, scratch.open("wb") as file:
            shutil.copyfileobj(response["Body"], file, 1 << 20)
        return True

    def sha256(self, path: str) -> str | None:
        """The digest that the server has verified, if the object is there and the server keeps one."""
        response = self._ask(self._client.head_object, path, ChecksumMode="ENABLED")
        checksum = response.get("ChecksumSHA256") if response else None
        if not checksum or "-" in checksum:  # with a dash, it is a digest of the parts of an upload
            return None
        return base64.b64decode(checksum).hex()

    def _ask(self, request: Callable[..., Any], path: str, **options: str) -> Any:
        try:
            return request(Bucket=self.bucket, Key=self.prefix + path, **options)
        except ClientError as error:
            if error_code(error) in self._codes_for_absent:
                return None
            raise

    # Writing

    def upload(self, path: str, content: BinaryIO, sha256: str) -> None:
        """The server refuses content that has another digest."""
        checksum = base64.b64encode(bytes.fromhex(sha256)).decode()
        self._client.put_object(Bucket=self.bucket, Key=self.prefix + path, Body=content, ChecksumSHA256=checksum)

    def copy(self, path: str, source: "S3Folder", source_path: str) -> None:
        """Copy an object on the server."""
        original = {"Bucket": source.bucket, "Key": source.prefix + source_path}
        key = self.prefix + path
        self._client.copy_object(Bucket=self.bucket, Key=key, CopySource=original, ChecksumAlgorithm="SHA256")

    def create(self, path: str, content: bytes) -> bool:
        """Write an object unless there is one, or only an empty one. Of several who try at once, one succeeds."""
        existing = self._ask(self._client.head_object, path)
        if existing and existing["ContentLength"] > 0:
            return False
        condition = {"IfMatch": existing["ETag"]} if existing else {"IfNoneMatch": "*"}
        try:
            self._client.put_object(Bucket=self.bucket, Key=self.prefix + path, Body=content, **condition)
        except ClientError as error:
            if error_code(error) in _CONDITION_FAILED:
                return False
            raise
        return True

    def discard(self, path: str) -> None:
        """Delete an object. Without the permission for that, empty it: an empty object counts as none."""
        try:
            self._client.delete_object(Bucket=self.bucket, Key=self.prefix + path)
        except ClientError as error:
            if error_code(error) not in _DENIED:
                raise
            self._client.put_object(Bucket=self.bucket, Key=self.prefix + path, Body=b"")
