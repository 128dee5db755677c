"""Replacing the file names of people's own photos, which can be as telling as Jane_Doe_1984-03-02.jpg.

A photo is named after the digest of its original file instead. That is the same in every split and every
publication, and lets `pull --photos` find the file by its content. The old name is also replaced wherever it has
spread: in row ids, findings, sources and the validation report. Questions, answers and explanations never change.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from msgspec.structs import replace

from vqax_tools.errors import VqaxError, counted, first_few
from vqax_tools.io.photo_names import anonymous_image_id, file_stem
from vqax_tools.release.manifest import Correction, Finding, Part
from vqax_tools.release.read import Release
from vqax_tools.release.validation import Validation
from vqax_tools.schema import MAX_ID_LENGTH, Row

_ANONYMOUS_STEM = re.compile(r"photo-[0-9a-f]{16}")
_MIN_DISTINCTIVE_LENGTH = 5


class _PrivatePhoto(NamedTuple):
    image_id: str
    image_file: str
    sha256: str

    @property
    def new_id(self) -> str:
        return anonymous_image_id(self.sha256)

    @property
    def new_file(self) -> str:
        ending = self._base_name.removeprefix(file_stem(self._base_name))
        return self.new_id + ending.lower()

    @property
    def old_names(self) -> list[str]:
        """All forms of the name, longest first. A campaign adds the start of the digest to the user's name."""
        stem = file_stem(self._base_name)
        names = {self.image_file, self._base_name, self.image_id, stem, stem.removesuffix(f"-{self.sha256[:8]}")}
        return sorted(names - {""}, key=lambda name: (-len(name), name))

    @property
    def replacements(self) -> dict[str, str]:
        """New names by old ones, for texts. There, a plain word or a small number may well mean something else."""
        replacements = {self.image_file: self.new_file}
        for name in self.old_names:
            is_plain_word = name.isalpha() and name.islower()
            if len(name) >= _MIN_DISTINCTIVE_LENGTH and not is_plain_word:
                replacements.setdefault(name, self.new_id)
        return replacements

    @property
    def _base_name(self) -> str:
        return self.image_file.replace("\\", "/").rpartition("/")[2]


class _RenamedRow(NamedTuple):
    new_id: str
    photo: _PrivatePhoto


@dataclass(frozen=True)
class Renaming:
    """The new names for one release. An empty one changes nothing."""

    rows: dict[str, dict[str, _RenamedRow]] = field(default_factory=dict)
    """By the name of the split, such as "vqa-x/test", and then by the old id: the rows whose photo is renamed."""
    new_ids: dict[str, str] = field(default_factory=dict)
    """For findings, which do not say whether they list the ids of rows or of images."""
    withheld_ids: frozenset[str] = frozenset()
    """Those of rejected rows. Their photos are unknown, so we cannot tell whether they are made from a name."""

    @cached_property
    def photos(self) -> set[_PrivatePhoto]:
        photos: set[_PrivatePhoto] = set()
        for rows in self.rows.values():
            photos.update(row.photo for row in rows.values())
        return photos

    @cached_property
    def _replacements(self) -> dict[str, str]:
        """Those of all photos. Longer names come first, so that IMG_10 is not taken for IMG_1."""
        pairs = [pair for photo in self.photos for pair in photo.replacements.items()]
        return dict(sorted(pairs, key=lambda pair: (-len(pair[0]), pair)))

    @property
    def changed_row_ids(self) -> int:
        count = 0
        for rows in self.rows.values():
            count += sum(row.new_id != old_id for old_id, row in rows.items())
        return count

    def row(self, part: Part, row: Row) -> Row:
        """The row as it goes out. If nothing in it is renamed, that is the very same object."""
        if row.complement_id and self._row_id(part.name, row.complement_id) != row.complement_id:
            row = replace(row, complement_id=self._row_id(part.name, row.complement_id))
        renamed = self.rows.get(part.name, {}).get(row.id)
        if not renamed:
            return row
        photo = renamed.photo
        return replace(
            row,
            id=renamed.new_id,
            image_id=photo.new_id,
            image_file=photo.new_file,
            image_url=None,  # it would end in the name
            video_id=_replaced(row.video_id, photo.replacements),
            extra={column: _replaced(value, photo.replacements) for column, value in row.extra.items()},
        )

    def part(self, part: Part) -> Part:
        """The manifest's entry for a split, with its findings and sources renamed."""
        findings = [self.finding(finding) for finding in part.findings]
        if part.name not in self.rows:
            return replace(part, findings=findings)
        # The digest of all photos, or of all masks, covers their names, and so would confirm a guess at one.
        files = [source for source in part.sources if source.name not in ("photos", "masks")]
        sources = [replace(source, name=_replaced(source.name, self._replacements)) for source in files]
        return replace(part, findings=findings, sources=sources)

    def finding(self, finding: Finding) -> Finding:
        message = _replaced(finding.message, self._replacements)
        ids = [self.new_ids.get(old_id, old_id) for old_id in finding.ids if old_id not in self.withheld_ids]
        return replace(finding, message=message, ids=ids)

    def corrections(self, corrections: list[Correction]) -> list[Correction]:
        """A dropped row's photo is unknown, so its id is withheld, as a rejected row's is."""
        dropped = {(entry.dataset, entry.id) for entry in corrections if entry.action == "drop" and not entry.column}
        renamed_datasets = {part_name.partition("/")[0] for part_name in self.rows}
        renamed = []
        for entry in corrections:
            row_id = self._row_id(f"{entry.dataset}/{entry.split}", entry.id)
            if (entry.dataset, entry.id) in dropped and entry.dataset in renamed_datasets and not entry.id.isdigit():
                row_id = "withheld"
            renamed.append(replace(entry, id=row_id, reason=_replaced(entry.reason, self._replacements)))
        return renamed

    def validation(self, report: Validation) -> Validation:
        results = []
        for result in report.datasets:
            suspects = []
            for suspect in result.suspects:
                suspects.append(replace(suspect, id=self._row_id(f"{result.dataset}/{suspect.split}", suspect.id)))
            results.append(replace(result, suspects=suspects))
        return replace(report, datasets=results, findings=[self.finding(finding) for finding in report.findings])

    def _row_id(self, part_name: str, old_id: str) -> str:
        renamed = self.rows.get(part_name, {}).get(old_id)
        return renamed.new_id if renamed else old_id


def plan_renaming(release: Release, *, with_photos: bool) -> Renaming:
    """New names for all photos that are not a public collection's.

    Raises:
        VqaxError: Such a photo is linked and has no digest, so that nobody could find it under another name.
            Or an id may hold the name of a photo that was removed.
    """
    rows: dict[str, dict[str, _RenamedRow]] = {}
    new_ids: dict[str, str] = {}
    for info in release.manifest.datasets:
        owner_of_id: dict[str, str] = {}  # each new row id, and the old one that has taken it
        for part in release.parts(info.name):
            for old_id, photo in _private_photos(release, part, stays_embedded=with_photos and part.embedded):
                new_id = _free_id(_id_without_name(old_id, photo), old_id, owner_of_id)
                owner_of_id[new_id] = old_id
                rows.setdefault(part.name, {})[old_id] = _RenamedRow(new_id, photo)
                new_ids.setdefault(photo.image_id, photo.new_id)
                new_ids[old_id] = new_id
        if any(new_id != old_id for new_id, old_id in owner_of_id.items()):
            _refuse_rows_without_photo(release, info.name)
    rejected_ids = [entry.id for part in release.parts() for entry in part.rejected]
    return Renaming(rows, new_ids, frozenset(row_id for row_id in rejected_ids if not row_id.isdigit()))


def _private_photos(release: Release, part: Part, *, stays_embedded: bool) -> Iterator[tuple[str, _PrivatePhoto]]:
    """The ids of the rows whose photo needs a new name, each with that photo."""
    info = release.info(part.dataset)
    names = set()
    for batch in release.batches(part, ["image_file"]):
        names.update(batch["image_file"].unique().to_pylist())
    private_names = {name for name in names if name and not info.is_public_photo(name)}
    if not private_names:
        return
    without_digest = []
    for row in release.rows(part.dataset, part.split, ["image_id", "image_file", "image_sha256"]):
        if row.image_file not in private_names:
            continue
        if not row.image_sha256:
            without_digest.append(row.image_file)
        elif not _is_anonymous(row, stays_embedded=stays_embedded):
            yield row.id, _PrivatePhoto(row.image_id, row.image_file, row.image_sha256)
    if without_digest:
        raise VqaxError(
            f"{release.path}, {part.name}: {counted(len(without_digest), 'row links', 'rows link')} a photo only by "
            f"a name that may be personal ({first_few(without_digest, 3)}). Build again with the photos among the "
            "sources, so that their digests can stand for them, or add --keep-photo-names."
        )


def _refuse_rows_without_photo(release: Release, dataset: str) -> None:
    """For a dataset whose ids are made from names. A removed photo's name is gone, so we cannot find it in an id."""
    for part in release.parts(dataset):
        rows = release.rows(dataset, part.split, ["image_file"])
        ids = [row.id for row in rows if not row.has_photo and not row.id.isdigit()]
        if ids:
            raise VqaxError(
                f"{release.path}, {part.name}: ids here are made from the names of photos, and so may still name one "
                f"that was removed ({first_few(ids, 3)}). Drop those rows by a correction, or add --keep-photo-names."
            )


def _is_anonymous(row: Row, *, stays_embedded: bool) -> bool:
    """Whether an earlier publication has named the photo. If it is linked, the name must fit the present digest."""
    stem = file_stem(row.image_file)
    if row.image_id != stem:
        return False
    if stays_embedded:
        return bool(_ANONYMOUS_STEM.fullmatch(stem))
    return stem == anonymous_image_id(row.image_sha256 or "")


def _id_without_name(row_id: str, photo: _PrivatePhoto) -> str:
    """The id with the photo's name replaced, whatever its letter case and the signs between its words.

    >>> _id_without_name("jane-doe#2", _PrivatePhoto("Jane_Doe", "Jane_Doe.jpg", "5e" * 32))
    'photo-5e5e5e5e5e5e5e5e#2'
    >>> _id_without_name("q12", _PrivatePhoto("12", "12.jpg", "5e" * 32))
    'q12'
    """
    squeezed_id = "".join(_words(row_id))
    for name in photo.old_names:
        words = _words(name)
        squeezed_name = "".join(words)
        is_short = len(squeezed_name) < _MIN_DISTINCTIVE_LENGTH
        if not words or squeezed_name not in squeezed_id or (is_short and squeezed_name.isdigit()):
            continue
        pattern = r"[\W_]*".join(words)
        if is_short:  # it may be part of another word by chance
            pattern = rf"(?<![^\W\d_]){pattern}(?![^\W\d_])"
        new_id = re.sub(pattern, photo.new_id, row_id, flags=re.IGNORECASE)
        if new_id != row_id:
            return new_id
    return row_id


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.lower())


def _free_id(wanted: str, old_id: str, owner_of_id: dict[str, str]) -> str:
    """Two copies of one file get the same new name, so ids that were made from their names need a number."""
    if wanted == old_id:
        return old_id
    stem = wanted[: MAX_ID_LENGTH - 10]
    new_id = stem
    number = 1
    while owner_of_id.get(new_id, old_id) != old_id:
        number += 1
        new_id = f"{stem}-{number}"
    return new_id


def _replaced(value: Any, replacements: dict[str, str]) -> Any:
    """Replace names in a text, or in a list of texts. Any other value stays as it is."""
    if isinstance(value, list):
        return [_replaced(item, replacements) for item in value]
    if isinstance(value, str):
        for old_name, new_name in replacements.items():
            value = value.replace(old_name, new_name)
    return value
