"""Writing rows as the upstream files that the readers beside this module read."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from vqax_tools.errors import VqaxError
from vqax_tools.files import is_inside
from vqax_tools.images import image_key
from vqax_tools.masks import decode_mask
from vqax_tools.schema import Dataset, Row, Split
from vqax_tools.sources import campaigns, mpii
from vqax_tools.sources.discover import CAMPAIGN_RESULTS, GENERATED_MARKER
from vqax_tools.sources.vqa import SUBSET_OF_SPLIT


class AuthorsLayout:
    """Collects splits with `add`; `finish` writes the files that several splits share."""

    def __init__(self, root: Path, *, generated: bool) -> None:
        self._root, self._generated = root, generated
        self._questions: dict[str, dict[str, Row]] = {}
        self._frames: dict[str, Row] = {}
        self._collected: dict[Dataset, list[campaigns.Contribution]] = {}

    def add(self, dataset: Dataset, split: Split, rows: Iterable[Row]) -> None:
        is_vqa, subset = dataset in ("vqa-x", "vqa"), SUBSET_OF_SPLIT[split]
        folder = "VQA-X" if is_vqa else "ACT-X"
        texts: dict[str, Any] = {}
        for row in rows:
            if row.image:
                write_inside(
                    self._root, f"{folder}/Images/{f'{subset}2014/' if is_vqa else ''}{row.image_file}", row.image
                )
            work = campaigns.collected_work(row, split)
            if upstream := row.masks[: len(row.masks) - len(work.masks)]:
                write_inside(self._root, f"{folder}/visual/{split}/{row.id}.npy", _planes(upstream))
            row = msgspec.structs.replace(row, image=None, masks=[], mask_annotators=[])
            if sentences := row.explanations[: len(row.explanations) - len(work.explanations)]:
                texts[row.id] = sentences if is_vqa else {"iid": row.image_id, "ans": row.answer, "exp": sentences}
            if work.is_new:
                work.row = None if sentences else row
                self._collected.setdefault(dataset, []).append(work)
            if is_vqa:
                self._questions.setdefault(subset, {})[row.id] = row
            else:
                self._frames[row.image_id] = row
        if texts:
            name = f"Annotations/{split}_exp_anno.json" if is_vqa else f"textual/exp_{split}_split.json"
            self._write_json(f"{folder}/{name}", texts)

    def finish(self) -> None:
        for subset, rows in self._questions.items():
            self._write_vqa(subset, list(rows.values()))
            self._write_json(f"VQA-X/Annotations/captions_{subset}2014.json", coco_captions(rows.values()))
        if self._frames:
            self._write_mpii(list(self._frames.values()))
        # The upstream formats cannot say who wrote what, so collected work keeps its own file.
        for dataset, work in self._collected.items():
            results = campaigns.CampaignResults(dataset=dataset, generated=self._generated, contributions=work)
            self._write_json(f"{dataset.upper()}/collected/{CAMPAIGN_RESULTS}", results)
        if self._generated:
            write_inside(
                self._root, GENERATED_MARKER, b"A program generated these files. They are not VQA-X or ACT-X.\n"
            )

    def _write_json(self, relative: str, document: object) -> None:
        write_inside(self._root, relative, msgspec.json.encode(document))

    def _write_vqa(self, subset: str, rows: Sequence[Row]) -> None:
        ids = [{"question_id": as_number(row.id), "image_id": as_number(row.image_id)} for row in rows]
        questions = [key | {"question": row.question} for key, row in zip(ids, rows, strict=True)]
        annotations = [
            key
            | {"question_type": row.question_type, "answer_type": row.answer_type}
            | {"multiple_choice_answer": row.answer, "answers": vqa_answers(row)}
            for key, row in zip(ids, rows, strict=True)
        ]
        prefix = f"VQA-X/Annotations/v2_mscoco_{subset}2014"
        self._write_json(f"VQA-X/Questions/v2_OpenEnded_mscoco_{subset}2014_questions.json", {"questions": questions})
        self._write_json(f"{prefix}_annotations.json", {"annotations": annotations})
        if pairs := {tuple(sorted((row.id, row.complement_id))): None for row in rows if row.complement_id}:
            self._write_json(f"{prefix}_complementary_pairs.json", [list(map(as_number, pair)) for pair in pairs])

    def _write_mpii(self, rows: Sequence[Row]) -> None:
        from scipy.io import savemat

        videos = {video: n for n, video in enumerate(dict.fromkeys(r.video_id for r in rows if r.video_id), 1)}
        frames = [({"name": row.image_file}, videos.get(row.video_id or "", np.empty(0))) for row in rows]
        activities = [(row.category or np.empty(0), row.answer) for row in rows]
        release = {
            "annolist": np.array(frames, dtype=[("image", object), ("vididx", object)]),
            "act": np.array(activities, dtype=[("cat_name", object), ("act_name", object)])[:, None],
            "video_list": np.array(list(videos), dtype=object),
        }
        savemat(stream := io.BytesIO(), {"RELEASE": release})
        # The first 116 bytes are a comment with the time, which would make every copy differ.
        write_inside(self._root, f"ACT-X/{mpii.FILE_NAME}", b"MATLAB 5.0 MAT-file".ljust(116) + stream.getvalue()[116:])
        if described := [(row.image_file, text) for row in rows for text in row.descriptions]:
            csv.writer(table := io.StringIO()).writerows([("image", "sentence"), *described])
            write_inside(self._root, "ACT-X/descriptions.csv", table.getvalue().encode())


def write_inside(root: Path, relative: str, content: bytes) -> None:
    if not is_inside(relative):
        raise VqaxError(f"The file name {relative!r} would leave the output folder. Run `vqax-tools check`.")
    (path := root / relative).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def as_number(identifier: str) -> int | str:
    """VQA and COCO write ids as numbers."""
    return (
        int(identifier)
        if identifier.isascii() and identifier.isdigit() and str(int(identifier)) == identifier
        else identifier
    )


def vqa_answers(row: Row) -> list[dict[str, Any]]:
    confidences: Sequence[str | None] = [*row.answer_confidences, *[None] * len(row.answers)]
    return [
        {"answer": answer, "answer_confidence": confidence, "answer_id": number}
        for number, (answer, confidence) in enumerate(zip(row.answers, confidences, strict=False), 1)
    ]


def coco_captions(rows: Iterable[Row]) -> dict[str, list[dict[str, Any]]]:
    photos = {image_key(row.image_file): row for row in rows}.values()
    licenses = {name: n for n, name in enumerate(sorted({r.image_license for r in photos if r.image_license}), 1)}
    captions = [(as_number(row.image_id), text) for row in photos for text in row.descriptions]
    return {
        "licenses": [{"id": number, "name": name} for name, number in licenses.items()],
        "images": [
            {"id": as_number(row.image_id), "file_name": row.image_file, "width": row.width, "height": row.height}
            | {"license": licenses.get(row.image_license or ""), "coco_url": row.image_url}
            for row in photos
        ],
        "annotations": [{"id": n, "image_id": image, "caption": text} for n, (image, text) in enumerate(captions, 1)],
    }


def _planes(pngs: Sequence[bytes]) -> bytes:
    planes = np.stack([decode_mask(png) for png in pngs])
    # Levels of 0 and 1 alone would be read back as black and white, so those go out as fractions.
    np.save(stream := io.BytesIO(), planes / np.float32(255) if planes.max() == 1 else planes)
    return stream.getvalue()
