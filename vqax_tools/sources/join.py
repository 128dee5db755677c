"""Joining all sources into the rows of one split. Photos and mask files come later, in `media`."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

from vqax_tools.images import image_key
from vqax_tools.release.manifest import Finding, Rejection, SourceEntry
from vqax_tools.release.read import Release
from vqax_tools.schema import EXPLAINED, MAX_TEXT_LENGTH, TEXT_COLUMNS, VALID_ID, Dataset, Row, Split, id_order
from vqax_tools.sources import campaigns, vqa
from vqax_tools.sources.coco import add_coco
from vqax_tools.sources.descriptions import Descriptions
from vqax_tools.sources.discover import CAMPAIGN_RESULTS, Conflict, Sources
from vqax_tools.sources.explanations import read_explanations
from vqax_tools.sources.mpii import read_mpii


@dataclass
class Draft:
    """A split on its way into a release."""

    dataset: Dataset
    split: Split
    origin: str = ""
    """The file that the rows are from, for messages."""
    rows: dict[str, Row] = field(default_factory=dict)
    rejected: list[Rejection] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    sources: list[SourceEntry] = field(default_factory=list)
    only_from_campaigns: bool = False
    campaign_of: dict[str, str] = field(default_factory=dict)
    """The origin of each row that only a campaign has."""
    annotators: set[str] = field(default_factory=set)
    """Everyone whose work the sources account for, even if it is withdrawn."""

    @property
    def name(self) -> str:
        return f"{self.dataset}/{self.split}"

    def origin_of(self, row_id: str) -> str:
        return self.campaign_of.get(row_id, self.origin)

    def reject(self, row_id: str, reason: str, remedy: str, source: str | None = None) -> None:
        self.rows.pop(row_id, None)
        self.rejected.append(Rejection(row_id, source or self.origin_of(row_id), reason, remedy))


class Joiner:
    """Later layers win: an earlier release, NLX-GPT's files, the authors' files, then campaigns."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.descriptions = Descriptions(sources)
        self._campaigns = {}
        for file in sources.campaigns:
            data = file.read()
            self._campaigns[hashlib.sha256(data).hexdigest()] = (campaigns.decode_results(data, file.label), file.label)

    @property
    def generated(self) -> bool:
        kinds = {release.manifest.generated: str(release.path) for release in self.sources.releases}
        kinds |= {results.generated: label for results, label in self._campaigns.values()}
        if self.sources.has("generated") or self.sources.roles("vqa-x/") or self.sources.roles("act-x/"):
            kinds[self.sources.has("generated")] = "the explanation files"
        if len(kinds) > 1:
            raise Conflict(f"Generated data ({kinds[True]}) cannot join real data ({kinds[False]}). Supply only one.")
        return True in kinds

    def offers(self, dataset: Dataset, split: Split) -> bool:
        """Whether any source has rows for this split."""
        if self.earlier_release(dataset, split):
            return True
        if dataset == "vqa":
            return split != "test" and vqa.is_present(self.sources, split)
        if dataset == "mpii":
            return split == "train" and self.sources.has("mpii")
        return any(self.sources.has(f"{dataset}/{kind}/{split}") for kind in ("authors", "nlxgpt")) or any(
            results.dataset == dataset and any(work.split == split and work.is_new for work in results.contributions)
            for results, _ in self._campaigns.values()
        )

    def earlier_release(self, dataset: Dataset, split: Split) -> Release | None:
        claims = {
            tuple(release.manifest.files[shard.path] for shard in part.shards): release
            for release in sorted(self.sources.releases, key=lambda release: release.digest)
            for part in release.parts(dataset)
            if part.split == split
        }
        if len(claims) > 1:
            first, second = [release.path for release in claims.values()][:2]
            raise Conflict(f"{first} and {second} are releases with different {dataset}/{split}. Supply only one.")
        return next(iter(claims.values()), None)

    def join(self, dataset: Dataset, split: Split) -> Draft:
        draft = Draft(dataset, split)
        roles = self._explained_rows(draft) if dataset in EXPLAINED else self._pool_rows(draft)
        self._add_earlier_release(draft)
        draft.only_from_campaigns = not draft.rows
        self._add_campaigns(draft)
        if dataset in ("vqa-x", "vqa"):
            roles += add_coco(self.sources, draft.rows.values(), vqa.SUBSET_OF_SPLIT[split])
        elif self.sources.has("mpii"):
            roles.append("mpii")
            for row in draft.rows.values():
                if frame := self._frames.get(row.image_id):
                    row.image_file = frame.image_file
                    row.category, row.video_id = frame.category or row.category, frame.video_id or row.video_id
        for row in list(draft.rows.values()):
            if fault := _fault(row, draft):
                draft.reject(row.id, *fault)
        roles += self.descriptions.add_to(draft.rows.values())
        draft.rows = {row_id: draft.rows[row_id] for row_id in sorted(draft.rows, key=id_order)}
        draft.sources += self.sources.entries(roles)
        return draft

    @cached_property
    def _frames(self) -> dict[str, Row]:
        return read_mpii(self.sources)

    def _pool_rows(self, draft: Draft) -> list[str]:
        if draft.dataset == "vqa" and vqa.is_present(self.sources, draft.split):
            draft.rows, draft.origin = vqa.read_vqa(self.sources, draft.split), vqa.file_names(draft.split)
            return vqa.roles(draft.split)
        if draft.dataset == "mpii" and self.sources.has("mpii"):
            draft.rows = {stem: row for stem, row in self._frames.items() if row.answer}
            if unlabelled := sorted(self._frames.keys() - draft.rows.keys()):
                message = f"{draft.name}: {len(unlabelled):,} frames have no activity and are not in the pool"
                draft.findings.append(Finding("unlabelled-frame", "warning", message, unlabelled))
        return []

    def _explained_rows(self, draft: Draft) -> list[str]:
        roles = [f"{draft.dataset}/{kind}/{draft.split}" for kind in ("authors", "nlxgpt")]
        if not (roles := [role for role in roles if self.sources.has(role)]):
            return []
        draft.rows, draft.rejected, draft.origin = read_explanations(self.sources, roles[0])
        used = roles[:1]
        subset = vqa.SUBSET_OF_SPLIT[draft.split]
        if draft.dataset == "vqa-x" and vqa.is_present(self.sources, subset):
            used += vqa.roles(subset)
            _fill(draft.rows, vqa.read_vqa(self.sources, subset, draft.rows))
        if len(roles) == 2 and not all(row.answer for row in draft.rows.values()):
            used.append(roles[1])
            _fill(draft.rows, read_explanations(self.sources, roles[1])[0])
        return used

    def _add_earlier_release(self, draft: Draft) -> None:
        if not (release := self.earlier_release(draft.dataset, draft.split)):
            return
        part = release.part(draft.dataset, draft.split)
        draft.origin = draft.origin or release.path.as_posix()
        draft.sources += [*part.sources, SourceEntry("earlier release", release.digest, len(part.shards))]
        # Upstream files make their own findings afresh.
        draft.findings += [] if draft.rows else part.findings
        for old in release.rows(draft.dataset, draft.split, (*TEXT_COLUMNS, "masks")):
            draft.annotators |= campaigns.annotators_of(old)
            if (row := draft.rows.setdefault(old.id, old)) is not old:
                row.explanation_annotators = [None] * len(row.explanations)
                row.fill_from(old)
                campaigns.apply(row, campaigns.collected_work(old, draft.split))

    def _add_campaigns(self, draft: Draft) -> None:
        work = []
        for digest, (results, label) in sorted(self._campaigns.items()):
            ours = [(entry, label) for entry in results.contributions if entry.split == draft.split]
            if ours and results.dataset == draft.dataset:
                work += ours
                draft.origin = draft.origin or label
                draft.sources.append(SourceEntry(CAMPAIGN_RESULTS, digest))
        for entry, label in work:
            draft.annotators.update(entry.explanations, entry.masks, entry.withdrawn)
            if entry.row:
                if (row := draft.rows.setdefault(entry.id, entry.row)) is entry.row:
                    draft.campaign_of[entry.id] = label
                elif _subject(row) != _subject(entry.row):
                    raise Conflict(
                        f"{label} and {draft.origin_of(entry.id)} give id {entry.id} to different images, questions or "
                        "answers. Build them into separate releases, or give the campaign's items other ids."
                    )
        for entry, label in work:
            if entry.id in draft.rows:
                campaigns.apply(draft.rows[entry.id], entry)
            elif entry.is_new:
                remedy = "Add the campaign's release to --sources."
                draft.reject(entry.id, "no other source has this row", remedy, label)


def _subject(row: Row) -> tuple[str, str | None, str]:
    return image_key(row.image_file), row.question, row.answer


def _fill(rows: dict[str, Row], other: dict[str, Row]) -> None:
    for row_id in rows.keys() & other.keys():
        rows[row_id].fill_from(other[row_id])


def _fault(row: Row, draft: Draft) -> tuple[str, str] | None:
    """Why a row cannot go into a release, and the remedy."""
    if not VALID_ID.fullmatch(row.id):
        return "its id cannot serve as a file name", "Use letters, digits, dots and dashes in ids."
    if draft.dataset in ("vqa-x", "vqa") and not (row.question and row.answer):
        files = vqa.file_names(vqa.SUBSET_OF_SPLIT[draft.split])
        return f"its {'answer' if row.question else 'question'} is missing", f"Supply the complete {files}."
    if not (row.answer and row.image_id):
        return "its activity or its image id is empty", "Correct the record."
    if draft.dataset in EXPLAINED and not row.explanations:
        return "it has no explanation", "Add one, or an explain campaign on it, or remove the record."
    text = "".join(texts := [row.question or "", row.answer, *row.explanations])
    if max(map(len, texts)) > MAX_TEXT_LENGTH:
        return f"a text is longer than the limit of {MAX_TEXT_LENGTH:,} characters", "Shorten it."
    if not text.isascii() and text.encode(errors="ignore").decode() != text:
        return "a text holds half of a Unicode surrogate pair", "Correct the record."
    return None
