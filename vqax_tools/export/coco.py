"""COCO's format: masks as instances of one category, and explanations as captions. Each names its row."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from vqax_tools.datasets.formats.records import as_number, coco_captions
from vqax_tools.export.splits import ExportedSplit, saving_photos
from vqax_tools.io.files import write_inside
from vqax_tools.io.masks import decode_mask, to_coco_rle


def write_coco(folder: Path, splits: Iterable[ExportedSplit]) -> None:
    for info, split, rows, _ in splits:
        light_rows = []
        masks: list[dict[str, Any]] = []
        captions: list[dict[str, Any]] = []
        for row in saving_photos(rows, folder):
            about_row = {
                "image_id": as_number(row.image_id),
                "row_id": row.id,
                "question": row.question,
                "answer": row.answer,
            }
            for text in row.explanations:
                captions.append({"id": len(captions) + 1, **about_row, "caption": text})
            for annotator, png in enumerate(row.masks, 1):
                masks.append({"id": len(masks) + 1, **about_row, "annotator": annotator, **_instance(png)})
            light_rows.append(msgspec.structs.replace(row, masks=[], descriptions=[]))
        common = {
            "info": {"description": f"{info.name}/{split}"},
            **coco_captions(light_rows),
            "categories": [{"id": 1, "name": "evidence"}],
        }
        for kind, annotations in (("masks", masks), ("explanations", captions)):
            document = common | {"annotations": annotations}
            write_inside(folder, f"{info.name}_{split}_{kind}.json", msgspec.json.encode(document))


def _instance(png: bytes) -> dict[str, Any]:
    from pycocotools import mask as coco_mask

    run_lengths = to_coco_rle(decode_mask(png))
    return {
        "category_id": 1,
        "iscrowd": 0,
        "segmentation": run_lengths,
        "area": int(coco_mask.area(run_lengths)),
        "bbox": coco_mask.toBbox(run_lengths).tolist(),
    }
