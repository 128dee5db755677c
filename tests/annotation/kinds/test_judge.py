import json
from dataclasses import replace

import pytest

from tests.annotation.support import collect_work, item_ids, prepared, tasks_by_id
from tests.support.helpers import write_json
from vqax_annotation.collect import collect
from vqax_annotation.create import create
from vqax_annotation.kinds.judge import blind
from vqax_annotation.selection import Selection
from vqax_tools.errors import VqaxError

GENERATED = "it's model made"


@pytest.fixture
def judging(small_release, tmp_path):
    """Makes judge campaigns of predictions in which the first answer is wrong."""
    rows = small_release.rows("vqa-x", "train")
    records = [{"id": row.id, "answer": row.answer, "explanation": "it 's MODEL made ."} for row in rows]
    records[0]["answer"] = "wrong"
    predictions = write_json(tmp_path / "p.json", records)

    def make(name, count, **options):
        selection = Selection(small_release.path, "vqa-x", {"train": count}, predictions=predictions, **options)
        return prepared(tmp_path / name, "judge", selection)

    return make


def test_nothing_sent_to_the_server_tells_the_sides_apart(judging):
    tasks = tasks_by_id(judging("one", 250))
    twin = tasks_by_id(judging("twin", 250))
    assert len(tasks) == 119  # the wrong answer would have given its explanation away
    assert 35 < sum(task["a"] == GENERATED for task in tasks.values()) < 84
    assert 35 < sum(tasks[row_id]["a"] == twin[row_id]["a"] for row_id in tasks) < 84  # the seed does not tell
    assert list(tasks) not in (list(twin), sorted(tasks))
    for row_id, task in tasks.items():
        assert row_id[:8] not in json.dumps(task)
        assert list(task) == ["image", "question", "answer", "lead", "a", "b", "item"]
        assert [blind(task["a"]), blind(task["b"])] == [task["a"], task["b"]]


@pytest.mark.slow
def test_real_choices_are_read_by_side(shared, judging, tmp_path):
    campaign = judging("c", 1)
    (task,) = json.loads((shared / "label-studio/choices_three_annotators.json").read_text())
    (data,) = tasks_by_id(campaign).values()

    export = write_json(tmp_path / "e.json", [task | {"data": data}])
    judgement = collect(campaign.path, exports=[export]).judgement
    assert (judgement.items, judgement.equal_or_better) == (1, 100)
    assert judgement.interval == pytest.approx((20.65, 100), abs=0.01)

    swapped = data | {"a": data["b"], "b": data["a"]}
    export = write_json(tmp_path / "e.json", [task | {"data": swapped}])
    assert collect(campaign.path, exports=[export]).rejected == {"the task was changed": 3}


@pytest.mark.slow
def test_surplus_judges_do_not_change_the_verdict(judging):
    campaign = judging("c", 1)
    (task,) = tasks_by_id(campaign).values()
    generated, human = ("a", "b") if task["a"] == GENERATED else ("b", "a")
    choices = [human, "tie", human, generated, generated, "both"]
    report = collect_work(campaign, [(0, user, {"choices": [choice]}) for user, choice in enumerate(choices)])
    assert report.judgement.equal_or_better == 0
    assert report.rejected == {"no valid choice": 1}
    ratings = (campaign.path / "results/ratings.csv").read_text()
    assert [ratings.count(f'"{rating}"') for rating in ("worse", "equivalent", "better")] == [2, 1, 2]


def test_skip_leaves_out_what_another_campaign_judges(judging):
    first = judging("first", 3)
    assert not set(item_ids(first)) & set(item_ids(judging("second", 3, skip=[first.path])))


def test_the_notes_on_reading_the_predictions_are_passed_on(birds, tmp_path):
    (tmp_path / "p.csv").write_text("id,caption\nexplained,swan because it swims\nwaiting,it dives")
    selection = Selection(birds, predictions=tmp_path / "p.csv", captions="full")
    report = create(tmp_path / "c", "judge", selection, launch=False)
    assert any('"because"' in note and "waiting" in note for note in report.notes)


def test_peoples_sentences_are_never_judged_as_the_models(small_release, tmp_path):
    rows = small_release.rows("vqa-x", "test")
    records = [{"id": row.id, "explanation": row.explanations[0], "mine": GENERATED} for row in rows]
    selection = Selection(small_release.path, "vqa-x", predictions=write_json(tmp_path / "p.json", records))
    with pytest.raises(VqaxError, match="the release's own explanations"):
        prepared(tmp_path / "refused", "judge", selection)
    campaign = prepared(tmp_path / "named", "judge", replace(selection, explanation_column="mine"))
    assert all(GENERATED in (task["a"], task["b"]) for task in tasks_by_id(campaign).values())
