import os

import pytest

from tests.publish.releases import REPO, VERSION_1, make_release, photo, plant, row, sha256
from tests.support.own_dataset import Kitchen, noise_photo
from vqax_tools.build import build
from vqax_tools.errors import VqaxError
from vqax_tools.publish import publish
from vqax_tools.publish.removed_photos import tags_holding
from vqax_tools.publish.targets import open_store
from vqax_tools.release.read import Release

pytestmark = pytest.mark.slow

KEPT = photo(1)
WITH_METADATA = photo(2)
PLAIN = photo(3, owner=None)


def release_of(folder, *photos):
    return make_release(folder, {"test": [row(f"q{n}", f"{n}.jpg", content) for n, content in enumerate(photos)]})


def holding(target, content):
    with open_store(target) as store:
        return tags_holding(store, {sha256(content)})


def test_publish_names_the_tags_that_hold_a_removed_photo(target, tmp_path):
    publish(release_of(tmp_path / "1", KEPT, WITH_METADATA), target, "v1", unvalidated=True)
    publish(tmp_path / "1", target, "v1-as-is", unvalidated=True, keep_photo_metadata=True)
    publish(release_of(tmp_path / "2", KEPT, PLAIN), target, "v2", unvalidated=True)
    assert holding(target, PLAIN) == ["v2"]

    (tmp_path / "fixes.csv").write_text("id,action,reason\nq1,drop-photo,the owner asked\n")
    build(tmp_path / "1", corrections=tmp_path / "fixes.csv")
    note = publish(tmp_path / "1", target, "v3", unvalidated=True).notes[-1]
    assert "are still in v1, v1-as-is." in note
    assert ("history holds them too" in note) == (target == REPO)


def test_a_linked_tag_holds_no_photo(hub, tmp_path):
    publish(release_of(tmp_path, KEPT), REPO, "v1", public=True, unvalidated=True)
    assert holding(REPO, KEPT) == []


def test_version_1_publications_are_searched(request, target):
    plant(request, target, "old", VERSION_1)
    content = next(Release(VERSION_1).rows("vqa-x", "train", ["image"])).image
    assert holding(target, content) == ["old"]
    assert holding(target, KEPT) == []


@pytest.mark.parametrize("server", ["hub", "proxy"])
def test_the_photos_themselves_are_not_downloaded(request, server, tmp_path):
    counter = request.getfixturevalue(server)
    target = REPO if server == "hub" else f"s3://{request.getfixturevalue('bucket')}"
    large = PLAIN + os.urandom(2_000_000)
    for tag in ("v1", "v2"):
        publish(release_of(tmp_path / tag, large), target, tag, unvalidated=True, keep_photo_metadata=True)
    assert holding(target, large) == ["v1", "v2"]
    assert 0 < counter.bytes_served < 100_000


def test_corrections_give_no_name_away(hub, tmp_path):
    kitchen = Kitchen(tmp_path)
    lines = ["id,split,image,answer,explanation"]
    for number in range(3):
        kitchen.write(f"Jane_{number}.jpg", noise_photo(number))
        lines.append(f"Jane_{number},test,Jane_{number}.jpg,pan,it has a handle")
    fixes = "id,action,column,value,reason\nJane_0,set,answer,pot,see Jane_0.jpg\nJane_1,drop-photo,,,asked\n"
    kitchen.build("\n".join(lines), corrections=kitchen.write("../fixes.csv", fixes))
    with pytest.raises(VqaxError, match=r"may still name one that was removed \(Jane_1"):
        publish(kitchen.out, REPO, "v1", unvalidated=True)

    kitchen.build(corrections=kitchen.write("../fixes.csv", fixes + "Jane_1,drop,,,asked\n"))
    publish(kitchen.out, REPO, "v1", unvalidated=True)
    files = hub.files(REPO.removeprefix("hf://"), "v1")
    assert b"withheld" in files["README.md"]
    assert b"2 photos were renamed" in files["README.md"]
    assert [name for name, content in files.items() if b"Jane" in content] == []
