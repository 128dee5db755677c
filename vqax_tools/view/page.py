"""The HTML of the page: a template, the script data/view.js, and the rows as JSON for that script to draw."""

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
import msgspec
import numpy as np

from vqax_tools.io.masks import decode_mask
from vqax_tools.io.parallel import thread_map
from vqax_tools.release.manifest import Part
from vqax_tools.release.read import Release
from vqax_tools.schema import Row
from vqax_tools.view.model_output import ModelOutput, Prediction
from vqax_tools.view.pictures import mask_png
from vqax_tools.view.selection import RowKey, Selection
from vqax_tools.view.thumbnails import Thumbnails

_DATA = Path(__file__).parents[1] / "data"
_USUAL_ASPECT = 4 / 3  # for a linked photo whose size the build never saw

_Fields = dict[str, Any]
"""Under the names that view.js uses. Bytes become base64 in JSON."""


def render_page(
    release: Release,
    parts: Sequence[Part],
    selection: Selection,
    model_output: ModelOutput,
    thumbnails: Thumbnails,
    notes: Sequence[str],
) -> str:
    def entry(key: RowKey) -> _Fields:
        fields: _Fields = {"part": f"{key.dataset}/{key.split}", "photo": thumbnails.name_of_row[key]}
        fields |= _row_fields(selection.rows[key])
        if key in selection.suspects:
            fields |= selection.suspects[key]._asdict()
        if key in model_output.predictions:
            fields |= _prediction_fields(model_output.predictions[key])
        return fields | {"maps": model_output.maps.get(key, {})}

    entries = list(thread_map(entry, selection.rows, batch=64))
    data = {"rows": entries, "photos": thumbnails.jpeg_of_name, "notes": notes}
    return _fill_template(_title(release, parts), data)


def _title(release: Release, parts: Sequence[Part]) -> str:
    titles = dict.fromkeys(release.info(part.dataset).title for part in parts)
    remark = " (generated sample)" if release.manifest.generated else ""
    return f"{' and '.join(titles)}{remark}, {release.digest[:12]}"


def _row_fields(row: Row) -> _Fields:
    masks = [decode_mask(png) for png in row.masks]
    return {
        "id": row.id,
        "aspect": row.width / row.height if row.width and row.height else _USUAL_ASPECT,
        "question": row.question,
        "answer": row.answer,
        "explanations": row.explanations,
        "masks": [mask_png(mask) for mask in masks],
        "coverage": [round(int(np.count_nonzero(mask)) / mask.size, 3) for mask in masks],
    }


def _prediction_fields(prediction: Prediction) -> _Fields:
    fields: _Fields = {"said": prediction.answer, "because": prediction.explanation}
    if prediction.is_right is not None:
        fields["right"] = prediction.is_right
    return fields


def _fill_template(title: str, data: _Fields) -> str:
    script = (_DATA / "view.js").read_text(encoding="utf-8")
    # The page's security policy lets only the script with this digest run.
    script_digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    # Without a "<", no text in the data can close the element that holds it.
    data_json = msgspec.json.encode(data).decode().replace("<", "\\u003c")
    template = jinja2.Template((_DATA / "view.html.jinja").read_text(encoding="utf-8"), autoescape=True)
    return template.render(title=title, script=script, script_digest=script_digest, data=data_json)
