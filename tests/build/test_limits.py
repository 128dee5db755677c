"""Bombs and escapes get a clear refusal from a process whose memory and processor time are capped."""

import io
import resource
import shutil
import struct
import tarfile
import zipfile
import zlib

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.helpers import cli, picture, write_json

pytestmark = pytest.mark.slow
TEXT = "vqaX_test.json"
RECORD = {"question": "Why?", "answers": ["yes"], "image_id": 1, "image_name": "a.png", "explanation": "it is so"}


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def zip_bomb(folder):
    with zipfile.ZipFile(folder / "a.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(TEXT, bytes(300 << 20))


def tar_bomb(folder):
    (member := tarfile.TarInfo(TEXT)).size = 1 << 40
    (folder / "a.tar").write_bytes(member.tobuf() + bytes(1024))


def nested_archives(folder):
    content = b""
    for _ in range(5):
        with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
            archive.writestr("inner.zip", content)
        content = stream.getvalue()
    (folder / "a.zip").write_bytes(content)


def escaping_path(folder):
    with zipfile.ZipFile(folder / "a.zip", "w") as archive:
        archive.writestr(f"../{TEXT}", "{}")


def image_bomb(folder):
    png = picture(kind="PNG")
    header = b"IHDR" + struct.pack(">II", 60_000, 60_000) + png[24:29]
    (folder / "a.png").write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    write_json(folder / TEXT, {"1": RECORD})


@pytest.mark.parametrize(
    ("plant", "refusal"),
    [
        (zip_bomb, "expands more than 200 times"),
        (tar_bomb, "expands more than 200 times"),
        (nested_archives, "nested more than 3 deep"),
        (escaping_path, "a path that leaves the archive"),
        (image_bomb, "limit of 80,000,000 pixels"),
        (lambda folder: (folder / TEXT).write_text('{"1":' * 200_000), "nested too deeply"),
        (lambda folder: write_json(folder / TEXT, {"1" * 201: RECORD}), "limit of 200 characters"),
        (
            lambda folder: write_json(folder / TEXT, {"1": RECORD | {"explanation": "a " * 10**7}}),
            "longer than the limit",
        ),
    ],
)
def test_sources_are_refused_quickly(tmp_path, plant, refusal):
    (folder := tmp_path / "in").mkdir()
    plant(folder)
    assert refusal in cli("build", "--sources", folder, "--out", tmp_path / "out", code=1, preexec_fn=capped).stderr


def test_endless_prediction_is_refused_and_the_longest_allowed_is_scored(small_release, tmp_path):
    ids = [row.id for row in small_release.rows("vqa-x", "test", ())]
    arguments = ["evaluate", tmp_path / "p.json", "--release", small_release.path, "--dataset", "vqa-x"]
    texts = [
        "the a " * 1600,
        "a." * 5000,
        "<a " * 3300,
        "a@" * 5000,
        "a-" * 5000,
        "1," * 5000,
        "'" * 10_000,
        "a," * 4999 + "-",
    ]
    write_json(
        tmp_path / "p.json", [{"id": key, "explanation": text} for key, text in zip(ids, texts * 2, strict=False)]
    )
    cli(*arguments)  # builds METEOR's index, if need be, outside the cap
    assert "CIDEr" in cli(*arguments, preexec_fn=capped).stdout
    write_json(tmp_path / "p.json", [{"id": key, "explanation": "a " * 10**6} for key in ids])
    assert "over the limit of 10,000" in cli(*arguments, code=1, preexec_fn=capped).stderr


def test_map_and_parquet_bombs_are_refused(small_release, tmp_path):
    row = next(small_release.rows("vqa-x", "test", (), pointing=True))
    np.savez_compressed(tmp_path / "maps.npz", **{row.id: np.zeros((20_000, 20_000), np.uint8)})
    pq.write_table(pa.table({"id": pa.repeat(1, 6_000_000)}), tmp_path / "p.parquet")
    command = ["evaluate", "--release", small_release.path, "--dataset", "vqa-x", "--partial"]
    for bomb, refusal in (
        (["--maps", tmp_path / "maps.npz"], "limit of 25,000,000 values"),
        ([tmp_path / "p.parquet"], "limit of 5,000,000"),
    ):
        assert refusal in cli(*command, *bomb, code=1, preexec_fn=capped).stderr


def test_link_that_leaves_a_release_is_not_followed(small_release, tmp_path):
    copy = shutil.copytree(small_release.path, tmp_path / "release")
    (shard := copy / "vqa-x/train-00000.parquet").rename(tmp_path / "outside")
    shard.symlink_to(tmp_path / "outside")
    assert "leaves the release" in cli("publish", copy, "hf://a/b", "--tag", "v1", "--dry-run", code=1).stderr
