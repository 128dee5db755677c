"""Runs: repeating, resuming, several processes, and what else may be in their folder."""

import itertools
import json
import os
import shutil
import subprocess
import sys

import pytest
import torch

from tests.baselines.support import SMALL, json_lines, weights
from tests.support.helpers import free_port, rewrite, tree
from vqax_baselines import checkpoint
from vqax_baselines.checkpoint import load_checkpoint
from vqax_baselines.training.stepping import Stepper
from vqax_tools.build import build
from vqax_tools.errors import VqaxError
from vqax_tools.io.atomic import replacing_file
from vqax_tools.release.read import Release

pytestmark = pytest.mark.slow
RUN_FILES = ["curves.svg", "log.jsonl", "model.safetensors"]


def test_seeded_runs_repeat(run, tmp_path):
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        assert run(name, seed=seed).examples_per_second > 0
    assert weights(tmp_path / "a") == weights(tmp_path / "b") != weights(tmp_path / "c")
    assert (tmp_path / "a/curves.svg").read_bytes() == (tmp_path / "b/curves.svg").read_bytes()
    assert sorted(tree(tmp_path / "a")) == RUN_FILES


@pytest.mark.parametrize("dies_at", [6, 13, 22, 30])
def test_an_interrupted_run_resumes_to_the_same_weights(run, tmp_path, monkeypatch, dies_at):
    run("whole", model="gve")
    calls = itertools.count()
    step = Stepper.__call__

    def dying(*arguments):
        if next(calls) == dies_at:
            raise KeyboardInterrupt
        return step(*arguments)

    monkeypatch.setattr(Stepper, "__call__", dying)
    with pytest.raises(KeyboardInterrupt):
        run("resumed", model="gve")
    with pytest.raises(VqaxError, match="another seed"):
        run("resumed", model="gve", seed=5)
    run("resumed", model="gve")
    assert weights(tmp_path / "resumed") == weights(tmp_path / "whole")
    assert next(calls) == 36 + 1 + dies_at % 4  # only the steps since the last save were repeated


def test_a_finished_run_is_unchanged_and_reports_the_same(run, tmp_path):
    first = run("run")
    files = tree(tmp_path / "run")
    again = run("run")
    assert again.notes[-1].endswith("was already finished, and is unchanged.")
    assert again.val_loss == first.val_loss
    assert tree(tmp_path / "run") == files
    with pytest.raises(VqaxError, match=r"another model \(pjx\)"):
        run("run", model="captioner")


def test_a_run_does_not_pass_for_one_with_a_changed_backbone(run, tiny_backbone, tmp_path):
    backbone = shutil.copytree(tiny_backbone, tmp_path / "backbone")
    run("run", backbone=str(backbone))
    (backbone / "preprocessor_config.json").write_text('{"image_mean": [0, 0, 0]}')
    with pytest.raises(VqaxError, match="another backbone_digest"):
        run("run", backbone=str(backbone))


def test_only_our_own_scratch_files_are_removed(run, tmp_path):
    folder = tmp_path / "run"
    folder.mkdir()
    persons_files = [".env.tmpl", ".notes.txt.0123abcd.tmp", ".tmpconfig"]
    for name in persons_files:
        (folder / name).write_text("mine")
    with replacing_file(folder / "resume.safetensors") as scratch:
        scratch.write_text("cut off")
    (folder / "resume.safetensors").rename(scratch)  # as a killed run leaves it
    run("run")
    assert sorted(tree(folder)) == persons_files + RUN_FILES


@pytest.mark.parametrize("name", ["run", "run/notes.txt"])
def test_what_is_not_a_run_is_left_alone(run, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(VqaxError, match="is not a run"):
        run("run")
    assert (tmp_path / name).read_text() == "mine"


def test_a_read_only_folder_is_refused_before_training(run, tmp_path, monkeypatch):
    (tmp_path / "run").mkdir(mode=0o555)
    monkeypatch.delattr(Stepper, "__call__")
    with pytest.raises(VqaxError, match="read-only"):
        run("run")


def test_the_folder_may_have_a_name_that_is_not_utf8(run, tmp_path):
    name = os.fsdecode(b"caf\xe9")
    run(name, max_steps=1)
    assert load_checkpoint(tmp_path / name).recipe.dataset == "vqa-x"


def test_a_model_chosen_with_set_is_the_one_trained_and_reported(run, tmp_path):
    assert run("set", changes={"model": "captioner"}).model == "captioner"
    run("option", model="captioner")
    assert weights(tmp_path / "set") == weights(tmp_path / "option")


def test_the_best_weights_are_those_of_the_lowest_val_loss(run, tmp_path):
    rate = {"learning_rate": 0.3, "decay": False}
    report = run("long", dataset="act-x", max_steps=60, changes=rate)
    log = json_lines(tmp_path / "long/log.jsonl")
    assert report.best_step == min(log, key=lambda entry: entry["val_loss"])["step"] < 60
    run("short", dataset="act-x", max_steps=report.best_step, changes=rate)
    torch.testing.assert_close(load_checkpoint(tmp_path / "long").tensors, load_checkpoint(tmp_path / "short").tensors)


def test_two_processes_train_like_one(run, small_release, tiny_backbone, tmp_path, monkeypatch):
    monkeypatch.setenv("VQAX_CACHE", str(tmp_path / "cache"))  # so that extraction is shared too
    monkeypatch.setenv("VQAX_FLOAT32", "1")
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    command = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    command += ["--master-addr", "127.0.0.1", "--master-port", str(free_port())]
    command += ["-m", "vqax_tools", "train", small_release.path, "--out", tmp_path / "two", "--json"]
    command += ["--dataset", "vqa-x", "--backbone", tiny_backbone, "--max-steps", "4", "--device", "cpu"]
    command += [f"--set={name}={value}" for name, value in (SMALL | {"dropout": 0}).items()]
    done = subprocess.run(command, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()

    one = run("one", max_steps=4, changes={"dropout": 0}, device="cpu")
    assert json.loads(done.stdout)["val_loss"] == pytest.approx(one.val_loss, rel=1e-3)
    (keys,) = tmp_path.glob("cache/features/*/keys")
    assert keys.stat().st_size == 32 * (40 + 3)  # each image of train and val, once


def test_the_pool_pretrains_without_held_out_images(run, small_sources, tmp_path):
    release = Release(build(tmp_path / "release", datasets=["vqa-x", "vqa"], sources=[small_sources]).out)

    def mark(parts):
        parts["vqa", "train"][0].answer = "only in the pool"
        parts["vqa", "train"][1].answer = "leaked"
        parts["vqa", "train"][1].image_id = parts["vqa-x", "test"][0].image_id

    run("run", release=rewrite(release, tmp_path / "marked", mark))
    answers = load_checkpoint(tmp_path / "run").state["vocabularies"]["answers"]
    assert "only in the pool" in answers
    assert "leaked" not in answers


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"speed": 9}, "unknown field `speed`"),
        ({"model": "pjy"}, "Unknown model 'pjy'. Choose from pjx, "),
        ({"batch_size": "0"}, "batch_size must be above zero"),
        ({"dropout": "nan"}, "dropout must be zero or more"),
        ({"hidden": 7}, "hidden must be even"),
    ],
)
def test_a_bad_setting_is_named(run, changes, message):
    with pytest.raises(VqaxError, match=message):
        run("run", changes=changes)


def test_a_newer_or_cut_checkpoint_says_so(run, tmp_path, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(checkpoint, "FORMAT_VERSION", 2)
        run("run", max_steps=1)
    with pytest.raises(VqaxError, match="format version 2"):
        load_checkpoint(tmp_path / "run")
    (tmp_path / "run/model.safetensors").write_bytes(weights(tmp_path / "run")[:-10])
    with pytest.raises(VqaxError, match="cut off"):
        load_checkpoint(tmp_path / "run")
