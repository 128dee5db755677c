"""toy_kind.py through the real commands. Only their processes import it."""

import csv

import pytest

from tests.annotation.support import edit_settings
from tests.support.helpers import cli, cli_json
from vqax_annotation.campaign import Campaign

TOY = "tests.extending.toy_kind"


def verdict(choice):
    return [{"type": "choices", "from_name": "verdict", "to_name": "image", "value": {"choices": [choice]}}]


@pytest.mark.slow
def test_help_lists_the_kind_and_its_defaults():
    text = " ".join(cli("campaign", "create", "--help", adding=TOY).stdout.split())
    assert "judge|verify" in text
    assert "for verify: test=3" in text


@pytest.mark.xdist_group("label-studio")
def test_create_status_and_collect(server, small_release, tmp_path):
    from vqax_annotation.labelstudio.client import connect

    folder = tmp_path / "c"
    options = ["--kind", "verify", "--release", small_release.path, "--dataset", "vqa-x"]
    assert cli_json("campaign", "create", folder, *options, adding=TOY)["tasks_added"] == 3

    campaign = Campaign(folder)
    # The owner posts the colleague's work below, which the server records as an edit by the owner.
    edit_settings(campaign, "accept_edits_by_others = false", "accept_edits_by_others = true")
    with connect(None, None) as client:
        (project,) = client.projects(campaign.settings.id)
        first, second, _ = client.get("/api/tasks/", project=project.id).json()["tasks"]
        colleague = client.sdk.users.create(email="verifier@example.com", username="verifier").id
        client.sdk.annotations.create(first["id"], result=verdict("wrong"))
        client.sdk.annotations.create(first["id"], result=verdict("wrong"), completed_by=colleague)
        client.sdk.annotations.create(second["id"], result=verdict("perhaps"))

    progress = cli_json("campaign", "status", folder, adding=TOY)
    assert (progress["annotations_accepted"], progress["annotations_needed"]) == (2, 6)
    report = cli_json("campaign", "collect", folder, adding=TOY)
    assert report["finished_items"] == 1
    assert report["rejected"] == {"no verdict": 1}
    assert report["agreement"] == {"same_verdict": 1}
    with (folder / "results/verdicts.csv").open(encoding="utf-8-sig") as file:
        verdicts = [(record["id"], record["verdict"]) for record in csv.DictReader(file)]
    assert verdicts == [(campaign.items[first["data"]["item"]].row.id, "wrong")] * 2

    assert "is of the kind 'verify'" in cli("campaign", "collect", folder, "--offline", code=1).stderr
