"""Collecting from a real Label Studio."""

from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.annotation.support import collect_work, is_closed, tasks_on_server
from tests.support.crashes import ON_LABEL_STUDIO, prepared, survive
from tests.support.helpers import cli, text_result, write_explanation
from vqax_annotation.collect import collect
from vqax_annotation.create import create
from vqax_annotation.labelstudio.catch_up import catch_up
from vqax_annotation.labelstudio.client import Project
from vqax_annotation.labelstudio.history import History
from vqax_annotation.status import status
from vqax_tools.build import build
from vqax_tools.errors import VqaxError

pytestmark = pytest.mark.xdist_group("label-studio")


def saved_exports(folder):
    return {path.name: path.read_bytes() for path in folder.glob("exports/*.gz")}


def test_a_server_that_is_younger_than_the_saved_work_is_refused(explaining):
    collect_work(explaining, [(0, 1, "three new words")])
    younger = Project(1, datetime(2028, 1, 1, tzinfo=UTC))
    with pytest.raises(VqaxError, match="not the server"):
        catch_up(History(explaining), SimpleNamespace(url="the new one"), [younger])


def test_edits_deletions_requeueing_and_a_deleted_project(launched, client, small_release, tmp_path):
    folder = Path(launched.campaign)
    tasks = tasks_on_server(client, launched)
    to_edit = write_explanation(client, tasks[0]["id"], "a star lies there")
    to_delete = write_explanation(client, tasks[1]["id"], "one more thing here")
    write_explanation(client, tasks[2]["id"], "too short")
    write_explanation(client, tasks[3]["id"], "this stays as it is")
    assert collect(folder).rejected == {"too short": 1}
    saved = saved_exports(folder)
    # Seven annotations are left, each attempt takes 9 s, and three in four attempts are accepted.
    assert status(folder).work_hours_left == pytest.approx(7 * 9 * 4 / 3 / 3600)
    assert "Finished 3 of 6 items (3 of 10 annotations)." in cli("campaign", "status", folder).stdout
    assert saved_exports(folder) == saved

    client.sdk.annotations.update(to_edit, result=text_result("a moon lies there"))
    client.sdk.annotations.delete(to_delete)
    second = collect(folder, requeue=True)
    assert (second.rejected, second.requeued) == ({"too short": 1, "deleted on the server": 1}, 1)
    assert not is_closed(client, tasks[2])
    write_explanation(client, tasks[2]["id"], "now it is long enough")
    assert collect(folder).finished_items == 3

    client.sdk.projects.delete(tasks[0]["project"])
    last = collect(folder)
    assert last.accepted == 3
    assert "No longer on" in last.notes[0]
    assert saved.items() <= saved_exports(folder).items()
    assert create(folder).tasks_added == 1

    before = small_release.part("act-x", "train").counts.explanations
    (part,) = build(tmp_path / "next", datasets=["act-x"], splits=["train"], sources=[small_release.path, folder]).parts
    assert part.counts.explanations == before + 3
    assert "a moon lies there" in (folder / "results/campaign-results.json").read_text()


def test_deleted_task_is_noticed(launched, client):
    task = tasks_on_server(client, launched)[0]
    write_explanation(client, task["id"], "a star lies there")
    assert collect(launched.campaign).accepted == 1
    client.sdk.tasks.delete(task["id"])
    assert collect(launched.campaign).rejected == {"deleted on the server": 1}


def test_collect_survives_kills_and_failing_writes(server, small_release, tmp_path):
    with prepared(ON_LABEL_STUDIO, tmp_path, None, small_release, None) as job:
        assert survive(job, tmp_path, kills=2, full_disks=1) > 0
