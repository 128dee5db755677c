"""The options that choose a campaign's items from a release. choose.py applies them."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from vqax_tools.io.files import PathLike
from vqax_tools.metrics.options import Captions
from vqax_tools.schema import Split


@dataclass(frozen=True)
class Selection:
    """Where items come from, and which are wanted. The same release and options give the same items."""

    release: PathLike
    dataset: str | None = None
    """By default the release's pool, if it has one and the kind takes pools. Otherwise its one explained dataset."""
    counts: Mapping[Split, int] = field(default_factory=dict)
    """How many items each split gets."""
    count: int | None = None
    """For each of the kind's usual splits that `counts` does not name."""
    seed: int = 0
    min_agreement: int = 7
    """In a pool: how many of a row's `answers`, of which VQA has ten, must be its `answer`."""
    trivial_types: Sequence[str] = ("how many", "what color", "what is the color", "what number", "what time")
    """In a pool: the beginnings of the question types to leave out."""
    skip: Sequence[PathLike] = ()
    """Further releases and campaigns. Their items are not asked for again, and their images stay in their splits."""
    again: bool = False
    """Also take items that already have this kind of annotation."""
    pairs: bool = False
    """Show each question's complement beside it."""
    predictions: PathLike | None = None
    """The generated explanations to judge."""
    photos: Sequence[PathLike] = ()
    """Folders and archives with the photos that the release only links."""
    download: bool = False
    """Fetch the chosen photos that are not at hand."""
    captions: Captions = "auto"
    """Whether captions in `predictions` are "ANSWER because EXPLANATION" ("full"), or only the explanation."""
    id_column: str | None = None
    """In `predictions`. Like the next three, it is needed only where their content leaves a doubt."""
    answer_column: str | None = None
    explanation_column: str | None = None
    text_column: str | None = None
    """The column of raw output, which holds the answer and the explanation."""

    def changed_options(self) -> list[str]:
        """The names of the options that differ from their defaults.

        >>> Selection("release", seed=3, skip=[], pairs=True).changed_options()
        ['seed', 'pairs']
        """
        plain = Selection(self.release)
        changed = []
        for option in dataclasses.fields(self):
            value = getattr(self, option.name)
            if isinstance(value, list):
                value = tuple(value)
            if value != getattr(plain, option.name):
                changed.append(option.name)
        return changed
