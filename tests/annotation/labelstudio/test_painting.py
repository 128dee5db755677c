import json

import numpy as np
import pytest
from PIL import Image, ImageDraw

from tests.annotation.support import prepared, results_of
from tests.support.helpers import write_json
from vqax_annotation.collect import collect
from vqax_tools.io.masks import decode_mask


def collected_mask(items, export, folder):
    campaign = prepared(folder, "point", items)
    assert collect(campaign.path, exports=[export]).rejected == {}
    (contribution,) = results_of(campaign).contributions
    (png,) = contribution.masks.values()
    return decode_mask(png) > 0


@pytest.mark.parametrize(
    "name", ["brush_640x480", "brush_1920x1080", "brush_eraser", "brush_exif6", "brush_two_regions"]
)
def test_real_brush_exports_give_their_masks(shared, real_items, tmp_path, name):
    mask = collected_mask(real_items, shared / f"label-studio/{name}.json", tmp_path / "c")
    regions = [np.asarray(Image.open(path)) > 127 for path in (shared / "label-studio/masks").glob(f"{name}_task*")]
    assert np.array_equal(mask, np.any(regions, axis=0))


def polygon_and_rectangle():
    image = Image.new("1", (640, 480))
    ImageDraw.Draw(image).polygon([(128, 96), (320, 96), (320, 288), (128, 240)], fill=1)
    ImageDraw.Draw(image).rectangle((417, 192, 545, 383), fill=1)
    return image


def turned_rectangle():
    image = Image.new("1", (640, 480))
    ImageDraw.Draw(image).rectangle((290, 125, 417, 268), fill=1)
    return image.rotate(-23.217, center=(290.1, 124.7))


@pytest.mark.parametrize(("index", "draw"), [(0, polygon_and_rectangle), (1, turned_rectangle)])
def test_real_shapes_give_their_masks(shared, real_items, tmp_path, index, draw):
    tasks = json.loads((shared / "label-studio/polygon_rectangle.json").read_text())
    mask = collected_mask(real_items, write_json(tmp_path / "export.json", [tasks[index]]), tmp_path / "c")
    expected = np.asarray(draw())
    assert (mask & expected).sum() / (mask | expected).sum() > 0.98
