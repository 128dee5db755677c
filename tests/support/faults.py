"""Faults to plant in a release, each with the cause that `validate` should name."""

import copy
from random import Random

import numpy as np

from tests.support.helpers import rewrite
from vqax_tools.io.masks import decode_mask, encode_mask

PHOTO = ("image", "image_sha256", "image_id", "image_file", "width", "height", "video_id")


def shuffle(columns, only=lambda split, row: True, share=1.0):
    """Pass `columns` round among a `share` of each split's rows. Returns the ids that it touched."""

    def plant(parts):
        touched, random = set(), Random(0)
        for (dataset, split), rows in parts.items():
            chosen = [row for row in rows if only(split, row)]
            chosen = random.sample(chosen, round(share * len(chosen)))
            values = [[getattr(row, name) for name in columns] for row in chosen]
            for row, others in zip(chosen, values[1:] + values[:1], strict=True):
                touched.add((dataset, row.id))
                for name, value in zip(columns, others, strict=True):
                    setattr(row, name, value)
        return touched

    return plant


def flip_masks(parts):
    for rows in parts.values():
        for row in rows:
            row.masks = [encode_mask(np.fliplr(decode_mask(png))) for png in row.masks]


def copy_test_into_train(parts):
    for (dataset, split), rows in parts.items():
        if split == "train":
            rows += map(copy.copy, parts[dataset, "test"][:5])


EXPLANATIONS = ("explanations", "explanation_annotators")
ANSWERS = ("answer", "answers", "answer_confidences")
FAULTS = {
    "photos": shuffle(PHOTO),
    "explanations": shuffle(EXPLANATIONS),
    "answers": shuffle(ANSWERS),
    "masks": shuffle(["masks"], only=lambda split, row: row.masks),
    "flipped-masks": flip_masks,
    "leakage": copy_test_into_train,
}


def planted(release, out, fault):
    result = []
    return rewrite(release, out, lambda parts: result.append(fault(parts))), result[0]
