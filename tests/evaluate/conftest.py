import os

import pytest

from tests.evaluate.own_releases import INPUTS
from tests.support.helpers import write_json
from vqax_tools.build import build
from vqax_tools.evaluate import evaluate
from vqax_tools.release.read import Release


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


@pytest.fixture
def score_as_named(score):
    """For predictions that may all be right, and so are scored only if their columns are named."""

    def score_as_named(document, *args, **options):
        first = document[0] if isinstance(document, list) else next(iter(document.values()))
        for header in first:
            if header.endswith(("answer", "explanation")):
                options[f"{header.removeprefix('direct_')}_column"] = header
        return score(document, *args, **options)

    return score_as_named


@pytest.fixture(scope="session")
def four_rows(tmp_path_factory):
    """The release that the files in inputs/ are for."""
    return Release(build(tmp_path_factory.mktemp("four") / "release", sources=[INPUTS / "sources"], images="link").out)
