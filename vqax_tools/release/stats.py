"""`stats`: the paper's table of what each split holds."""

import msgspec

from vqax_tools.io.files import PathLike
from vqax_tools.release.manifest import Part
from vqax_tools.release.read import Release, open_release
from vqax_tools.schema import words


class SplitStats(msgspec.Struct):
    """What one split holds."""

    dataset: str
    split: str
    rows: int
    images: int
    questions: int
    unique_questions: int
    answers: int
    """Distinct ones."""
    explanations: int
    masks: int
    vocabulary: int
    """Distinct words in the explanations."""
    min_words: int | None
    """In one explanation. None where there are no explanations."""
    mean_words: float | None
    max_words: int | None


class Stats(msgspec.Struct):
    """What `stats` counted."""

    digest: str
    splits: list[SplitStats]


def stats(release: Release | PathLike) -> Stats:
    """Count images, questions, distinct answers, explanations, masks and words for every split.

    Args:
        release: A release, or its folder. Its photos are not read.

    Raises:
        VqaxError: It is not a release, or is damaged.
    """
    release = open_release(release)
    return Stats(release.digest, [_split_stats(release, part) for part in release.parts()])


def _split_stats(release: Release, part: Part) -> SplitStats:
    questions: list[str] = []
    answers: set[str] = set()
    vocabulary: set[str] = set()
    lengths = []
    for batch in release.batches(part, ("question", "answer", "explanations")):
        questions += filter(None, batch["question"].to_pylist())
        answers.update(batch["answer"].to_pylist())
        for tokens in map(words, batch["explanations"].flatten().to_pylist()):
            vocabulary.update(tokens)
            lengths.append(len(tokens))
    return SplitStats(
        dataset=part.dataset,
        split=part.split,
        rows=part.counts.rows,
        images=part.counts.images,
        questions=len(questions),
        unique_questions=len(set(questions)),
        answers=len(answers),
        explanations=len(lengths),
        masks=part.counts.masks,
        vocabulary=len(vocabulary),
        min_words=min(lengths, default=None),
        mean_words=sum(lengths) / len(lengths) if lengths else None,
        max_words=max(lengths, default=None),
    )
