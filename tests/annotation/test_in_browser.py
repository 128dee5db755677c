"""Whole campaigns, done by scripted accounts in a real browser on a real Label Studio."""

from collections import defaultdict

import numpy as np
import pytest

from tests.support.annotators import Annotator
from tests.support.helpers import cli_json, picture, rewrite, tree, write_json
from vqax_annotation.collect import collect
from vqax_annotation.create import create
from vqax_annotation.selection import Selection
from vqax_tools.build import build
from vqax_tools.release.check import check

pytestmark = pytest.mark.xdist_group("label-studio")
RECTANGLE_KEY = "3"


@pytest.fixture(scope="module")
def people(server, browser):
    return [Annotator(browser, server.invitation, f"account{number}@example.com") for number in range(3)]


def launch(folder, kind, items):
    (project,) = cli_json("campaign", "create", folder, "--kind", kind, "--items", items)["projects"]
    return project


def collect_all_accepted(folder):
    report = cli_json("campaign", "collect", folder)
    assert (report["accepted"], report["finished_items"], report["rejected"]) == (6, 2, {})
    return report


def test_three_accounts_type_and_paint_a_release(people, small_release, tmp_path, load):
    scene = next(small_release.rows("vqa-x", "test", ["image", "question", "answer"]))
    (tmp_path / "scene.jpg").write_bytes(scene.image)
    (tmp_path / "turned.jpg").write_bytes(picture((400, 300), orientation=6))
    items = tmp_path / "items.csv"
    lines = [f"scene.jpg,{scene.question},{scene.answer},test", "turned.jpg,Is <b>$5</b> ok?,yes,test"]
    items.write_text("\n".join(["image,question,answer,split", *lines]))

    project = launch(tmp_path / "explain", "explain", items)
    typed = defaultdict(set)
    for number, person in enumerate(people):
        for task in person.tasks(project):
            text = f"Account {number} sees clear evidence of {task['answer']}, café & <i>all</i>"
            person.type(text)
            typed[task["answer"]].add(text)
            if number == 0 and task["answer"] == scene.answer:
                person.screenshot("explain")
    collect_all_accepted(tmp_path / "explain")

    project = launch(tmp_path / "point", "point", items)
    for number, person in enumerate(people):
        for task in person.tasks(project):
            person.drag((0.1, 0.15), (0.25, 0.25), (0.4, 0.35), tool_key=RECTANGLE_KEY if number == 2 else None)
            if number == 0 and task["answer"] == scene.answer:
                person.screenshot("point")
    assert 0.2 < collect_all_accepted(tmp_path / "point")["agreement"]["iou"] < 1
    annotators = cli_json("campaign", "status", tmp_path / "point")["annotators"]
    assert [annotator["annotations"] for annotator in annotators] == [2, 2, 2]

    release = tmp_path / "release"
    build(release, sources=[tmp_path / "explain", tmp_path / "point"])
    assert check(release).ok
    assert not any(b"example.com" in content for content in tree(release).values())
    rows = list(load(release, "items-pointing", split="test"))
    assert {row["answer"]: set(row["explanations"]) for row in rows} == typed
    assert {row["image"].size for row in rows} == {(256, 224), (300, 400)}
    for row in rows:
        assert [mask.size for mask in row["masks"]] == [row["image"].size] * 3
        for mask in row["masks"]:
            ys, xs = np.nonzero(mask)
            assert (xs.mean() / mask.width, ys.mean() / mask.height) == pytest.approx((0.25, 0.25), abs=0.02)


def test_three_accounts_judge_blind(people, small_release, tmp_path):
    rows = small_release.rows("vqa-x", "test")
    records = [{"id": row.id, "answer": row.answer, "explanation": "it has a nice colour"} for row in rows]
    selection = Selection(
        small_release.path,
        "vqa-x",
        count=2,
        predictions=write_json(tmp_path / "p.json", records),
        answer_column="answer",
    )
    (project,) = create(tmp_path / "judge", "judge", selection).projects

    # Two judges prefer the model on the first item that was shown, and the person on the other.
    first_item = None
    for person in people[:2]:
        for task in person.tasks(project):
            first_item = first_item or task["item"]
            generated, human = ("A", "B") if "nice" in task["a"] else ("B", "A")
            person.choose(f"{generated if task['item'] == first_item else human} explains it better")
    for _ in people[2].tasks(project):
        people[2].choose("equally good")
        people[2].screenshot("judge")

    judgement = collect(tmp_path / "judge").judgement
    assert (judgement.items, judgement.equal_or_better) == (2, 50)


def test_pairs_are_shown_side_by_side_from_s3(people, small_release, bucket, tmp_path):
    def pair_up(parts):
        first, *others = parts["vqa-x", "test"]
        complements = (row for row in others if row.image_id != first.image_id and row.answer != first.answer)
        first.complement_id = next(complements).id

    paired = rewrite(small_release, tmp_path / "paired", pair_up)
    selection = Selection(paired.path, "vqa-x", {"test": 1}, again=True, pairs=True)
    (project,) = create(tmp_path / "pairs", "explain", selection, images=f"s3://{bucket}/photos").projects
    task = people[0].start(project)
    people[0].screenshot("explain-pairs")
    assert task["other_answer"] != task["answer"]
    widths = people[0].page.eval_on_selector_all(".vqax img", "images => images.map(image => image.naturalWidth)")
    assert widths == [256, 256]
