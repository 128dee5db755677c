import pytest

from tests.annotation.support import prepared, row_with_photo, write_release
from tests.support.helpers import rewrite
from vqax_annotation.create import create
from vqax_annotation.selection import Selection
from vqax_tools.build import build
from vqax_tools.release.read import Release
from vqax_tools.schema import Column, DatasetInfo


@pytest.fixture
def explaining(small_release, tmp_path):
    """An explain campaign of two items."""
    return prepared(tmp_path / "c", "explain", Selection(small_release.path, "vqa-x", {"train": 2}, again=True))


@pytest.fixture
def real_items(shared, tmp_path):
    """A table of the items that the real exports in the shared data are about."""
    lines = [f"{path};What is the weather like?;sunny" for path in (shared / "label-studio/images").iterdir()]
    (tmp_path / "items.csv").write_text("\n".join(["Image;Question;Answer", *lines]))
    return tmp_path / "items.csv"


@pytest.fixture(scope="session")
def pools(small_sources, tmp_path_factory):
    """Both pools, of which few rows are explained. In VQA's train, only every third row is worth explaining."""

    def plant(parts):
        del parts["vqa-x", "train"][6:]
        del parts["vqa-x", "val"]
        del parts["vqa-x", "test"]
        del parts["act-x", "train"][1:]
        del parts["act-x", "val"]
        del parts["act-x", "test"][1:]
        for row in parts["vqa", "train"][6::3]:
            row.question_type = "how many"
        for row in parts["vqa", "train"][7::3]:
            row.answers = [row.answer] * 6 + ["other"] * 4

    folder = tmp_path_factory.mktemp("pools")
    whole = build(folder / "whole", datasets=["vqa-x", "act-x", "vqa", "mpii"], sources=[small_sources], images="link")
    return rewrite(Release(whole.out), folder / "pools", plant)


@pytest.fixture(scope="session")
def birds(tmp_path_factory):
    """A user's own dataset: no questions, odd ids, an extra column, unexplained rows and hidden answers."""
    info = DatasetInfo(name="birds", title="Vögel", has_questions=False, extra_columns=[Column("site", "string")])
    rows_by_split = {
        "train": [
            row_with_photo("done", answer="wren", explanations=["its tail points up"], extra={"site": "hedge"}),
            row_with_photo("a/b.jpg#1", answer="{robin}", extra={"site": "lawn"}),
            row_with_photo("größer", answer="heron", extra={"site": "pond"}),
        ],
        "test": [
            row_with_photo("explained", answer="swan", explanations=["its neck is long"], extra={"site": "pond"}),
            row_with_photo("hidden", answer="", extra={"site": "pond"}),
            row_with_photo("waiting", answer="coot", extra={"site": "pond"}),
        ],
    }
    return write_release(tmp_path_factory.mktemp("birds"), info, rows_by_split)


@pytest.fixture
def client(server):
    from vqax_annotation.labelstudio.client import connect

    with connect(None, None) as connected:
        yield connected


@pytest.fixture
def launched(server, small_release, tmp_path):
    """The report of an explain campaign in two projects: four items for one person, and two for three."""
    selection = Selection(small_release.path, "act-x", {"train": 4, "test": 2}, again=True)
    return create(tmp_path / "more", "explain", selection)
