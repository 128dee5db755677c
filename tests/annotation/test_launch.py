"""Launching on a real Label Studio."""

import os

import httpx
import pytest

from tests.annotation.support import edit_settings, is_closed, tasks_on_server
from tests.support.helpers import cli, cli_json, tree, write_explanation
from vqax_annotation.campaign import Campaign
from vqax_annotation.create import create
from vqax_annotation.labelstudio.home import read_access
from vqax_annotation.status import status
from vqax_tools.errors import VqaxError

pytestmark = pytest.mark.xdist_group("label-studio")


def test_create_again_restores_but_never_duplicates(launched, client):
    folder = launched.campaign
    assert (launched.tasks_added, len(launched.projects)) == (6, 2)
    assert create(folder).tasks_added == 0

    lost, doubled, *_ = tasks_on_server(client, launched)
    client.sdk.tasks.delete(lost["id"])
    client.import_tasks(doubled["project"], [doubled["data"]])
    assert create(folder).tasks_added == 1
    assert sorted(task["data"]["item"] for task in tasks_on_server(client, launched)) == list(Campaign(folder).items)
    with pytest.raises(VqaxError, match="other options"):
        create(folder, "point", "items.csv")


def test_changed_numbers_of_annotators_and_a_broken_template_reach_the_server(launched, client):
    campaign = Campaign(launched.campaign)
    task = tasks_on_server(client, launched)[0]
    write_explanation(client, task["id"], "a star lies there")
    assert is_closed(client, task)

    edit_settings(campaign, "train = 1", "train = 1000")
    assert "Send them with" in status(campaign.path).notes[0]
    again = create(campaign.path)
    assert (again.tasks_added, sorted(again.projects)) == (0, sorted(launched.projects))
    assert status(campaign.path).notes == []
    assert not is_closed(client, task)

    (campaign.path / "template.xml").write_text("<View>")
    with pytest.raises(VqaxError, match=r"refuses .*template\.xml: .*View"):
        create(campaign.path)


def test_own_server_with_a_personal_access_token(server, small_release, tmp_path):
    legacy = {"Authorization": f"Token {read_access(server.home).token}"}
    personal = httpx.post(f"{server.url}/api/token/", headers=legacy, trust_env=False).json()["token"]
    elsewhere = {"VQAX_SERVER_HOME": str(tmp_path / "none"), "LABEL_STUDIO_API_KEY": personal}
    command = ["campaign", "create", tmp_path / "c", "--url", server.url]
    options = ["--kind", "point", "--release", small_release.path, "--dataset", "act-x", "--count", "train=2"]
    assert "--images DOCUMENT_ROOT" in cli(*command, *options, env=elsewhere, code=1).stderr
    assert cli_json(*command, "--images", server.home / "images", env=elsewhere)["tasks_added"] == 2
    assert not any(personal.encode() in content for content in tree(tmp_path / "c").values())

    wrong = elsewhere | {"LABEL_STUDIO_API_KEY": os.urandom(20).hex()}
    assert "refuses the token" in cli("campaign", "status", tmp_path / "c", env=wrong, code=1).stderr
