"""Two LSTMs that write a sentence, with the context multiplied in between them."""

import torch
from torch import Tensor, nn

from vqax_baselines.models.squash import Squash
from vqax_baselines.models.vocabulary import END, PAD
from vqax_baselines.settings import Settings

State = tuple[Tensor, ...]
"""The hidden and cell states of the first LSTM, then of the second: each (1, batch, width). Empty at the start."""


class Decoder(nn.Module):
    def __init__(self, words: int, settings: Settings) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, settings.embedding)
        self.first = nn.LSTM(settings.embedding, settings.hidden, batch_first=True)
        self.squash = Squash(settings, root=settings.has_questions)  # the authors' model for activities has no root
        self.second = nn.LSTM(settings.hidden, settings.decoder, batch_first=True)
        self.dropout = nn.Dropout(settings.dropout)
        self.output = nn.Linear(settings.decoder, words)

    def forward(self, previous: Tensor, context: Tensor, state: State = ()) -> tuple[Tensor, State]:
        """The logits of the word after each of `previous`, which is (batch, length), and the state to go on from."""
        embedded = self.embedding(previous).tanh()  # (batch, length, embedding)
        first, first_state = self.first(embedded, state[:2] or None)  # (batch, length, hidden)
        fused = self.dropout(first) * _attend(first, context)  # (batch, length, hidden)
        second, second_state = self.second(self.squash(fused), state[2:] or None)  # (batch, length, decoder)
        logits = self.output(self.dropout(second))  # (batch, length, words)
        return logits.float(), (*first_state, *second_state)

    def log_likelihood(self, sentences: Tensor, context: Tensor) -> Tensor:
        """(batch,): of each whole sentence."""
        start = torch.full_like(sentences[:, :1], END)  # (batch, 1)
        previous = torch.cat([start, sentences[:, :-1]], 1)  # (batch, length)
        logits, _ = self(previous, context)  # (batch, length, words)
        word_losses = nn.functional.cross_entropy(
            logits.flatten(0, 1), sentences.flatten(), ignore_index=PAD, reduction="none"
        )  # (batch * length,)
        return -word_losses.view_as(sentences).sum(1)


def _attend(outputs: Tensor, context: Tensor) -> Tensor:
    """The context for each word. Where an example has several vectors, the LSTM's output chooses among them."""
    if context.shape[1] == 1:
        return context  # (batch, 1, hidden)
    queries = outputs.to(context.dtype)
    return nn.functional.scaled_dot_product_attention(queries, context, context)  # (batch, length, hidden)
