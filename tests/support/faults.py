"""Faults to plant in a release, each with the cause that `validate` should name.

A fault is a function that alters the rows of each (dataset, split), and may return the (dataset, id) of those.
"""

import copy
from random import Random

import numpy as np

from tests.support.helpers import rewrite
from vqax_tools.io.masks import decode_mask, encode_mask

PHOTO = ("image", "image_sha256", "image_id", "image_file", "width", "height", "video_id")
EXPLANATIONS = ("explanations", "explanation_annotators")
ANSWERS = ("answer", "answers", "answer_confidences")


def shuffle(columns, only=lambda split, row: True, share=1.0):
    """The fault in which a `share` of each split's rows each get the `columns` of another one of them."""

    def plant(parts):
        random = Random(0)
        touched = set()
        for (dataset, split), rows in parts.items():
            candidates = [row for row in rows if only(split, row)]
            chosen = random.sample(candidates, round(share * len(candidates)))
            donors = [copy.copy(row) for row in chosen[1:] + chosen[:1]]
            for row, donor in zip(chosen, donors, strict=True):
                touched.add((dataset, row.id))
                for name in columns:
                    setattr(row, name, getattr(donor, name))
        return touched

    return plant


def flip_masks(parts):
    for rows in parts.values():
        for row in rows:
            row.masks = [encode_mask(np.fliplr(decode_mask(png))) for png in row.masks]


def copy_test_into_train(parts):
    for (dataset, split), rows in parts.items():
        if split == "train":
            rows.extend(copy.copy(row) for row in parts[dataset, "test"][:5])


FAULTS = {
    "photos": shuffle(PHOTO),
    "explanations": shuffle(EXPLANATIONS),
    "answers": shuffle(ANSWERS),
    "masks": shuffle(["masks"], only=lambda split, row: row.masks),
    "flipped-masks": flip_masks,
    "leakage": copy_test_into_train,
}


def planted(release, out, fault):
    """A copy of the release with the fault, and the rows that it touched."""
    touched = set()
    faulty = rewrite(release, out, lambda parts: touched.update(fault(parts) or ()))
    return faulty, touched
