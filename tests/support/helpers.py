"""Helpers that several test files and the benchmarks share."""

import io
import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from http.server import ThreadingHTTPServer
from pathlib import Path

import httpx
import msgspec
import pytest
from PIL import Image

from vqax_annotation.tasks import task_data
from vqax_tools.release.contributions import CampaignResults
from vqax_tools.release.shards import write_part
from vqax_tools.release.validation import DatasetValidation, Suspect, Validation
from vqax_tools.release.write import finish_release
from vqax_tools.schema import COLUMNS

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared" / "data"
CLI = [sys.executable, "-m", "vqax_tools"]
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 12345\n"
HOSTILE = '=1+1 </script><img src=x onerror="document.title=1"> {{ 7*7 }}'


def need(present, reason):
    """Skip where something is lacking, except in CI, which must have it."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def cli(*args, code=0, env=None, adding=None, **options):
    """Run the real command line. `adding` names a module of tests/extending, which registers its part first."""
    program = [sys.executable, "-c", f"import {adding}; from vqax_tools.cli import main; main()"] if adding else CLI
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": path} | (env or {})
    done = subprocess.run([*program, *map(str, args)], capture_output=True, text=True, env=environment, **options)
    assert done.returncode == code, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def cli_json(*args, **options):
    return json.loads(cli(*args, "--json", **options).stdout)


def tree(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in sorted(Path(folder).rglob("*")) if p.is_file()}


def write_json(path, document):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document))
    return path


def edit_json(path, change):
    change(document := json.loads(path.read_text()))
    write_json(path, document)


def picture(size=(64, 48), mode="RGB", kind="JPEG", orientation=None):
    image = Image.radial_gradient("L").resize(size).convert(mode)
    exif = Image.Exif()
    if orientation:
        exif[0x0112] = orientation
    image.save(stream := io.BytesIO(), kind, exif=exif)
    return stream.getvalue()


def all_rows(release):
    return {(p.dataset, p.split): list(release.rows(p.dataset, p.split, COLUMNS)) for p in release.parts()}


def rewrite(release, out, change):
    """A release with valid digests whose rows `change` has altered."""
    rows = all_rows(release)
    change(rows)
    parts = [
        write_part(out, release.info(name), split, part, embedded=release.part(name, split).embedded)
        for (name, split), part in rows.items()
    ]
    return finish_release(out, release.manifest.datasets, parts, generated=release.manifest.generated)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(handler):
    class Server(ThreadingHTTPServer):
        request_queue_size = 128

        def handle_error(self, request, address):
            if not isinstance(sys.exception(), ConnectionError):
                super().handle_error(request, address)

    with Server(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return result


@contextmanager
def running_minio(folder):
    address, key, secret = f"127.0.0.1:{free_port()}", "tester", os.urandom(12).hex()
    settings = {"MINIO_ROOT_USER": key, "MINIO_ROOT_PASSWORD": secret, "MINIO_BROWSER": "off", "MINIO_UPDATE": "off"}
    command = ["minio", "server", "--quiet", "--address", address, "--certs-dir", folder / "certs", folder / "data"]

    def is_ready():
        with suppress(httpx.TransportError):
            return httpx.get(f"http://{address}/minio/health/cluster", trust_env=False).is_success

    with subprocess.Popen(
        command, env=os.environ | settings, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as server:
        try:
            wait_until(is_ready)
            yield {
                "AWS_ENDPOINT_URL": f"http://{address}",
                "AWS_ACCESS_KEY_ID": key,
                "AWS_SECRET_ACCESS_KEY": secret,
                "AWS_DEFAULT_REGION": "us-east-1",
                "AWS_EC2_METADATA_DISABLED": "true",
            }
        finally:
            server.kill()


def with_report(release, verdict="pass"):
    """Stands in for `validate`, in tests of what comes after it."""
    scores = dict.fromkeys(("accuracy", "bleu4", "meteor", "rouge_l", "cider"), 12.5)
    suspects = [Suspect(row.id, "test", "image", 1) for row in release.rows("vqa-x", "test", ())][2:0:-1]
    results = [DatasetValidation("vqa-x", 15, scores, [], [], suspects)]
    report = Validation(
        digest=release.digest,
        verdict=verdict,
        causes=[],
        significance=0.001,
        seed=0,
        backbone="none",
        findings=[],
        datasets=results,
    )
    (release.path / "validation.json").write_bytes(msgspec.json.encode(report))
    return release


def write_export(campaign, path, entries):
    """`entries` are (item number, user, value or text, changes to the annotation)."""
    tokens, stamp, tasks = list(campaign.items), "2027-01-01T00:00:00Z", {}
    for number, (index, user, value, changes) in enumerate(entries):
        data = task_data(campaign, tokens[index], campaign.items[tokens[index]], "/")
        task = tasks.setdefault(
            index, {"id": index, "project": 1, "updated_at": stamp, "data": data, "annotations": []}
        )
        region = {"type": "any", "original_width": 256, "original_height": 224}
        region["value"] = {"text": [value]} if isinstance(value, str) else value
        made = {"id": number, "completed_by": user, "created_at": stamp, "updated_at": stamp, "result": [region]}
        task["annotations"].append(made | changes)
    return write_json(path, list(tasks.values()))


def write_explanation(client, task_id, text):
    """On a server, as its owner. Returns the annotation's id."""
    return client.sdk.annotations.create(task_id, result=text_result(text), lead_time=9).id


def text_result(text):
    return [{"type": "textarea", "from_name": "explanation", "to_name": "image", "value": {"text": [text]}}]


def use_hub(url, patch):
    """Point this process's Hub client at a stand-in. It reads its endpoint once, on import, into both of these."""
    from huggingface_hub import constants

    patch(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")
    patch(constants, "ENDPOINT", url)


def write_tiny_backbone(folder):
    """A random ResNet in a folder, for tests of everything but learning."""
    import torch
    from transformers import ResNetConfig, ResNetModel

    torch.manual_seed(0)
    config = ResNetConfig(embedding_size=8, hidden_sizes=[8, 16], depths=[1, 1], layer_type="basic")
    ResNetModel(config).save_pretrained(folder)
    return str(folder)


def write_campaign(folder, dataset, *contributions):
    """What `campaign collect` leaves for `build`."""
    results = CampaignResults(dataset=dataset, generated=True, contributions=list(contributions))
    write_json(folder / "results/campaign-results.json", msgspec.to_builtins(results))
    return folder
