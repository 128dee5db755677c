"""S3: each tag is a release folder, `PREFIX/TAG/`, that counts as published once its manifest is there."""

import base64
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import boto3
from botocore import UNSIGNED
from botocore.config import Config
from botocore.exceptions import ClientError

from vqax_tools.io.atomic import replacing_file
from vqax_tools.io.files import file_sha256
from vqax_tools.io.parallel import thread_map
from vqax_tools.io.progress import progress_bar
from vqax_tools.io.s3 import s3_client, split_address
from vqax_tools.publish.package import Package
from vqax_tools.publish.store import needs_public, tag_taken
from vqax_tools.release.manifest import MANIFEST, Manifest, decode_manifest, is_manifest

_CLAIM, _PROBE = ".claim", ".vqax-probe"
_ABSENT = ("404", "NoSuchKey")
_ALREADY_THERE = ("PreconditionFailed", "ConditionalRequestConflict")


class _S3Store:
    def __init__(self, client: Any, target: str, tag: str) -> None:
        self._s3, self._target, self._tag = client, target, tag
        self._bucket, self._prefix = split_address(target)
        self._folder = f"{self._prefix}{tag}/"

    def manifest(self) -> Manifest | None:
        data = self._read(self._folder + MANIFEST)
        return decode_manifest(data, f"{self._target}/{self._tag}/{MANIFEST}") if data else None

    def admit(self, *, public: bool) -> bool:
        """Who can read is up to the bucket's policy, which is never changed. So try reading as a stranger."""
        self._s3.put_object(Bucket=self._bucket, Key=(key := self._prefix + _PROBE), Body=b"")
        where = {"endpoint_url": self._s3.meta.endpoint_url, "region_name": self._s3.meta.region_name}
        try:
            boto3.Session().client("s3", config=Config(signature_version=UNSIGNED), **where).head_object(
                Bucket=self._bucket, Key=key
            )
        except ClientError as error:
            if error.response["ResponseMetadata"]["HTTPStatusCode"] >= 500:
                raise
            return False
        if not public:
            raise needs_public(self._target)
        return True

    def reveal(self) -> None:
        """The bucket's policy is its owner's to change."""

    def upload(self, package: Package) -> None:
        self._claim(file_sha256(package.files[MANIFEST]).encode())
        copies, known = self._shards_of_other_tags(), package.manifest.files
        sizes = {path: file.stat().st_size for path, file in package.files.items()}

        def send(path: str) -> int:
            digest = known[path].sha256 if path in known else file_sha256(package.files[path])
            checksum, key = base64.b64encode(bytes.fromhex(digest)).decode(), self._folder + path
            if digest in copies and self._checksum(key) != checksum and self._checksum(copies[digest]) == checksum:
                source = {"Bucket": self._bucket, "Key": copies[digest]}
                self._s3.copy_object(Bucket=self._bucket, Key=key, CopySource=source, ChecksumAlgorithm="SHA256")
            if self._checksum(key) != checksum:
                with package.files[path].open("rb") as file:
                    self._s3.put_object(Bucket=self._bucket, Key=key, Body=file, ChecksumSHA256=checksum)
            return sizes[path]

        with progress_bar("Uploading", sum(sizes.values()), in_bytes=True) as advance:
            for size in thread_map(send, [path for path in package.files if path != MANIFEST], workers=8):
                advance(size)
            advance(send(MANIFEST))

    def download(self, path: str, target: Path) -> bool:
        if body := self._open(self._folder + path):
            with replacing_file(target) as scratch, scratch.open("wb") as file:
                shutil.copyfileobj(body, file, 1 << 20)
        return body is not None

    def _claim(self, fingerprint: bytes) -> None:
        """Only one publisher can create the claim, so two never mix their files under one tag."""
        first = self._s3.list_objects_v2(Bucket=self._bucket, Prefix=self._folder, MaxKeys=1).get("Contents")
        try:
            if not first:
                self._s3.put_object(Bucket=self._bucket, Key=self._folder + _CLAIM, Body=fingerprint, IfNoneMatch="*")
        except ClientError as error:
            if error.response["Error"]["Code"] not in _ALREADY_THERE:
                raise
        if self._read(self._folder + _CLAIM) != fingerprint:
            raise tag_taken(self._target, self._tag)

    def _shards_of_other_tags(self) -> dict[str, str]:
        """Keys by SHA-256, of files that the server can copy so that we need not send them."""
        pages = self._s3.get_paginator("list_objects_v2").paginate(
            Bucket=self._bucket, Prefix=self._prefix, Delimiter="/"
        )
        folders = [entry["Prefix"] for page in pages for entry in page.get("CommonPrefixes", ())]
        found: dict[str, str] = {}
        for folder, data in zip(
            folders, thread_map(self._read, [f + MANIFEST for f in folders], workers=8), strict=True
        ):
            if data and is_manifest(data):
                found |= {entry.sha256: folder + path for path, entry in decode_manifest(data, folder).files.items()}
        return found

    def _checksum(self, key: str) -> str | None:
        head = self._unless_absent(self._s3.head_object, key, ChecksumMode="ENABLED")
        return head and head.get("ChecksumSHA256")

    def _open(self, key: str) -> Any:
        return (found := self._unless_absent(self._s3.get_object, key)) and found["Body"]

    def _read(self, key: str) -> bytes | None:
        return body.read() if (body := self._open(key)) else None

    def _unless_absent(self, request: Any, key: str, **options: str) -> Any:
        try:
            return request(Bucket=self._bucket, Key=key, **options)
        except ClientError as error:
            if error.response["Error"]["Code"] in _ABSENT:
                return None
            raise


@contextmanager
def s3_store(target: str, tag: str) -> Iterator[_S3Store]:
    with s3_client(target) as client:
        yield _S3Store(client, target, tag)
