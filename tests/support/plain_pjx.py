"""PJ-X ported line by line from its description: the oracle for our loss and gradients, and the speed baseline.

It runs on a `System`'s own weights, with 1x1 convolutions on feature maps and every sentence at full length.
"""

import math

import torch
import torch.nn.functional as F

from vqax_baselines.models.squash import EPSILON
from vqax_baselines.models.vocabulary import END, PAD


def plain_loss(system, batch, stage):
    size, cell_count, _ = batch.cells.shape
    side = math.isqrt(cell_count)
    normalised = F.normalize(batch.cells.float().flatten(1))
    cells = normalised.view(size, side, side, -1).permute(0, 3, 1, 2)  # (batch, channels, side, side)

    answerer = system.answerer
    if system.settings.has_questions:
        question = _question(system, batch.questions)  # (batch, hidden)
        joint = _convolve(answerer.project, cells) * question[..., None, None]  # (batch, hidden, side, side)
        attended = _attended(answerer.pointer, _squash(system, joint), cells)  # (batch, channels)
        logits = answerer.classifier(_squash(system, answerer.pooled(attended) * question))
    else:
        question = None
        joint = cells
        logits = answerer.classifier(_attended(answerer.pointer, cells, cells))
    answer_loss = F.cross_entropy(logits, batch.drawn_answers)
    if stage == "answer":
        return answer_loss

    explainer = system.context
    answer = explainer.answer(batch.answers)  # (batch, hidden)
    answered = _convolve(explainer.project, joint) * answer[..., None, None]  # (batch, hidden, side, side)
    attended = _attended(explainer.pointer, _squash(system, answered), cells)  # (batch, channels)
    context = explainer.pooled(attended) * answer  # (batch, hidden)
    if question is not None:
        context = context * explainer.question(question)
    word_loss = _word_loss(system, batch.sentences, context)
    return word_loss + answer_loss if system.is_joint else word_loss


def _question(system, questions):
    answerer = system.answerer
    padded = _pad(questions, system.settings.question_length + 1)[:, :-1]
    first, _ = answerer.first(answerer.embedding(padded).tanh())
    second, _ = answerer.second(first)
    last_word = (questions != PAD).sum(1) - 2  # END comes after it
    return torch.cat([first, second], 2)[torch.arange(len(questions)), last_word]


def _word_loss(system, sentences, context):
    decoder = system.decoder
    targets = _pad(sentences, system.settings.explanation_length + 1)  # (batch, length)
    previous = F.pad(targets[:, :-1], (1, 0), value=END)
    first, _ = decoder.first(decoder.embedding(previous).tanh())
    mixed = decoder.dropout(first) * context[:, None]  # (batch, length, hidden)
    squashed_by_word = _squash(system, mixed.flatten(0, 1), root=system.settings.has_questions)
    second, _ = decoder.second(squashed_by_word.view(mixed.shape))
    logits = decoder.output(decoder.dropout(second))  # (batch, length, words)
    total = F.cross_entropy(logits.flatten(0, 1), targets.flatten(), ignore_index=PAD, reduction="sum")
    return total / len(sentences)


def _pad(tokens, length):
    return F.pad(tokens, (0, length - tokens.shape[1]), value=PAD)


def _squash(system, values, root=True):
    if root:
        values = values / torch.sqrt(values.abs() + EPSILON)
    normalised = F.normalize(values.reshape(len(values), -1)).view(values.shape)
    return F.dropout(normalised, system.settings.dropout, system.training)


def _convolve(linear, feature_map):
    return F.conv2d(feature_map, linear.weight[..., None, None], linear.bias)


def _attended(pointer, feature_map, cells):
    """The cells, pooled by the attention that `pointer` finds in `feature_map`."""
    scores = _convolve(pointer.score, _convolve(pointer.hidden, feature_map).relu())  # (batch, 1, side, side)
    attention = scores.flatten(1).softmax(1)
    return (cells.flatten(2) * attention[:, None]).sum(2)
