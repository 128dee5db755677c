import shutil

import pytest

from tests.annotation.support import collect_work, edit_settings, results_of
from tests.support.helpers import ROOT, tree
from vqax_annotation import results_folder
from vqax_annotation.collect import collect
from vqax_tools.errors import VqaxError


@pytest.mark.parametrize("name", ["campaign-results.json", "rejected.csv", "report.json"])
def test_a_result_that_a_person_changed_is_left_alone(explaining, name):
    collect_work(explaining, [(0, 1, "a thing is plain")])
    changed = explaining.path / "results" / name
    changed.write_bytes(changed.read_bytes() + b"\n")
    before = tree(explaining.path)
    with pytest.raises(VqaxError, match=f"{name} is not as `campaign collect` wrote it"):
        collect_work(explaining, [(1, 1, "another thing is plain")])
    assert tree(explaining.path) == before

    changed.unlink()
    assert collect(explaining.path, offline=True).accepted == 1


def test_a_persons_own_files_stay(explaining):
    results = explaining.path / "results"
    results.mkdir()
    (results / "rejected.csv").write_text("my own list")
    with pytest.raises(VqaxError, match=r"rejected\.csv is not as"):
        collect(explaining.path, offline=True)

    (results / "rejected.csv").rename(results / "mine.csv")
    for _ in range(2):
        collect(explaining.path, offline=True)
    assert (results / "mine.csv").read_text() == "my own list"


def test_results_from_before_receipts_are_replaced(tmp_path):
    folder = shutil.copytree(ROOT / "tests/stored/v1/campaign", tmp_path / "c")
    assert collect(folder, offline=True).accepted == 1
    assert b'"format_version":2' in (folder / "results/campaign-results.json").read_bytes()


@pytest.mark.parametrize("writes_that_succeed", range(5))
def test_a_collect_that_failed_midway_can_be_repeated(explaining, monkeypatch, writes_that_succeed):
    collect_work(explaining, [(0, 1, "sharp corners")])
    edit_settings(explaining, "min_words = 3", "min_words = 2")
    write_file = results_folder.write_file
    written = []

    def write_until_full(path, content):
        if len(written) == writes_that_succeed:
            raise OSError("No space left on device")
        write_file(path, content)
        written.append(path)

    with monkeypatch.context() as patch:
        patch.setattr(results_folder, "write_file", write_until_full)
        with pytest.raises(OSError, match="No space"):
            collect(explaining.path, offline=True)
    collect(explaining.path, offline=True)
    assert list(results_of(explaining).contributions[0].explanations.values()) == ["sharp corners"]
