"""Putting a campaign's images where the server can serve them: a folder of its own, or S3."""

import base64
import mimetypes
from collections.abc import Mapping
from itertools import islice
from pathlib import Path

from label_studio_sdk.core.api_error import ApiError

from vqax_annotation.labelstudio.client import Client
from vqax_annotation.labelstudio.home import DOCUMENT_ROOT, read_access, server_home
from vqax_tools.errors import VqaxError
from vqax_tools.io.atomic import replacing_file
from vqax_tools.io.files import link_or_copy
from vqax_tools.io.parallel import thread_map
from vqax_tools.io.progress import track
from vqax_tools.io.s3 import s3_client, split_address

_IMAGES_FETCHED_BACK = 8
_UPLOAD_THREADS = 16

Files = Mapping[str, Path]
"""Images by their names on the server."""


class FolderHost:
    """A subfolder of the server's document root."""

    requirement = "local file serving with that document root"

    def __init__(self, client: Client, place: str, campaign_id: str) -> None:
        self.place = place
        self.base = f"/data/local-files/?d={campaign_id}/"
        """What comes before an image's name in a task."""
        self._client = client
        self._folder = Path(place, campaign_id)

    def upload(self, files: Files) -> None:
        for name, file in files.items():
            target = self._folder / name
            if not target.exists():
                with replacing_file(target, durable=False) as scratch:
                    link_or_copy(file, scratch)

    def attach(self, project: int) -> None:
        """Let the project read the images."""
        storages = self._client.sdk.import_storage.local
        if not storages.list(project=project):
            storages.create(project=project, path=str(self._folder))

    def path_on_server(self, project: int, name: str) -> str:
        return self.base + name


class S3Host:
    """A prefix in a bucket. The server passes the images on, so the bucket can stay private."""

    requirement = "AWS credentials that can read it"

    def __init__(self, client: Client, place: str, campaign_id: str) -> None:
        self.place = place
        self.base = f"{place.rstrip('/')}/{campaign_id}/"
        """What comes before an image's name in a task."""
        self._client = client
        self._bucket, self._prefix = split_address(self.base)

    def upload(self, files: Files) -> None:
        with s3_client(self.place) as s3:
            present: set[str] = set()
            for page in s3.get_paginator("list_objects_v2").paginate(Bucket=self._bucket, Prefix=self._prefix):
                present.update(entry["Key"] for entry in page.get("Contents", ()))
            lacking = [name for name in files if self._prefix + name not in present]

            def put(name: str) -> None:
                content_type = mimetypes.guess_type(name)[0] or "image/jpeg"
                body = files[name].read_bytes()
                s3.put_object(Bucket=self._bucket, Key=self._prefix + name, Body=body, ContentType=content_type)

            for _ in track(thread_map(put, lacking, workers=_UPLOAD_THREADS), "Uploading photos", len(lacking)):
                pass

    def attach(self, project: int) -> None:
        """Let the project read the images. Our AWS keys stay here: the server uses its own."""
        storages = self._client.sdk.import_storage.s3
        if not storages.list(project=project):
            storages.create(
                project=project, bucket=self._bucket, prefix=self._prefix, presign=False, s3endpoint=self._endpoint()
            )

    def path_on_server(self, project: int, name: str) -> str:
        encoded_address = base64.urlsafe_b64encode((self.base + name).encode()).decode()
        return f"/projects/{project}/resolve/?fileuri={encoded_address}"

    def _endpoint(self) -> str | None:
        """None for AWS itself."""
        with s3_client(self.place) as s3:
            endpoint: str = s3.meta.endpoint_url
        return None if endpoint.endswith("amazonaws.com") else endpoint


def image_host(client: Client, place: str, campaign_id: str) -> FolderHost | S3Host:
    """`place` is a document root, `s3://BUCKET/PREFIX`, or empty for the server that `campaign serve` runs."""
    if place.startswith("s3://"):
        return S3Host(client, place, campaign_id)
    if place:
        return FolderHost(client, place, campaign_id)
    access = read_access(server_home())
    if not access or access.url != client.url:
        raise VqaxError(f"Say where {client.url} finds images: --images DOCUMENT_ROOT or --images s3://BUCKET/PREFIX.")
    return FolderHost(client, str(server_home() / DOCUMENT_ROOT), campaign_id)


def verify_images(host: FolderHost | S3Host, client: Client, project: int, files: Files) -> None:
    """Fetch a few images as a browser will. All were decoded when the campaign was made."""
    for name, file in islice(files.items(), _IMAGES_FETCHED_BACK):
        try:
            served = client.get(host.path_on_server(project, name)).content
        except ApiError:
            served = None
        if served != file.read_bytes():
            raise VqaxError(f"{client.url} does not serve the images in {host.place}. It needs {host.requirement}.")
