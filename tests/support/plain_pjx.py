"""PJ-X ported line by line from its description: the oracle for our loss and gradients, and the speed baseline.

It runs on a `System`'s own weights, with 1x1 convolutions on feature maps and every sentence at full length.
"""

import math

import torch
import torch.nn.functional as F

from vqax_baselines.models.squash import EPSILON
from vqax_baselines.vocabulary import END, PAD


def plain_loss(system, batch, stage):
    settings, size = system.settings, len(batch.cells)
    answerer, explainer, decoder = system.answerer, system.context, system.decoder

    def squash(x, root=True):
        x = x / torch.sqrt(x.abs() + EPSILON) if root else x
        return F.dropout(F.normalize(x.reshape(len(x), -1)).view(x.shape), settings.dropout, system.training)

    def conv(layer, x):
        return F.conv2d(x, layer.weight[..., None, None], layer.bias)

    def attended(pointer, x):
        attention = conv(pointer.score, conv(pointer.hidden, x).relu()).flatten(1).softmax(1)
        return (cells.flatten(2) * attention[:, None]).sum(2)

    side = math.isqrt(batch.cells.shape[1])
    cells = F.normalize(batch.cells.float().flatten(1)).view(size, side, side, -1).permute(0, 3, 1, 2)
    if settings.has_questions:
        questions = F.pad(batch.questions, (0, settings.question_length + 1 - batch.questions.shape[1]))[:, :-1]
        first, _ = answerer.first(answerer.embedding(questions).tanh())
        second, _ = answerer.second(first)
        q = torch.cat([first, second], 2)[torch.arange(size), (batch.questions != PAD).sum(1) - 2]
        joint = conv(answerer.project, cells) * q[..., None, None]
        logits = answerer.classifier(squash(answerer.pooled(attended(answerer.pointer, squash(joint))) * q))
    else:
        joint, logits = cells, answerer.classifier(attended(answerer.pointer, cells))
    answer_loss = F.cross_entropy(logits, batch.drawn_answers)
    if stage == "answer":
        return answer_loss

    a = explainer.answer(batch.answers)
    context = (
        explainer.pooled(attended(explainer.pointer, squash(conv(explainer.project, joint) * a[..., None, None]))) * a
    )
    if settings.has_questions:
        context = context * explainer.question(q)
    targets = F.pad(batch.sentences, (0, settings.explanation_length + 1 - batch.sentences.shape[1]))
    words, _ = decoder.first(decoder.embedding(F.pad(targets[:, :-1], (1, 0), value=END)).tanh())
    mixed = decoder.dropout(words) * context[:, None]
    words, _ = decoder.second(squash(mixed.flatten(0, 1), root=settings.has_questions).view(mixed.shape))
    logits = decoder.output(decoder.dropout(words))
    word_loss = F.cross_entropy(logits.flatten(0, 1), targets.flatten(), ignore_index=PAD, reduction="sum") / size
    return word_loss + answer_loss if system.is_joint else word_loss
