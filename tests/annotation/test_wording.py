import pytest

from tests.annotation.support import prepared, tasks_by_id
from vqax_annotation.selection import Selection


@pytest.mark.parametrize("kind", ["explain", "point"])
def test_labels_that_are_not_activities_get_neutral_words(birds, tmp_path, kind):
    campaign = prepared(tmp_path / "c", kind, Selection(birds, counts={"train": 3}))
    task = tasks_by_id(campaign)["a/b.jpg#1"]
    assert task["question"] == "Which label fits this photo?"
    assert task["lead"] == "The answer is {robin} because ..."
    instructions = (campaign.path / "instructions.html").read_text()
    assert "person" not in instructions
    assert "activity" not in instructions


@pytest.mark.parametrize("dataset", ["act-x", "mpii"])
def test_activities_are_what_the_person_is_doing(pools, small_sources, tmp_path, dataset):
    selection = Selection(pools.path, dataset, {"train": 1}, again=True, photos=[small_sources])
    campaign = prepared(tmp_path / "c", "explain", selection)
    (task,) = tasks_by_id(campaign).values()
    assert task["lead"] == f"The person is doing {task['answer']} because ..."
    assert "shows the activity" in (campaign.path / "instructions.html").read_text()
