"""Pieces of VQA's and COCO's JSON, made from rows. Several export formats share them."""

from collections.abc import Iterable
from itertools import zip_longest
from typing import Any

from vqax_tools.io.photo_names import image_key
from vqax_tools.schema import Row


def as_number(identifier: str) -> int | str:
    """VQA and COCO write ids as numbers. An id that would not read the same as a number stays text.

    >>> as_number("42"), as_number("042")
    (42, '042')
    """
    is_number = identifier.isascii() and identifier.isdigit() and str(int(identifier)) == identifier
    return int(identifier) if is_number else identifier


def vqa_answers(row: Row) -> list[dict[str, Any]]:
    """The list "answers" of a VQA annotation."""
    pairs = zip_longest(row.answers, row.answer_confidences)
    return [
        {"answer": answer, "answer_confidence": confidence, "answer_id": number}
        for number, (answer, confidence) in enumerate(pairs, 1)
    ]


def coco_captions(rows: Iterable[Row]) -> dict[str, list[dict[str, Any]]]:
    """A COCO captions file of the rows' photos and descriptions."""
    one_row_per_photo = {image_key(row.image_file): row for row in rows}.values()
    license_names = sorted({row.image_license for row in one_row_per_photo if row.image_license})
    license_numbers: dict[str | None, int] = {name: number for number, name in enumerate(license_names, 1)}
    images = []
    captions: list[dict[str, Any]] = []
    for row in one_row_per_photo:
        image_id = as_number(row.image_id)
        images.append(
            {
                "id": image_id,
                "file_name": row.image_file,
                "width": row.width,
                "height": row.height,
                "license": license_numbers.get(row.image_license),
                "coco_url": row.image_url,
            }
        )
        for text in row.descriptions:
            captions.append({"id": len(captions) + 1, "image_id": image_id, "caption": text})
    licenses = [{"id": number, "name": name} for name, number in license_numbers.items()]
    return {"licenses": licenses, "images": images, "annotations": captions}
