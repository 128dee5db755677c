"""What the tests of the baselines share."""

import json

from msgspec.structs import replace

from tests.support.helpers import ROOT
from vqax_tools.release.shards import write_part
from vqax_tools.release.write import finish_release
from vqax_tools.schema import COLUMNS, DatasetInfo

SMALL = {"image_size": 32, "hidden": 16, "decoder": 16, "evaluate_every": 4}
STORED = ROOT / "tests/stored/v1"


def weights(run_folder):
    return (run_folder / "model.safetensors").read_bytes()


def json_lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def own_release(source, out, change=lambda parts: None, *, embedded=True, **info):
    """A dataset called kitchen-x with the VQA-X rows of `source`, after `change` has altered them by split."""
    dataset = DatasetInfo(name="kitchen-x", title="Kitchen-X", **info)
    parts = {}
    for part in source.parts("vqa-x"):
        rows = source.rows("vqa-x", part.split, COLUMNS)
        parts[part.split] = [row if dataset.has_questions else replace(row, question=None) for row in rows]
    change(parts)
    written = [write_part(out, dataset, split, rows, embedded=embedded) for split, rows in parts.items()]
    return finish_release(out, [dataset], written, generated=True)


def remove_explanations(rows):
    for row in rows:
        row.explanations = []
        row.explanation_annotators = []


def remove_answers(rows):
    for row in rows:
        row.answer = ""
        row.answers = []
        row.answer_confidences = []
