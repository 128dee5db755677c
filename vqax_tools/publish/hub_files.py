"""Reading the files of one commit on the Hub."""

import tempfile
from pathlib import Path

from huggingface_hub import HfApi, errors, get_session, hf_hub_url
from huggingface_hub.hf_api import RepoFile
from huggingface_hub.utils import build_hf_headers, hf_raise_for_status  # type: ignore[attr-defined]

from vqax_tools.errors import VqaxError

_TIMEOUT_SECONDS = 60


class CommitFiles:
    """The `RemoteFiles` of a commit. Unlike a branch or a tag, its id cannot come to mean something else."""

    def __init__(self, api: HfApi, repo: str, commit: str, name: str) -> None:
        self.label = f"hf://{repo} at {name}"
        self.commit = commit
        self._api = api
        self._repo = repo

    def listing(self) -> dict[str, RepoFile]:
        """All files, by their path."""
        entries = self._api.list_repo_tree(self._repo, repo_type="dataset", revision=self.commit, recursive=True)
        return {entry.path: entry for entry in entries if isinstance(entry, RepoFile)}

    def read(self, path: str) -> bytes | None:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "file")
            return file.read_bytes() if self.download(path, file) else None

    def read_range(self, path: str, start: int, end: int) -> bytes:
        url = hf_hub_url(self._repo, path, repo_type="dataset", revision=self.commit, endpoint=self._api.endpoint)
        headers = build_hf_headers() | {"Range": f"bytes={start}-{end - 1}"}
        response = get_session().get(url, headers=headers, timeout=_TIMEOUT_SECONDS)
        if response.status_code == 404:
            raise VqaxError(f"{self.label}: {path} is missing.")
        hf_raise_for_status(response)
        is_whole_file = response.status_code == 200  # a server is free to ignore the range
        return response.content[start:end] if is_whole_file else response.content

    def download(self, path: str, target: Path) -> bool:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            try:
                fetched = self._api.hf_hub_download(
                    self._repo, path, repo_type="dataset", revision=self.commit, local_dir=folder
                )
            except errors.RemoteEntryNotFoundError:
                return False
            Path(fetched).replace(target)
        return True
