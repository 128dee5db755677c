"""S3: each tag is a release folder, `PREFIX/TAG/`, that counts as published once its manifest is there.

S3 has no commits. So a publisher first creates `TAG/.claim` with the content digest, which only one can do, and two
never mix their rows under one tag. The same rows may always go on from there, even with another card or report.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

from botocore import exceptions
from botocore.exceptions import BotoCoreError, ClientError

from vqax_tools.errors import VqaxError, first_few
from vqax_tools.io.files import file_sha256
from vqax_tools.io.parallel import thread_map
from vqax_tools.io.progress import progress_bar
from vqax_tools.io.s3 import http_status, new_client, s3_client, split_address
from vqax_tools.publish.package import Package
from vqax_tools.publish.record import RECORD
from vqax_tools.publish.s3_folder import S3Folder
from vqax_tools.publish.s3_privacy import any_is_open, open_paths, opening_notes, remove_probes
from vqax_tools.publish.store import Delivery, Published, needs_public, release_among, shards_with_photos, tag_taken
from vqax_tools.release.manifest import MANIFEST, VALIDATION, Manifest

_CLAIM = ".claim"
_TRANSFERS_AT_ONCE = 8
_NETWORK_ERRORS = (exceptions.ConnectionError, exceptions.HTTPClientError)


@contextmanager
def s3_store(address: str, *, only_reading: bool) -> Iterator["S3Store"]:
    """Failures inside the block come out as `VqaxError`."""
    with s3_client(address) as client:
        yield S3Store(client, address, only_reading=only_reading)


class S3Store:
    """The `Store` of a prefix in a bucket."""

    how_to_erase = "To erase them, delete those folders, and their older versions if the bucket keeps any."

    def __init__(self, client: Any, address: str, *, only_reading: bool) -> None:
        self.address = address
        self._client = client
        self._only_reading = only_reading
        self._bucket, self._prefix = split_address(address)

    @cached_property
    def _stranger(self) -> Any:
        return new_client(anonymous=True)

    def _folder(self, tag: str) -> S3Folder:
        return S3Folder(self._client, self._bucket, f"{self._prefix}{tag}/")

    # Reading

    def tags(self) -> list[str]:
        paginator = self._client.get_paginator("list_objects_v2")
        tags = []
        for page in paginator.paginate(Bucket=self._bucket, Prefix=self._prefix, Delimiter="/"):
            for entry in page.get("CommonPrefixes", []):
                tags.append(entry["Prefix"].removeprefix(self._prefix).removesuffix("/"))
        return tags

    def published(self, tag: str) -> Published | None:
        if self._only_reading:
            return self._published_for_reader(tag)
        return release_among(self._folder(tag))

    def _published_for_reader(self, tag: str) -> Published | None:
        """A public release is open to those who sign nothing, while credentials for elsewhere may be turned away."""
        prefix = f"{self._prefix}{tag}/"
        credentials_error = None
        try:
            published = release_among(S3Folder(self._client, self._bucket, prefix, only_reading=True))
            if published:
                return published
        except exceptions.NoCredentialsError:
            pass
        except (ClientError, BotoCoreError) as error:
            if not _may_be_about_credentials(error):
                raise
            credentials_error = error
        published = release_among(S3Folder(self._stranger, self._bucket, prefix, only_reading=True))
        if not published and credentials_error:
            raise credentials_error
        return published

    def files_url(self, tag: str) -> str:
        location = {"Bucket": self._bucket, "Key": f"{self._prefix}{tag}/"}
        with suppress(ClientError):
            self._stranger.head_object(**location)  # whatever the answer, the client learns the bucket's region
        url = self._stranger.generate_presigned_url("get_object", Params=location)  # a stranger's has no signature
        return url.partition("?")[0]

    def _other_releases(self, tag: str) -> dict[str, Manifest]:
        """By their tag. What we may not read, or cannot, is passed over."""

        def manifest_of(other_tag: str) -> Manifest | None:
            folder = S3Folder(self._client, self._bucket, f"{self._prefix}{other_tag}/", only_reading=True)
            try:
                published = release_among(folder)
            except VqaxError:
                return None
            return published.manifest if published else None

        other_tags = [other for other in self.tags() if other != tag]
        manifests = thread_map(manifest_of, other_tags, workers=_TRANSFERS_AT_ONCE)
        return {other: manifest for other, manifest in zip(other_tags, manifests, strict=True) if manifest}

    # Writing

    def send(self, package: Package, tag: str, *, public: bool) -> Delivery:
        folder = self._folder(tag)
        paths = list(package.files)
        others = self._other_releases(tag)
        is_new_claim = self._claim(folder, tag, package.manifest.digest)
        try:
            delivery = self._visibility(folder, paths, others, public=public)
        except BaseException:
            remove_probes(folder, paths)
            if is_new_claim:
                with suppress(ClientError, BotoCoreError):
                    folder.discard(_CLAIM)
            raise

        shards = package.manifest.shard_paths
        self._upload(package, folder, shards, others)
        if folder.read(MANIFEST):  # someone else has sent the same rows meanwhile, and their documents must stay
            return delivery._replace(notes=[*delivery.notes, f"Someone else completed {tag}, with their own card."])
        for path, size in folder.sizes().items():
            is_leftover = path in (VALIDATION, RECORD) or (size == 0 and path.endswith(".parquet"))
            if is_leftover and path not in paths:  # from an interrupted run
                folder.discard(path)
        self._upload(package, folder, [path for path in paths if path not in shards and path != MANIFEST], {})
        self._upload(package, folder, [MANIFEST], {})
        return delivery

    def confirm(self, package: Package, tag: str, earlier: Published, *, public: bool) -> Delivery:
        folder = self._folder(tag)
        others = self._other_releases(tag)
        lost = _lost_files(folder, earlier.manifest)
        different = [path for path in lost if package.manifest.files.get(path) != earlier.manifest.files[path]]
        if different:
            raise VqaxError(
                f"{folder.label} has lost {first_few(different)}, and what this release would send in its place "
                "is not the same. Publish under a new tag."
            )
        had_report = VALIDATION in package.files and package.manifest == earlier.manifest
        if had_report and not folder.read(VALIDATION):  # the manifest does not list it
            lost.append(VALIDATION)
        try:
            delivery = self._visibility(folder, [*earlier.manifest.files, MANIFEST], others, public=public)
        except BaseException:
            remove_probes(folder, lost)
            raise
        if not lost:
            return delivery
        self._upload(package, folder, lost, others)
        note = f"Sent again what was missing or damaged: {first_few(lost)}."
        return Delivery(delivery.is_public, [note, *delivery.notes], was_mended=True)

    def _claim(self, folder: S3Folder, tag: str, digest: str) -> bool:
        """Make sure that the tag is for these rows. Returns False if an interrupted run had claimed it for them."""
        is_vacant = not any(folder.sizes().values())  # consoles show an empty object as a folder
        if is_vacant and folder.create(_CLAIM, digest.encode()):
            return True
        claim = folder.read(_CLAIM)
        if claim == digest.encode():
            return False
        if claim and not folder.read(MANIFEST):
            raise VqaxError(
                f"{folder.label} holds an unfinished publication of other content. Choose a new tag or, if nobody "
                "is still uploading, delete that folder."
            )
        raise tag_taken(self.address, tag)

    def _visibility(
        self, folder: S3Folder, paths: Sequence[str], others: dict[str, Manifest], *, public: bool
    ) -> Delivery:
        """Find out who can read these paths, and refuse if that is more than was asked for."""
        readable = open_paths(self._stranger, folder, paths)
        if not public:
            if readable:
                raise needs_public(folder.label + readable[0])
            return Delivery(is_public=False, notes=[])

        exposed_tags = []
        closed_tags = []
        for tag, manifest in others.items():
            photo_shards = shards_with_photos(manifest)
            if any_is_open(self._stranger, self._folder(tag), photo_shards):
                exposed_tags.append(tag)
            elif photo_shards:
                closed_tags.append(tag)
        notes = opening_notes(folder, [path for path in paths if path not in readable], closed_tags)
        if exposed_tags:
            notes.append(f"Anyone can read the photos of {first_few(exposed_tags, 20)} in {self.address}.")
        return Delivery(is_public=bool(readable), notes=notes)

    def _upload(self, package: Package, folder: S3Folder, paths: Sequence[str], others: dict[str, Manifest]) -> None:
        """Send the files that are not there yet. Those that one of the `others` has are copied on the server."""
        files = package.files
        copy_by_digest = {}
        for tag, manifest in others.items():
            for path, entry in manifest.files.items():
                copy_by_digest[entry.sha256] = (self._folder(tag), path)

        def send(path: str) -> int:
            entry = package.manifest.files.get(path)
            digest = entry.sha256 if entry else file_sha256(files[path])
            if digest in copy_by_digest and folder.sha256(path) != digest:
                source, source_path = copy_by_digest[digest]
                if source.sha256(source_path) == digest:
                    folder.copy(path, source, source_path)
            if folder.sha256(path) != digest:
                with files[path].open("rb") as file:
                    folder.upload(path, file, digest)
            return files[path].stat().st_size

        total = sum(files[path].stat().st_size for path in paths)
        with progress_bar("Uploading", total, in_bytes=True) as advance:
            for size in thread_map(send, paths, workers=_TRANSFERS_AT_ONCE):
                advance(size)


def _lost_files(folder: S3Folder, manifest: Manifest) -> list[str]:
    """Those that are missing or damaged. On a server that keeps no digests, the size has to do."""
    sizes = folder.sizes()
    keeps_digests = folder.sha256(MANIFEST) is not None

    def is_lost(path: str) -> bool:
        entry = manifest.files[path]
        if sizes.get(path) != entry.size:
            return True
        return keeps_digests and folder.sha256(path) != entry.sha256

    verdicts = thread_map(is_lost, manifest.files, workers=_TRANSFERS_AT_ONCE)
    return [path for path, lost in zip(manifest.files, verdicts, strict=True) if lost]


def _may_be_about_credentials(error: Exception) -> bool:
    if isinstance(error, ClientError):
        return http_status(error) in (400, 401, 403)
    return not isinstance(error, _NETWORK_ERRORS)
