"""Reading a release, column by column, so that nobody pays for photos they do not need."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pyarrow as pa

from vqax_tools.errors import VqaxError, require_choice
from vqax_tools.io.files import PathLike
from vqax_tools.io.parallel import thread_map
from vqax_tools.release import frames
from vqax_tools.release.arrow_rows import to_rows
from vqax_tools.release.columns import arrow_schema, columns
from vqax_tools.release.manifest import MANIFEST, Part, combined_digest
from vqax_tools.release.opening import open_files, read_card
from vqax_tools.release.shard_file import REMEDY, ShardFile
from vqax_tools.schema import COLUMNS, TEXT_COLUMNS, DatasetInfo, Row

if TYPE_CHECKING:
    import datasets
    import pandas

_ROWS_PER_BATCH_WITH_IMAGES = 100
_ROWS_PER_BATCH_OF_TEXT = 8192


class Release:
    """One version of a release folder, from the first read to the last, whatever is built there meanwhile.

    All that is read from a shard is first verified against the manifest. The shards stay open until `close`, the
    end of a `with` block, or the last reference to the release.

    Args:
        path: The release's folder.

    Raises:
        VqaxError: The folder is not a release, or is of a newer format version.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self._files = open_files(self.path)
        self.manifest = self._files.manifest

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        """Open files cannot be sent to another process, such as a DataLoader's worker. It opens them anew."""
        return _reopen, (self.path.absolute(), self.digest)

    def close(self) -> None:
        for shard in self._files.shards.values():
            shard.close()

    # What it holds

    @property
    def digest(self) -> str:
        """The SHA-256 that stands for all its rows."""
        return self.manifest.digest

    def info(self, dataset: str) -> DatasetInfo:
        """What the manifest says about one of its datasets."""
        if not self.parts(dataset):
            raise self._lacks(dataset)
        return self.manifest.info(dataset)

    @property
    def explained_datasets(self) -> list[str]:
        """The names of its datasets, without the pools."""
        return [info.name for info in self.manifest.datasets if not info.is_pool]

    @property
    def pools(self) -> list[str]:
        """The names of its pools of rows that nobody has explained yet."""
        return [info.name for info in self.manifest.datasets if info.is_pool]

    def pool_for(self, dataset: str) -> str | None:
        """The name of the pool whose rows join `dataset` once they are explained, if the release has one."""
        return next((info.name for info in self.manifest.datasets if info.pool_of == dataset), None)

    def parts(self, dataset: str | None = None) -> list[Part]:
        """The splits of `dataset`, or of all datasets."""
        return [part for part in self.manifest.parts if dataset in (None, part.dataset)]

    def has(self, dataset: str, split: str) -> bool:
        return any(part.split == split for part in self.parts(dataset))

    def part(self, dataset: str, split: str) -> Part:
        for part in self.parts(dataset):
            if part.split == split:
                return part
        raise self._lacks(f"{dataset}/{split}")

    def choose_dataset(self, dataset: str | None, split: str | None = None) -> str:
        """The dataset asked for, or else the only explained one, or the only one that has `split`."""
        if dataset:
            return self.info(dataset).name
        candidates = [name for name in self.explained_datasets if split is None or self.has(name, split)]
        if len(candidates) > 1:
            raise VqaxError(f"{self.path} holds {' and '.join(candidates)}. Choose one with --dataset.")
        if not candidates:
            raise self._lacks(f"explained {split} split" if split else "explained dataset")
        return candidates[0]

    def _lacks(self, what: str) -> VqaxError:
        held = ", ".join(part.name for part in self.parts())
        return VqaxError(f"{self.path} has no {what}. It has {held}.")

    # Its rows

    def rows(
        self, dataset: str, split: str, columns: Iterable[str] = TEXT_COLUMNS, *, pointing: bool = False
    ) -> Iterator[Row]:
        """Read a split, row by row.

        Args:
            dataset: Such as "vqa-x".
            split: "train", "val" or "test".
            columns: The fields to fill in, besides `id`. By default all but the image and the masks.
            pointing: Read only the rows that have masks.

        Raises:
            VqaxError: There is no such split or column, or a shard is not the one that the manifest lists.
        """
        for batch in self.batches(self.part(dataset, split), ["id", *columns], pointing=pointing):
            yield from to_rows(batch)

    def batches(self, part: Part, columns: Iterable[str], *, pointing: bool = False) -> Iterator[pa.RecordBatch]:
        """Like `rows`, as Arrow batches. The name "extra" stands for all columns that only this dataset has."""
        names = self.schema(part, columns).names
        reads_photos = "image" in names
        batch_size = _ROWS_PER_BATCH_WITH_IMAGES if reads_photos or "masks" in names else _ROWS_PER_BATCH_OF_TEXT
        paths = [shard.path for shard in part.shards if shard.pointing or not pointing]
        self.verify(paths, photos=reads_photos)
        for path in paths:
            with self.shard(path).parquet(photos=reads_photos) as file:
                yield from file.iter_batches(batch_size, columns=names, use_threads=False)

    def schema(self, part: Part, names: Iterable[str] = COLUMNS) -> pa.Schema:
        """The Arrow schema of these columns of a split. A linked split has no `image`."""
        info = self.info(part.dataset)
        extra_names = [column.name for column in info.extra_columns]
        wanted = set(names)
        for name in wanted:
            require_choice("column", name, [*COLUMNS, *extra_names])
        if "extra" in wanted:
            wanted.update(extra_names)
        return arrow_schema(column for column in columns(info, part.embedded) if column.name in wanted)

    def to_pandas(
        self, dataset: str, split: str, columns: Iterable[str] = TEXT_COLUMNS, *, pointing: bool = False
    ) -> "pandas.DataFrame":
        """A split as a DataFrame. The arguments and errors are those of `rows`."""
        part = self.part(dataset, split)
        schema = self.schema(part, ["id", *columns])
        batches = self.batches(part, schema.names, pointing=pointing)
        return frames.to_pandas(batches, schema)

    def to_dataset(
        self, dataset: str, split: str, columns: Iterable[str] = COLUMNS, *, pointing: bool = False
    ) -> "datasets.Dataset":
        """A split as a `datasets.Dataset`, by default with its photos and masks, which it decodes to Pillow images.

        Like `load_dataset`, it copies the rows once into the cache and maps them from there, so they take no memory.
        The arguments and errors are those of `rows`.
        """
        part = self.part(dataset, split)
        schema = self.schema(part, ["id", *columns])
        batches = self.batches(part, schema.names, pointing=pointing)
        shard_digests = [self.manifest.files[shard.path].sha256 for shard in part.shards]
        return frames.to_dataset(batches, schema, split, identity=repr([shard_digests, schema.names, pointing]))

    @staticmethod
    def collate(examples: Sequence[Mapping[str, Any] | Row]) -> dict[str, list[Any]]:
        """A `collate_fn` for torch's DataLoader, whose own fails on images, nulls and lists of different lengths.

        >>> Release.collate([{"id": "1", "explanations": ["a", "b"]}, {"id": "2", "explanations": ["c"]}])
        {'id': ['1', '2'], 'explanations': [['a', 'b'], ['c']]}
        """
        return frames.collate(examples)

    # Its files

    def shard(self, relative_path: str) -> ShardFile:
        return self._files.shards[relative_path]

    def is_current(self) -> bool:
        """Whether the folder still holds this version."""
        with suppress(OSError):
            return (self.path / MANIFEST).read_bytes() == self._files.manifest_bytes
        return False

    def card(self) -> bytes | None:
        """Its README.md, with the latest edits that people have made to this version's."""
        latest = read_card(self.path)
        return latest if self.is_current() else self._files.card

    def damage(self, paths: Iterable[str] | None = None, *, photos: bool = True) -> list[str]:
        """How the shards at `paths`, by default all, differ from what the manifest says."""
        paths = self.manifest.shard_paths if paths is None else list(paths)
        problems = thread_map(lambda path: self.shard(path).problem(photos=photos), paths)
        return self._describe(dict(zip(paths, problems, strict=True)))

    def verify(self, paths: Iterable[str] | None = None, *, photos: bool = True) -> None:
        """Raise a `VqaxError` if there is any `damage`."""
        self._refuse(self.damage(paths, photos=photos))

    def verify_sizes(self) -> None:
        """Raise a `VqaxError` if any shard is missing or has another size. This reads none of them."""
        problems = {path: shard.size_problem() for path, shard in self._files.shards.items()}
        self._refuse(self._describe(problems))

    def _describe(self, problem_of_shard: Mapping[str, str | None]) -> list[str]:
        sentences = [f"{path} {problem}" for path, problem in problem_of_shard.items() if problem]
        listed = [(path, self.manifest.files[path].sha256) for path in self.manifest.shard_paths]
        if combined_digest(listed) != self.digest:
            sentences.append(f"{MANIFEST} does not match its own content digest")
        return sentences

    def _refuse(self, damage: list[str]) -> None:
        if damage:
            raise VqaxError(f"{self.path} is damaged: {'; '.join(damage[:5])}. {REMEDY}")


def open_release(release: Release | PathLike) -> Release:
    """The release that a command was given, by folder or already open. One that lacks a shard is refused."""
    opened = release if isinstance(release, Release) else Release(release)
    opened.verify_sizes()
    return opened


def _reopen(path: Path, digest: str) -> Release:
    release = Release(path)
    if release.digest != digest:
        raise VqaxError(f"{path} was rebuilt since it was opened, so another process cannot read that version.")
    return release
