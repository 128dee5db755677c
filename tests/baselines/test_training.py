"""Runs: repeating, resuming, several processes, checkpoints and the feature cache."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image

from tests.support.helpers import cli, cli_json, free_port, rewrite, tree
from vqax_baselines import checkpoint, fitting
from vqax_baselines.features.backbone import Backbone
from vqax_baselines.features.cache import FeatureCache
from vqax_baselines.predict import predict, predict_image
from vqax_baselines.reproduce import run_baselines
from vqax_baselines.train import train
from vqax_tools.build import build
from vqax_tools.errors import VqaxError
from vqax_tools.evaluate import evaluate
from vqax_tools.evaluate.report import render_reports

SMALL = {"image_size": 32, "hidden": 16, "decoder": 16, "evaluate_every": 4}


@pytest.fixture
def run(small_release, tiny_backbone, tmp_path):
    def run(name, release=small_release, changes=None, **options):
        options = {"dataset": "vqa-x", "backbone": tiny_backbone, "max_steps": 12} | options
        return train(release, tmp_path / name, changes=SMALL | (changes or {}), **options)

    return run


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


def test_seeded_runs_repeat(run, tmp_path):
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        assert run(name, seed=seed).examples_per_second > 0
    assert weights(tmp_path / "a") == weights(tmp_path / "b") != weights(tmp_path / "c")
    assert sorted(tree(tmp_path / "a")) == ["curves.svg", "log.jsonl", "model.safetensors"]


@pytest.mark.parametrize("dies_at", [6, 13, 22, 30])
def test_interrupted_run_resumes_to_the_same_weights(run, tmp_path, monkeypatch, dies_at):
    run("whole", model="gve")
    calls, step = iter(range(10**6)), fitting.Stepper.__call__

    def dying(*args):
        if next(calls) == dies_at:
            raise KeyboardInterrupt
        return step(*args)

    monkeypatch.setattr(fitting.Stepper, "__call__", dying)
    with pytest.raises(KeyboardInterrupt):
        run("resumed", model="gve")
    with pytest.raises(VqaxError, match="another seed"):
        run("resumed", model="gve", seed=5)
    run("resumed", model="gve")
    assert weights(tmp_path / "resumed") == weights(tmp_path / "whole")
    assert next(calls) == 36 + 1 + dies_at % 4  # only the steps since the last save were repeated


def test_best_weights_are_those_of_the_lowest_val_loss(run, tmp_path):
    rate = {"learning_rate": 0.3, "decay": False}
    report = run("long", dataset="act-x", max_steps=60, changes=rate)
    log = [json.loads(line) for line in (tmp_path / "long/log.jsonl").read_text().splitlines()]
    assert report.best_step == min(log, key=lambda entry: entry["val_loss"])["step"] < 60
    run("short", dataset="act-x", max_steps=report.best_step, changes=rate)
    long, short = (checkpoint.load_system(tmp_path / name, torch.device("cpu"))[0] for name in ("long", "short"))
    torch.testing.assert_close(long.state_dict(), short.state_dict())


def test_two_processes_train_like_one(run, small_release, tiny_backbone, tmp_path, monkeypatch):
    monkeypatch.setenv("VQAX_CACHE", str(tmp_path / "cache"))  # so that extraction is shared too
    monkeypatch.setenv("VQAX_FLOAT32", "1")
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    launcher += ["--master-addr", "127.0.0.1", "--master-port", str(free_port()), "-m", "vqax_tools", "train"]
    options = ["--dataset", "vqa-x", "--backbone", tiny_backbone, "--max-steps", "4", "--device", "cpu", "--json"]
    options += [f"--set={name}={value}" for name, value in (SMALL | {"dropout": 0}).items()]
    done = subprocess.run([*launcher, small_release.path, "--out", tmp_path / "two", *options], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    one = run("one", max_steps=4, changes={"dropout": 0}, device="cpu")
    assert json.loads(done.stdout)["val_loss"] == pytest.approx(one.val_loss, rel=1e-3)
    (keys,) = tmp_path.glob("cache/features/*/keys")
    assert keys.stat().st_size == 32 * (40 + 3)


def test_pool_pretrains_without_held_out_images(run, small_release, small_sources, tmp_path):
    release = build(tmp_path / "release", datasets=["vqa-x", "vqa"], sources=[small_sources]).out

    def mark(parts):
        parts["vqa", "train"][0].answer = "only in the pool"
        parts["vqa", "train"][1].answer = "leaked"
        parts["vqa", "train"][1].image_id = parts["vqa-x", "test"][0].image_id

    run("run", release=rewrite(type(small_release)(release), tmp_path / "marked", mark))
    answers = checkpoint.load_system(tmp_path / "run", torch.device("cpu"))[1].vocabularies.answers
    assert ("only in the pool" in answers, "leaked" in answers) == (True, False)


def test_linked_release_needs_its_photos(run, small_sources, tmp_path, monkeypatch):
    monkeypatch.setenv("VQAX_CACHE", str(tmp_path / "cache"))
    text = [small_sources / "VQA-X/Annotations", small_sources / "VQA-X/Questions"]
    linked = build(tmp_path / "linked", sources=text, images="link").out
    with pytest.raises(VqaxError, match=r"links 43 photos.*--photos"):
        run("run", release=linked)
    assert run("run", release=linked, photos=[small_sources]).val_loss == pytest.approx(
        run("embedded").val_loss, rel=1e-3
    )


def test_cache_survives_a_torn_append(tmp_path):
    cache, (a, b, c) = FeatureCache(tmp_path), (digit * 64 for digit in "abc")
    cache.append([a], np.full((1, 4, 3), 1, np.float16))
    for name, tail in (("values", b"\7" * 31), ("keys", bytes.fromhex(b)[:9])):
        with (tmp_path / name).open("ab") as file:
            file.write(tail)
    assert cache.places() == {a: 0}
    cache.append([c], np.full((1, 4, 3), 3, np.float16))
    assert (cache.places(), cache.values().mean((1, 2)).tolist()) == ({a: 0, c: 1}, [1, 3])


def test_features_are_extracted_once(run, monkeypatch):
    run("first")
    monkeypatch.delattr(Backbone, "cells")
    assert run("second", model="captioner").steps == 12


def test_predictions_stand_alone_and_feed_evaluate(run, small_release, tmp_path):
    run("run")
    model = shutil.move(tmp_path / "run/model.safetensors", tmp_path / "model.safetensors")
    predict(model, small_release, tmp_path / "true", explain="true", beam=3)
    report = evaluate(tmp_path / "true", small_release, dataset="vqa-x")
    assert "explains:true" in report.signature
    assert (report.items, report.between_maps.items) == (15, 15)

    predict(model, small_release, tmp_path / "predicted")
    first = json.loads((tmp_path / "predicted/predictions.jsonl").read_text().splitlines()[0])
    row = next(small_release.rows("vqa-x", "test", ["image", "question"]))
    (tmp_path / "photo.jpg").write_bytes(row.image)
    alone = cli_json("predict", model, "--image", "photo.jpg", "--question", row.question, cwd=tmp_path)
    assert (alone["answer"], alone["explanation"]) == (first["answer"], first["explanation"])
    assert Image.open(tmp_path / alone["overlay"]).width == 3 * 256
    with pytest.raises(VqaxError, match="Add --question"):
        predict_image(model, tmp_path / "photo.jpg")
    with pytest.raises(VqaxError, match="more than predictions"):
        predict(model, small_release, tmp_path / "run")


def test_bad_checkpoints_and_settings_are_named(run, tmp_path, monkeypatch):
    with pytest.raises(VqaxError, match="unknown field `speed`"):
        run("run", changes={"speed": 9})
    with monkeypatch.context() as future:
        future.setattr(checkpoint, "FORMAT_VERSION", 2)
        run("run", max_steps=1)
    assert "format version 2" in cli("predict", tmp_path / "run", "--image", "x.jpg", code=1).stderr
    (tmp_path / "run/model.safetensors").write_bytes(weights(tmp_path / "run")[:-10])
    with pytest.raises(VqaxError, match="cut off"):
        checkpoint.load_system(tmp_path / "run", torch.device("cpu"))


def test_one_call_makes_the_papers_tables(small_release, tiny_backbone, tmp_path):
    result = run_baselines(small_release, tmp_path, backbone=tiny_backbone, max_steps=2, changes=SMALL)
    assert [len(reports) for reports in result.datasets.values()] == [7, 6]
    table = render_reports(result.datasets["vqa-x"])
    assert all(word in table for word in ("gve", "pjx-finetuned", "Copied", "Random Point", "pjx, ans-att"))


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
@pytest.mark.parametrize("changes", [{}, {"cuda_graphs": True}, {"model": "gve"}, {"model": "captioner"}])
def test_gpu_run_learns_and_predicts(run, small_release, tmp_path, changes):
    early, late = run("early", max_steps=2, changes=changes), run("late", max_steps=80, changes=changes)
    assert late.device.startswith("cuda")
    assert late.val_loss < 0.8 * early.val_loss
    assert predict(tmp_path / "late", small_release, tmp_path / "out", beam=2).items == 15
