import hashlib
import io
import shutil

import numpy as np
import pytest
from msgspec.structs import replace

from tests.support.helpers import cli, edit_json, rewrite
from vqax_tools.errors import VqaxError
from vqax_tools.io.images import decode_image
from vqax_tools.io.masks import encode_mask
from vqax_tools.release.check import check
from vqax_tools.release.read import Release

TRAIN, TEST = ("vqa-x", "train"), ("vqa-x", "test")


def with_image(row, data, **changes):
    return replace(row, image=data, image_sha256=hashlib.sha256(data).hexdigest(), **changes)


def reencoded(row):
    decode_image(row.image).save(stream := io.BytesIO(), "JPEG", quality=75)
    return with_image(row, stream.getvalue(), id="1", image_id="1")


@pytest.mark.parametrize(
    ("code", "extra_train_row"),
    [
        ("repeated-id", lambda rows: rows[TRAIN][0]),
        ("invalid-id", lambda rows: replace(rows[TRAIN][0], id="x\n")),
        ("leaked-id", lambda rows: replace(rows[TRAIN][0], id=rows[TEST][0].id)),
        ("leaked-image", lambda rows: replace(rows[TEST][0], id="1")),
        ("leaked-content", lambda rows: replace(rows[TEST][0], id="1", image_id="1")),
        ("leaked-content", lambda rows: reencoded(rows[TEST][0])),
        ("broken-image", lambda rows: with_image(rows[TRAIN][0], rows[TRAIN][0].image[:2000], id="1")),
        ("wrong-image", lambda rows: replace(rows[TRAIN][0], id="1", width=9)),
        ("misfit-mask", lambda rows: replace(rows[TRAIN][0], id="1", masks=[encode_mask(np.ones((4, 4), np.uint8))])),
        ("broken-mask", lambda rows: replace(rows[TRAIN][0], id="1", masks=[b"no"])),
    ],
)
def test_planted_fault_fails_with_its_own_code(small_release, tmp_path, code, extra_train_row):
    report = check(rewrite(small_release, tmp_path, lambda rows: rows[TRAIN].append(extra_train_row(rows))))
    assert not report.ok
    assert [finding.code for finding in report.findings] == [code]


def test_wordless_explanations_are_kept_and_reported(small_release, tmp_path):
    release = rewrite(small_release, tmp_path, lambda rows: setattr(rows[TRAIN][0], "explanations", ["{}"]))
    assert check(release).ok
    assert [(f.code, f.ids) for f in release.manifest.findings] == [("wordless-explanation", ["10000000000"])]


def test_changed_missing_and_stray_files(small_release, tmp_path):
    copy = shutil.copytree(small_release.path, tmp_path / "release")
    shard = copy / "vqa-x/train-00000.parquet"
    shutil.copy(shard, copy / "vqa-x/train-00001.parquet")
    assert [finding.code for finding in check(copy).findings] == ["stray-shard"]
    shard.write_bytes(shard.read_bytes().replace(b"JFIF", b"JFIX", 1))
    (copy / "README.md").unlink()
    printed = cli("check", copy, code=1).stdout
    assert "train-00000.parquet does not match its SHA-256" in printed
    assert "README.md is missing" in printed


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest: manifest.update(format_version=3, parts=None), "format version 3.*Upgrade"),
        (lambda manifest: manifest["files"].update({"../x": {"sha256": "", "size": 0}}), "not a file inside"),
        (lambda manifest: manifest.update(parts=[]), "lists no split"),
        (lambda manifest: manifest["datasets"].pop(), "does not describe each of its datasets"),
    ],
)
def test_manifest_is_not_trusted(small_release, tmp_path, change, message):
    shutil.copy(small_release.path / "manifest.json", tmp_path)
    edit_json(tmp_path / "manifest.json", change)
    with pytest.raises(VqaxError, match=message):
        Release(tmp_path)
