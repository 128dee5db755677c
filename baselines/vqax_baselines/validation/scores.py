"""How good the validating models' own outputs are. The verdict does not depend on these scores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vqax_baselines.explainers.definition import Output
from vqax_tools.io.masks import Floats, to_grid
from vqax_tools.metrics import pointing
from vqax_tools.metrics.accuracy import Grader
from vqax_tools.metrics.maps import HumanMaps
from vqax_tools.metrics.text import score_text
from vqax_tools.schema import GRID, AnswerRule, Row

_TEXT_METRICS = ("bleu4", "meteor", "rouge_l", "cider")


class Prediction(NamedTuple):
    row: Row
    output: Output


def held_out_scores(predictions: Sequence[Prediction], masks: HumanMaps, rule: AnswerRule) -> dict[str, float]:
    """By metric, on the scales of `evaluate`."""
    answers = [prediction.output.answer or "" for prediction in predictions]
    rows = [prediction.row for prediction in predictions]
    grader = Grader.for_answers(rule, answers, rows)
    credits = [grader.credit(answer, row) for answer, row in zip(answers, rows, strict=True)]
    scores = {"accuracy": 100 * float(np.mean(credits))}

    explanations = [prediction.output.explanation for prediction in predictions]
    references = [prediction.row.explanations for prediction in predictions]
    text_scores = score_text(explanations, references)
    for metric in _TEXT_METRICS:
        scores[metric] = 100 * text_scores[metric].corpus

    masked = with_masks(predictions, masks)
    if masked:
        attention, human = attention_and_masks(masked, masks)
        for metric, score in pointing.score_maps(attention, human).items():
            scores[metric] = score.corpus
    return scores


def with_masks(predictions: Sequence[Prediction], masks: HumanMaps) -> list[Prediction]:
    return [prediction for prediction in predictions if prediction.row.id in masks]


def attention_and_masks(predictions: Sequence[Prediction], masks: HumanMaps) -> tuple[Floats, Floats]:
    """The explainer's maps, and the mean of each row's masks. Both are (rows, GRID, GRID)."""
    attention = []
    for _, output in predictions:
        assert output.explanation_map is not None
        attention.append(to_grid(output.explanation_map, GRID))
    human = pointing.consensus([masks[prediction.row.id] for prediction in predictions])
    return np.stack(attention), human
