"""The names under which files hold predictions, and the guard against overlooking one."""

import difflib
import re
from collections.abc import Collection

from vqax_tools.errors import VqaxError
from vqax_tools.io.tables import Table

# The best name comes first: beside a column that says that it is the model's, the plain name is the truth.
COLUMNS = {
    "id": ("id", "question_id", "qid", "image_id"),
    "second id": ("question_id", "image_id"),  # COCO results may number their records under "id"
    "answer": (
        "pred",
        "predicted_answer",
        "pred_answer",
        "pred_ans",
        "model_answer",
        "generated_answer",
        "direct_answer",
        "answer",
    ),
    "multiple_choice": ("multiple_choice",),
    "explanation": (
        "predicted_explanation",
        "predicted_exp",
        "pred_explanation",
        "pred_exp",
        "generated_explanation",
        "generated_exp",
        "model_explanation",
        "model_exp",
        "explanation",
        "exp",
    ),
    "caption": ("caption",),
    "explains": ("explains",),
    "unclear": ("prediction", "predicted", "generated", "output"),
}

# Words that make an ignored header look like a wanted column. A plural or a typo of one does too.
_WORDS_OF_COLUMN = {
    "answer": ("answer", "ans"),
    "multiple_choice": ("choice", "mc"),
    "explanation": ("explanation", "explain", "expl", "exp", "rationale", "justification", "reason", "reasoning"),
}
_WORDS_FOR_THE_MODEL = {"pred", "predict", "predicted", "prediction", "generated", "gen", "model", "output"}
_WORDS_FOR_ANY_TEXT = {"text", "sentence", "caption"}
# A header with one of these holds the truth, as in gt_answer, or a fact about a prediction, as in answer_type.
_WORDS_FOR_THE_TRUTH = {"gt", "true", "truth", "gold", "target", "ref", "reference", "human", "correct", "choices"}
_WORDS_FOR_FACTS = set(
    "type id ids idx index name score scores confidence confidences prob probability logprob logits length len count "
    "time acc accuracy annotators difficult finish stop".split()
)
_TYPO_SIMILARITY = 0.85


def refuse_overlooked_columns(table: Table, wanted: Collection[str], found: Collection[str]) -> None:
    """Stop if an ignored column may hold predictions.

    The guard of `read_table` would also stop at `answer_type` or `gt_explanation`, which are usual in these files.

    Args:
        table: The predictions.
        wanted: Those of "answer", "multiple_choice" and "explanation" that the dataset can score.
        found: Those that the file gave, whether from a column of their own or from captions.
    """
    for column in wanted:
        used_header = table.used.get(column, "")
        for header in table.ignored:
            if not _may_hold(header, column):
                continue
            if column not in found:
                raise VqaxError(
                    f"{table.name} has no {column} column, but it has {header!r}. If that is the model's, call it "
                    f"{column!r}. If not, remove it or begin its name with 'true_'."
                )
            if used_header and _names_the_model(header) and not _names_the_model(used_header):
                raise VqaxError(
                    f"{table.name} has both {used_header!r} and {header!r}. Call the model's one {column!r}, and "
                    "remove the other or call it 'truth'."
                )


def _may_hold(header: str, column: str) -> bool:
    """Whether a header reads like a model's output for this column.

    >>> [_may_hold(header, "answer") for header in ("answer_pred", "myAnswers", "answer_type", "gt_answer")]
    [True, True, False, False]
    """
    words = _words(header)
    if words & (_WORDS_FOR_THE_TRUTH | _WORDS_FOR_FACTS):
        return False
    if column == "explanation" and words & _WORDS_FOR_ANY_TEXT and _names_the_model(header):
        return True
    return any(_is_like(word, _WORDS_OF_COLUMN[column]) for word in words)


def _is_like(word: str, names: Collection[str]) -> bool:
    """One of the names, perhaps mistyped or, as in "predexplain", run together with another word."""
    is_close = bool(difflib.get_close_matches(word, names, cutoff=_TYPO_SIMILARITY))
    # A short name, such as "ans", is part of too many other words.
    is_contained = any(len(name) > 4 and name in word for name in names)
    return is_close or is_contained


def _names_the_model(header: str) -> bool:
    return bool(_words(header) & _WORDS_FOR_THE_MODEL)


def _words(header: str) -> set[str]:
    with_spaces_in_camel_case = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header)
    return set(re.findall(r"[a-z]+", with_spaces_in_camel_case.lower()))
