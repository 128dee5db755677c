"""Killing each long job at random moments, or making its writes fail, and then running it again."""

import multiprocessing
import os
import resource
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple

from huggingface_hub.utils import disable_progress_bars

from tests.support.helpers import rewrite, running_minio, tree, use_hub, write_explanation, write_export
from tests.support.hub_stand_in import running_hub
from tests.support.mirror import running_mirror, trust
from vqax_annotation.campaign import Campaign
from vqax_annotation.collect import collect
from vqax_annotation.create import create
from vqax_annotation.labelstudio import catch_up
from vqax_annotation.labelstudio.client import connect
from vqax_annotation.labelstudio.exports import TaskStamp
from vqax_annotation.selection import Selection
from vqax_tools.build import build
from vqax_tools.errors import VqaxError
from vqax_tools.publish import publish
from vqax_tools.pull import pull
from vqax_tools.release.manifest import MANIFEST
from vqax_tools.release.read import Release

JOBS = ("build", "download", "extract", "train", "collect", "publish to the Hub", "publish to S3")
ON_LABEL_STUDIO = "collect from Label Studio"
"""A further job, for which a server must be running."""
_RESULTS = ("campaign-results.json", "rejected.csv", "report.json")
# Children fork from a process that has done the slow imports, so that a kill lands in the work itself.
CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(
    [
        __name__,
        "vqax_baselines.train",
        "vqax_baselines.training.fit_system",
        "matplotlib.figure",
        "transformers.models.resnet.modeling_resnet",
        "pandas",
        "torch._dynamo",
    ]
)


class Job(NamedTuple):
    run: Callable
    """Given a working folder, which starts as a copy of `start`."""
    result: str
    """The folder in it that must end up as after an undisturbed run."""
    whole: tuple = ("",)
    """Paths in that folder that must at all times be as they were before, or as they will be after."""
    environment: tuple = ()


def _build(sources, work):
    build(work / "out", sources=[sources])


def _download(digests, url, work):
    trust(digests, dict.__setitem__)
    build(work / "out", splits=["test"], mirror=url)


def _train(release, backbone, size, steps, work):
    from vqax_baselines.train import train

    os.environ["VQAX_CACHE"] = str(work / "cache")
    changes = {"image_size": size, "hidden": 16, "decoder": 16, "evaluate_every": 3}
    train(release, work / "run", dataset="act-x", backbone=backbone, max_steps=steps, changes=changes)
    (work / "out").mkdir(exist_ok=True)
    if not (work / "out/model").exists():
        os.link(work / "run/model.safetensors", work / "out/model")


def _collect(export, work):
    os.chdir(work)
    collect("out", exports=[export])


def _collect_live(work):
    os.chdir(work)
    catch_up._TASKS_PER_EXPORT = 4  # so that a kill can fall between the pieces
    collect("out")


def _annotated_on_server(folder, release):
    """A campaign that was collected once, and has had more work since."""
    create(folder, "explain", Selection(release.path, "vqa-x", {"train": 24}, again=True))
    with connect(None, None) as client:
        (project,) = client.projects(Campaign(folder).settings.id)
        for n, task in enumerate(client.tasks(project.id, TaskStamp)):
            write_explanation(client, task.id, f"the thing numbered {n} is plain to see")
            if n == 3:
                collect(folder)


def _publish(release, base, work):
    if base.startswith("hf"):
        use_hub(os.environ["HF_ENDPOINT"], setattr)
        disable_progress_bars()
    target = f"{base}/{work.name}"
    try:  # whatever an earlier attempt left under the tag must be whole
        pull(target, "v1", work / "seen")
    except VqaxError as error:
        assert "no release tagged" in str(error) or "too large" in str(error) or "No space" in str(error), error
    publish(release, target, "v1", unvalidated=True)
    pull(target, "v1", work / "pulled")
    (work / "out").mkdir(exist_ok=True)
    for folder in filter(Path.exists, (work / "seen", work / "pulled")):
        assert tree(folder).keys() == {MANIFEST, *Release(folder).manifest.files}
    (work / "out/digest").write_text(Release(work / "pulled").digest)


@contextmanager
def prepared(name, folder, sources, release, backbone):
    """The job called `name`, with its servers running and its starting state in `folder`/start."""
    (start := folder / "start").mkdir(parents=True)
    with ExitStack() as servers:
        if name == "build":
            rewrite(release, start / "out", lambda parts: parts["vqa-x", "train"].pop())
            yield Job(partial(_build, sources), "out")
        elif name == "download":
            mirror = servers.enter_context(running_mirror(sources))
            yield Job(partial(_download, mirror.digests, mirror.url), "out")
        elif name in ("extract", "train"):
            size, steps = (400, 1) if name == "extract" else (32, 30)
            yield Job(partial(_train, release.path, backbone, size, steps), "out")
        elif name == "collect":
            create(start / "out", "point", Selection(release.path, "vqa-x", {"train": 40}), launch=False)
            boxes = [(n // 3, n % 3, {"x": n % 50, "y": 9, "width": 30, "height": 30}, {}) for n in range(120)]
            collect(start / "out", exports=[write_export(Campaign(start / "out"), folder / "early.json", boxes[:30])])
            whole = tuple(f"results/{file}" for file in _RESULTS)
            yield Job(
                partial(_collect, write_export(Campaign(start / "out"), folder / "all.json", boxes)), "out", whole
            )
        elif name == ON_LABEL_STUDIO:
            _annotated_on_server(start / "out", release)
            yield Job(_collect_live, "out/results", _RESULTS, (("VQAX_SERVER_HOME", os.environ["VQAX_SERVER_HOME"]),))
        elif name == "publish to the Hub":
            variables = servers.enter_context(running_hub()).variables
            yield Job(partial(_publish, release.path, "hf://lab"), "out", (), tuple(variables.items()))
        else:
            variables = servers.enter_context(running_minio(folder))
            import boto3

            keys = [variables[key] for key in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")]
            boto3.Session(*keys).client("s3", endpoint_url=variables["AWS_ENDPOINT_URL"]).create_bucket(
                Bucket="crashes"
            )
            yield Job(partial(_publish, release.path, "s3://crashes"), "out", (), tuple(variables.items()))


def _child(job, work, file_limit, may_fail):
    os.environ.update(dict(job.environment), VQAX_CACHE=str(work / "cache"))
    if file_limit:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit))
    try:
        job.run(work)
    except (VqaxError, OSError):
        if not may_fail:
            raise
        sys.exit(3)


def _attempt(job, work, kill_after=None, file_limit=None, room=None):
    with tempfile.TemporaryFile(dir=work.parent) as ballast:
        if room:
            os.posix_fallocate(ballast.fileno(), 0, shutil.disk_usage(work).free - room)
        (process := CONTEXT.Process(target=_child, args=(job, work, file_limit, bool(file_limit or room)))).start()
        started = time.perf_counter()
        process.join(kill_after)
        process.kill()
        process.join()
    assert process.exitcode in (0, -9 if kill_after else 3), f"the job failed with {process.exitcode}"
    return process.exitcode, time.perf_counter() - started


def survive(job, folder, kills, full_disks, small_disk=None):
    """Returns how many attempts were really cut short. Any loss or half-written result is an `AssertionError`.

    The trials run on `small_disk`, which they really fill. Without one, a limit on the size of files stands in.
    """

    def state(work):
        return {path: data for path, data in tree(work / job.result).items() if not path.endswith(".tmp")}

    def fresh(name):
        return shutil.copytree(folder / "start", (small_disk or folder) / name)

    def below(files, prefix):
        return {path: data for path, data in files.items() if path.startswith(prefix)}

    def sizes(work):
        return [path.stat().st_size for path in work.rglob("*")]

    undisturbed = [fresh(name) for name in ("warm", "undisturbed")]
    seconds = min(_attempt(job, work)[1] for work in undisturbed)
    before, after = state(folder / "start"), state(undisturbed[1])
    largest = max(sizes(undisturbed[1]))
    needed = max(largest, sum(sizes(undisturbed[1])) - sum(sizes(folder / "start")))
    for work in undisturbed:
        shutil.rmtree(work)
    random, interrupted = Random(0), 0
    for number in range(kills + full_disks):
        if number < kills:
            fault = {"kill_after": random.uniform(0.02, 0.9) * seconds}
        elif small_disk:
            fault = {"room": round(needed * random.uniform(0.01, 1))}
        else:
            fault = {"file_limit": round(largest ** random.uniform(0.6, 0.99))}
        interrupted += bool(_attempt(job, work := fresh(f"trial{number}"), **fault)[0])
        for prefix in job.whole:
            assert below(state(work), prefix) in (below(before, prefix), below(after, prefix)), fault
        assert _attempt(job, work)[0] == 0
        assert state(work) == after, fault
        shutil.rmtree(work)
    return interrupted
