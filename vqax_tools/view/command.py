"""`view`: one self-contained page for looking at a release and at a model's predictions."""

import base64
import hashlib
import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import jinja2
import msgspec
import numpy as np
from PIL import Image

from vqax_tools.errors import VqaxError
from vqax_tools.evaluate.predictions import ANSWER_MAPS, EXPLANATION_MAPS, predicted_dataset, read_predictions
from vqax_tools.io.archives import SourceFile, prefetch
from vqax_tools.io.atomic import write_file
from vqax_tools.io.files import PathLike
from vqax_tools.io.images import decode_image
from vqax_tools.io.masks import decode_mask, to_grid
from vqax_tools.io.parallel import thread_map
from vqax_tools.io.photo_names import image_key
from vqax_tools.io.progress import track
from vqax_tools.metrics.accuracy import is_true_answer
from vqax_tools.metrics.maps import MapFiles
from vqax_tools.release.manifest import Part
from vqax_tools.release.photos import open_photos
from vqax_tools.release.read import Release, open_release
from vqax_tools.release.validation import current_validation
from vqax_tools.schema import Dataset, Row, Split

LIMIT = 5_000
_PHOTO_SIDE, _MASK_SIDE, _MAP_SIDE, _SUSPECTS = 320, 96, 32, 100
_DATA = Path(__file__).parents[1] / "data"
_COLUMNS = ("image_file", "image_sha256", "width", "height", "question", "answer", "explanations", "masks")
_Key = tuple[str, str, str]  # the dataset, the split and the id


class ViewReport(msgspec.Struct):
    out: str
    rows: int
    notes: list[str]


def view(
    release: Release | PathLike,
    out: PathLike,
    *,
    dataset: Dataset | None = None,
    split: Split | None = None,
    predictions: PathLike | None = None,
    maps: PathLike | None = None,
    photos: Sequence[PathLike] = (),
    limit: int = LIMIT,
) -> ViewReport:
    """Show `split`, or all splits. Predictions and their `maps` are of `split`, or of test."""
    release, out, notes = open_release(release), Path(out), list[str]()
    if out.suffix.lower() not in (".html", ".htm"):
        raise VqaxError(f"{out} would be a web page. Give it a name that ends in .html.")
    if dataset or predictions or maps:
        dataset = predicted_dataset(predictions, release, dataset, split)
    names = [dataset] if dataset else release.explained_datasets or [release.parts()[0].dataset]
    parts = (
        [release.part(name, split) for name in names] if split else [p for n in names for p in release.parts(n)[::-1]]
    )
    extras: dict[_Key, dict[str, Any]] = {key: {} for key, _ in _keyed_rows(release, parts, ())}
    if report := current_validation(release):
        for result in report.datasets:
            for rank, suspect in enumerate(result.suspects[:_SUSPECTS], 1):
                extras.get((result.dataset, suspect.split, suspect.id), {}).update(rank=rank, doubt=suspect.doubt)
    if len(extras) > limit:
        notes.append(
            f"The page has {limit:,} of {len(extras):,} rows: suspects, then test first. See --split and --limit."
        )
    kept = set(sorted(extras, key=lambda key: ("rank" not in extras[key], key[1] != "test"))[:limit])
    needed = {key[:2] for key in kept}
    shown = [part for part in parts if (part.dataset, part.split) in needed]
    rows = {key: row for key, row in _keyed_rows(release, shown, _COLUMNS) if key in kept}
    if dataset and (predictions or maps):
        scored = split or "test"
        ids = [key[2] for key in rows if key[1] == scored]
        for row_id, model in _model_output(release, dataset, scored, ids, predictions, maps).items():
            extras[dataset, scored, row_id].update(model)

    with open_photos(release, photos) as index:
        found = {image_key(row.image_file): file for row in rows.values() if (file := index.find(row))}
        keys = list(found)
        prefetch(files := [found[key] for key in keys])
        thumbnails = dict(
            zip(keys, track(thread_map(_thumbnail, files, batch=16), "Shrinking photos", len(keys)), strict=True)
        )
    if lacking := sum(image_key(row.image_file) not in thumbnails for row in rows.values()):
        notes.append(f"{lacking:,} rows are shown without their linked photo. Name the photos with --photos.")
    entries = [
        {"part": f"{key[0]}/{key[1]}", **entry, **extras[key]}
        for key, entry in zip(rows, thread_map(_entry, rows.values(), batch=64), strict=True)
    ]
    title = f"{' and '.join(names).upper()}{' (generated sample)' * release.manifest.generated}, {release.digest[:12]}"
    write_file(out, _render(title, {"rows": entries, "photos": thumbnails, "notes": notes}))
    return ViewReport(str(out), len(rows), notes)


def _keyed_rows(release: Release, parts: list[Part], columns: Sequence[str]) -> Iterator[tuple[_Key, Row]]:
    for part in parts:
        for row in release.rows(part.dataset, part.split, columns):
            yield (part.dataset, part.split, row.id), row


def _model_output(
    release: Release,
    dataset: str,
    split: str,
    ids: list[str],
    predictions: PathLike | None,
    maps: PathLike | None,
) -> dict[str, dict[str, Any]]:
    output: dict[str, dict[str, Any]] = {row_id: {"maps": {}} for row_id in ids}
    rows = {row.id: row for row in release.rows(dataset, split, ("image_id", "answer", "answers"))}
    folders = {EXPLANATION_MAPS: Path(maps)} if maps else {}
    if predictions:
        read = read_predictions(Path(predictions), release, dataset, split, rows, partial=True)
        folders = {
            name: path for name in (ANSWER_MAPS, EXPLANATION_MAPS) if (path := Path(predictions, name)).is_dir()
        } | folders
        for row_id in filter(output.__contains__, read.ids):
            output[row_id].update(said=read.answers.get(row_id), because=read.explanations.get(row_id))
            if read.answers:
                output[row_id]["right"] = is_true_answer(read.answers[row_id], rows[row_id].answer)
    for name, folder in folders.items():
        for row_id in filter(output.__contains__, (files := MapFiles(folder)).covered(list(rows), partial_ok=True)):
            cells = to_grid(values := files.read(row_id), min(_MAP_SIDE, max(values.shape)))
            output[row_id]["maps"][name] = _encoded(
                Image.fromarray((255 * np.sqrt(cells / cells.max())).astype(np.uint8)), "PNG"
            )
    return output


def _encoded(image: Image.Image, kind: str, **options: int) -> bytes:
    image.save(stream := io.BytesIO(), kind, **options)
    return stream.getvalue()


def _thumbnail(file: SourceFile) -> bytes:
    data = file.read()
    try:
        picture = decode_image(data, at_least=_PHOTO_SIDE // 2)
    except VqaxError as error:
        raise VqaxError(f"{file.label} {error}. Run `vqax-tools check`.") from None
    picture.thumbnail((_PHOTO_SIDE, _PHOTO_SIDE))
    return _encoded(picture, "JPEG", quality=65)


def _entry(row: Row) -> dict[str, Any]:
    masks = [decode_mask(png) for png in row.masks]
    return {
        "id": row.id,
        "photo": image_key(row.image_file),
        "aspect": row.width / row.height if row.width and row.height else 4 / 3,
        "question": row.question,
        "answer": row.answer,
        "explanations": row.explanations,
        "masks": [
            _encoded(Image.fromarray(mask).resize((_MASK_SIDE,) * 2, Image.Resampling.BOX), "PNG") for mask in masks
        ],
        "coverage": [round(int(np.count_nonzero(mask)) / mask.size, 3) for mask in masks],
    }


def _render(title: str, data: dict[str, Any]) -> str:
    script = (_DATA / "view.js").read_text(encoding="utf-8")
    template = jinja2.Template((_DATA / "view.html.jinja").read_text(encoding="utf-8"), autoescape=True)
    return template.render(
        title=title,
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=msgspec.json.encode(data).decode().replace("<", "\\u003c"),  # so that no text can close the element
    )
