"""Writing sentences with a decoder: the likeliest, or a random one."""

import torch
from torch import Tensor

from vqax_baselines.models.decoder import Decoder, State
from vqax_baselines.vocabulary import END, PAD, UNKNOWN


@torch.no_grad()
def beam_search(decoder: Decoder, context: Tensor, length: int, beam: int = 1) -> Tensor:
    """The likeliest sentence found for each context. A beam of 1 is greedy. Finished items leave the batch."""
    device = context.device
    best = torch.full((len(context), length), PAD, device=device)
    best_score = torch.full((len(context),), -torch.inf, device=device)
    active = torch.arange(len(context), device=device)
    tokens = torch.full((len(context), 1, 1), END, device=device)
    scores = torch.zeros((len(context), 1), device=device)
    state: State = ()
    for position in range(length):
        items, width = scores.shape
        logits, state = decoder(tokens[..., -1].reshape(-1, 1), context[active].repeat_interleave(width, 0), state)
        steps = logits.view(items, width, -1).log_softmax(-1)
        steps[..., [PAD, UNKNOWN] if position else [PAD, UNKNOWN, END]] = -torch.inf
        scores, chosen = (scores[..., None] + steps).flatten(1).topk(min(beam, width * steps.shape[-1]))
        item = torch.arange(items, device=device)[:, None]
        parent, word = chosen // steps.shape[-1], chosen % steps.shape[-1]
        tokens = torch.cat([tokens[item, parent], word[..., None]], -1)

        ended = (word == END) | (position == length - 1)
        finished_score, finished = scores.masked_fill(~ended, -torch.inf).max(1)
        better = finished_score > best_score[active]
        best_score[active[better]] = finished_score[better]
        best[active[better], : position + 1] = tokens[item[:, 0], finished][better, 1:]
        scores = scores.masked_fill(ended, -torch.inf)
        hopeful = scores.max(1).values > best_score[active]  # scores only fall as sentences grow
        active, tokens, scores = active[hopeful], tokens[hopeful], scores[hopeful]
        if not len(active):
            break
        state = tuple(part[:, (item * width + parent)[hopeful].flatten()] for part in state)
    return best


@torch.no_grad()
def sample(decoder: Decoder, context: Tensor, length: int) -> Tensor:
    """One sentence per context, drawn from the decoder's own distribution."""
    word = torch.full((len(context), 1), END, device=context.device)
    ended, words = torch.zeros_like(word, dtype=torch.bool), list[Tensor]()
    state: State = ()
    while len(words) < length and not ended.all():
        logits, state = decoder(word, context, state)
        logits[..., PAD] = -torch.inf
        word = torch.multinomial(logits[:, 0].softmax(-1), 1).masked_fill(ended, PAD)
        ended = ended | (word == END)
        words.append(word)
    return torch.cat(words, 1)
