"""Reading a release, column by column, so that nobody pays for photos they do not need."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from vqax_tools.errors import VqaxError, require_choice
from vqax_tools.files import PathLike, file_sha256
from vqax_tools.parallel import thread_map
from vqax_tools.release.manifest import MANIFEST, Part, combined_digest, decode_manifest
from vqax_tools.schema import COLUMNS, EXPLAINED, TEXT_COLUMNS, Dataset, Row

_REMEDY = "Rebuild the release, or pull it again."


class Release:
    """A release folder.

    >>> rows = list(Release("release").rows("vqa-x", "test"))  # doctest: +SKIP
    """

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        if not (self.path / MANIFEST).is_file():
            raise VqaxError(f"{path} is not a release: it has no {MANIFEST}. Make one with `vqax-tools build`.")
        self.manifest = decode_manifest((self.path / MANIFEST).read_bytes(), self.path / MANIFEST)

    @property
    def digest(self) -> str:
        return self.manifest.digest

    def parts(self, dataset: str | None = None) -> list[Part]:
        return [part for part in self.manifest.parts if dataset in (None, part.dataset)]

    @property
    def explained_datasets(self) -> list[Dataset]:
        return [dataset for dataset in EXPLAINED if self.parts(dataset)]

    def has(self, dataset: str, split: str) -> bool:
        return any(part.split == split for part in self.parts(dataset))

    def part(self, dataset: str, split: str) -> Part:
        for part in self.parts(dataset):
            if part.split == split:
                return part
        raise VqaxError(f"{self.path} has no {dataset}/{split}. It has {', '.join(p.name for p in self.parts())}.")

    def choose_dataset(self, dataset: Dataset | None, split: str | None = None) -> Dataset:
        """The dataset asked for, or the only explained one that fits."""
        if dataset:
            candidates = [dataset] if self.parts(dataset) else []
        else:
            candidates = [name for name in EXPLAINED if any(split in (None, p.split) for p in self.parts(name))]
        if len(candidates) > 1:
            raise VqaxError(f"{self.path} holds both vqa-x and act-x. Choose one with --dataset.")
        if not candidates:
            wanted = f"{dataset or 'vqa-x or act-x'}{f' {split} split' if split else ''}"
            raise VqaxError(f"{self.path} has no {wanted}. It has {', '.join(p.name for p in self.parts())}.")
        return candidates[0]

    def file(self, relative: str) -> Path:
        path = self.path / relative
        if not path.resolve().is_relative_to(self.path.resolve()):
            raise VqaxError(f"{path} is a link that leaves the release. Replace it with the file itself.")
        return path

    def batches(self, part: Part, columns: Iterable[str], *, pointing: bool = False) -> Iterator[pa.RecordBatch]:
        """Arrow batches of `columns`; with `pointing`, only of the rows that have masks."""
        wanted = [name for name in columns if name != "image" or part.embedded]
        heavy = "image" in wanted or "masks" in wanted
        for shard in part.shards:
            if pointing and not shard.pointing:
                continue
            try:
                with pq.ParquetFile(self.file(shard.path), page_checksum_verification=True, pre_buffer=False) as file:
                    if file.metadata.num_rows != shard.rows:
                        raise OSError(f"it has {file.metadata.num_rows:,} rows, not {shard.rows:,}")
                    yield from file.iter_batches(100 if heavy else 8192, columns=wanted, use_threads=False)
            except (pa.ArrowException, OSError) as error:
                raise VqaxError(f"{self.path / shard.path} cannot be read: {error}. {_REMEDY}") from None

    def rows(
        self, dataset: str, split: str, columns: Iterable[str] = TEXT_COLUMNS, *, pointing: bool = False
    ) -> Iterator[Row]:
        """Rows with `id` and `columns` filled in. By default that is everything but the image and the masks."""
        for name in (wanted := {"id", *columns}):
            require_choice("column", name, COLUMNS)
        for batch in self.batches(self.part(dataset, split), filter(wanted.__contains__, COLUMNS), pointing=pointing):
            for values in batch.to_pylist():
                if "image" in values:
                    values["image"] = values["image"] and values["image"]["bytes"]
                if values.get("masks"):
                    values["masks"] = [mask["bytes"] for mask in values["masks"]]
                yield Row(**values)

    def damage(self, paths: Iterable[str] | None = None) -> list[str]:
        """How the files, by default all of them, differ from what the manifest says."""
        files = self.manifest.files

        def inspect(relative: str) -> str | None:
            if not (path := self.file(relative)).is_file():
                return f"{relative} is missing"
            intact = path.stat().st_size == files[relative].size and file_sha256(path) == files[relative].sha256
            return None if intact else f"{relative} does not match its SHA-256"

        problems = [problem for problem in thread_map(inspect, files if paths is None else paths) if problem]
        if combined_digest((path, files[path].sha256) for path in self.manifest.shard_paths) != self.digest:
            problems.append(f"{MANIFEST} does not match its own content digest")
        return problems

    def verify(self, paths: Iterable[str] | None = None) -> None:
        if problems := self.damage(paths):
            raise VqaxError(f"{self.path} is damaged: {'; '.join(problems[:5])}. {_REMEDY}")


def open_release(release: "Release | PathLike") -> Release:
    return release if isinstance(release, Release) else Release(release)
