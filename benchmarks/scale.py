"""Every command and its function at the size of VQA-X and at ten times that, on generated data. Needs MinIO.

Models take 100 steps on a backbone with no layers but the shape of `quick`'s, so that only our own growth shows.
"""

import os
import shutil
import tempfile
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import boto3
from transformers import Dinov2Config, Dinov2Model

from benchmarks.measure import run, timed
from tests.support.helpers import CLI, edit_json, running_minio, write_export
from vqax_annotation.campaign import Campaign
from vqax_annotation.collect import collect
from vqax_annotation.create import create
from vqax_annotation.selection import Selection
from vqax_baselines.predict import predict
from vqax_baselines.train import train
from vqax_baselines.validation import validate
from vqax_tools.build import build
from vqax_tools.evaluate import evaluate
from vqax_tools.export import export
from vqax_tools.metrics.text import score_text
from vqax_tools.publish import publish
from vqax_tools.pull import pull
from vqax_tools.release.check import check
from vqax_tools.release.diff import diff
from vqax_tools.release.read import Release
from vqax_tools.release.stats import stats
from vqax_tools.sample import write_sample
from vqax_tools.view import view

FULL_SIZE = 32_886 / 1_440
STEPS = 100


class Job(NamedTuple):
    name: str
    arguments: list
    call: Callable
    leaves: tuple = ()
    """Folders that are removed before each run. What the last run leaves serves later jobs."""
    codes: tuple = (0,)


def release_jobs(sources, old, new, out):
    yield Job("build", ["build", "--sources", sources, "--out", old], lambda: build(old, sources=[sources]), (old,))
    edit_json(
        sources / "VQA-X/Annotations/train_exp_anno.json",
        lambda texts: texts.update(dict.fromkeys(list(texts)[::100], "it changed")),
    )
    build(new, sources=[sources])
    shutil.rmtree(sources)
    yield Job("check", ["check", new], lambda: check(new))
    yield Job("stats", ["stats", new], lambda: stats(new))
    yield Job("diff", ["diff", old, new], lambda: diff(old, new))
    shutil.rmtree(old)
    yield Job("view", ["view", new, "--out", f"{out}.html"], lambda: view(new, f"{out}.html"))
    arguments = ["export", new, "--format", "original", "--out", out]
    yield Job("export", arguments, lambda: export(new, "original", out), (out,))
    shutil.rmtree(out)


def sharing_jobs(release, out):
    # A bucket each, or the second would find the first one's shards.
    first, second = (f"s3://{uuid.uuid4()}" for _ in range(2))
    for target in (first, second):
        boto3.Session().client("s3").create_bucket(Bucket=target.removeprefix("s3://"))
    arguments = ["publish", release, first, "--tag", "v1", "--unvalidated"]
    yield Job("publish", arguments, lambda: publish(release, second, "v1", unvalidated=True))
    yield Job("pull", ["pull", first, "--tag", "v1", "--out", out], lambda: pull(first, "v1", out), (out,))
    shutil.rmtree(out)


def campaign_jobs(release, out):
    count = Release(release).part("vqa-x", "test").counts.rows
    arguments = ["campaign", "create", out, "--kind", "explain", "--release", release, "--again", "--no-launch"]
    selection = Selection(release, counts={"test": count}, again=True)
    arguments += ["--count", f"test={count}"]
    yield Job("campaign create", arguments, lambda: create(out, "explain", selection, launch=False), (out,))
    texts = [(n // 3, n % 3, f"thing number {n} is plain to see", {}) for n in range(3 * count)]
    saved = write_export(Campaign(out), out.with_suffix(".json"), texts)
    arguments = ["campaign", "collect", out, "--export", saved]
    yield Job("campaign collect", arguments, lambda: collect(out, exports=[saved]), (out / "exports", out / "results"))


def model_jobs(release, folder):
    backbone, trained, predicted = (str(folder / name) for name in ("backbone", "run", "predictions"))
    Dinov2Model(Dinov2Config(hidden_size=384, num_hidden_layers=0, num_attention_heads=6)).save_pretrained(backbone)
    yield Job(
        "train",
        ["train", release, "--out", trained, "--backbone", backbone, "--max-steps", STEPS],
        lambda: train(release, trained, backbone=backbone, max_steps=STEPS),
        (trained, folder / "cache/features"),
    )
    predict(trained, release, predicted)  # extracts the features of test
    arguments = ["predict", trained, "--release", release, "--out", predicted]
    yield Job("predict", arguments, lambda: predict(trained, release, predicted), (predicted,))
    score_text(["it is so"], [["it is"]])  # builds METEOR's index
    yield Job("evaluate", ["evaluate", predicted, "--release", release], lambda: evaluate(predicted, release))
    yield Job(
        "validate",
        ["validate", release, "--backbone", backbone, "--set", f"explain_steps={STEPS}"],
        lambda: validate(release, backbone=backbone, changes={"explain_steps": STEPS}),
        codes=(0, 1, 3),  # so weak a model may reach any verdict
    )


def jobs(folder, scale):
    write_sample(sources := folder / "sources", scale=scale, datasets=["vqa-x"])
    yield from release_jobs(sources, folder / "old", release := folder / "new", folder / "out")
    yield from sharing_jobs(release, folder / "out")
    yield from campaign_jobs(release, folder / "out")
    yield from model_jobs(release, folder)


def measure(job):
    def clear():
        for path in job.leaves:
            shutil.rmtree(path, ignore_errors=True)

    return *run([*CLI, *job.arguments], 1, clear, job.codes), timed(job.call, 1, clear)


if __name__ == "__main__":
    for times in (1, 10):
        with tempfile.TemporaryDirectory() as scratch, running_minio(Path(scratch)) as variables:
            os.environ.update(variables, VQAX_CACHE=f"{scratch}/cache")
            for job in jobs(Path(scratch), times * FULL_SIZE):
                print(
                    "x{} {}: CLI {:.1f} s, {} MiB; Python {:.1f} s".format(times, job.name, *measure(job)), flush=True
                )
