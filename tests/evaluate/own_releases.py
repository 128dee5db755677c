"""Releases of datasets that `build` does not know, written straight from rows."""

from pathlib import Path

from vqax_tools.release.shards import write_part
from vqax_tools.release.write import finish_release
from vqax_tools.schema import DatasetInfo, Row

INPUTS = Path(__file__).parent / "inputs"


def own_release(folder, rows_by_split, *, embedded=False, **info_fields):
    info = DatasetInfo(**{"name": "kitchen-x", "title": "Kitchen-X"} | info_fields)
    parts = [write_part(folder, info, split, rows, embedded=embedded) for split, rows in rows_by_split.items()]
    return finish_release(folder, [info], parts, generated=False)


def own_row(row_id, **fields):
    defaults = {
        "image_id": f"photo of {row_id}",
        "image_file": "photo.jpg",
        "question": "What is it?",
        "answer": "pan",
        "explanations": ["it has a long handle"],
    }
    return Row(id=row_id, **defaults | fields)
