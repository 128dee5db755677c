"""A loopback mirror of the downloads, made from generated sources, that misbehaves on request."""

import dataclasses
import hashlib
import io
import json
import re
import zipfile
from collections import defaultdict
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace

from tests.support.helpers import picture, serving
from vqax_tools.datasets.registry import DATASETS

PAIR = [30000000000, 30000001000]


def zipped(name, content):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(name, content)
    return stream.getvalue()


def trust(digests, set_item):
    """Make every dataset expect the mirror's files, whose digests are not the official ones."""
    for name, dataset in DATASETS.items():
        if dataset.downloads:

            def downloads(files, split, official=dataset.downloads):
                return [remote._replace(sha256=digests.get("/" + remote.path)) for remote in official(files, split)]

            set_item(DATASETS, name, dataclasses.replace(dataset, downloads=downloads))


def _content(sources):
    folder = sources / "VQA-X"
    content = {f"/{photo.parent.name}/{photo.name}": photo.read_bytes() for photo in folder.rglob("*.jpg")}
    content["/test_exp_anno.json"] = (folder / "Annotations/test_exp_anno.json").read_bytes()
    for path, file in {
        "/v2_Questions_Val_mscoco.zip": folder / "Questions/v2_OpenEnded_mscoco_val2014_questions.json",
        "/v2_Annotations_Val_mscoco.zip": folder / "Annotations/v2_mscoco_val2014_annotations.json",
        "/annotations/annotations_trainval2014.zip": folder / "Annotations/captions_val2014.json",
    }.items():
        content[path] = zipped(file.name, file.read_bytes())
    pairs = zipped("v2_mscoco_val2014_complementary_pairs.json", json.dumps([PAIR]))
    return content | {"/v2_Complementary_Pairs_Val_mscoco.zip": pairs}


@contextmanager
def running_mirror(sources):
    """A mirror of the sample. `faults[path]` lists what the next requests for it meet."""
    content = _content(sources)
    digests = {path: hashlib.sha256(data).hexdigest() for path, data in content.items()}
    state = SimpleNamespace(faults=defaultdict(list), requests=[], content=content, digests=digests)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests.append((self.path, self.headers["Range"]))
            fault = state.faults[self.path].pop(0) if state.faults[self.path] else None
            if isinstance(fault, int):
                return self.send_error(fault)
            if self.path not in content:
                return self.send_error(404)
            start = 0 if fault == "no ranges" else int(re.sub(r"\D", "", self.headers["Range"] or "0"))
            body = picture() if fault == "wrong" else content[self.path][start:]
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return self.wfile.write(body[: len(body) // 2] if fault == "drop" else body)

        def log_message(self, *args):
            pass

    with serving(Handler) as state.url:
        yield state
