import json
import time

import pyarrow as pa
import pytest
from msgspec.structs import replace

from tests.publish.releases import KITCHEN, REPO, add_to_card, make_release, photo, row
from tests.support.helpers import rewrite
from vqax_tools.build import build
from vqax_tools.datasets.registry import DATASETS
from vqax_tools.errors import VqaxError
from vqax_tools.io.decoding import readable_json
from vqax_tools.publish import publish
from vqax_tools.publish.private_text import find_in_lines, find_private_text, refuse_private_document
from vqax_tools.release.read import Release
from vqax_tools.schema import Column

PRIVATE = {
    "an e-mail address": [
        "ask me@example.com",
        "josé@example.org",
        "jose\u0301@example.org",
        "anna@uni-tübingen.de",
        "иван@пример.рф",
        "<用户@例子.中国>",
    ],
    "an access token": ["hf_" + "a" * 34, "AKIA" + "A" * 16, "https://me:secret@example.org"],
    "a local path": [
        "see /scratch/me/a.txt",
        "/Users/josé",
        "`/home/jane`",
        "path:/mnt/photos",
        r"C:\Users\me",
        "C:/Users/jane/x.jpg",
        r"(d:\Übung)",
        r"\\server\share\x.jpg",
        r"in \\fs-01.lab\jane$",
        r"\\?\C:\Users",
        "//server/share/x.jpg",
        "~/photos",
        "file:///x",
    ],
}
HARMLESS = [
    "he is in/on/near the bus, 1/2/2003, 24/7",
    "it costs 3 @ 2.50",
    "follow @jane.doe",
    "logo@2x.png",
    "git@github.com:lab/data.git",
    "https://www.flickr.com/photos/12345@N00/678/",
    "https://example.org/view?path=/data/a/b and hf://data/x and s3://data/home/x",
    "doi:10.1109/CVPR.2018.00915",
    r"@misc{a, author={M{\"u}ller}, note={See:\url{https://example.org/a/b/c}}}",
]


@pytest.mark.parametrize("kind", PRIVATE)
def test_private_text_is_recognised(kind):
    for text in PRIVATE[kind]:
        assert find_in_lines(f"a first line\n{text}") == (kind, text)


def test_harmless_text_is_not():
    assert [text for text in HARMLESS if find_in_lines(text)] == []
    refuse_private_document("manifest.json", readable_json([dataset.info for dataset in DATASETS.values()]))


@pytest.mark.parametrize("piece", ["a", "a.", "a@", "@a-", "/a", " /", "\\", "://a:", "é"])
def test_time_is_linear(piece):
    started = time.process_time()
    find_in_lines("@ " + piece * 200_000)  # quadratic time would be minutes
    assert time.process_time() - started < 2


def test_the_row_and_column_are_named(small_release, tmp_path):
    def change(parts):
        parts["act-x", "train"][3].explanations[1] = "ask josé@example.org"

    with pytest.raises(VqaxError, match="act-x/train, id 010000003: explanations holds an e-mail address"):
        publish(rewrite(small_release, tmp_path, change), REPO, "v1", dry_run=True)


def test_pools_and_each_annotators_answers_are_searched_too(small_sources, tmp_path):
    pool = Release(build(tmp_path / "pool", datasets=["vqa"], sources=[small_sources]).out)
    release = rewrite(pool, tmp_path / "out", lambda parts: parts["vqa", "train"][3].answers.append("me@example.com"))
    row_id = list(release.rows("vqa", "train"))[3].id
    with pytest.raises(VqaxError, match=f"vqa/train, id {row_id}: answers holds an e-mail"):
        publish(release, REPO, "v1", dry_run=True, unvalidated=True)


def test_extra_columns_are_searched(tmp_path):
    info = replace(KITCHEN, extra_columns=[Column("origin", "string")])
    rows = [row("1", "a.jpg", photo(1), extra={"origin": "C:/Users/jane"})]
    with pytest.raises(VqaxError, match="id 1: origin holds a local path"):
        publish(make_release(tmp_path, {"test": rows}, info=info), REPO, "v1", dry_run=True)


def test_the_manifest_and_the_card_are_searched(first, tmp_path):
    info = replace(KITCHEN, source_credits={"unused": "from\n" + r"\\server\share"})
    release = make_release(tmp_path / "own", {"test": [row("1", "a.jpg", photo(1))]}, info=info)
    with pytest.raises(VqaxError, match=r"manifest\.json would hold a local path"):
        publish(release, REPO, "v1", dry_run=True)
    add_to_card(first.path, "Write to anna@uni-tübingen.de.")
    with pytest.raises(VqaxError, match=r"README\.md would hold an e-mail address"):
        publish(first, REPO, "v1", dry_run=True)


@pytest.mark.slow
def test_real_text_raises_no_alarm(shared, text_release):
    assert publish(text_release, REPO, "v1", dry_run=True).outcome == "dry run"
    for folder in ("vqax", "vqax-train-text", "vqax-table", "a-okvqa", "e-snli-ve", "coco", "nlxgpt"):
        files = [file for file in (shared / folder).rglob("*") if file.suffix in (".json", ".csv")]
        assert files, folder
        for file in files:
            if file.suffix == ".json":
                refuse_private_document(file.name, json.dumps(json.loads(file.read_bytes())).encode())
            else:
                assert find_private_text(pa.array(file.read_text().splitlines())) is None
