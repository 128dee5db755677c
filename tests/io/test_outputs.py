"""A command replaces only what the same job wrote."""

import pytest

from vqax_tools.errors import VqaxError
from vqax_tools.io.outputs import replacing_own_folder, write_own_file


@pytest.mark.parametrize("content", [b"", b"mine"])
def test_someone_elses_file_is_left_alone(tmp_path, content):
    (tmp_path / "page.html").write_bytes(content)
    with pytest.raises(VqaxError, match="left alone"):
        write_own_file(tmp_path / "page.html", b"ours", "view")


def test_own_file_is_replaced_until_it_is_edited(tmp_path):
    page = tmp_path / "page.html"
    write_own_file(page, b"first", "view")
    write_own_file(page, b"second", "view")
    with pytest.raises(VqaxError, match="left alone"):
        write_own_file(page, b"third", "another job")
    page.write_bytes(page.read_bytes().replace(b"second", b"edited"))
    with pytest.raises(VqaxError, match="left alone"):
        write_own_file(page, b"third", "view")


def test_own_folder_is_replaced_only_by_the_same_job_and_until_it_is_added_to(tmp_path):
    def write(model):
        with replacing_own_folder(tmp_path / "out", {"model": model}) as staging:
            (staging / "maps").mkdir()
            (staging / "maps/1.npy").write_text(model)

    write("a")
    write("a")
    with pytest.raises(VqaxError, match="for another model"):
        write("b")
    (tmp_path / "out/maps/notes.txt").write_text("mine")
    with pytest.raises(VqaxError, match=r"added or changed since \(maps/notes\.txt\)"):
        write("a")
