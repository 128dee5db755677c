"""What a report says about how its predictions were read."""

from collections.abc import Collection, Mapping

import msgspec

from vqax_tools.errors import counted, first_few
from vqax_tools.io.decoding import printable
from vqax_tools.io.tables import plain_name

_MAX_EXAMPLE_LENGTH = 160


class Example(msgspec.Struct):
    """One record, as it was written and as it was scored."""

    id: str
    written: dict[str, str]
    """By header."""
    answer: str | None
    explanation: str | None


class ReadingSummary(msgspec.Struct, kw_only=True):
    """How predictions were read."""

    columns: dict[str, str]
    """The header that was read as each of id, answer, explanation and so on."""
    ignored: list[str]
    """The other headers."""
    copies: dict[str, str]
    """Those of them that hold the release's own "answers", "explanations" or "questions"."""
    forms: dict[str, int]
    """How many texts had each form or wrapper. Empty if all were scored as they were written."""
    example: Example
    blank: int
    """The rows with an empty answer or explanation, or a placeholder. They are scored as wrong or empty."""
    unparsed: int
    """The texts of raw output that could not be cut, and count as both answer and explanation."""
    extra: int
    """The records that were left out, since the release lacks their ids."""

    @property
    def signature(self) -> str:
        return "parse:" + ("+".join(sorted(self.forms)) or "none")


def reading_notes(summary: ReadingSummary, file_name: str) -> list[str]:
    """The columns, and then the parsing with its example."""
    sentence = f"{file_name}: read {', '.join(_columns_read(summary.columns))}"
    if summary.ignored:
        sentence += f"; ignored {first_few(map(_in_quotes, summary.ignored), 20)}"
    notes = [f"{sentence}."]
    for header, copied in summary.copies.items():
        if copied != "questions":
            notes.append(f"{file_name}: {header!r} holds the release's own {copied}, so it was not scored.")

    forms = ", ".join(f"{form} {count:,}" for form, count in summary.forms.items())
    how = f"parsed ({forms})" if forms else "taken as written"
    example = summary.example
    parts = {"answer": example.answer, "explanation": example.explanation}
    result = " and ".join(f"{part} {_quoted(text)}" for part, text in parts.items() if text is not None)
    source = " and ".join(map(_quoted, example.written.values()))
    sentence = f"{file_name}: {how}; {summary.blank:,} blank, {summary.unparsed:,} unparsed."
    if result:
        sentence += f" Id {example.id} has {result}" + (f", from {source}." if forms else ".")
    return [printable(note) for note in [*notes, sentence]]


def gap_notes(blank: Collection[str], unparsed: Collection[str], extra: Collection[str], file_name: str) -> list[str]:
    """What was blank, not parsed or left out, each with its first ids."""
    notes = []
    if blank:
        subject = counted(len(blank), "row has", "rows have")
        notes.append(
            f"{file_name} is partial: {subject} a blank answer or explanation, which scores 0 ({first_few(blank, 3)})."
        )
    if unparsed:
        subject = counted(len(unparsed), 'text lacks "because" and counts', 'texts lack "because" and count')
        notes.append(f"{subject} as both answer and explanation, as no other form fits ({first_few(unparsed, 3)}).")
    if extra:
        subject = counted(len(extra), "id is not in the split and was", "ids are not in the split and were")
        notes.append(f"{file_name}: {subject} left out ({first_few(extra, 3)}).")
    return notes


def _columns_read(columns: Mapping[str, str]) -> list[str]:
    meanings_by_header: dict[str, list[str]] = {}
    for meaning, header in columns.items():
        meanings_by_header.setdefault(header, []).append(meaning)
    phrases = []
    for header, meanings in meanings_by_header.items():
        meaning = " and ".join(meanings)
        phrases.append(meaning if plain_name(header) == plain_name(meaning) else f"{header!r} as {meaning}")
    return phrases


def _in_quotes(header: str) -> str:
    return f"'{header}'"


def _quoted(text: str) -> str:
    if len(text) > _MAX_EXAMPLE_LENGTH:
        half = _MAX_EXAMPLE_LENGTH // 2
        text = f"{text[:half]} ... {text[-half:]}"
    return repr(text)
