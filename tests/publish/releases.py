"""Releases of people's own photos, and other things that the tests of publishing share."""

import hashlib
import io
import json

import boto3
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import ExifTags, Image

from tests.support.helpers import ROOT
from vqax_tools.release.shards import write_part
from vqax_tools.release.write import finish_release
from vqax_tools.schema import DatasetInfo, Row

NAME = "lab/data"
REPO = "hf://lab/data"
VERSION_1 = ROOT / "tests/stored/v1/release"
KITCHEN = DatasetInfo(name="kitchen", title="Kitchen", has_questions=False)


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def photo(seed, *, owner="Jane Doe"):
    """A JPEG that is stored rotated. Unless `owner` is None, it says by whom and where it was taken."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    if owner:
        exif[ExifTags.Base.Artist] = owner
        exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (48.0, 31.0, 12.0)
    file = io.BytesIO()
    Image.radial_gradient("L").resize((40 + seed, 32)).save(file, "JPEG", exif=exif)
    return file.getvalue()


def row(row_id, file_name, content, **fields):
    width, height = reversed(Image.open(io.BytesIO(content)).size)
    values = {
        "id": row_id,
        "image_id": file_name.rpartition(".")[0],
        "image_file": file_name,
        "image": content,
        "image_sha256": sha256(content),
        "width": width,
        "height": height,
        "answer": "cooking",
        "explanations": ["there is a pot on the stove"],
    }
    return Row(**values | fields)


def make_release(folder, rows_by_split, *, info=KITCHEN, embedded=True, change_part=lambda part: part):
    parts = [write_part(folder, info, split, rows, embedded=embedded) for split, rows in rows_by_split.items()]
    return finish_release(folder, [info], list(map(change_part, parts)), generated=False)


def add_to_card(folder, text, before="## Loading"):
    card = folder / "README.md"
    card.write_text(card.read_text().replace(before, f"{text}\n\n{before}", 1))


def readable_content(files):
    """All that a reader finds in these files, with the shards unpacked."""
    pieces = []
    for path, content in files.items():
        if path.endswith(".parquet"):
            pieces.append(repr(pq.ParquetFile(pa.BufferReader(content)).read().to_pylist()))
        pieces.append(content.decode(errors="replace"))
    return "\n".join(pieces)


def s3():
    return boto3.Session().client("s3")


def keys(bucket):
    return [entry["Key"] for entry in s3().list_objects_v2(Bucket=bucket).get("Contents", [])]


def open_to_anyone(bucket, pattern):
    resource = f"arn:aws:s3:::{bucket}/{pattern}"
    statement = {"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": resource}
    s3().put_bucket_policy(Bucket=bucket, Policy=json.dumps({"Version": "2012-10-17", "Statement": [statement]}))


def plant(request, target, tag, folder):
    """Put a release folder under a tag as it is, as an earlier version of the toolkit would have."""
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    if target == REPO:
        hub = request.getfixturevalue("hub")
        commit = hub.edit(NAME, files)
        hub.repos[NAME].tags[tag] = commit
        return
    for path, content in files.items():
        s3().put_object(Bucket=request.getfixturevalue("bucket"), Key=f"vqax/{tag}/{path}", Body=content)
