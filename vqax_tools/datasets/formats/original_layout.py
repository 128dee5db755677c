"""Writing rows in the layout of Park et al., as the upstream files that the readers beside this module read."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from vqax_tools.datasets.formats import mpii
from vqax_tools.datasets.formats.records import as_number, coco_captions, vqa_answers
from vqax_tools.datasets.formats.vqa import SUBSET_OF_SPLIT
from vqax_tools.io.files import write_inside
from vqax_tools.io.id_files import id_file_stem
from vqax_tools.io.masks import decode_mask
from vqax_tools.release.contributions import (
    CAMPAIGN_RESULTS,
    CampaignResults,
    Contribution,
    collected_work,
    upstream_pieces,
)
from vqax_tools.schema import Row, Split

GENERATED_MARKER = "vqax-generated.txt"
_MAT_COMMENT_BYTES = 116


class OriginalLayout:
    """Takes splits one by one. `finish` then writes the files that several splits share."""

    def __init__(self, root: Path, *, generated: bool) -> None:
        self._root = root
        self._generated = generated
        self._questions_by_subset: dict[str, dict[str, Row]] = defaultdict(dict)
        self._frames: dict[str, Row] = {}
        self._collected_by_dataset: dict[str, list[Contribution]] = defaultdict(list)

    def add_questions(self, dataset: str, split: Split, rows: Iterable[Row]) -> None:
        """Write a split as VQA-X's files."""
        subset = SUBSET_OF_SPLIT[split]
        records = {}
        for row in rows:
            text_row = self._write_media(row, f"VQA-X/Images/{subset}2014", f"VQA-X/visual/{split}")
            self._keep_collected_work(dataset, split, row, text_row)
            self._questions_by_subset[subset][row.id] = text_row
            sentences = upstream_pieces(row.explanation_annotators, row.explanations)
            if sentences:
                records[row.id] = sentences
        if records:
            self._write_json(f"VQA-X/Annotations/{split}_exp_anno.json", records)

    def add_activities(self, dataset: str, split: Split, rows: Iterable[Row]) -> None:
        """Write a split as ACT-X's files."""
        records = {}
        for row in rows:
            text_row = self._write_media(row, "ACT-X/Images", f"ACT-X/visual/{split}")
            self._keep_collected_work(dataset, split, row, text_row)
            self._frames[row.image_id] = text_row
            sentences = upstream_pieces(row.explanation_annotators, row.explanations)
            if sentences:
                records[row.id] = {"iid": row.image_id, "ans": row.answer, "exp": sentences}
        if records:
            self._write_json(f"ACT-X/textual/exp_{split}_split.json", records)

    def finish(self) -> None:
        for subset, rows in self._questions_by_subset.items():
            self._write_vqa(subset, list(rows.values()))
            self._write_json(f"VQA-X/Annotations/captions_{subset}2014.json", coco_captions(rows.values()))
        if self._frames:
            self._write_mpii(list(self._frames.values()))
            self._write_descriptions(list(self._frames.values()))
        for dataset, work in self._collected_by_dataset.items():
            results = CampaignResults(dataset=dataset, generated=self._generated, contributions=work)
            self._write_json(f"{dataset.upper()}/collected/{CAMPAIGN_RESULTS}", results)
        if self._generated:
            notice = b"A program generated these files. They are not VQA-X or ACT-X.\n"
            write_inside(self._root, GENERATED_MARKER, notice)

    def _write_media(self, row: Row, photo_folder: str, mask_folder: str) -> Row:
        """Write the row's photo and upstream masks, and return the row without them."""
        if row.image:
            write_inside(self._root, f"{photo_folder}/{row.image_file}", row.image)
        masks = upstream_pieces(row.mask_annotators, row.masks)
        if masks:
            write_inside(self._root, f"{mask_folder}/{id_file_stem(row.id)}.npy", _as_planes(masks))
        return msgspec.structs.replace(row, image=None, masks=[], mask_annotators=[])

    def _keep_collected_work(self, dataset: str, split: Split, row: Row, text_row: Row) -> None:
        """The upstream formats cannot say who wrote what, so collected work keeps a file of its own."""
        work = collected_work(row, split)
        if work.is_new:
            is_in_upstream_files = len(work.explanations) < len(row.explanations)
            work.row = None if is_in_upstream_files else text_row
            self._collected_by_dataset[dataset].append(work)

    def _write_json(self, relative: str, document: object) -> None:
        write_inside(self._root, relative, msgspec.json.encode(document))

    def _write_vqa(self, subset: str, rows: Sequence[Row]) -> None:
        questions = []
        annotations = []
        pairs = {}  # a set that keeps its order
        for row in rows:
            ids = {"question_id": as_number(row.id), "image_id": as_number(row.image_id)}
            questions.append({**ids, "question": row.question})
            annotations.append(
                {
                    **ids,
                    "question_type": row.question_type,
                    "answer_type": row.answer_type,
                    "multiple_choice_answer": row.answer,
                    "answers": vqa_answers(row),
                }
            )
            if row.complement_id:
                pair = tuple(as_number(row_id) for row_id in sorted([row.id, row.complement_id]))
                pairs[pair] = True
        self._write_json(f"VQA-X/Questions/v2_OpenEnded_mscoco_{subset}2014_questions.json", {"questions": questions})
        self._write_json(f"VQA-X/Annotations/v2_mscoco_{subset}2014_annotations.json", {"annotations": annotations})
        if pairs:
            self._write_json(f"VQA-X/Annotations/v2_mscoco_{subset}2014_complementary_pairs.json", list(pairs))

    def _write_mpii(self, rows: Sequence[Row]) -> None:
        from scipy.io import savemat

        nothing = np.empty(0)  # MATLAB's None
        videos = list(dict.fromkeys(row.video_id for row in rows if row.video_id))
        video_numbers: dict[str | None, Any] = {video: number for number, video in enumerate(videos, 1)}
        frames = [({"name": row.image_file}, video_numbers.get(row.video_id, nothing)) for row in rows]
        activities = [(row.category or nothing, row.answer) for row in rows]
        struct = {
            "annolist": np.array(frames, dtype=[("image", object), ("vididx", object)]),
            "act": np.array(activities, dtype=[("cat_name", object), ("act_name", object)])[:, None],
            "video_list": np.array(videos, dtype=object),
        }
        stream = io.BytesIO()
        savemat(stream, {"RELEASE": struct})
        # The file starts with a comment that holds the time, which would make every copy differ.
        comment = b"MATLAB 5.0 MAT-file".ljust(_MAT_COMMENT_BYTES)
        write_inside(self._root, f"ACT-X/{mpii.FILE_NAME}", comment + stream.getvalue()[_MAT_COMMENT_BYTES:])

    def _write_descriptions(self, rows: Sequence[Row]) -> None:
        lines = [(row.image_file, text) for row in rows for text in row.descriptions]
        if lines:
            table = io.StringIO()
            csv.writer(table).writerows([("image", "sentence"), *lines])
            write_inside(self._root, "ACT-X/descriptions.csv", table.getvalue().encode())


def _as_planes(pngs: Sequence[bytes]) -> bytes:
    """An .npy file of shape (annotators, rows, columns)."""
    planes = np.stack([decode_mask(png) for png in pngs])
    stream = io.BytesIO()
    # Levels of 0 and 1 alone would be read back as black and white, so those go out as fractions.
    np.save(stream, planes / np.float32(255) if planes.max() == 1 else planes)
    return stream.getvalue()
