"""`create`, `status` and `collect` beside the server's own import and export, for 30,000 tasks done thrice."""

import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.measure import run, timed
from tests.support.helpers import CLI, free_port, picture, text_result, write_explanation
from vqax_annotation.campaign import Campaign
from vqax_annotation.labelstudio.client import connect
from vqax_annotation.server import serve
from vqax_annotation.tasks import task_data
from vqax_tools.io.text_tables import render_table

TASKS = 30_000
ANNOTATORS = 3


def time_create(folder):
    """Make and launch the campaign `folder`/c."""
    (folder / "a.jpg").write_bytes(picture())
    lines = [f"a.jpg,Is it {number}?,yes" for number in range(TASKS)]
    (folder / "items.csv").write_text("\n".join(["image,question,answer", *lines]))
    options = ["--kind", "explain", "--items", folder / "items.csv", "--annotators", str(ANNOTATORS)]
    return run([*CLI, "campaign", "create", folder / "c", *options], repeats=1)


def time_plain_import(client, campaign):
    """The same tasks into a project of their own, with none of our work around it."""
    template = (campaign.path / "template.xml").read_text()
    project = client.sdk.projects.create(title="Plain", label_config=template, maximum_annotations=ANNOTATORS).id
    tasks = [task_data(campaign, token, item, "/images/") for token, item in campaign.items.items()]
    return timed(lambda: client.import_tasks(project, tasks), repeats=1)


def annotate_everything(server, client, project):
    """The API would take an hour. So it writes one annotation, which SQL copies for every task and account."""
    for number in range(ANNOTATORS - 1):  # the owner is one of them
        client.sdk.users.create(email=f"account{number}@example.com", username=f"account{number}")
    first_task = client.get("/api/tasks/", project=project, page_size=1).json()["tasks"][0]["id"]
    write_explanation(client, first_task, "the first thing is plain to see")

    changed_values = {
        "task_id": "task.id",
        "completed_by_id": "account.id",
        "updated_by_id": "account.id",
        "unique_id": "lower(hex(randomblob(16)))",
        "result": "replace(original.result, 'first', 'number ' || task.id || ' for ' || account.id)",
    }
    with closing(sqlite3.connect(server.home / "data/label_studio.sqlite3")) as database, database:
        columns = [name for _, name, *_ in database.execute("pragma table_info(task_completion)") if name != "id"]
        values = [changed_values.get(column, f"original.{column}") for column in columns]
        database.execute(
            f"insert into task_completion ({', '.join(columns)}) select {', '.join(values)} "
            "from task, htx_user account, (select * from task_completion limit 1) original where task.project_id = ?",
            [project],
        )
        database.execute(
            "update task set total_annotations = (select count(*) from task_completion where task_id = task.id)"
        )


def edit_one_task_in_a_hundred(client):
    for number in range(TASKS // 100):
        annotation_id = 2 + 100 * ANNOTATORS * number  # the copies begin at id 2
        client.sdk.annotations.update(annotation_id, result=text_result(f"it was edited to say {number}"))


def measure(folder, server, client):
    """Yield the rows of the table."""
    created = time_create(folder)
    campaign = Campaign(folder / "c")
    import_seconds = time_plain_import(client, campaign)
    yield "create, against the import", import_seconds, *created, import_seconds / created.seconds

    (project,) = client.projects(campaign.settings.id)
    annotate_everything(server, client, project.id)
    export_seconds = timed(lambda: client.export(project.id, []), repeats=1)

    def against_the_export(command, label):
        cost = run([*CLI, "campaign", command, campaign.path], repeats=1)
        return f"{label}, against the export", export_seconds, *cost, export_seconds / cost.seconds

    yield against_the_export("collect", "first collect")
    yield against_the_export("status", "status")
    edit_one_task_in_a_hundred(client)
    yield against_the_export("collect", "collect after 1% changed")
    assert (campaign.path / "results/campaign-results.json").read_text().count("was edited") >= TASKS // 300


def main():
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["VQAX_SERVER_HOME"] = str(Path(scratch, "server"))
        with serve(port=free_port()) as server, connect(None, None) as client:
            rows = list(measure(Path(scratch), server, client))
    print(render_table(["Job", "Server's own, s", "Ours, s", "MiB", "Ratio"], rows, "markdown"))


if __name__ == "__main__":
    main()
