"""`diff`."""

from tests.support.helpers import cli
from vqax_tools.build import build
from vqax_tools.release.diff import diff


def test_diff_names_rows_and_columns(small_release, edited, tmp_path):
    first, second, third, *_ = (row.id for row in small_release.rows("vqa-x", "test"))
    questions, activities = diff(small_release, edited).splits
    assert (questions.added, questions.removed) == (["7"], [third])
    assert questions.changed == {first: ["explanations", "explanation_annotators"], second: ["image"]}
    assert (activities.split, len(activities.removed)) == ("val", 4)
    assert "same rows" in cli("diff", edited.path, edited.path).stdout
    linked = build(tmp_path / "linked", sources=[small_release.path], images="link").out
    assert {(split.photos, len(split.changed)) for split in diff(small_release, linked).splits} == {("linked", 0)}
