"""What counts as a source, and what is said about the rest."""

import shutil
import zipfile

import pytest

from tests.support.helpers import edit_json
from vqax_tools.build import build
from vqax_tools.release.read import Release

ROW = "30000000000"


@pytest.mark.parametrize("place", ["out", "folder", "archive"])
def test_release_that_merely_lies_among_the_sources_brings_no_row_back(sources, small_release, tmp_path, place):
    out = sources / "old" if place == "out" else tmp_path / "new"
    if place == "archive":
        shutil.make_archive(sources / "old", "zip", small_release.path)
    else:
        shutil.copytree(small_release.path, sources / "old")
    edit_json(sources / "VQA-X/Annotations/test_exp_anno.json", lambda texts: texts.pop(ROW))
    report = build(out, sources=[sources], replace=True)
    assert ROW not in {row.id for row in Release(out).rows("vqa-x", "test")}
    assert any(note.startswith("Ignored 1 release") for note in report.notes) == (place != "out")


def test_named_archive_of_a_release_is_a_source(small_release, tmp_path):
    archive = shutil.make_archive(tmp_path / "old", "zip", small_release.path.parent, "release")
    with zipfile.ZipFile(archive, "a") as extended:
        extended.writestr("__MACOSX/release/._test_exp_anno.json", b"\0\5")
    assert build(tmp_path / "new", sources=[archive]).digest == small_release.digest


def test_files_that_are_no_sources_are_named(sources, out):
    (sources / "val_exp_anno (1).json").write_text("{}")
    (note,) = [note for note in build(out, sources=[sources]).notes if note.startswith("Ignored")]
    assert note == f"Ignored 1 file whose name is not a source's: {sources}/val_exp_anno (1).json"
