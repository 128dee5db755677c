"""What the tests of campaigns share."""

import hashlib

from tests.support.helpers import picture, write_export
from vqax_annotation.campaign import Campaign
from vqax_annotation.collect import collect
from vqax_annotation.create import create
from vqax_annotation.tasks import task_data
from vqax_tools.release.contributions import decode_results
from vqax_tools.release.shards import write_part
from vqax_tools.release.write import finish_release
from vqax_tools.schema import Row


def prepared(folder, kind, source, **options):
    """A campaign that is not on any server."""
    create(folder, kind, source, launch=False, **options)
    return Campaign(folder)


def item_ids(campaign):
    return sorted(item.row.id for item in campaign.items.values())


def tasks_by_id(campaign):
    """What the server would be sent, in that order."""
    return {item.row.id: task_data(campaign, token, item, "/") for token, item in campaign.items.items()}


def collect_work(campaign, entries):
    """Collect an export of `entries`, which are (item number, user, text or value)."""
    unchanged = [(*entry, {}) for entry in entries]
    export = write_export(campaign, campaign.path.with_suffix(".json"), unchanged)
    return collect(campaign.path, exports=[export])


def results_of(campaign):
    path = campaign.path / "results/campaign-results.json"
    return decode_results(path.read_bytes(), str(path))


def edit_settings(campaign, old, new):
    text = campaign.settings_path.read_text()
    assert old in text
    campaign.settings_path.write_text(text.replace(old, new))


def row_with_photo(row_id, **fields):
    """Its photo has the size that `write_export` draws on, and differs from every other id's."""
    image = picture((256, 224)) + row_id.encode()
    sha256 = hashlib.sha256(image).hexdigest()
    photo = {"image_id": sha256[:8], "image_file": f"{sha256[:8]}.jpg", "width": 256, "height": 224}
    return Row(id=row_id, image=image, image_sha256=sha256, **photo, **fields)


def write_release(folder, info, rows_by_split):
    """A release of one dataset."""
    parts = [write_part(folder, info, split, rows, embedded=True) for split, rows in rows_by_split.items()]
    return finish_release(folder, [info], parts, generated=True).path


def tasks_on_server(client, report):
    tasks = []
    for url in report.projects:
        project = url.rpartition("/")[2]
        tasks += client.get("/api/tasks/", project=project, resolve_uri="false").json()["tasks"]
    return tasks


def is_closed(client, task):
    """Whether the server has stopped offering the task."""
    return client.get(f"/api/tasks/{task['id']}").json()["is_labeled"]
