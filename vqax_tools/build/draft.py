"""A split on its way into a release. Each stage takes a draft and returns a new one."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from vqax_tools.datasets.definition import Dataset, RowMedia
from vqax_tools.release.manifest import Finding, ListFeature, Rejection, SourceEntry
from vqax_tools.schema import DatasetInfo, Row, Split


@dataclass(frozen=True)
class Draft:
    dataset: Dataset
    split: Split
    rows: Mapping[str, Row] = field(default_factory=dict)
    origin: str = ""
    """The file that the rows are from, for messages."""
    origin_of: Mapping[str, str] = field(default_factory=dict)
    """By id: a more exact origin, such as a line of a table or a campaign."""
    media: Mapping[str, RowMedia] = field(default_factory=dict)
    """By id: the photos and masks that the dataset's reader has named."""
    extends_release: bool = False
    sources: Sequence[SourceEntry] = ()
    rejected: Sequence[Rejection] = ()
    findings: Sequence[Finding] = ()
    list_feature: ListFeature = "Sequence"

    @property
    def info(self) -> DatasetInfo:
        return self.dataset.info

    @property
    def name(self) -> str:
        return f"{self.info.name}/{self.split}"

    def rejection(self, row_id: str, reason: str, remedy: str) -> Rejection:
        """A rejection that blames the file which the row is from."""
        return Rejection(row_id, self.origin_of.get(row_id, self.origin), reason, remedy)

    def without(self, rejected: Sequence[Rejection]) -> "Draft":
        """The draft with these rows moved to the rejected ones."""
        ids = {rejection.id for rejection in rejected}
        rows = {row_id: row for row_id, row in self.rows.items() if row_id not in ids}
        return dataclasses.replace(self, rows=rows, rejected=[*self.rejected, *rejected])
