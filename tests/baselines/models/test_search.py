"""Beam search, against trying every sentence."""

import itertools

import pytest
import torch

from tests.baselines.models.tiny import IMAGE_ONLY, POINTING, WORDS, make
from vqax_baselines.models.search import beam_search
from vqax_baselines.models.vocabulary import END, encode

pytestmark = pytest.mark.slow
LENGTH = 3


@pytest.fixture(params=[POINTING, IMAGE_ONLY], ids=["one context", "a context for each cell"])
def decoder_and_contexts(request):
    system, batch = make(request.param, unit_variance=True)
    system.eval().requires_grad_(False)
    for weight in system.decoder.parameters():
        weight *= 6  # so that sentences differ in more than their length
    contexts, _ = system.context(system.encode(batch), batch.answers)
    return system.decoder, contexts


def test_a_wide_beam_finds_the_likeliest_sentence(decoder_and_contexts):
    decoder, contexts = decoder_and_contexts
    texts = [" ".join(words) for count in (1, 2, 3) for words in itertools.product("abc", repeat=count)]
    sentences = encode(texts, WORDS, LENGTH)[:, :LENGTH]
    for context, found in zip(contexts, beam_search(decoder, contexts, LENGTH, beam=64), strict=True):
        likelihoods = decoder.log_likelihood(sentences, context.expand(len(texts), -1, -1))
        assert found.tolist() == sentences[likelihoods.argmax()].tolist()


def test_a_beam_of_one_is_greedy(decoder_and_contexts):
    decoder, contexts = decoder_and_contexts
    letters = [WORDS.index(letter) for letter in "abc"]
    for context, found in zip(contexts, beam_search(decoder, contexts, LENGTH, beam=1), strict=True):
        greedy = []
        while len(greedy) < LENGTH and END not in greedy:
            logits, _ = decoder(torch.tensor([[END, *greedy]]), context[None])
            allowed = [*letters, END] if greedy else letters
            greedy.append(allowed[logits[0, -1, allowed].argmax()])
        assert found[: len(greedy)].tolist() == greedy
