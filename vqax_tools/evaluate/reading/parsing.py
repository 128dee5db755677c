"""Deciding what one column holds, and taking its answers and explanations out.

The decision is made for the column as a whole, so that one explanation's own "because" never cuts it in two. If most
texts can be cut so that one part is an answer of the split, the column is raw output. Each text is then cut in the
column's usual form where that fits, and otherwise in its own. If hardly any can, the texts stay whole. In between, the
user must say.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from vqax_tools.errors import VqaxError
from vqax_tools.evaluate.reading import doubts
from vqax_tools.evaluate.reading.forms import BECAUSE, Cut, cuts_of, is_short, without_lead_in, without_markup
from vqax_tools.evaluate.reading.headers import Role
from vqax_tools.evaluate.reading.known import Known
from vqax_tools.evaluate.reading.wrappers import is_placeholder
from vqax_tools.metrics.options import Captions

_SHARE_BY_CHANCE = 0.1  # so many texts may seem to have a form without meaning to
_SHARE_OF_BARE_ANSWERS = 0.8
_UNMISTAKABLE_FORMS = ("json", "labels")


@dataclass(frozen=True)
class Parsed:
    """Each of `answers` and `explanations` has a text for every id, or else is empty."""

    answers: dict[str, str] = field(default_factory=dict)
    explanations: dict[str, str] = field(default_factory=dict)
    forms: Counter[str] = field(default_factory=Counter)
    """How many texts had each form. Those that stand as they were written are not counted."""
    unparsed: list[str] = field(default_factory=list)
    """The ids of raw output that could not be cut, and counts as both answer and explanation."""


class ColumnParser:
    """Parses one column.

    Args:
        texts: By row id, without wrappers.
        known: The split.
        name: The file and the header, for messages.
    """

    def __init__(self, texts: Mapping[str, str], known: Known, name: str) -> None:
        self._ids = list(texts)
        self._known = known
        self._name = name
        # "None" is a placeholder, unless it could be an answer.
        self._texts = {
            row_id: text for row_id, text in texts.items() if not is_placeholder(text) or known.is_answer(text)
        }
        self._cuts = {row_id: cuts_of(text, known.is_answer) for row_id, text in self._texts.items()}
        self._evident: dict[str, Cut] = {}
        for row_id, cuts in self._cuts.items():
            cut = next(filter(self._is_evident, cuts), None)
            if cut and not known.is_answer(self._texts[row_id]):
                self._evident[row_id] = cut

    def parse(self, role: Role, captions: Captions, *, is_named: bool, is_caption: bool) -> Parsed:
        """Raises a `VqaxError`, which names the option that settles it, if the column could be read in several ways."""
        with_both = [cut for cut in self._evident.values() if cut.answer and cut.explanation]
        is_raw = bool(with_both) and self._share(with_both) >= 0.5
        if role == "answer":
            return self._as_raw(captions) if is_raw else self._as_answers(is_named=is_named)
        if captions == "explanation":
            return Parsed(explanations=self._for_every_id(self._written_explanations()))
        if is_raw or (role == "text" and captions == "full"):
            return self._as_raw(captions)

        # Where it would be scored as an explanation, a text without one shows the column to be of answers.
        answer_share = self._share(self._bare_answers(or_short=not is_caption)) if role == "text" else 0
        if answer_share >= _SHARE_OF_BARE_ANSWERS:
            return self._as_answers(is_named=False)
        explanations = self._as_explanations()
        doubt = self._sign_of_raw_output(with_both) or self._doubt_about_whole(explanations.explanations)
        if not doubt and answer_share > 1 - _SHARE_OF_BARE_ANSWERS:
            doubt = f"{answer_share:.0%} are bare answers (--answer-column takes all as answers)"
        if doubt and captions == "full":
            return self._as_raw(captions)
        if doubt:
            raise VqaxError(
                f"{self._name}: cannot tell whether it holds answers with their explanations: {doubt}. Say so with "
                "--captions full, score it as written with --captions explanation, or save the two in separate columns."
            )
        return explanations

    def looks_like_output(self) -> bool:
        """Whether a column whose header says nothing may hold answers or explanations."""
        answers = [text for text in self._texts.values() if self._known.is_answer(text) and not text.isdigit()]
        sentences = {text for text in self._texts.values() if len(text.split()) > 2}
        is_varied = len(set(self._texts.values())) > 1
        return is_varied and max(self._share(answers), self._share(list(sentences))) >= 0.5

    def _share(self, some: Sequence[object]) -> float:
        return len(some) / max(1, len(self._texts))

    def _is_evident(self, cut: Cut) -> bool:
        if cut.is_marked:
            return True
        has_reason = cut.form == BECAUSE or len(cut.explanation.split()) > 1
        return has_reason and self._known.is_answer(cut.answer)

    def _for_every_id(self, texts: Mapping[str, str]) -> dict[str, str]:
        return {row_id: texts.get(row_id, "") for row_id in self._ids}

    def _bare_answers(self, *, or_short: bool) -> list[str]:
        """The ids of the texts that are an answer and no more."""
        ids = []
        for row_id, text in self._texts.items():
            cut = self._evident.get(row_id)
            if cut:
                is_bare = not cut.explanation
            else:
                is_bare = self._known.is_answer(without_markup(text)) or (or_short and len(text.split()) <= 2)
            if is_bare:
                ids.append(row_id)
        return ids

    def _sign_of_raw_output(self, with_both: Sequence[Cut]) -> str | None:
        if len(with_both) > 1 and self._share(with_both) > _SHARE_BY_CHANCE:
            return f"only {self._share(with_both):.0%} have an answer of this split"
        short_beginnings = []
        for cuts in self._cuts.values():
            short_beginnings += [cut for cut in cuts if cut.form == BECAUSE and 1 <= len(cut.answer.split()) <= 2]
        if self._share(short_beginnings) > 0.5:
            return 'most have a word or two before "because", but not an answer of this split'
        return None

    def _doubt_about_whole(self, explanations: Mapping[str, str]) -> str | None:
        holds_answers = doubts.answers_in_explanations(explanations, self._known)
        return holds_answers or doubts.structure_in_explanations(explanations)

    def _written_explanations(self) -> dict[str, str]:
        return {row_id: text for row_id, text in self._texts.items() if not is_placeholder(text)}

    def _as_explanations(self) -> Parsed:
        """Each stays as it is written, unless it has a label or Markdown, or the column's habit is "because ..."."""
        explanations = self._written_explanations()
        forms: Counter[str] = Counter()
        for row_id, text in explanations.items():
            cut = self._evident.get(row_id)
            if cut and cut.form in _UNMISTAKABLE_FORMS and cut.explanation and self._has_no_other_words(cut):
                explanations[row_id] = cut.explanation
                forms[cut.form] += 1
            elif text.count("**") > 1:
                explanations[row_id] = without_markup(text)
                forms["markdown"] += 1
        with_lead_in = [row_id for row_id, text in explanations.items() if without_lead_in(text) != text]
        if len(with_lead_in) > _SHARE_BY_CHANCE * len(explanations):
            for row_id in with_lead_in:
                explanations[row_id] = without_lead_in(explanations[row_id])
                forms["lead-in"] += 1
        return Parsed(explanations=self._for_every_id(explanations), forms=forms)

    def _has_no_other_words(self, cut: Cut) -> bool:
        """False for a sentence such as "he has a reason: it rains", which only seems to have a label."""
        return not cut.answer or self._known.is_answer(cut.answer)

    def _as_answers(self, *, is_named: bool) -> Parsed:
        answers = {}
        forms: Counter[str] = Counter()
        for row_id, text in self._texts.items():
            cut = self._evident.get(row_id)
            if cut and cut.answer:
                answers[row_id] = cut.answer
                forms[cut.form] += 1
            elif without_markup(text) not in ("", text.strip()):
                answers[row_id] = without_markup(text)
                forms["markdown"] += 1
            else:
                answers[row_id] = text
        doubt = None if is_named else doubts.words_around_answers(answers, self._known)
        if doubt:
            raise VqaxError(
                f"{self._name}: {doubt}, and would count as wrong. Save the bare answers, or score these as they are "
                "by naming the column with --answer-column."
            )
        return Parsed(answers=self._for_every_id(answers), forms=forms)

    def _as_raw(self, captions: Captions) -> Parsed:
        usual_forms = Counter(cut.form for cut in self._evident.values()).most_common(1)
        usual_form = usual_forms[0][0] if usual_forms else BECAUSE
        answers = {}
        explanations = {}
        forms: Counter[str] = Counter()
        unparsed = []
        for row_id, text in self._texts.items():
            cut = self._best_cut(row_id, usual_form)
            if cut:
                forms[cut.form] += 1
            elif self._known.is_answer(text) and usual_form != BECAUSE:
                cut = Cut("", text, "")
            else:
                # NLX-GPT's own scoring takes a caption without "because" as both.
                cut = Cut("", text.strip(), text.strip())
                unparsed.append(row_id)
            answers[row_id] = cut.answer
            explanations[row_id] = "" if is_placeholder(cut.explanation) else cut.explanation
        parsed = Parsed(self._for_every_id(answers), self._for_every_id(explanations), forms, unparsed)
        if captions != "full":
            self._require_clean_cuts(parsed)
        return parsed

    def _best_cut(self, row_id: str, usual_form: str) -> Cut | None:
        """An answer that the split does not know, which is a wrong one, is told by the column's usual form."""
        cuts = self._cuts[row_id]
        usual = next((cut for cut in cuts if cut.form == usual_form), None)
        evident = self._evident.get(row_id)
        if usual and self._is_evident(usual):
            return usual
        # In "red, white because ..." the answer is more than "red". In "Yes, it is. ..." it is no more than "Yes".
        goes_on_past_comma = bool(evident and evident.form == "comma" and evident.answer.lower() not in ("yes", "no"))
        if usual and is_short(usual.answer) and (goes_on_past_comma or not evident):
            return usual
        if evident:
            return evident
        short = [cut for cut in cuts if is_short(cut.answer) and len(cut.explanation.split()) > 1]
        because = [cut for cut in cuts if cut.form == BECAUSE]
        if usual_form == BECAUSE and because and not short:
            return because[0]
        return min(short, key=lambda cut: len(cut.answer), default=None)

    def _require_clean_cuts(self, parsed: Parsed) -> None:
        sentences = [row_id for row_id in parsed.unparsed if not is_short(self._texts[row_id])]
        doubt = (
            doubts.words_around_answers(parsed.answers, self._known)
            or self._doubt_about_whole(parsed.explanations)
            or doubts.formula_in_explanations(parsed.explanations, self._known)
        )
        if len(sentences) > 1 and self._share(sentences) > _SHARE_BY_CHANCE:
            doubt = f"{self._share(sentences):.0%} have no answer to cut off, as in {self._texts[sentences[0]][:80]!r}"
        if doubt:
            raise VqaxError(
                f"{self._name}: cannot cut it cleanly into answers and explanations: {doubt}. Save the two in "
                "separate columns, or accept the cuts with --captions full."
            )
