"""A loopback stand-in for the Hugging Face Hub: the endpoints that the real client uses, and injected faults."""

import base64
import hashlib
import json
import re
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, unquote, urlsplit

from tests.support.helpers import serving

TOKEN = "stand-in-token"


@dataclass
class Repo:
    private: bool
    commits: dict = field(default_factory=lambda: {"0" * 40: {}})
    """Files by commit id, oldest first. A file is its SHA-256."""
    tags: dict = field(default_factory=dict)

    def resolve(self, revision):
        return list(self.commits)[-1] if revision == "main" else self.tags.get(revision, revision)

    def commit(self, files):
        self.commits[oid := hashlib.sha1(repr([len(self.commits), files]).encode()).hexdigest()] = files
        return oid


class Refusal(Exception):
    def __init__(self, status, message="refused", code=None):
        self.reply = status, {"error": message}, {"X-Error-Code": code} if code else {}


class Hub:
    def __init__(self):
        self.repos, self.blobs, self.requests, self.uploaded = {}, {}, [], []
        self.fault = lambda number: None
        """Given a request's number, may return a status, a (status, message), "drop" or "lose reply"."""

    def files(self, name, revision="main"):
        repo = self.repos[name]
        return {path: self.blobs[digest] for path, digest in repo.commits[repo.resolve(revision)].items()}

    def keep(self, content):
        self.blobs[digest := hashlib.sha256(content).hexdigest()] = content
        return digest

    def answer(self, method, path, query, body, authorized):
        if path.startswith("/lfs/"):
            self.uploaded.append(self.keep(body))
            return 200, {}
        if method not in ("GET", "HEAD") and not authorized and "paths-info" not in path:
            raise Refusal(401, "Invalid credentials")
        if path == "/api/validate-yaml":
            return 200, {}
        if path == "/api/repos/create":
            wanted = json.loads(body)
            name = f"{wanted['organization']}/{wanted['name']}"
            status = 409 if name in self.repos else 200
            self.repos.setdefault(name, Repo(bool(wanted.get("private") or wanted.get("visibility") == "private")))
            return status, {"url": f"{self.url}/datasets/{name}"}
        match = re.fullmatch(r"(?:/api)?/datasets/([^/]+/[^/]+?)(?:\.git)?(?:/([^/]+)(?:/([^/]+)(?:/(.+))?)?)?", path)
        if not match or match[1] not in self.repos or (self.repos[match[1]].private and not authorized):
            raise Refusal(404 if authorized else 401, "Repository not found", "RepoNotFound")
        name, action, revision, rest = (
            match[1],
            match[2] or "revision",
            unquote(match[3] or "main"),
            unquote(match[4] or ""),
        )
        repo = self.repos[name]
        if action == "info":
            return 200, {"objects": [self.lfs_action(entry) for entry in json.loads(body)["objects"]]}
        if (oid := repo.resolve(revision)) not in repo.commits:
            raise Refusal(404, "Invalid rev id", "RevisionNotFound")
        return getattr(self, "on_" + action.replace("-", "_"))(
            name=name, repo=repo, oid=oid, rest=rest, query=query, body=body
        )

    def lfs_action(self, entry):
        upload = {"actions": {"upload": {"href": f"{self.url}/lfs/{entry['oid']}"}}}
        return entry if entry["oid"] in self.blobs else entry | upload

    def describe(self, path, digest):
        size = len(self.blobs[digest])
        return {"type": "file", "path": path, "size": size, "oid": digest[:40]}

    def on_revision(self, name, repo, oid, **_):
        return 200, {
            "id": name,
            "sha": oid,
            "private": repo.private,
            "siblings": [{"rfilename": p} for p in repo.commits[oid]],
        }

    def on_settings(self, repo, body, **_):
        wanted = json.loads(body)
        repo.private = wanted.get("private", wanted.get("visibility") == "private")
        return 200, {}

    def on_refs(self, repo, **_):
        def refs(tips):
            return [{"name": name, "ref": f"refs/{name}", "targetCommit": oid} for name, oid in tips.items()]

        return 200, {
            "branches": refs({"main": repo.resolve("main")}),
            "tags": refs(repo.tags),
            "converts": [],
            "pullRequests": [],
        }

    def on_commits(self, repo, oid, **_):
        history = list(repo.commits)[list(repo.commits).index(oid) :: -1]
        return 200, [
            {"id": c, "authors": [], "date": "2027-01-01T00:00:00.000Z", "title": "", "message": ""} for c in history
        ]

    def on_tree(self, repo, oid, rest, query, **_):
        prefix, deep = f"{rest}/".lstrip("/"), query.get("recursive", ["false"])[0].lower() == "true"
        below = {path: digest for path, digest in repo.commits[oid].items() if path.startswith(prefix)}
        if rest and not below:
            raise Refusal(404, "Entry not found", "EntryNotFound")
        folders = {prefix + path[len(prefix) :].split("/")[0] for path in below if "/" in path[len(prefix) :]}
        files = [
            self.describe(path, digest) for path, digest in below.items() if deep or "/" not in path[len(prefix) :]
        ]
        return 200, [{"type": "directory", "path": folder, "oid": "0" * 40} for folder in sorted(folders)] + files

    def on_paths_info(self, repo, oid, body, **_):
        wanted = parse_qs(body.decode()).get("paths", [])
        return 200, [self.describe(path, digest) for path, digest in repo.commits[oid].items() if path in wanted]

    def on_resolve(self, repo, oid, rest, **_):
        if not (digest := repo.commits[oid].get(rest)):
            raise Refusal(404, "Entry not found", "EntryNotFound")
        return 200, self.blobs[digest], {"ETag": f'"{digest}"', "X-Repo-Commit": oid}

    def on_preupload(self, body, **_):
        modes = {
            entry["path"]: "lfs" if entry["path"].endswith(".parquet") else "regular"
            for entry in json.loads(body)["files"]
        }
        return 200, {
            "files": [{"path": path, "uploadMode": mode, "shouldIgnore": False} for path, mode in modes.items()]
        }

    def on_commit(self, name, repo, oid, body, **_):
        files = dict(repo.commits[oid])
        for key, value in ((line["key"], line["value"]) for line in map(json.loads, body.splitlines())):
            if key == "header" and value.get("parentCommit", oid) != oid:
                raise Refusal(412, "A commit has happened since")
            if key == "lfsFile" and value["oid"] not in self.blobs:
                raise Refusal(400, "LFS pointer to a file that does not exist")
            if key == "deletedFile":
                del files[value["path"]]
            elif key != "header":
                files[value["path"]] = value.get("oid") or self.keep(base64.b64decode(value["content"]))
        oid = oid if files == repo.commits[oid] else repo.commit(files)
        return 200, {"commitOid": oid, "commitUrl": f"{self.url}/datasets/{name}/commit/{oid}"}

    def on_tag(self, repo, oid, body, **_):
        if (tag := json.loads(body)["tag"]) in repo.tags:
            raise Refusal(409, "Tag reference exists already")
        repo.tags[tag] = oid
        return 200, {}


@contextmanager
def running_hub():
    hub = Hub()

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def respond(self):
            url, body = urlsplit(self.path), self.rfile.read(int(self.headers["Content-Length"] or 0))
            hub.requests.append((self.command, url.path))
            fault = hub.fault(len(hub.requests) - 1)
            try:
                if fault and not isinstance(fault, str):
                    raise Refusal(*fault) if isinstance(fault, tuple) else Refusal(fault)
                authorized = self.headers["Authorization"] == f"Bearer {TOKEN}"
                reply = fault == "drop" or hub.answer(self.command, url.path, parse_qs(url.query), body, authorized)
            except Refusal as refusal:
                reply = refusal.reply
            if isinstance(fault, str):
                self.close_connection = True
                return
            status, content, headers = (*reply, {})[:3]
            if not isinstance(content, bytes):
                content, headers = json.dumps(content).encode(), headers | {"Content-Type": "application/json"}
            elif span := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers["Range"] or ""):
                status, content = 206, content[int(span[1]) : int(span[2]) + 1 if span[2] else None]
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(content)}).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content if self.command != "HEAD" else b"")

        do_GET = do_HEAD = do_POST = do_PUT = respond

        def log_message(self, *args):
            pass

    with serving(Handler) as hub.url:
        hub.variables = {
            "HF_ENDPOINT": hub.url,
            "HF_TOKEN": TOKEN,
            "HF_HUB_DISABLE_XET": "1",
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
        }
        yield hub
