"""A loopback stand-in for the Hugging Face Hub: the endpoints that the real client uses, and injected faults."""

import base64
import hashlib
import json
import re
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import parse_qs, unquote

from tests.support.stand_in_server import Reply, Request, answering, file_reply
from tests.support.xet_stand_in import Xet

TOKEN = "stand-in-token"
RATE_LIMIT_TEXT = (
    "We had to rate limit you, you hit the quota of 1000 api requests per 5 minutes period. "
    "Upgrade to a PRO user or Team/Enterprise organization account to get higher limits."
)
_FIRST_COMMIT = "0" * 40
_REPOSITORY_PATH = re.compile(
    r"(?:/api)?/datasets/(?P<name>[^/]+/[^/]+?)(?:\.git)?(?:/(?P<action>[^/]+)(?:/(?P<revision>[^/]+)(?:/(?P<rest>.+))?)?)?"
)


@dataclass
class Repo:
    private: bool
    commits: dict = field(default_factory=lambda: {_FIRST_COMMIT: {}})
    """Files by commit id. A file is its SHA-256."""
    parents: dict = field(default_factory=dict)
    tips: dict = field(default_factory=lambda: {"main": _FIRST_COMMIT})
    """Of branches, and of refs such as "refs/pr/1" and "refs/convert/parquet"."""
    tags: dict = field(default_factory=dict)

    def resolve(self, revision):
        return self.tips.get(revision) or self.tags.get(revision, revision)

    def commit(self, files, ref="main"):
        commit = hashlib.sha1(repr([len(self.commits), files]).encode()).hexdigest()
        self.commits[commit] = files
        self.parents[commit] = self.tips.get(ref)
        self.tips[ref] = commit
        return commit


class _Call(NamedTuple):
    """A request about one commit of a repository."""

    request: Request
    name: str
    repo: Repo
    commit: str
    path: str

    @property
    def files(self):
        return self.repo.commits[self.commit]


def refusal(status, message="refused", code=None):
    """As the Hub words it. Its own faults are pages for people, not JSON."""
    if status >= 500:
        page = f"<!DOCTYPE html><html><body><h1>{status}</h1><p>Internal Error</p></body></html>"
        return Reply(status, page.encode(), {"Content-Type": "text/html; charset=utf-8"})
    if status == 429:
        message = RATE_LIMIT_TEXT
    headers = {"X-Error-Message": message}
    if code:
        headers["X-Error-Code"] = code
    return Reply(status, {"error": message}, headers)


class Hub:
    def __init__(self):
        self.url = None
        self.repos = {}
        self.new_names = {}
        """Of renamed repositories, by their old names."""
        self.blobs = {}
        self.requests = []
        """The method and path of each."""
        self.uploaded = []
        """The SHA-256 of each large file that arrived."""
        self.bytes_served = 0
        self.xet = Xet(self._receive)
        self.fault = lambda number: None
        """Given a request's number, may return a status, a (status, message), "drop" or "lose reply"."""

    # For tests

    def files(self, name, revision="main"):
        repo = self.repos[name]
        return {path: self.blobs[digest] for path, digest in repo.commits[repo.resolve(revision)].items()}

    def keep(self, content):
        digest = hashlib.sha256(content).hexdigest()
        self.blobs[digest] = content
        return digest

    def edit(self, name, changes, ref="main"):
        """Commit as a person would on the website. `changes` has contents by path, and None for files to delete."""
        repo = self.repos.setdefault(name, Repo(private=True))
        files = self.files(name, ref) if ref in repo.tips else {}
        files |= changes
        return repo.commit({path: self.keep(data) for path, data in files.items() if data is not None}, ref)

    def rename(self, old_name, new_name):
        self.repos[new_name] = self.repos.pop(old_name)
        self.new_names[old_name] = new_name

    def fail(self, path_part, fault):
        """Answer every request whose path contains `path_part` with a fault."""
        self.fault = lambda number: fault if path_part in self.requests[number][1] else None

    # Serving

    def serve(self, request):
        self.requests.append((request.method, request.path))
        fault = self.fault(len(self.requests) - 1)
        if fault == "drop":
            return None
        if fault and fault != "lose reply":
            return refusal(*fault) if isinstance(fault, tuple) else refusal(fault)
        reply = self._answer(request)
        return None if fault else reply

    def _receive(self, content):
        self.uploaded.append(self.keep(content))

    def _answer(self, request):
        if request.path.startswith("/xet/"):
            return self.xet.answer(request, self.url)
        if request.path.startswith("/lfs/"):
            self._receive(request.body)
            return Reply(200, {})
        is_authorized = request.headers["Authorization"] == f"Bearer {TOKEN}"
        writes = request.method not in ("GET", "HEAD") and "paths-info" not in request.path
        if (writes or "xet-write-token" in request.path) and not is_authorized:
            return refusal(401, "Invalid credentials")
        if request.path == "/api/validate-yaml":
            return self._validate_yaml(request.json()["content"])
        if request.path == "/api/repos/create":
            return self._create(request.json())

        match = _REPOSITORY_PATH.fullmatch(request.path)
        name = match["name"] if match else None
        if name in self.new_names and name not in self.repos:
            return Reply(307, headers={"Location": request.target.replace(name, self.new_names[name], 1)})
        repo = self.repos.get(name)
        if not repo or (repo.private and not is_authorized):
            return refusal(404 if is_authorized else 401, "Repository not found", "RepoNotFound")
        if match["action"] == "info":
            return Reply(200, {"objects": [self._lfs_action(entry) for entry in request.json()["objects"]]})
        commit = repo.resolve(unquote(match["revision"] or "main"))
        if commit not in repo.commits:
            return refusal(404, "Invalid rev id", "RevisionNotFound")
        handler = getattr(self, "_on_" + (match["action"] or "revision").replace("-", "_"))
        return handler(_Call(request, name, repo, commit, unquote(match["rest"] or "")))

    def _validate_yaml(self, card):
        if re.search(r"^license: .*[A-Z ]", card, re.MULTILINE):
            return Reply(400, {"errors": [{"message": '"license" must be one of the known identifiers'}]})
        return Reply(200, {})

    def _create(self, wanted):
        """Even under the old name of a renamed repository, which then no longer leads there."""
        name = f"{wanted['organization']}/{wanted['name']}"
        status = 409 if name in self.repos else 200
        is_private = bool(wanted.get("private") or wanted.get("visibility") == "private")
        self.repos.setdefault(name, Repo(is_private))
        return Reply(status, {"url": f"{self.url}/datasets/{name}"})

    def _lfs_action(self, entry):
        if entry["oid"] in self.blobs:
            return entry
        return entry | {"actions": {"upload": {"href": f"{self.url}/lfs/{entry['oid']}"}}}

    def _describe(self, path, digest):
        size = len(self.blobs[digest])
        entry = {"type": "file", "path": path, "size": size, "oid": digest[:40]}
        if _is_large(path):
            entry["lfs"] = {"oid": digest, "size": size, "pointerSize": 130}
        return entry

    def _on_revision(self, call):
        siblings = [{"rfilename": path} for path in call.files]
        return Reply(200, {"id": call.name, "sha": call.commit, "private": call.repo.private, "siblings": siblings})

    def _on_settings(self, call):
        wanted = call.request.json()
        call.repo.private = wanted.get("private", wanted.get("visibility") == "private")
        return Reply(200, {})

    def _on_refs(self, call):
        refs = {"branches": [], "tags": [], "converts": [], "pullRequests": []}
        for name, commit in call.repo.tags.items():
            refs["tags"].append({"name": name, "ref": f"refs/tags/{name}", "targetCommit": commit})
        for name, commit in call.repo.tips.items():
            kind = {"refs/convert": "converts", "refs/pr": "pullRequests"}.get(name.rpartition("/")[0], "branches")
            refs[kind].append({"name": name.rpartition("/")[2], "ref": name, "targetCommit": commit})
        if "include_prs" not in call.request.query:
            del refs["pullRequests"]
        return Reply(200, refs)

    def _on_commits(self, call):
        history = []
        commit = call.commit
        while commit:
            history.append(
                {"id": commit, "authors": [], "date": "2027-01-01T00:00:00.000Z", "title": "", "message": ""}
            )
            commit = call.repo.parents.get(commit)
        return Reply(200, history)

    def _on_tree(self, call):
        prefix = f"{call.path}/".lstrip("/")
        is_recursive = call.request.query.get("recursive", ["false"])[0].lower() == "true"
        below = {path: digest for path, digest in call.files.items() if path.startswith(prefix)}
        if call.path and not below:
            return refusal(404, "Entry not found", "EntryNotFound")
        folders = set()
        files = []
        for path, digest in below.items():
            first_step, is_deeper, _ = path.removeprefix(prefix).partition("/")
            if is_deeper:
                folders.add(prefix + first_step)
            if is_recursive or not is_deeper:
                files.append(self._describe(path, digest))
        return Reply(200, [{"type": "directory", "path": path, "oid": "0" * 40} for path in sorted(folders)] + files)

    def _on_paths_info(self, call):
        wanted = parse_qs(call.request.body.decode()).get("paths", [])
        return Reply(200, [self._describe(path, digest) for path, digest in call.files.items() if path in wanted])

    def _on_resolve(self, call):
        digest = call.files.get(call.path)
        if not digest:
            return refusal(404, "Entry not found", "EntryNotFound")
        headers = {"ETag": f'"{digest}"', "X-Repo-Commit": call.commit}
        if digest in self.xet.hash_by_sha256:
            headers["X-Xet-Hash"] = self.xet.hash_by_sha256[digest]
            headers["X-Xet-Refresh-Route"] = f"{self.url}/api/datasets/{call.name}/xet-read-token/{call.commit}"
        reply = file_reply(call.request, self.blobs[digest], headers)
        if call.request.method == "GET" and _is_large(call.path):
            self.bytes_served += len(reply.content)
        return reply

    def _on_xet_read_token(self, call):
        return self._xet_token("read")

    def _on_xet_write_token(self, call):
        return self._xet_token("write")

    def _xet_token(self, scope):
        """This is how the client learns where the storage is."""
        body = {"casUrl": f"{self.url}/xet", "accessToken": f"xet-{scope}", "exp": int(time.time()) + 3600}
        names = {"casUrl": "X-Xet-Cas-Url", "accessToken": "X-Xet-Access-Token", "exp": "X-Xet-Token-Expiration"}
        return Reply(200, body, {names[key]: value for key, value in body.items()})

    def _on_preupload(self, call):
        files = []
        for entry in call.request.json()["files"]:
            mode = "lfs" if _is_large(entry["path"]) else "regular"
            files.append({"path": entry["path"], "uploadMode": mode, "shouldIgnore": False})
        return Reply(200, {"files": files})

    def _on_commit(self, call):
        files = dict(call.files)
        for line in map(json.loads, call.request.body.splitlines()):
            kind = line["key"]
            value = line["value"]
            if kind == "header":
                if value.get("parentCommit", call.commit) != call.commit:
                    return refusal(412, "A commit has happened since")
            elif kind == "deletedFile":
                del files[value["path"]]
            elif kind == "file":
                files[value["path"]] = self.keep(base64.b64decode(value["content"]))
            elif value["oid"] in self.blobs:
                files[value["path"]] = value["oid"]
            else:
                return refusal(400, "LFS pointer to a file that does not exist")
        commit = call.commit if files == call.files else call.repo.commit(files)
        return Reply(200, {"commitOid": commit, "commitUrl": f"{self.url}/datasets/{call.name}/commit/{commit}"})

    def _on_tag(self, call):
        tag = call.request.json()["tag"]
        if tag in call.repo.tags:
            return refusal(409, "Tag reference exists already")
        call.repo.tags[tag] = call.commit
        return Reply(200, {})


def _is_large(path):
    return path.endswith(".parquet")


@contextmanager
def running_hub():
    """Yield a `Hub`. Its `variables` point a process at it without Xet, and its `xet_variables` with Xet."""
    hub = Hub()
    with answering(hub.serve) as hub.url, tempfile.TemporaryDirectory() as xet_cache:
        hub.variables = {
            "HF_ENDPOINT": hub.url,
            "HF_TOKEN": TOKEN,
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
        }
        # hf_xet goes only where the Hub's token sends it, or else to its default. Both are this server.
        hub.xet_variables = hub.variables | {
            "HF_HUB_DISABLE_XET": "0",
            "HF_XET_DATA_DEFAULT_CAS_ENDPOINT": f"{hub.url}/xet",
            "HF_XET_CACHE": xet_cache,
            "HF_XET_CLIENT_RETRY_MAX_ATTEMPTS": "1",
            "HF_XET_CLIENT_RETRY_BASE_DELAY": "1ms",
        }
        yield hub
