"""Refusing options of `create` that are out of range, or that the kind of campaign would ignore."""

from collections.abc import Mapping
from pathlib import Path
from typing import get_args

from vqax_annotation.kinds.definition import Kind
from vqax_annotation.kinds.registry import KINDS
from vqax_annotation.selection import Selection
from vqax_tools.errors import VqaxError, require_choice
from vqax_tools.metrics.options import Captions
from vqax_tools.schema import SPLITS, Split


def require_valid_source(kind: Kind, source: Selection | Path) -> None:
    if isinstance(source, Selection):
        _require_options_of_kind(kind, source)
        _require_valid_counts(source)
        require_choice("captions", source.captions, get_args(Captions))
    elif kind.required_options:
        raise VqaxError(f"--kind {kind.name} needs --release and --{kind.required_options[0]}, not --items.")


def require_valid_annotators(kind: Kind, annotators: Mapping[Split, int], where: object) -> None:
    """`where` is the option or the file that gave the numbers."""
    for split, number in annotators.items():
        require_choice("split", split, SPLITS)
        if number < 1:
            raise VqaxError(f"{where}: {split} has {number:,} annotators for each item. Ask for at least 1.")
        if number > kind.max_annotators:
            raise VqaxError(
                f"{where}: {number:,} annotators for each item are over the limit of {kind.max_annotators:,} "
                f"for --kind {kind.name}. Ask for fewer."
            )


def _require_options_of_kind(kind: Kind, selection: Selection) -> None:
    given = selection.changed_options()
    for name in kind.required_options:
        if name not in given:
            raise VqaxError(f"--kind {kind.name} needs --{name}. Add it.")
    for name in given:
        takers = [other.name for other in KINDS.values() if name in other.options]
        if takers and kind.name not in takers:
            raise VqaxError(
                f"--{name.replace('_', '-')} is for --kind {' or '.join(takers)}, not {kind.name}. Leave it out."
            )


def _require_valid_counts(selection: Selection) -> None:
    for split in selection.counts:
        require_choice("split", split, SPLITS)
    for count in (selection.count, *selection.counts.values()):
        if count is not None and count < 1:
            raise VqaxError(f"--count is {count:,}. Ask for at least 1 item, or leave the split out.")
