import re
import shutil

import pytest

from tests.publish.releases import NAME, REPO, VERSION_1, add_to_card, plant
from tests.support.helpers import cli, edit_json, tree, with_report
from vqax_tools.build import build
from vqax_tools.errors import VqaxError
from vqax_tools.publish import publish
from vqax_tools.pull import pull
from vqax_tools.release.check import check
from vqax_tools.release.read import Release
from vqax_tools.release.validation import current_validation

pytestmark = pytest.mark.slow


def test_public_release_has_no_pixels_and_its_card_joins_them_back(first, small_sources, target, tmp_path):
    add_to_card(first.path, "Our own words.")
    assert not publish(first, target, "v1", public=True).photos_included
    pull(target, "v1", tmp_path / "linked")
    assert not any(b"JFIF" in content for content in tree(tmp_path / "linked").values())
    with pytest.raises(VqaxError, match=r"cannot be joined to \d+ rows .* with --photos"):
        pull(target, "v1", tmp_path / "partly", photos=small_sources / "ACT-X")

    command = re.search(r"vqax-tools (pull .*)", (tmp_path / "linked/README.md").read_text())[1].split()
    photos = shutil.copytree(small_sources, tmp_path / "photos")
    (photos / "VQA-X/Annotations/test_exp_anno.json").write_text('{"30000000000": ["only photos may be taken"]}')
    cli(*(photos if word == "PHOTOS" else word for word in command), cwd=tmp_path)
    joined = Release(tmp_path / "release")
    assert joined.digest == first.digest
    assert b"Our own words." in joined.card()
    assert publish(first, target, "v2", public=True, include_photos=True).photos_included


def test_nothing_in_out_is_replaced(first, second, hub, tmp_path):
    publish(first, REPO, "v1")
    out = tmp_path / "pulled"
    pull(REPO, "v1", out)
    assert (out / "README.md").read_bytes() == hub.files(NAME)["README.md"]

    (out / "notes.txt").write_text("mine")
    (out / "README.md").write_bytes(b"\xff my own, and damaged")
    before = tree(out)
    assert "README.md is not the published one" in pull(REPO, "v1", out).notes[-1]
    assert tree(out) == before

    (out / "vqa-x/train-00000.parquet").unlink()
    with pytest.raises(VqaxError, match=r"is damaged.*left alone"):
        pull(REPO, "v1", out)
    assert (out / "README.md").read_bytes() == before["README.md"]
    with pytest.raises(VqaxError, match="not an empty folder"):
        pull(REPO, "v1", second.path)
    with pytest.raises(VqaxError, match="no release tagged v3"):
        pull(REPO, "v3", tmp_path / "v3")


def test_photos_that_are_not_needed_are_said_to_be_ignored(first, hub, small_sources, tmp_path):
    publish(first, REPO, "v1")
    report = pull(REPO, "v1", tmp_path / "pulled", photos=[small_sources])
    assert report.digest == first.digest
    assert "were ignored" in report.notes[0]


def test_photos_that_nothing_vouches_for_do_not_inherit_the_validation(small_sources, hub, tmp_path):
    text_only = shutil.copytree(small_sources, tmp_path / "text", ignore=shutil.ignore_patterns("*.jpg", "*.npy"))
    linked = with_report(Release(build(tmp_path / "linked", sources=[text_only], images="link").out))
    publish(linked, REPO, "v1")
    assert pull(REPO, "v1", tmp_path / "joined", photos=[small_sources]).photos_included
    assert current_validation(Release(tmp_path / "joined")) is None


def test_a_version_1_publication_pulls_whole(request, target, tmp_path):
    plant(request, target, "v1", VERSION_1)
    assert pull(target, "v1", tmp_path / "pulled").digest == Release(VERSION_1).digest
    assert check(tmp_path / "pulled").ok
    assert (tmp_path / "pulled/README.md").read_bytes() == (VERSION_1 / "README.md").read_bytes()


def test_a_linked_version_1_publication_joins_to_its_validated_digest(request, hub, tmp_path):
    def as_version_1(manifest):
        manifest["format_version"] = 1
        del manifest["datasets"], manifest["generated_card"]
        for part in manifest["parts"]:
            del part["list_feature"]

    publish(VERSION_1, "hf://lab/new", "v1", public=True, unvalidated=True)
    pull("hf://lab/new", "v1", tmp_path / "old")
    edit_json(tmp_path / "old/manifest.json", as_version_1)
    shutil.copy(VERSION_1 / "validation.json", tmp_path / "old")
    plant(request, REPO, "v1", tmp_path / "old")

    assert pull(REPO, "v1", tmp_path / "joined", photos=[VERSION_1]).digest == Release(VERSION_1).digest
    assert current_validation(Release(tmp_path / "joined"))


@pytest.mark.parametrize(
    ("fault", "advice"),
    [("drop", "Check the connection"), (403, "has permission"), (429, "limiting requests"), (500, "has a fault")],
)
def test_each_failure_without_xet_has_its_advice(first, hub, no_pauses, tmp_path, fault, advice):
    publish(first, REPO, "v1")
    hub.fail("train-00000.parquet", fault)
    with pytest.raises(VqaxError, match=advice):
        pull(REPO, "v1", tmp_path / "pulled")
    assert not (tmp_path / "pulled").exists()
