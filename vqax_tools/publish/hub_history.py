"""Whether a private repository may be opened. That shows every file of every commit, also deleted ones.

So each of them must be known to be ours and to hold no photo. The Hub keeps commits on branches, tags, pull requests
and `refs/convert/*`, where it puts its own copies of a dataset.
"""

import hashlib

import msgspec
from huggingface_hub import HfApi
from huggingface_hub.hf_api import RepoFile

from vqax_tools.errors import VqaxError
from vqax_tools.publish.hub_files import CommitFiles
from vqax_tools.publish.private_text import find_in_lines
from vqax_tools.publish.remote_shard import open_remote_shard
from vqax_tools.publish.store import Published, release_among
from vqax_tools.release.manifest import CARD, MANIFEST, VALIDATION
from vqax_tools.release.validation import Validation

_MADE_BY_THE_HUB = ".gitattributes"


def require_harmless_history(api: HfApi, repo: str) -> None:
    """Raise a `VqaxError` that names a file which opening the repository would expose."""
    harmless: set[str] = set()  # Git's ids of contents, so that each is judged once and copies are recognised
    for commit in _all_commits(api, repo):
        files = CommitFiles(api, repo, commit, commit[:8])
        listing = files.listing()
        unjudged = [file for file in listing.values() if file.blob_id not in harmless and file.path != _MADE_BY_THE_HUB]
        release = release_among(files) if unjudged and MANIFEST in listing else None
        for file in unjudged:
            danger = _danger(file, release)
            if danger:
                raise VqaxError(
                    f"hf://{repo} is private, and its history holds {danger} ({file.path} in commit {commit[:8]}). "
                    "Opening it would expose that, so publish to a new repository."
                )
            harmless.add(file.blob_id)


def _all_commits(api: HfApi, repo: str) -> list[str]:
    """Originals come before their copies: the Hub's conversions last, and the oldest commit of each ref first."""
    refs = api.list_repo_refs(repo, repo_type="dataset", include_pull_requests=True)
    commits: list[str] = []
    for ref in [*refs.branches, *refs.tags, *(refs.pull_requests or []), *refs.converts]:
        if ref.target_commit not in commits:
            newest_first = api.list_repo_commits(repo, repo_type="dataset", revision=ref.target_commit)
            commits += [commit.commit_id for commit in reversed(newest_first)]
    return list(dict.fromkeys(commits))


def _danger(file: RepoFile, release: Published | None) -> str | None:
    """What the file may be, unless it is harmless. `release` is the one in the same commit."""
    not_ours = "a file that is not ours"
    if not release:
        return not_ours
    if file.path == MANIFEST:
        return None
    if file.path == VALIDATION:
        return None if _is_validation(release.files.read(VALIDATION) or b"") else not_ours
    if file.path == CARD:  # people may edit it on the Hub
        found = find_in_lines((release.files.read(CARD) or b"").decode(errors="replace"))
        return found.kind if found else None
    entry = release.manifest.files.get(file.path)
    if not entry or entry.sha256 != _sha256(file, release):
        return not_ours
    if file.path in release.manifest.shard_paths:
        with open_remote_shard(release, file.path) as shard:  # the shard is asked, whatever the manifest says
            if "image" in shard.schema_arrow.names:
                return "what may be photos"
    return None


def _sha256(file: RepoFile, release: Published) -> str:
    if file.lfs:
        return file.lfs.sha256
    return hashlib.sha256(release.files.read(file.path) or b"").hexdigest()


def _is_validation(content: bytes) -> bool:
    try:
        msgspec.json.decode(content, type=Validation)
    except msgspec.DecodeError:
        return False
    return True
