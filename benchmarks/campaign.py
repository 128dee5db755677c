"""`create`, `status` and `collect` beside the server's own import and export, for 30,000 tasks done thrice."""

import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.measure import run, timed
from tests.support.helpers import CLI, free_port, picture, text_result, write_explanation
from vqax_annotation.campaign import Campaign
from vqax_annotation.client import connect
from vqax_annotation.server import serve
from vqax_annotation.tasks import task_data
from vqax_tools.io.text_tables import render_table

TASKS = 30_000


def add_annotations(database, project):
    """Straight into the server's database, since its API would take an hour. Each is a copy of the first one."""
    with closing(sqlite3.connect(database)) as connection, connection:
        columns = [row[1] for row in connection.execute("pragma table_info(task_completion)") if row[1] != "id"]
        own = {
            "task_id": "t.id",
            "completed_by_id": "u.id",
            "updated_by_id": "u.id",
            "unique_id": "lower(hex(randomblob(16)))",
        }
        own["result"] = "replace(a.result, 'first', 'number ' || t.id || ' for ' || u.id)"
        connection.execute(
            f"insert into task_completion ({', '.join(columns)}) "
            f"select {', '.join(own.get(c, f'a.{c}') for c in columns)} "
            "from task t, htx_user u, (select * from task_completion limit 1) a where t.project_id = ?",
            [project],
        )
        connection.execute(
            "update task set total_annotations = (select count(*) from task_completion where task_id = task.id)"
        )


def measure(folder, server, client):
    (folder / "a.jpg").write_bytes(picture())
    (folder / "items.csv").write_text(
        "image,question,answer\n" + "".join(f"a.jpg,Is it {n}?,yes\n" for n in range(TASKS))
    )
    options = ["--kind", "explain", "--items", folder / "items.csv", "--annotators", "3"]
    created = run([*CLI, "campaign", "create", folder / "c", *options], repeats=1)
    campaign = Campaign(folder / "c")
    project = client.projects(campaign.settings.id)[0].id

    template = (campaign.path / "template.xml").read_text()
    other = client.sdk.projects.create(title="Plain", label_config=template, maximum_annotations=3).id
    tasks = [task_data(campaign, token, item, "/images/") for token, item in campaign.items.items()]
    imported = timed(lambda: client.import_tasks(other, tasks), repeats=1)
    yield "create, against the import", imported, *created, imported / created.seconds

    for n in range(2):
        client.sdk.users.create(email=f"account{n}@example.com", username=f"account{n}")
    first = client.get("/api/tasks/", project=project, page_size=1).json()["tasks"][0]["id"]
    write_explanation(client, first, "the first thing is plain to see")
    add_annotations(server.home / "data/label_studio.sqlite3", project)
    exported = timed(lambda: client.export(project, []), repeats=1)

    def command(name, label):
        cost = run([*CLI, "campaign", name, campaign.path], repeats=1)
        return f"{label}, against the export", exported, *cost, exported / cost.seconds

    yield command("collect", "first collect")
    yield command("status", "status")
    for n in range(TASKS // 100):
        client.sdk.annotations.update(2 + 300 * n, result=text_result(f"it was edited to say {n}"))
    yield command("collect", "collect after 1% changed")
    assert (campaign.path / "results/campaign-results.json").read_text().count("was edited") >= TASKS // 300


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["VQAX_SERVER_HOME"] = str(Path(scratch, "server"))
        with serve(port=free_port()) as running, connect(None, None) as connected:
            rows = list(measure(Path(scratch), running, connected))
    print(render_table(["Job", "Server's own, s", "Ours, s", "MiB", "Ratio"], rows, "markdown"))
