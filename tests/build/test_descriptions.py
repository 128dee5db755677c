"""Tables of descriptions. In the sample, frame 030000000 and COCO photo 30000000 are different scenes."""

import json
import shutil

import pytest

from vqax_tools.build import build
from vqax_tools.errors import VqaxError
from vqax_tools.release.read import Release

SENTENCE = "A man stands."


@pytest.fixture
def described(sources, tmp_path):
    """Writes a table, builds, and returns the datasets that got its sentence."""
    (sources / "ACT-X/descriptions.csv").unlink()

    def described(name, image, **options):
        (sources / name).write_text(f"image,sentence\n{image},{SENTENCE}\n")
        release = Release(build(tmp_path / "release", sources=[sources], images="link", **options).out)
        rows = [(part.dataset, row) for part in release.parts() for row in release.rows(part.dataset, part.split)]
        return {dataset for dataset, row in rows if SENTENCE in row.descriptions}

    return described


@pytest.mark.parametrize(
    ("name", "image", "dataset"),
    [
        ("descriptions.csv", "030000000", "act-x"),
        ("VQA-X/descriptions.csv", "030000000.jpg", "act-x"),
        ("descriptions.csv", "000030000000.jpg", "vqa-x"),
        ("descriptions.csv", "COCO_val2014_000030000000.jpg", "vqa-x"),
        ("ACT-X/descriptions.csv", "30000000", "act-x"),
        ("MPII descriptions.csv", "30000000", "act-x"),
        ("vqax_descriptions.csv", "30000000.0", "vqa-x"),
        ("descriptions.csv", "30000007", "act-x"),  # only ACT-X has that many scenes
    ],
)
def test_table_belongs_to_one_dataset(described, name, image, dataset):
    assert described(name, image) == {dataset}


@pytest.mark.parametrize("options", [{}, {"datasets": ["vqa-x"]}])
def test_bare_number_that_may_be_either_datasets_is_not_guessed(described, options):
    with pytest.raises(VqaxError, match=r"may be those of act-x or vqa-x.*act-x-descriptions\.csv"):
        described("descriptions.csv", "30000000", **options)


def test_every_table_format_is_read_and_a_copy_counts_once(sources, small_release, tmp_path):
    table = sources / "ACT-X/descriptions.csv"
    shutil.copy(table, table.with_name("descriptions (1).csv"))
    table.with_name("descriptions resaved.csv").write_text("\ufeff" + table.read_text())
    assert build(tmp_path / "copies", sources=[sources]).digest == small_release.digest

    (sources / "descriptions.txt").write_text("image\tsentence\tauthor\n030000000\tFrom text.\tme\n")
    (sources / "descriptions.ndjson").write_text(json.dumps({"image": "030000000", "caption": "From JSON."}))
    report = build(tmp_path / "more", sources=[sources])
    (row,) = [row for row in Release(report.out).rows("act-x", "test") if row.id == "030000000"]
    assert row.descriptions[2:] == ["From JSON.", "From text."]
    assert f"{sources}/descriptions.txt: read image, sentence; ignored 'author'." in report.notes


def test_the_samples_rows_are_described_by_their_own_scenes(sources, tmp_path):
    build(tmp_path / "out", sources=[sources], splits=["test"], images="link")
    captions = json.loads(next(sources.rglob("captions_val2014.json")).read_text())["annotations"]
    rows = list(Release(tmp_path / "out").rows("vqa-x", "test"))
    assert rows
    for row in rows:
        assert row.descriptions == [entry["caption"] for entry in captions if str(entry["image_id"]) == row.image_id]
