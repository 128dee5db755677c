"""Masks that a user's table names."""

import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra import numpy as numpy_strategies
from PIL import Image
from pycocotools import mask as coco_mask

from vqax_tools.build import InvalidRows
from vqax_tools.datasets.formats import coco_masks
from vqax_tools.export import export
from vqax_tools.io.masks import decode_mask

BOX = np.zeros((48, 64), np.uint8)
BOX[10:30, 20:50] = 1
RUNS = coco_mask.encode(np.asfortranarray(BOX))


def png(pixels, mode=None):
    image = Image.fromarray(pixels)
    if mode == "P":
        image.putpalette([0, 0, 0, 128, 0, 0])
    stream = io.BytesIO()
    image.save(stream, "PNG")
    return stream.getvalue()


def npy(values):
    stream = io.BytesIO()
    np.save(stream, values)
    return stream.getvalue()


def coco(*annotations):
    image = {"id": 7, "file_name": "a.jpg", "width": 64, "height": 48}
    return json.dumps({"images": [image], "annotations": [{"image_id": 7} | entry for entry in annotations]})


def box(left, right):
    return {"segmentation": [[left, 10, right, 10, right, 30, left, 30]]}


def built_masks(kitchen, name, content):
    kitchen.write(name, content)
    kitchen.build(f"id,image,answer,mask\n1,a.jpg,pot,{name}\n2,b.jpg,pan,\n")
    assert kitchen.rows()["2"].masks == []
    return [decode_mask(mask) for mask in kitchen.rows()["1"].masks]


SAME_MASK = {
    "grey.png": png(BOX * 255),
    "zeros and ones.png": png(BOX),
    "one bit.png": png(BOX > 0),
    "sixteen bits.png": png(BOX.astype(np.uint16) * 65535),
    "palette.png": png(BOX, "P"),
    "red.png": png(np.dstack([BOX * 255, BOX * 0, BOX * 0])),
    "black paint on a transparent layer.png": png(np.dstack([BOX * 0] * 3 + [BOX * 255])),
    "half the size.png": png(BOX[::2, ::2] * 255),
    "masks/a.png": png(BOX * 255),
    "masks/2.npy": npy(BOX > 0),
    "fractions.npy": npy(BOX[None].astype(float)),
    "polygon.json": coco(box(20, 50)),
    "two objects.json": coco(box(20, 35), box(35, 50)),
    "compressed.json": coco({"segmentation": {"size": [48, 64], "counts": RUNS["counts"].decode()}}),
    "runs.json": coco({"segmentation": {"size": [48, 64], "counts": [970, *[20, 28] * 29, 20, 690]}}),
}


@pytest.mark.parametrize("name", SAME_MASK)
def test_every_way_of_saving_a_mask_gives_the_same(kitchen, name):
    (mask,) = built_masks(kitchen, name, SAME_MASK[name])
    assert np.array_equal(mask, BOX * 255)


def test_each_annotator_has_a_mask(kitchen):
    annotations = [box(20, 50) | {"annotator": "a"}, box(0, 9) | {"annotator": "b"}, box(0, 64) | {"row_id": "other"}]
    first, second = built_masks(kitchen, "masks.json", coco(*annotations))
    assert (np.count_nonzero(first), np.count_nonzero(second)) == (600, 180)
    assert any("ignored 1 that match no row" in note for note in kitchen.build().notes)


def test_our_coco_export_serves_as_the_masks_of_all_rows(kitchen, tmp_path):
    kitchen.write("1.png", png(BOX * 255))
    kitchen.write("2.png", png(255 - BOX * 255))
    table = "id,split,image,answer,mask,mask_2\n1,test,a.jpg,pot,1.png,2.png\n2,test,a.jpg,lid,,\n"
    digest = kitchen.build(table).digest
    export(kitchen.out, "coco", tmp_path / "coco")
    kitchen.describe('masks = "../coco/kitchen-x_test_masks.json"')
    assert kitchen.build(table.replace("1.png,2.png", ",")).digest == digest


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("m.png", png(BOX.T.copy()), "has 64 rows and 48 columns"),
        ("m.png", png(np.dstack([BOX * 255, BOX * 0 + 9, BOX * 0])), "is a colour picture"),
        ("m.json", coco(), "no annotation for this row"),
        ("m.json", coco({"bbox": [0, 0, 5, 5]}), "such as a mere box"),
        ("m.json", coco({"segmentation": [[0, 0, 1e12, 0, 5, 5]]}), "far outside"),
        ("m.json", coco({"segmentation": [[0, 0, 0.5, 0, 0.5, 0.5]]}), "in fractions"),
        ("m.json", coco({"segmentation": {"size": [48, 64], "counts": [5, 10**15]}}), "do not add up"),
    ],
    ids=range(7),
)
def test_bad_masks_name_the_cause(kitchen, name, content, cause):
    with pytest.raises(InvalidRows, match=cause):
        built_masks(kitchen, name, content)


def test_missing_mask_is_not_replaced_by_its_photo(kitchen):
    with pytest.raises(InvalidRows, match="is missing"):
        kitchen.build("image,answer,mask\nphotos/a.jpg,pot,masks/a.jpg\n")


@given(numpy_strategies.arrays(bool, numpy_strategies.array_shapes(min_dims=2, max_dims=2, max_side=60)))
def test_run_lengths_decode_as_pycocotools_encodes_them(mask):
    encoded = coco_mask.encode(np.asfortranarray(mask, np.uint8))
    runs = coco_masks._RunLengths(mask.shape, encoded["counts"].decode())
    assert np.array_equal(coco_masks._from_run_lengths(runs), mask)
