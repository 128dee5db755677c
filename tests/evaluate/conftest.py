import os

import pytest

from tests.support.helpers import write_json
from vqax_tools.evaluate import evaluate


@pytest.fixture
def rows(small_release):
    return list(small_release.rows("vqa-x", "test"))


@pytest.fixture
def records(rows):
    """Predictions for the small release, of which every third says "no"."""
    records = []
    for number, row in enumerate(rows):
        answer = row.answer if number % 3 else "no"
        records.append({"id": row.id, "answer": answer, "explanation": f"it is {row.answer}, because it looks so"})
    return records


@pytest.fixture
def score(small_release, tmp_path):
    """Evaluates a file, or a document that it saves as model.json, by default against the small release."""

    def score(document, release=small_release, **options):
        path = document if isinstance(document, os.PathLike) else write_json(tmp_path / "model.json", document)
        return evaluate(path, release, **options)

    return score
