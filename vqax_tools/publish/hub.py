"""The Hugging Face Hub: one atomic commit, then a tag on it."""

import fnmatch
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, errors

from vqax_tools.errors import VqaxError
from vqax_tools.publish.package import Package
from vqax_tools.publish.store import needs_public, tag_taken
from vqax_tools.release.manifest import CROISSANT, MANIFEST, VALIDATION, Manifest, decode_manifest, is_manifest

_WITHOUT_PIXELS = ("", ".md", ".txt", ".json", ".yaml", ".yml", ".py", ".csv", ".bib", ".cff")
_REMEDIES = {
    401: "Log in with `hf auth login`, or set HF_TOKEN.",
    403: "Use a token that has permission for this repository.",
    404: "Check the name, and that your token may see it.",
    412: "Someone else committed meanwhile. Run again.",
    429: "The Hub is limiting requests. Wait, then run again to resume.",
}


class _HubStore:
    def __init__(self, repo: str, tag: str) -> None:
        self._api, self._repo, self._tag, self._target = HfApi(library_name="vqax-tools"), repo, tag, f"hf://{repo}"
        self._tagged: str | None = None
        self._to_open = False

    def manifest(self) -> Manifest | None:
        try:
            self._tagged = self._api.dataset_info(self._repo, revision=self._tag).sha
        except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError):
            return None
        if not (manifest := self._manifest_at(self._tagged)):
            raise tag_taken(self._target, self._tag)
        return manifest

    def admit(self, *, public: bool) -> bool:
        # For a repository that exists, `private` is ignored, so look afterwards.
        self._api.create_repo(self._repo, repo_type="dataset", private=True, exist_ok=True)
        is_private = self._api.dataset_info(self._repo).private
        if not is_private and not public:
            raise needs_public(self._target)
        if is_private and public and (found := self._pixels_in_history()):
            raise VqaxError(
                f"{self._target} is private, and its history holds what may be photos ({found}). "
                "Opening it would expose them, so publish to a new repository."
            )
        self._to_open = bool(is_private and public)
        return public

    def reveal(self) -> None:
        if self._to_open:
            self._api.update_repo_settings(self._repo, repo_type="dataset", private=False)
            self._to_open = False

    def upload(self, package: Package) -> None:
        head = self._api.dataset_info(self._repo).sha
        present = set(self._api.list_repo_files(self._repo, repo_type="dataset", revision=head))
        earlier = self._manifest_at(head) if MANIFEST in present else None
        ours = {*earlier.files, MANIFEST, VALIDATION} if earlier else set()
        loaded = [f"{part.name}-*.parquet" for part in package.manifest.parts]
        for path in sorted(present - ours):
            if path in (MANIFEST, VALIDATION, CROISSANT) or any(
                fnmatch.fnmatchcase(path, pattern) for pattern in loaded
            ):
                raise VqaxError(f"{self._target} has a {path} that is not ours and is in the way. Move it first.")
        stale = [CommitOperationDelete(path) for path in sorted(ours & present - package.files.keys())]
        commit = self._api.create_commit(
            self._repo,
            [*stale, *(CommitOperationAdd(path, file) for path, file in package.files.items())],
            commit_message=f"Release {self._tag}",
            commit_description=f"Content digest {package.manifest.digest}",
            repo_type="dataset",
            parent_commit=head,
        )
        self._api.create_tag(self._repo, repo_type="dataset", tag=self._tag, revision=commit.oid, exist_ok=True)
        if not (tagged := self.manifest()) or tagged.digest != package.manifest.digest:
            raise tag_taken(self._target, self._tag)

    def download(self, path: str, target: Path, revision: str | None = None) -> bool:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            try:
                fetched = self._api.hf_hub_download(
                    self._repo, path, repo_type="dataset", revision=revision or self._tagged, local_dir=folder
                )
            except errors.RemoteEntryNotFoundError:
                return False
            Path(fetched).replace(target)
        return True

    def _manifest_at(self, revision: str | None) -> Manifest | None:
        with tempfile.TemporaryDirectory() as folder:
            if self.download(MANIFEST, file := Path(folder, MANIFEST), revision) and is_manifest(file.read_bytes()):
                return decode_manifest(file.read_bytes(), f"{self._target}/{MANIFEST}")
        return None

    def _pixels_in_history(self) -> str | None:
        """A file of any commit that is not known to be free of pixels."""
        refs = self._api.list_repo_refs(self._repo, repo_type="dataset", include_pull_requests=True)
        tips = {ref.target_commit for ref in (*refs.branches, *refs.tags, *(refs.pull_requests or ()))}
        commits = {
            c.commit_id
            for tip in tips
            for c in self._api.list_repo_commits(self._repo, repo_type="dataset", revision=tip)
        }
        for commit in sorted(commits):
            paths = self._api.list_repo_files(self._repo, repo_type="dataset", revision=commit)
            manifest = self._manifest_at(commit) if MANIFEST in paths else None
            linked = {s.path for part in (manifest.parts if manifest else ()) if not part.embedded for s in part.shards}
            for path in paths:
                if path not in linked and PurePosixPath(path).suffix.lower() not in _WITHOUT_PIXELS:
                    return f"{path} in commit {commit[:8]}"
        return None


@contextmanager
def hub_store(repo: str, tag: str) -> Iterator[_HubStore]:
    try:
        yield _HubStore(repo, tag)
    except VqaxError:
        raise
    except Exception as error:  # the client wraps transport errors in several types, some as plain RuntimeError
        if explanation := _explain(error):
            raise VqaxError(f"hf://{repo}: {explanation}") from None
        raise


def _explain(error: BaseException | None) -> str | None:
    while error:
        if isinstance(error, errors.HfHubHTTPError):
            status, said = error.response.status_code, (error.server_message or "").strip().rstrip(".")
            over_quota = status in (402, 413, 507) or any(word in said.lower() for word in ("quota", "storage limit"))
            remedy = (
                "Free some space, or raise the quota." if over_quota else _REMEDIES.get(status, "Run again to resume.")
            )
            return f"the Hub answered {status}{f' ({said})' if said else ''}. {remedy}"
        if isinstance(error, errors.HFValidationError | errors.LocalTokenNotFoundError):
            return str(error)
        if isinstance(error, ConnectionError) or type(error).__module__.startswith(("httpx", "hf_xet")):
            return (
                f"cannot reach the Hub: {error or type(error).__name__}. Check the connection, and run again to resume."
            )
        error = error.__cause__
    return None
