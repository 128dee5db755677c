"""An open release is one verified version."""

import pickle
import resource
import shutil

import pyarrow.parquet as pq
import pytest

from tests.support.helpers import LFS_POINTER, all_rows, cli, edit_json, rewrite, tree
from vqax_tools.build import build
from vqax_tools.errors import VqaxError
from vqax_tools.export import export
from vqax_tools.release import opening, shards
from vqax_tools.release.check import check
from vqax_tools.release.diff import diff
from vqax_tools.release.read import Release
from vqax_tools.release.stats import stats
from vqax_tools.release.write import finish_release

SHARD = "vqa-x/train-00000.parquet"


@pytest.fixture
def rebuild(folder, edited):
    return lambda: build(folder, sources=[edited.path], replace=True)


def test_open_release_outlives_a_rebuild(folder, rebuild, small_release, tmp_path):
    release = Release(folder)
    rows = release.rows("vqa-x", "test")
    first = next(rows)
    rebuild()
    assert [first, *rows] == list(small_release.rows("vqa-x", "test"))
    assert all_rows(release) == all_rows(small_release) != all_rows(Release(folder))
    assert check(release).ok
    assert release.card() == small_release.card()
    for name, version in (("open", release), ("expected", small_release)):
        export(version, "original", tmp_path / name)
    assert tree(tmp_path / "open") == tree(tmp_path / "expected")


def test_build_that_lands_while_the_files_are_opened_is_noticed(folder, rebuild, small_release, monkeypatch):
    decode = opening.decode_manifest

    def decode_then_rebuild(data, where):
        monkeypatch.undo()
        rebuild()
        return decode(data, where)

    monkeypatch.setattr(opening, "decode_manifest", decode_then_rebuild)
    assert all_rows(Release(folder)) == all_rows(Release(folder)) != all_rows(small_release)


def test_shard_of_a_replaced_version_can_still_be_handed_on(folder, rebuild, small_release, tmp_path):
    path = "vqa-x/test-pointing-00000.parquet"
    release = Release(folder)
    rebuild()
    release.shard(path).save_as(tmp_path / "saved")
    release.shard(path).lend_as(tmp_path / "lent")
    expected = (small_release.path / path).read_bytes()
    assert (tmp_path / "saved").read_bytes() == (tmp_path / "lent").read_bytes() == expected


def flip_byte(path, offset):
    content = bytearray(path.read_bytes())
    content[offset] ^= 1
    path.write_bytes(content)


DAMAGE = {
    "is missing": lambda shard: shard.unlink(),
    "is a Git LFS pointer": lambda shard: shard.write_bytes(LFS_POINTER),
    "does not match.": lambda shard: shard.write_bytes(shard.read_bytes()[:-100]),
    "does not match..": lambda shard: flip_byte(shard, 40),
    "does not match...": lambda shard: flip_byte(shard, -6),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_no_command_trusts_a_shard_that_is_not_the_manifests(folder, small_release, tmp_path, cause):
    DAMAGE[cause](folder / SHARD)
    for command in (
        lambda: stats(folder),
        lambda: diff(small_release, folder),
        lambda: export(folder, "csv", tmp_path / "out"),
        lambda: build(tmp_path / "out", sources=[folder]),
    ):
        with pytest.raises(VqaxError, match=f"{SHARD} {cause}"):
            command()
    assert not (tmp_path / "out").exists()
    assert not check(folder).ok


def test_photos_are_verified_by_those_who_read_them_and_only_by_those(folder, small_release, tmp_path):
    shard = folder / SHARD
    flip_byte(shard, shard.read_bytes().index(b"JFIF"))
    assert stats(folder) == stats(small_release)
    for command in (lambda: all_rows(Release(folder)), lambda: diff(folder, small_release)):
        with pytest.raises(VqaxError, match="does not match its SHA-256"):
            command()


def test_shard_that_is_written_to_while_it_is_open_is_refused(folder):
    release = Release(folder)
    assert len(list(release.rows("vqa-x", "train"))) == 120
    flip_byte(folder / SHARD, 40)
    with pytest.raises(VqaxError, match="does not match its SHA-256"):
        list(release.rows("vqa-x", "train"))


def test_columns_are_asked_of_the_shard_and_not_of_the_manifest(folder, small_release):
    edit_json(folder / "manifest.json", lambda manifest: manifest["parts"][0].update(embedded=False))
    with pytest.raises(VqaxError, match="has the column image, which the manifest does not declare"):
        stats(folder)
    pq.write_table(pq.read_table(folder / SHARD).drop_columns("answer"), folder / SHARD)
    with pytest.raises(VqaxError, match="lacks the column answer"):
        finish_release(folder, small_release.manifest.datasets, small_release.parts(), generated=True)


def test_card_that_links_to_another_file_of_the_machine_is_not_read(folder, tmp_path):
    (tmp_path / "private").write_text("mine")
    (folder / "README.md").unlink()
    (folder / "README.md").symlink_to(tmp_path / "private")
    with pytest.raises(VqaxError, match="leaves the release"):
        Release(folder)


def test_another_process_gets_the_same_version_or_none(folder, rebuild):
    release = Release(folder)
    sent = pickle.dumps(release)
    assert pickle.loads(sent).digest == release.digest
    rebuild()
    with pytest.raises(VqaxError, match="was rebuilt since it was opened"):
        pickle.loads(sent)


def test_more_shards_than_the_usual_limit_of_open_files(small_release, tmp_path, monkeypatch):
    def limit_open_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))

    monkeypatch.setattr(shards, "MIN_SHARD_BYTES", 0)
    monkeypatch.setattr(shards, "MAX_SHARD_BYTES", 0)
    release = rewrite(small_release, tmp_path / "many", lambda parts: None)
    assert len(release.manifest.shard_paths) == 180
    cli("stats", release.path, preexec_fn=limit_open_files)
    shutil.rmtree(release.path)
