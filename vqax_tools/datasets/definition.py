"""What `build` needs to be told about a dataset. docs/extending.md has an example."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from vqax_tools.datasets.source_files import SourceFiles
from vqax_tools.io.archives import SourceFile
from vqax_tools.release.manifest import Finding, Rejection, SourceEntry
from vqax_tools.schema import SPLITS, DatasetInfo, Row, Split


class RemoteFile(NamedTuple):
    """A file at `base` + `path`. A mirror serves it at the same `path`."""

    base: str
    path: str
    sha256: str | None = None
    """None only for photos, whose collections publish no digests."""
    is_optional: bool = False
    """Whether the build goes on, with a note, if the file cannot be had."""


class Masks(NamedTuple):
    pngs: list[bytes]
    size: tuple[int, int]
    """Width and height."""
    were_scaled: bool
    source_sha256: str
    """Of what they were made from, for the manifest."""


class MaskSource(NamedTuple):
    """Something that holds masks of one row, such as a file. It is read only once the photo's size is known."""

    label: str
    read: Callable[[tuple[int, int] | None], Masks]
    """Takes the photo's width and height, if any source gives them. An error continues "the mask ..."."""
    files: Sequence[SourceFile] = ()
    """Those that `read` will open."""


class RowMedia(NamedTuple):
    """The photo and the masks of a row, where its reader knows better than a search by name."""

    photos: Sequence[SourceFile]
    """All files that stand for the photo. They must turn out to be the same."""
    masks: Sequence[MaskSource]


@dataclass(frozen=True)
class SplitRows:
    """What a dataset's reader returns. Rows name their photo in `image_file`; `build` finds and attaches it."""

    rows: Mapping[str, Row]
    """By id."""
    origin: str = ""
    """The file that they are from, for messages."""
    sources: Sequence[SourceEntry] = ()
    """The files that were read, for the manifest."""
    rejected: Sequence[Rejection] = ()
    findings: Sequence[Finding] = ()
    media: Mapping[str, RowMedia] = field(default_factory=dict)
    """By id."""
    origin_of: Mapping[str, str] = field(default_factory=dict)
    """By id: a more exact place than `origin`, such as a line."""


def _no_source(files: SourceFiles, split: Split) -> bool:
    return False


def _no_rows(files: SourceFiles, split: Split) -> SplitRows:
    return SplitRows({})


def _unchanged(files: SourceFiles, split: Split, rows: Mapping[str, Row]) -> SplitRows:
    return SplitRows(rows)


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """With nothing but `info`, this describes a dataset whose rows come from an earlier release."""

    info: DatasetInfo
    """All that later steps know about it. `build` copies this into the manifest."""
    splits: Sequence[Split] = SPLITS
    file_roles: Mapping[str, str] = field(default_factory=dict)
    """A pattern for each of its file names, in lower case, and the role under which its reader asks for that file.
    Each `{}` in a role is filled with a group of the pattern."""
    offers: Callable[[SourceFiles, Split], bool] = _no_source
    """Whether the files hold rows of a split."""
    read: Callable[[SourceFiles, Split], SplitRows] = _no_rows
    add_photo_facts: Callable[[SourceFiles, Split, Mapping[str, Row]], SplitRows] = _unchanged
    """Adds sizes, licences and the like, to rows from any source: its own files, a release or a campaign."""
    files_needed: Callable[[Split], str] = lambda split: "a release that holds it"
    """The end of the sentence "Give --sources ..."."""
    downloads: Callable[[SourceFiles, Split], list[RemoteFile]] | None = None
    """The annotation files that a split needs and the sources lack."""
    photo_download: Callable[[Row], RemoteFile | None] | None = None
