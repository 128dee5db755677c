"""Items that users bring: a table of their own images, questions and answers."""

import hashlib
import re
from functools import cache
from pathlib import Path

from vqax_annotation.campaign import Item
from vqax_tools.errors import VqaxError
from vqax_tools.io.archives import SourceFile, on_disk
from vqax_tools.io.ids import clean_id
from vqax_tools.io.photo_names import IMAGE_SUFFIXES, image_key
from vqax_tools.io.tables import cell_text, read_table
from vqax_tools.schema import MAX_TEXT_LENGTH, SPLITS, VALID_ID, Row, Split

_COLUMNS = {
    "image": ("image", "image_file", "image_path", "file_name", "file", "path", "photo"),
    "answer": ("answer", "activity", "label"),
    "question": ("question",),
    "id": ("id", "question_id"),
    "split": ("split",),
    "explanation": ("explanation",),
}
_SPLIT_NAMES: dict[str, Split] = {"": "train", "training": "train", "validation": "val", "valid": "val", "dev": "val"}
_SPLIT_NAMES |= {split: split for split in SPLITS}


def read_own_items(path: Path) -> tuple[list[Item], dict[str, SourceFile]]:
    """The items, and their photos by `image_key`. Image paths are relative to the table."""
    digest_of = cache(lambda file: hashlib.sha256(on_disk(file).read()).hexdigest())
    items: dict[str, Item] = {}
    first_use: dict[str, Item] = {}
    photos = {}
    for where, values in read_table(path.read_bytes(), str(path), _COLUMNS, required=("image", "answer")).records:
        cells = {column: cell_text(values.get(column), where, column).strip() for column in _COLUMNS}
        if empty := [column for column in ("image", "answer") if not cells[column]]:
            raise VqaxError(f"{where}: the {empty[0]} is empty. Fill it in or remove the row.")
        if max(map(len, cells.values())) > MAX_TEXT_LENGTH:
            raise VqaxError(f"{where}: a cell is over the limit of {MAX_TEXT_LENGTH:,} characters. Shorten it.")
        if not (split := _SPLIT_NAMES.get(cells["split"].lower())):
            raise VqaxError(f"{where}: the split is {cells['split']!r}. Use train, val or test.")
        if not (file := path.parent / cells["image"].replace("\\", "/")).is_file():
            raise VqaxError(f"{where}: there is no image at {file}. Paths are relative to the table.")

        digest = digest_of(file)
        # The digest keeps the IMG_0001 of one folder apart from that of another.
        image_id = f"{re.sub(r'[^A-Za-z0-9_-]', '_', file.stem)[:60]}-{digest[:8]}"
        subject = hashlib.sha256(f"{digest} {cells['question']} {cells['answer']}".encode()).hexdigest()[:16]
        row = Row(
            id=clean_id(cells["id"], where) if cells["id"] else subject,
            image_id=image_id,
            image_file=image_id + (file.suffix.lower() if file.suffix.lower() in IMAGE_SUFFIXES else ".jpg"),
            question=cells["question"] or None,
            answer=cells["answer"],
            explanations=[cells["explanation"]] if cells["explanation"] else [],
        )
        item = Item(split, row, brought_as=file.name)
        if not VALID_ID.fullmatch(row.id):
            raise VqaxError(f"{where}: the id {row.id!r} cannot serve as a file name. Use letters, digits and dashes.")
        if items.setdefault(row.id, item) is not item:
            raise VqaxError(f"{where}: an earlier row has the same {'id' if cells['id'] else 'content'}. Keep one.")
        if first_use.setdefault(digest, item).split != split:
            raise VqaxError(f"{where}: this image is also in {first_use[digest].split}. Keep an image in one split.")
        if bool(row.question) != bool(next(iter(items.values())).row.question):
            raise VqaxError(f"{where}: only some rows have a question. Give all one, or none for activities.")
        photos[image_key(row.image_file)] = on_disk(file)
    if not items:
        raise VqaxError(f"{path} has no rows.")
    return list(items.values()), photos
