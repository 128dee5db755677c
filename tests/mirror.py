"""A loopback mirror of the downloads, made from generated sources, that misbehaves on request."""

import hashlib
import io
import re
import tomllib
import zipfile
from collections import defaultdict
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace

import tomli_w

from tests.support import picture, serving
from vqax_tools.sources import catalogue


def zipped(path):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.write(path, path.name)
    return stream.getvalue()


@contextmanager
def running_mirror(sources, folder):
    """A mirror of the sample. `faults[path]` lists what the next requests for it meet."""
    vqa = sources / "VQA-X"
    content = {f"/{photo.parent.name}/{photo.name}": photo.read_bytes() for photo in vqa.rglob("*.jpg")} | {
        "/test_exp_anno.json": (vqa / "Annotations/test_exp_anno.json").read_bytes(),
        "/v2_Questions_Val_mscoco.zip": zipped(vqa / "Questions/v2_OpenEnded_mscoco_val2014_questions.json"),
        "/v2_Annotations_Val_mscoco.zip": zipped(vqa / "Annotations/v2_mscoco_val2014_annotations.json"),
        "/annotations/annotations_trainval2014.zip": zipped(vqa / "Annotations/captions_val2014.json"),
    }
    table = tomllib.loads(catalogue.CATALOGUE.read_text())
    for file in table["files"]:
        file["sha256"] = hashlib.sha256(content.get("/" + file["path"], b"")).hexdigest()
    (folder / "downloads.toml").write_text(tomli_w.dumps(table))
    state = SimpleNamespace(faults=defaultdict(list), requests=[], catalogue=folder / "downloads.toml")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests.append((self.path, self.headers["Range"]))
            fault = state.faults[self.path].pop(0) if state.faults[self.path] else None
            if isinstance(fault, int):
                return self.send_error(fault)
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
