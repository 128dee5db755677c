"""The Hugging Face Hub: one atomic commit, then a tag on it."""

import dataclasses
import fnmatch
from collections.abc import Iterator
from contextlib import contextmanager

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, errors

from vqax_tools.errors import VqaxError
from vqax_tools.io.proxies import tidy_proxy_settings
from vqax_tools.publish.hub_card import with_text_from_the_hub
from vqax_tools.publish.hub_errors import explain
from vqax_tools.publish.hub_files import CommitFiles
from vqax_tools.publish.hub_history import require_harmless_history
from vqax_tools.publish.package import Package, with_document
from vqax_tools.publish.store import Delivery, Published, needs_public, release_among, tag_taken
from vqax_tools.release.manifest import CARD, MANIFEST, VALIDATION


@contextmanager
def hub_store(repo: str) -> Iterator["HubStore"]:
    """Failures inside the block come out as `VqaxError`."""
    tidy_proxy_settings()
    try:
        yield HubStore(repo)
    except VqaxError:
        raise
    except Exception as error:  # the client raises many types, some as plain as RuntimeError
        explanation = explain(error)
        if not explanation:
            raise
        raise VqaxError(f"hf://{repo}: {explanation}") from None


class HubStore:
    """The `Store` of a dataset repository."""

    how_to_erase = (
        "The repository's history holds them too, even if those tags are deleted. To erase them, publish to a new "
        "repository and delete this one."
    )

    def __init__(self, repo: str) -> None:
        self._api = HfApi(library_name="vqax-tools")
        self._given_name = repo
        try:
            # The old name of a renamed repository leads to it, but creating that name would make a second one.
            self._repo = self._api.dataset_info(repo).id
            self._exists = True
        except errors.RepositoryNotFoundError:
            self._repo = repo
            self._exists = False
        self.address = f"hf://{self._repo}"

    def tags(self) -> list[str]:
        if not self._exists:
            return []
        return [ref.name for ref in self._api.list_repo_refs(self._repo, repo_type="dataset").tags]

    def published(self, tag: str) -> Published | None:
        files = self._files_at(tag)
        return release_among(files) if files else None

    def files_url(self, tag: str) -> str:
        return f"{self._api.endpoint}/datasets/{self._repo}/resolve/{tag}/"

    def send(self, package: Package, tag: str, *, public: bool) -> Delivery:
        if self._files_at(tag):
            raise tag_taken(self.address, tag)
        if not self._exists:
            self._api.create_repo(self._repo, repo_type="dataset", private=True, exist_ok=True)
            self._exists = True
        must_open = self._must_open(public=public)

        head = self._files_at("main")
        if not head:
            raise VqaxError(f"{self.address} has no branch main. Create it, or publish to a new repository.")
        present = set(head.listing())
        last_release = release_among(head) if MANIFEST in present else None
        stale = self._stale_files(package, present, last_release)
        notes = self._renaming_notes()
        card = with_text_from_the_hub(package.card, head, last_release, self) if CARD in present else package.card
        if card != package.card:
            manifest = with_document(package.folder, package.manifest, CARD, card.encode())
            package = dataclasses.replace(package, manifest=manifest)
            notes.append(f"The edits that were made to {CARD} on the Hub were kept.")

        # Photos that are meant to be public come after opening. Otherwise an interrupted run could never finish,
        # since a repository with photos in its history is not opened.
        if must_open and package.has_photos:
            self._open()
        self._commit(package, tag, stale, parent=head.commit)
        if must_open and not package.has_photos:
            self._must_open(public=public)  # others may have committed during the upload
            self._open()
        return Delivery(public, notes)

    def confirm(self, package: Package, tag: str, earlier: Published, *, public: bool) -> Delivery:
        """A commit cannot lose files, so there is nothing to mend."""
        if self._must_open(public=public):
            self._open()
        return Delivery(public, self._renaming_notes())

    def _files_at(self, revision: str) -> CommitFiles | None:
        if not self._exists:
            return None
        try:
            commit = self._api.dataset_info(self._repo, revision=revision).sha
        except errors.RevisionNotFoundError:
            return None
        return CommitFiles(self._api, self._repo, commit, revision) if commit else None

    def _renaming_notes(self) -> list[str]:
        if self._repo == self._given_name:
            return []
        return [f"hf://{self._given_name} is now called {self.address}."]

    def _must_open(self, *, public: bool) -> bool:
        """Whether the repository is still to be opened. One that is too open, or must stay closed, is refused."""
        is_private = self._api.dataset_info(self._repo).private
        if not is_private and not public:
            raise needs_public(self.address)
        if is_private and public:
            require_harmless_history(self._api, self._repo)
            return True
        return False

    def _open(self) -> None:
        self._api.update_repo_settings(self._repo, repo_type="dataset", private=False)

    def _stale_files(self, package: Package, present: set[str], last_release: Published | None) -> list[str]:
        """Our files that the new release lacks. Others' files stay, and so must not be replaced or loaded as rows."""
        ours = {*last_release.manifest.files, MANIFEST, VALIDATION} if last_release else set()
        needed = [*package.files, VALIDATION, *(f"{part.name}-*.parquet" for part in package.manifest.parts)]
        for path in sorted(present - ours - {CARD}):
            if any(fnmatch.fnmatchcase(path, pattern) for pattern in needed):
                raise VqaxError(f"{self.address} has a {path} that is not ours and is in the way. Move it first.")
        return sorted((ours & present) - package.files.keys())

    def _commit(self, package: Package, tag: str, stale: list[str], parent: str) -> None:
        deletions = [CommitOperationDelete(path) for path in stale]
        additions = [CommitOperationAdd(path, file) for path, file in package.files.items()]
        commit = self._api.create_commit(
            self._repo,
            [*deletions, *additions],
            commit_message=f"Release {tag}",
            commit_description=f"Content digest {package.manifest.digest}",
            repo_type="dataset",
            parent_commit=parent,
        )
        package.source.verify()  # a shard that was written to during the upload must not get the tag
        self._api.create_tag(self._repo, repo_type="dataset", tag=tag, revision=commit.oid, exist_ok=True)
        tagged = self.published(tag)
        if not tagged or tagged.manifest.digest != package.manifest.digest:
            raise tag_taken(self.address, tag)
