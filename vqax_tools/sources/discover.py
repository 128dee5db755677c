"""Finding what each file among `--sources` is, by its upstream name."""

import hashlib
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path, PurePosixPath

from vqax_tools.errors import VqaxError
from vqax_tools.files import cache_folder, write_file
from vqax_tools.images import IMAGE_SUFFIXES, image_key
from vqax_tools.release.manifest import MANIFEST, SourceEntry, decode_manifest, is_manifest
from vqax_tools.release.read import Release
from vqax_tools.schema import SPLITS
from vqax_tools.sources.archives import SourceFile, is_archive, on_disk, walk

GENERATED_MARKER = "vqax-generated.txt"
CAMPAIGN_SETTINGS, CAMPAIGN_RESULTS = "campaign.toml", "campaign-results.json"
OUTDATED_MARKER = "vqax-outdated.txt"
"""Beside a campaign's results while it has saved work that they lack."""

_SPLIT = "(train|val|test)"
_ROLES = {
    rf"{_SPLIT}_exp_anno\.json": "vqa-x/authors/{}",
    rf"exp_{_SPLIT}_split\.json": "act-x/authors/{}",
    rf"vqax_{_SPLIT}\.json": "vqa-x/nlxgpt/{}",
    rf"actx_{_SPLIT}\.json": "act-x/nlxgpt/{}",
    r"v2_openended_mscoco_(train|val)2014_questions\.json": "questions/{}",
    r"v2_mscoco_(train|val)2014_annotations\.json": "answers/{}",
    r"v2_mscoco_(train|val)2014_complementary_pairs\.json": "pairs/{}",
    r"(captions|instances)_(?!.*(?:result|pred))(.+)\.json": "coco/{}/{}",
    r"mpii_human_pose_v1_u12_\d\.mat": "mpii",
    r"(.*description.*\.(?:csv|tsv|jsonl|parquet|xlsx?)|.*descriptions.*\.json)": "descriptions/{}",
    re.escape(GENERATED_MARKER): "generated",
}


class Sources:
    """The files of a build, by role. Use it as a context manager: archives stay open until it closes."""

    def __init__(self, out: Path | None = None) -> None:
        self.releases: list[Release] = []
        self.campaigns: list[SourceFile] = []
        self.outdated: list[SourceFile] = []
        self.photos: dict[str, list[SourceFile]] = defaultdict(list)
        self.masks: dict[str, list[SourceFile]] = defaultdict(list)
        self._roles: dict[str, list[SourceFile]] = defaultdict(list)
        self._digests: dict[str, Future[str]] = {}
        self._out = out.resolve() if out else None
        self._stack = ExitStack()
        self._hasher = self._stack.enter_context(ThreadPoolExecutor(1))

    def __enter__(self) -> "Sources":
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def add(self, path: Path, *, only_photos: bool = False) -> None:
        if not path.exists():
            raise VqaxError(f"{path} does not exist. Check the path.")
        files = list(walk(path, self._stack, lambda folder: only_photos or self._enter(folder, named=folder == path)))
        files = [file for file in files if not only_photos or file.name.lower().endswith(IMAGE_SUFFIXES)]
        known = [self._classify(file, files) for file in files]
        if path.is_file() and not is_archive(path.name) and not any(known):
            raise VqaxError(
                f"{path} does not have the name of any source. Give it its upstream name (docs/building.md)."
            )

    def photos_of(self, file_name: str) -> list[SourceFile]:
        """Claimants with the photo's own ending, if any: COCO's segmentations are PNGs with the photos' names."""
        files, ending = self.photos.get(image_key(file_name), []), PurePosixPath(file_name).suffix.lower()
        return [file for file in files if file.label.lower().endswith(ending)] or files

    def masks_of(self, row_id: str, dataset: str, split: str) -> list[SourceFile]:
        """Claimants that do not lie in the folder of another split or dataset."""
        other = "act-?x" if dataset == "vqa-x" else "vqa-?x"
        splits = "|".join(name for name in SPLITS if name != split)
        elsewhere = re.compile(rf"/{other}/visual/|/({splits})/[^/]+$", re.IGNORECASE)
        return [file for file in self.masks.get(row_id, ()) if not elsewhere.search(file.label)]

    def has(self, role: str) -> bool:
        return role in self._roles

    def roles(self, prefix: str) -> list[str]:
        return sorted(role for role in self._roles if role.startswith(prefix))

    def read(self, role: str) -> tuple[bytes, str]:
        """The content and the label of the file that has this role."""
        files = self._roles[role]
        data = read_agreed(files)
        self._digests[role] = self._hasher.submit(lambda: hashlib.sha256(data).hexdigest())  # while it is parsed
        return data, files[0].label

    def entries(self, roles: Iterable[str]) -> list[SourceEntry]:
        """For the manifest: the digests of those of `roles` that were read."""
        names = {role: min(file.name for file in self._roles[role]) for role in roles if role in self._digests}
        return [SourceEntry(name, self._digests[role].result()) for role, name in names.items()]

    def _enter(self, folder: Path, named: bool) -> bool:
        if folder.resolve() == self._out and not named:
            return False  # or a build inside its sources would feed on its own output
        if (folder / MANIFEST).is_file() and is_manifest((folder / MANIFEST).read_bytes()):
            self.releases.append(Release(folder))
            return False
        return True

    def _classify(self, file: SourceFile, neighbours: Sequence[SourceFile]) -> bool:
        name = file.name.lower()
        if name.endswith(IMAGE_SUFFIXES):
            self.photos[image_key(name)].append(file)
        elif name.endswith((".npy", ".npz")):
            if not re.search(r"/(att_maps|ans-att|exp-att)/[^/]+$", file.label):
                self.masks[file.name[:-4]].append(file)
        elif name == CAMPAIGN_RESULTS:
            self.campaigns.append(file)
        elif name == OUTDATED_MARKER:
            self.outdated.append(file)
        elif name == MANIFEST and is_manifest(file.read()):
            self.releases.append(self._unpack_release(file, neighbours))
        else:
            for pattern, role in _ROLES.items():
                if match := re.fullmatch(pattern, name):
                    self._roles[role.format(*match.groups())].append(file)
                    return True
            return False
        return True

    def _unpack_release(self, manifest: SourceFile, neighbours: Sequence[SourceFile]) -> Release:
        folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory(dir=cache_folder("scratch"))))
        prefix = manifest.label.removesuffix(manifest.name)
        wanted = {prefix + path: path for path in decode_manifest(manifest.read(), manifest.label).files}
        for file in (manifest, *(file for file in neighbours if file.label in wanted)):
            write_file(folder / wanted.get(file.label, MANIFEST), file.read())
        return Release(folder)

    def add_photo(self, file_name: str, path: Path) -> None:
        self.photos[image_key(file_name)].append(on_disk(path))


class Conflict(VqaxError):
    """Two sources disagree. `--skip-invalid` does not hide this."""


def read_agreed(files: Sequence[SourceFile]) -> bytes:
    """The content that all claimants of one role share."""
    data = files[0].read()
    for other in files[1:]:
        if other.read() != data:
            raise Conflict(f"{files[0].label} and {other.label} differ but stand for one file. Supply only one.")
    return data
