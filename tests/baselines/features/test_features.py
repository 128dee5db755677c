"""Photos, the backbone and the cache."""

import os
from pathlib import Path

import numpy as np
import pytest

from vqax_baselines.features.backbone import Backbone
from vqax_baselines.features.cache import FeatureCache
from vqax_baselines.features.model_files import locate_model, model_digest
from vqax_baselines.features.photos import Photos
from vqax_tools.build import build
from vqax_tools.errors import VqaxError
from vqax_tools.io.archives import SourceFile
from vqax_tools.schema import Row

pytestmark = pytest.mark.slow


def test_the_cache_survives_a_torn_append(tmp_path):
    first, torn, last = (digit * 64 for digit in "abc")
    cache = FeatureCache(tmp_path)
    cache.append([first], np.full((1, 4, 3), 1, np.float16))
    for name, tail in (("values", b"\7" * 31), ("keys", bytes.fromhex(torn)[:9])):
        with (tmp_path / name).open("ab") as file:
            file.write(tail)
    assert cache.places() == {first: 0}

    cache.append([last], np.full((1, 4, 3), 3, np.float16))
    assert cache.places() == {first: 0, last: 1}
    assert cache.values().mean((1, 2)).tolist() == [1, 3]


def test_features_are_extracted_once(run, monkeypatch):
    run("first")
    monkeypatch.delattr(Backbone, "cells")
    assert run("second", model="captioner").steps == 12


def test_a_linked_release_needs_its_photos(run, small_sources, tmp_path, monkeypatch):
    monkeypatch.setenv("VQAX_CACHE", str(tmp_path / "cache"))
    text = [small_sources / "VQA-X/Annotations", small_sources / "VQA-X/Questions"]
    linked = build(tmp_path / "linked", sources=text, images="link").out
    with pytest.raises(VqaxError, match=r"links 43 photos that were not found.*--photos"):
        run("run", release=linked)
    with_photos = run("run", release=linked, photos=[small_sources])
    assert with_photos.val_loss == pytest.approx(run("embedded").val_loss, rel=1e-3)


def test_an_exchanged_photo_is_refused():
    photos = Photos(Path("release"), lambda row: SourceFile("a.jpg", lambda limit: b"other bytes", lambda: 11))
    with pytest.raises(VqaxError, match=r"a\.jpg is not the photo that the release was built with"):
        list(photos.read([Row(id="1", image_sha256="0" * 64)]))


def test_a_changed_model_has_another_digest(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"one")
    before = model_digest(tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"other")
    assert model_digest(tmp_path) != before


def test_proxy_settings_are_tidied_before_the_hub_is_asked(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "[::1]")
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda name, **options: os.environ["NO_PROXY"])
    assert locate_model("nobody/nothing") == Path("::1")
