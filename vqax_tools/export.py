"""`export`: a release in the formats that existing code reads."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, get_args

import msgspec

from vqax_tools.errors import require_choice
from vqax_tools.files import PathLike, new_folder
from vqax_tools.masks import decode_mask, to_coco_rle
from vqax_tools.metrics.accuracy import short_label
from vqax_tools.progress import track
from vqax_tools.release.manifest import Part
from vqax_tools.release.read import Release, open_release
from vqax_tools.schema import COLUMNS, EXPLAINED, TEXT_COLUMNS, Row
from vqax_tools.sources.authors_layout import AuthorsLayout, as_number, coco_captions, vqa_answers, write_inside
from vqax_tools.spreadsheet import write_csv

Format = Literal["original", "nlxgpt", "coco", "csv"]


class ExportReport(msgspec.Struct):
    out: str
    format: Format
    rows: int
    notes: list[str]


def export(release: Release | PathLike, format: Format, out: PathLike) -> ExportReport:
    """Write every split into the new folder `out`. Embedded photos go along, except into `csv`."""
    require_choice("format", format, get_args(Format))
    release = open_release(release)
    parts = [part for part in release.parts() if part.dataset in EXPLAINED or format in ("original", "csv")]

    def rows(part: Part) -> Iterator[Row]:
        columns = TEXT_COLUMNS if format == "csv" else COLUMNS
        return track(release.rows(part.dataset, part.split, columns), f"Exporting {part.name}", part.counts.rows)

    with new_folder(Path(out)) as folder:
        if format == "original":
            layout = AuthorsLayout(folder, generated=release.manifest.generated)
            for part in parts[::-1]:  # pools first, so that the fuller rows of the explained datasets win
                layout.add(part.dataset, part.split, rows(part))
            layout.finish()
        else:
            for part in parts:
                _WRITERS[format](folder, part, _saving_photos(rows(part), folder))
    notes = [f"{part.name} has no place in this format." for part in release.parts() if part not in parts]
    return ExportReport(str(out), format, sum(part.counts.rows for part in parts), notes)


def _saving_photos(rows: Iterable[Row], folder: Path) -> Iterator[Row]:
    for row in rows:
        if row.image:
            write_inside(folder, f"images/{row.image_file}", row.image)
        yield msgspec.structs.replace(row, image=None)


def _nlxgpt(folder: Path, part: Part, rows: Iterable[Row]) -> None:
    """Its data file, and its references for the explanation alone and for the whole sentence."""
    records: dict[str, dict[str, Any]] = {}
    references: dict[str, list[tuple[int | str, str]]] = {"exp": [], "full": []}
    for row in rows:
        texts = [text.lower().replace(".", "") for text in row.explanations]
        answer = row.answer if row.question else short_label(row.answer)
        given = vqa_answers(row) or [{"answer": answer, "answer_confidence": None, "answer_id": 1}]
        decision = {"question": row.question, "answers": given} if row.question else {"answers": answer}
        records[row.id] = decision | {"image_id": row.image_id, "image_name": row.image_file, "explanation": texts}
        key = int(row.id) if row.id.isdecimal() else row.id
        references["exp"] += [(key, text) for text in texts]
        references["full"] += [(key, f"{answer} because {text}") for text in texts]
    stem = f"{'vqaX' if part.dataset == 'vqa-x' else 'actX'}_{part.split}"
    write_inside(folder, f"{stem}.json", msgspec.json.encode(records))
    for kind, captions in references.items():
        document = {
            "info": {},
            "licenses": [],
            "type": "captions",
            "images": [{"id": key} for key in dict.fromkeys(key for key, _ in captions)],
            "annotations": [{"image_id": key, "id": n, "caption": text} for n, (key, text) in enumerate(captions, 1)],
        }
        write_inside(folder, f"{stem}_annot_{kind}.json", msgspec.json.encode(document))


def _coco(folder: Path, part: Part, rows: Iterable[Row]) -> None:
    """Masks as instances of one category, and explanations as captions. Each says which row it is from."""
    from pycocotools import mask as coco_mask

    seen, masks, captions = [], list[dict[str, Any]](), list[dict[str, Any]]()
    for row in rows:
        about = {"image_id": as_number(row.image_id), "row_id": row.id, "question": row.question, "answer": row.answer}
        for text in row.explanations:
            captions.append({"id": len(captions) + 1, **about, "caption": text})
        for png in row.masks:
            runs = to_coco_rle(decode_mask(png))
            shape = {"segmentation": runs, "area": int(coco_mask.area(runs)), "bbox": coco_mask.toBbox(runs).tolist()}
            masks.append({"id": len(masks) + 1, **about, "category_id": 1, "iscrowd": 0, **shape})
        seen.append(msgspec.structs.replace(row, masks=[], descriptions=[]))
    common = {"info": {"description": part.name}, **coco_captions(seen), "categories": [{"id": 1, "name": "evidence"}]}
    for kind, annotations in (("masks", masks), ("explanations", captions)):
        document = common | {"annotations": annotations}
        write_inside(folder, f"{part.dataset}_{part.split}_{kind}.json", msgspec.json.encode(document))


def _csv(folder: Path, part: Part, rows: Iterable[Row]) -> None:
    """One line per explanation."""
    names = ("id", "image_id", "image_file", "question", "question_type", "answer", "category")
    lines = (
        [*(getattr(row, name) for name in names), " | ".join(row.answers), len(row.mask_annotators), text, annotator]
        for row in rows
        for text, annotator in zip(row.explanations or [""], row.explanation_annotators or [None], strict=True)
    )
    write_csv(
        folder / f"{part.dataset}_{part.split}.csv", (*names, "answers", "masks", "explanation", "annotator"), lines
    )


_WRITERS: dict[str, Callable[[Path, Part, Iterable[Row]], None]] = {"nlxgpt": _nlxgpt, "coco": _coco, "csv": _csv}
