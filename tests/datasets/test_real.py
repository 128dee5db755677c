"""A-OKVQA, e-SNLI-VE and a user's table, from the real files."""

import csv
import hashlib
import io
import json
import tarfile

import pytest

from tests.support.mirror import trust
from vqax_tools.build import InvalidRows, build
from vqax_tools.release.check import check
from vqax_tools.release.read import Release

pytestmark = pytest.mark.slow


def test_a_okvqa_with_its_choices_and_its_hidden_test_split(shared, tmp_path, load):
    report = build(tmp_path / "release", sources=[shared / "a-okvqa"], images="link")
    assert [(part.name, part.counts.rows) for part in report.parts] == [("a-okvqa/val", 1145), ("a-okvqa/test", 6702)]
    assert check(report.out).ok
    splits = load(report.out, "a-okvqa")
    rows = {row["id"]: row for row in splits["val"]}
    for entry in json.loads((shared / "a-okvqa/aokvqa_v1p0_val.json").read_text()):
        row = rows[entry["question_id"]]
        assert (row["choices"], row["answers"]) == (entry["choices"], entry["direct_answers"])
        assert (row["answer"], row["explanations"]) == (
            entry["choices"][entry["correct_choice_idx"]],
            entry["rationales"],
        )
    assert sum(splits["val"]["difficult_direct_answer"]) == 70
    assert (splits["test"][0]["answer"], splits["test"][0]["explanations"]) == ("", [])
    assert "license: apache-2.0" in (tmp_path / "release/README.md").read_text()
    assert "Park" not in (tmp_path / "release/README.md").read_text()


def test_a_okvqa_with_the_photos_at_hand(shared, tmp_path, load):
    options = {"sources": [shared / "a-okvqa"], "splits": ["val"]}
    with pytest.raises(InvalidRows, match="1,079 rows cannot be built"):
        build(tmp_path / "release", **options)
    assert build(tmp_path / "release", skip_invalid=True, **options).rows == 66
    row = load(tmp_path / "release", split="val")[0]
    assert row["image"].size == (row["width"], row["height"])


def test_a_okvqa_download_fetches_only_the_photos_that_it_needs(shared, mirror, tmp_path, monkeypatch):
    photos = {f"/val2017/{path.name}": path.read_bytes() for path in (shared / "a-okvqa/val2017").iterdir()}
    entries = json.loads((shared / "a-okvqa/aokvqa_v1p0_val.json").read_text())
    text = json.dumps([entry for entry in entries if f"/val2017/{entry['image_id']:012d}.jpg" in photos]).encode()
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        member = tarfile.TarInfo("aokvqa_v1p0_val.json")
        member.size = len(text)
        archive.addfile(member, io.BytesIO(text))
    mirror.content.update(photos | {"/aokvqa_v1p0.tar.gz": stream.getvalue()})
    trust({"/aokvqa_v1p0.tar.gz": hashlib.sha256(stream.getvalue()).hexdigest()}, monkeypatch.setitem)
    assert build(tmp_path / "release", datasets=["a-okvqa"], splits=["val"]).rows == 66
    assert sorted(path for path, _ in mirror.requests) == ["/aokvqa_v1p0.tar.gz", *sorted(photos)]


def test_e_snli_ve(shared, tmp_path, load):
    report = build(tmp_path / "release", sources=[shared / "e-snli-ve"], images="link")
    assert [(part.name, part.counts.rows, part.counts.images) for part in report.parts] == [
        ("e-snli-ve/val", 14339, 1000)
    ]
    assert check(report.out).ok
    row = next(row for row in load(report.out, split="val") if row["id"] == "4465359505.jpg#2r1c")
    assert (row["answer"], row["explanations"]) == ("contradiction", ["Hair and tree are two different things."])
    assert "license:" not in (tmp_path / "release/README.md").read_text()


def test_real_table_builds_under_a_new_name(shared, tmp_path, load):
    table = shared / "vqax-table/rows.csv"
    (tmp_path / "dataset.toml").write_text(f'name = "my-x"\nrows = "{table}"')
    report = build(tmp_path / "release", sources=[tmp_path / "dataset.toml"])
    assert [(part.name, part.counts.rows) for part in report.parts] == [("my-x/train", 671), ("my-x/val", 54)]
    release = Release(report.out)
    built = {row.id: row.explanations for split in ("train", "val") for row in release.rows("my-x", split)}
    with table.open() as file:
        assert built == {line[0]: [text for text in line[5:] if text] for line in list(csv.reader(file))[1:]}
    assert check(release).ok
    assert load(report.out, "my-x", split="val")[0]["image"].mode in ("RGB", "L")
