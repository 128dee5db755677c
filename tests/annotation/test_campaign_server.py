"""Campaigns on a real Label Studio."""

import json
import os
import stat

import httpx
import numpy as np
import pytest

from tests.support.annotators import Annotator
from tests.support.crashes import ON_LABEL_STUDIO, prepared, survive
from tests.support.helpers import cli, cli_json, picture, rewrite, text_result, tree, write_explanation, write_json
from vqax_annotation.campaign import Campaign
from vqax_annotation.client import connect
from vqax_annotation.collect import collect
from vqax_annotation.create import create
from vqax_annotation.selection import Selection
from vqax_annotation.server import read_access
from vqax_annotation.status import status
from vqax_tools.build import build
from vqax_tools.errors import VqaxError
from vqax_tools.release.check import check

pytestmark = pytest.mark.xdist_group("label-studio")


@pytest.fixture
def client(server):
    with connect(None, None) as connected:
        yield connected


@pytest.fixture(scope="module")
def people(server, browser):
    return [Annotator(browser, server.invitation, f"account{n}@example.com") for n in range(3)]


def tasks_of(client, report):
    projects = [url.rpartition("/")[2] for url in report.projects]
    return [
        task
        for project in projects
        for task in client.get("/api/tasks/", project=project, resolve_uri="false").json()["tasks"]
    ]


def raw_exports(folder):
    return {path.name: path.read_bytes() for path in folder.glob("exports/*.gz")}


def test_server_is_closed_by_default(server, client):
    assert stat.S_IMODE((server.home / "access.json").stat().st_mode) == 0o600
    with httpx.Client(base_url=server.url, trust_env=False) as stranger:
        form = {"email": "uninvited@example.com", "password": "a long password"}
        form["csrfmiddlewaretoken"] = stranger.get("/user/signup/").cookies["csrftoken"]
        assert stranger.post("/user/signup/", data=form).status_code == 403
    (server.home / "images/stray.txt").write_text("not of any campaign")
    with pytest.raises(VqaxError, match="answered 404"), connect(None, None) as owner:
        owner.get("/data/local-files/?d=stray.txt")
    assert (
        "Choose another --port"
        in cli(
            "campaign",
            "serve",
            "--port",
            server.url.split(":")[2],
            code=1,
            env={"VQAX_SERVER_HOME": str(server.home.parent / "second")},
        ).stderr
    )


def test_three_accounts_type_and_paint_a_release(people, small_release, tmp_path, load):
    scene = next(small_release.rows("vqa-x", "test", ["image", "question", "answer"]))
    (tmp_path / "scene.jpg").write_bytes(scene.image)
    (tmp_path / "turned.jpg").write_bytes(picture((400, 300), orientation=6))
    table = f"image,question,answer,split\nscene.jpg,{scene.question},{scene.answer},test\n"
    table += "turned.jpg,Is <b>$5</b> ok?,yes,test"
    (tmp_path / "items.csv").write_text(table)
    typed = {}
    for kind in ("explain", "point"):
        (project,) = cli_json("campaign", "create", tmp_path / kind, "--kind", kind, "--items", tmp_path / "items.csv")[
            "projects"
        ]
        for n, person in enumerate(people):
            task = person.start(project)
            while task:
                if kind == "explain":
                    person.type(text := f"Account {n} sees clear evidence of {task['answer']}, café & <i>all</i>")
                    typed.setdefault(task["answer"], set()).add(text)
                else:
                    person.drag("3" if n == 2 else None, (0.1, 0.15), (0.25, 0.25), (0.4, 0.35))
                if (n, task["answer"]) == (0, scene.answer):
                    person.screenshot(kind)
                task = person.submit()
        report = cli_json("campaign", "collect", tmp_path / kind)
        assert (report["accepted"], report["finished_items"], report["rejected"]) == (6, 2, {})
    assert 0.2 < report["agreement"]["iou"] < 1
    assert [a["annotations"] for a in cli_json("campaign", "status", tmp_path / "point")["annotators"]] == [2, 2, 2]

    build(tmp_path / "release", sources=[tmp_path / "explain", tmp_path / "point"])
    assert check(tmp_path / "release").ok
    rows = list(load(tmp_path / "release", "vqa-x-pointing", split="test"))
    assert {row["answer"]: set(row["explanations"]) for row in rows} == typed
    assert {row["image"].size for row in rows} == {(256, 224), (300, 400)}
    for row in rows:
        assert [mask.size for mask in row["masks"]] == [row["image"].size] * 3
        for mask in row["masks"]:
            ys, xs = np.nonzero(mask)
            assert (xs.mean() / mask.width, ys.mean() / mask.height) == pytest.approx((0.25, 0.25), abs=0.02)
    assert not any(b"example.com" in content for content in tree(tmp_path / "release").values())


def test_three_accounts_judge_blind(people, small_release, tmp_path):
    rows = list(small_release.rows("vqa-x", "test"))
    predictions = write_json(
        tmp_path / "p.json", [{"id": r.id, "answer": r.answer, "explanation": "it has a nice colour"} for r in rows]
    )
    (project,) = create(
        tmp_path / "judge", "judge", Selection(small_release.path, "vqa-x", count=2, predictions=predictions)
    ).projects
    favourite = None
    for n, person in enumerate(people):
        task = person.start(project)
        while task:
            favourite = favourite or task["item"]
            ours, theirs = ("A", "B") if "nice" in task["a"] else ("B", "A")
            label = "equally good" if n == 2 else f"{ours if task['item'] == favourite else theirs} explains it better"
            person.page.get_by_text(label).click()
            person.screenshot("judge")
            task = person.submit()
    found = collect(tmp_path / "judge").judgement
    assert (found.items, found.equal_or_better) == (2, 50)


def test_pairs_are_shown_side_by_side_from_s3(people, small_release, bucket, tmp_path):
    def pair_up(parts):
        rows = parts["vqa-x", "test"]
        rows[0].complement_id = next(
            r.id for r in rows if r.image_id != rows[0].image_id and r.answer != rows[0].answer
        )

    selection = Selection(
        rewrite(small_release, tmp_path / "paired", pair_up).path, "vqa-x", {"test": 1}, again=True, pairs=True
    )
    task = people[0].start(*create(tmp_path / "pairs", "explain", selection, images=f"s3://{bucket}/photos").projects)
    people[0].screenshot("explain-pairs")
    assert task["other_answer"] != task["answer"]
    widths = people[0].page.eval_on_selector_all(".vqax img", "images => images.map(image => image.naturalWidth)")
    assert widths == [256, 256]


@pytest.fixture
def launched(server, small_release, tmp_path):
    selection = Selection(small_release.path, "act-x", {"train": 4, "test": 2}, again=True)
    return tmp_path / "more", create(tmp_path / "more", "explain", selection)


def test_create_again_restores_but_never_duplicates(launched, client):
    folder, first = launched
    assert (first.tasks_added, len(first.projects), create(folder).tasks_added) == (6, 2, 0)
    lost, twin, *_ = tasks_of(client, first)
    client.sdk.tasks.delete(lost["id"])
    client.import_tasks(int(first.projects[0].rpartition("/")[2]), [twin["data"]])
    assert create(folder).tasks_added == 1
    assert sorted(task["data"]["item"] for task in tasks_of(client, first)) == list(Campaign(folder).items)
    with pytest.raises(VqaxError, match="other options"):
        create(folder, "point", "items.csv")


def test_changed_numbers_of_annotators_and_a_broken_template_reach_the_server(launched, client):
    folder, report = launched
    write_explanation(client, task := tasks_of(client, report)[0]["id"], "a star lies there")
    assert client.get(f"/api/tasks/{task}").json()["is_labeled"] is True
    settings = folder / "campaign.toml"
    settings.write_text(settings.read_text().replace("train = 1", "train = 3"))
    assert "Send them with" in status(folder).notes[0]
    again = create(folder)
    assert (again.tasks_added, again.projects, status(folder).notes) == (0, report.projects, [])
    assert client.get(f"/api/tasks/{task}").json()["is_labeled"] is False

    (folder / "template.xml").write_text("<View>")
    with pytest.raises(VqaxError, match=r"refuses .*template\.xml: .*View"):
        create(folder)


def test_edits_deletions_requeueing_and_a_deleted_project(launched, client, small_release, tmp_path):
    folder, report = launched
    tasks = tasks_of(client, report)[:4]
    ids = [
        write_explanation(client, task["id"], text)
        for task, text in zip(
            tasks, ["a star lies there", "one more thing here", "too short", "this stays as it is"], strict=True
        )
    ]
    assert collect(folder).rejected == {"too short": 1}
    saved = raw_exports(folder)
    assert status(folder).work_hours_left == pytest.approx(7 * 9 * 4 / 3 / 3600)
    assert raw_exports(folder) == saved

    client.sdk.annotations.update(ids[0], result=text_result("a moon lies there"))
    client.sdk.annotations.delete(ids[1])
    second = collect(folder, requeue=True)
    assert (second.rejected, second.requeued) == ({"too short": 1, "deleted on the server": 1}, 1)
    assert client.get(f"/api/tasks/{tasks[2]['id']}").json()["is_labeled"] is False
    write_explanation(client, tasks[2]["id"], "now it is long enough")
    assert collect(folder).finished_items == 3

    client.sdk.projects.delete(tasks[0]["project"])
    last = collect(folder)
    assert (last.accepted, "No longer on" in last.notes[0]) == (3, True)
    assert saved.items() <= raw_exports(folder).items()
    assert create(folder).tasks_added == 1
    before = small_release.part("act-x", "train").counts.explanations
    (part,) = build(tmp_path / "next", datasets=["act-x"], splits=["train"], sources=[small_release.path, folder]).parts
    assert part.counts.explanations == before + 3
    assert "a moon lies there" in (folder / "results/campaign-results.json").read_text()


def test_deleted_task_is_noticed(launched, client):
    folder, report = launched
    task = tasks_of(client, report)[0]
    write_explanation(client, task["id"], "a star lies there")
    assert collect(folder).accepted == 1
    client.sdk.tasks.delete(task["id"])
    assert collect(folder).rejected == {"deleted on the server": 1}


def test_collect_survives_kills_and_failing_writes(server, small_release, tmp_path):
    with prepared(ON_LABEL_STUDIO, tmp_path, None, small_release, None) as job:
        assert survive(job, tmp_path, kills=2, full_disks=1) > 0


def test_own_server_with_a_personal_access_token(server, client, small_release, tmp_path):
    legacy = {"Authorization": f"Token {read_access(server.home).token}"}
    personal = httpx.post(f"{server.url}/api/token/", headers=legacy, trust_env=False).json()["token"]
    elsewhere = {"VQAX_SERVER_HOME": str(tmp_path / "none"), "LABEL_STUDIO_API_KEY": personal}
    command = ["campaign", "create", tmp_path / "c", "--url", server.url]
    options = ["--kind", "point", "--release", small_release.path, "--dataset", "act-x", "--count", "train=2"]
    assert "--images DOCUMENT_ROOT" in cli(*command, *options, env=elsewhere, code=1).stderr
    assert (
        json.loads(cli(*command, "--images", server.home / "images", "--json", env=elsewhere).stdout)["tasks_added"]
        == 2
    )
    assert not any(personal.encode() in content for content in tree(tmp_path / "c").values())
    wrong = elsewhere | {"LABEL_STUDIO_API_KEY": os.urandom(20).hex()}
    assert "refuses the token" in cli("campaign", "status", tmp_path / "c", env=wrong, code=1).stderr
