"""Putting a campaign's images where the server can serve them: a folder of its own, or S3."""

import base64
import mimetypes
from pathlib import Path

from label_studio_sdk.core.api_error import ApiError

from vqax_annotation.campaign import IMAGES, Campaign
from vqax_annotation.client import Client
from vqax_annotation.server import read_access, server_home
from vqax_annotation.tasks import served_name
from vqax_tools.errors import VqaxError
from vqax_tools.io.atomic import replacing_file
from vqax_tools.io.files import link_or_copy
from vqax_tools.io.parallel import thread_map
from vqax_tools.io.progress import track
from vqax_tools.io.s3 import s3_client, split_address

_FETCHED_BACK = 8


class Hosting:
    def __init__(self, campaign: Campaign, client: Client) -> None:
        self._client, self._id, self._place = client, campaign.settings.id, campaign.settings.images
        rows = {row.image_file: row for item in campaign.items.values() for row in (item.row, item.contrast) if row}
        self._files = {served_name(campaign, row): campaign.path / IMAGES / name for name, row in rows.items()}
        self._on_s3, self._endpoint = self._place.startswith("s3://"), None
        if not self._place:
            if not (access := read_access(server_home())) or access.url != client.url:
                raise VqaxError(
                    f"Say where {client.url} finds images: --images DOCUMENT_ROOT or --images s3://BUCKET/PREFIX."
                )
            self._place = str(server_home() / "images")
        self.base = f"{self._place.rstrip('/')}/{self._id}/" if self._on_s3 else f"/data/local-files/?d={self._id}/"

    def upload(self) -> None:
        if not self._on_s3:
            for name, file in self._files.items():
                if not (target := Path(self._place, self._id, name)).exists():
                    with replacing_file(target, durable=False) as scratch:
                        link_or_copy(file, scratch)
            return
        bucket, prefix = split_address(self.base)
        with s3_client(self._place) as s3:
            self._endpoint = None if s3.meta.endpoint_url.endswith("amazonaws.com") else s3.meta.endpoint_url
            pages = s3.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
            present = {entry["Key"] for page in pages for entry in page.get("Contents", ())}
            lacking = [name for name in self._files if prefix + name not in present]

            def put(name: str) -> None:
                kind = mimetypes.guess_type(name)[0] or "image/jpeg"
                s3.put_object(Bucket=bucket, Key=prefix + name, Body=self._files[name].read_bytes(), ContentType=kind)

            list(track(thread_map(put, lacking, workers=16), "Uploading photos", len(lacking)))

    def attach(self, project: int) -> None:
        """Let the project read the images. Our AWS keys stay here: the server uses its own."""
        storages = self._client.sdk.import_storage
        if self._on_s3 and not storages.s3.list(project=project):
            bucket, prefix = split_address(self.base)
            storages.s3.create(project=project, bucket=bucket, prefix=prefix, presign=False, s3endpoint=self._endpoint)
        elif not self._on_s3 and not storages.local.list(project=project):
            storages.local.create(project=project, path=str(Path(self._place, self._id)))

    def verify(self, project: int) -> None:
        """Fetch some images as a browser will. All were decoded when the campaign was made."""
        for name in list(self._files)[:_FETCHED_BACK]:
            address = self.base + name
            if self._on_s3:
                address = f"/projects/{project}/resolve/?fileuri={base64.urlsafe_b64encode(address.encode()).decode()}"
            try:
                served = self._client.get(address).content
            except ApiError:
                served = b""
            if served != self._files[name].read_bytes():
                need = (
                    "AWS credentials that can read it" if self._on_s3 else "local file serving with that document root"
                )
                raise VqaxError(f"{self._client.url} does not serve the images in {self._place}. It needs {need}.")
