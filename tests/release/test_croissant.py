import json

import pyarrow.parquet as pq
import pytest
from msgspec.structs import replace

from tests.publish.releases import KITCHEN, NAME, REPO, make_release, open_to_anyone, photo, row
from vqax_tools.publish import publish
from vqax_tools.pull import pull
from vqax_tools.release.croissant import render_croissant
from vqax_tools.schema import Column

STATED = replace(
    KITCHEN,
    creators=["Ada Cook"],
    published="2026-05-01",
    url="https://example.org/kitchen",
    license="cc-by-4.0",
    citation="Cook, Kitchen, 2026",
    extra_columns=[Column("pots on stove", "int64")],
)


@pytest.fixture
def records(tmp_path, monkeypatch):
    """Load a record set with mlcroissant, by id."""
    import mlcroissant
    from etils import epath
    from mlcroissant._src.core import constants

    monkeypatch.setattr(constants, "DOWNLOAD_PATH", epath.Path(tmp_path / "croissant"))

    def load(place, name):
        return {record[f"{name}/id"].decode(): record for record in mlcroissant.Dataset(place).records(name)}

    return load


def own_release(folder, info):
    extra = {column.name: 2 for column in info.extra_columns}
    return make_release(folder, {"test": [row("1", "a.jpg", photo(1), extra=extra)]}, info=info)


def document(release):
    return json.loads((release.path / "croissant.json").read_text())


def test_credit_is_what_the_dataset_states(tmp_path):
    release = own_release(tmp_path, STATED)
    stated = document(release)
    assert stated["license"] == ["cc-by-4.0"]
    assert stated["creator"] == [{"@type": "sc:Person", "name": "Ada Cook"}]
    assert (stated["url"], stated["datePublished"], stated["citeAs"]) == (STATED.url, STATED.published, STATED.citation)
    assert render_croissant(release.manifest) == (release.path / "croissant.json").read_bytes()


def test_nothing_is_invented(tmp_path, small_release):
    for release in (own_release(tmp_path, KITCHEN), small_release):
        assert document(release)["license"] == ["not stated"]
        assert document(release)["creator"][0]["name"] == "not stated"
        assert "Park" not in json.dumps(document(release))
    assert {"url", "datePublished"} <= document(small_release).keys()


@pytest.mark.slow
def test_it_loads_from_a_folder(small_release, records, tmp_path):
    loaded = records(small_release.path / "croissant.json", "vqa-x-test")
    rows = list(small_release.rows("vqa-x", "test"))
    assert sorted(loaded) == sorted(row.id for row in rows)
    last = loaded[rows[-1].id]
    assert [text.decode() for text in last["vqa-x-test/explanations"]] == rows[-1].explanations
    assert last["vqa-x-test/image"].size == last["vqa-x-test/masks"][0].size == (256, 224)
    for name, info in (("stated", STATED), ("bare", KITCHEN)):
        assert list(records(own_release(tmp_path / name, info).path / "croissant.json", "kitchen-test")) == ["1"]


@pytest.mark.slow
def test_it_loads_by_url_once_published(small_release, records, hub, bucket, minio):
    open_to_anyone(bucket, "*")
    ids = {split: {row.id for row in small_release.rows("vqa-x", split)} for split in ("train", "test")}
    urls = {
        REPO: f"{hub.url}/datasets/{NAME}/resolve/v1/croissant.json",
        f"s3://{bucket}/data": f"{minio['AWS_ENDPOINT_URL']}/{bucket}/data/v1/croissant.json",
    }
    for target, url in urls.items():
        publish(small_release, target, "v1", public=True, unvalidated=True)
        assert records(url, "vqa-x-train").keys() == ids["train"]
        assert (records(url, "vqa-x-test-00000") | records(url, "vqa-x-test-pointing-00000")).keys() == ids["test"]


@pytest.mark.slow
def test_a_pulled_folder_loads_without_the_store(small_release, records, hub, tmp_path):
    publish(small_release, REPO, "v1", unvalidated=True)
    pull(REPO, "v1", tmp_path / "pulled")
    hub.repos.clear()
    assert len(records(tmp_path / "pulled/croissant.json", "vqa-x-test")) == 15


def test_shards_describe_lists_in_a_way_that_datasets_3_knows(small_release):
    for path in small_release.manifest.shard_paths:
        metadata = pq.read_schema(small_release.path / path).metadata[b"huggingface"]
        features = json.loads(metadata)["info"]["features"]
        assert features["masks"] == {"feature": {"_type": "Image"}, "_type": "Sequence"}
        assert {feature["_type"] for feature in features.values()} == {"Value", "Image", "Sequence"}
