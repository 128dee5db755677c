"""Writing sentences with a decoder: the likeliest, or a random one."""

import torch
from torch import Tensor

from vqax_baselines.models.decoder import Decoder, State
from vqax_baselines.models.vocabulary import END, PAD, UNKNOWN


@torch.no_grad()
def beam_search(decoder: Decoder, context: Tensor, length: int, beam: int = 1) -> Tensor:
    """(batch, length): the likeliest sentence found for each context. A beam of 1 is greedy.

    Each example keeps its `beam` likeliest unfinished sentences, called hypotheses, and extends them a word at a time.
    Scores are log-probabilities, which only fall as a sentence grows. So an example leaves the batch as soon as none
    of its hypotheses is ahead of its best finished sentence.

    Here word 3 is the likelier start, but "4" is the likeliest whole sentence. Only a wider beam finds it:

    >>> after = torch.zeros(5, 5)
    >>> after[END, 3], after[END, 4] = 0.6, 0.4
    >>> after[3, END], after[3, 3], after[3, 4] = 0.4, 0.3, 0.3
    >>> after[4, END] = 1.0
    >>> def bigrams(previous, context, state):
    ...     return after[previous].log(), ()
    >>> [beam_search(bigrams, torch.zeros(1, 1, 1), 3, beam).tolist() for beam in (1, 2)]
    [[[3, 1, 0]], [[4, 1, 0]]]
    """
    device = context.device
    batch = len(context)
    best = torch.full((batch, length), PAD, device=device)
    best_score = torch.full((batch,), -torch.inf, device=device)

    # These cover only the examples that are still active, each with `width` hypotheses.
    active = torch.arange(batch, device=device)  # (active,)
    tokens = torch.full((batch, 1, 1), END, device=device)  # (active, width, position + 1)
    scores = torch.zeros((batch, 1), device=device)  # (active, width)
    state: State = ()

    for position in range(length):
        count, width = scores.shape
        examples = torch.arange(count, device=device)

        # Score every next word of every hypothesis.
        previous = tokens[..., -1].reshape(-1, 1)  # (active * width, 1)
        contexts = context[active].repeat_interleave(width, 0)
        logits, state = decoder(previous, contexts, state)
        word_scores = logits.view(count, width, -1).log_softmax(-1)  # (active, width, words)
        forbidden = [PAD, UNKNOWN, END] if position == 0 else [PAD, UNKNOWN]
        word_scores[..., forbidden] = -torch.inf

        # Keep the best of these continuations.
        words = word_scores.shape[-1]
        candidates = (scores[..., None] + word_scores).flatten(1)  # (active, width * words)
        scores, chosen = candidates.topk(min(beam, width * words))  # (active, beam)
        parent = chosen // words
        word = chosen % words
        tokens = torch.cat([tokens[examples[:, None], parent], word[..., None]], -1)

        # Record a sentence that has just ended, if it is the example's best so far.
        has_ended = (word == END) | (position == length - 1)  # (active, beam)
        ended_score, ended_place = scores.masked_fill(~has_ended, -torch.inf).max(1)  # (active,)
        ended_sentence = tokens[examples, ended_place, 1:]  # (active, position + 1)
        is_better = ended_score > best_score[active]
        best_score[active[is_better]] = ended_score[is_better]
        best[active[is_better], : position + 1] = ended_sentence[is_better]

        # Go on with the examples that can still improve.
        scores = scores.masked_fill(has_ended, -torch.inf)
        can_improve = scores.max(1).values > best_score[active]  # (active,)
        active = active[can_improve]
        if len(active) == 0:
            break
        tokens = tokens[can_improve]
        scores = scores[can_improve]
        parent_rows = (examples[:, None] * width + parent)[can_improve].flatten()  # places in the decoder's batch
        state = tuple(part[:, parent_rows] for part in state)
    return best


@torch.no_grad()
def sample(decoder: Decoder, context: Tensor, length: int) -> Tensor:
    """(batch, at most `length`): one sentence for each context, drawn from the decoder's own distribution."""
    word = torch.full((len(context), 1), END, device=context.device)  # (batch, 1)
    has_ended = torch.zeros_like(word, dtype=torch.bool)
    words: list[Tensor] = []
    state: State = ()
    while len(words) < length and not has_ended.all():
        logits, state = decoder(word, context, state)  # (batch, 1, words)
        logits[..., PAD] = -torch.inf
        drawn = torch.multinomial(logits[:, 0].softmax(-1), 1)
        word = drawn.masked_fill(has_ended, PAD)
        has_ended = has_ended | (word == END)
        words.append(word)
    return torch.cat(words, 1)
