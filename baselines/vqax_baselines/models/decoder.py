"""Two LSTMs that write a sentence, with the context multiplied in between them."""

import torch
from torch import Tensor, nn

from vqax_baselines.models.contexts import attend
from vqax_baselines.models.squash import Squash
from vqax_baselines.settings import Settings
from vqax_baselines.vocabulary import END, PAD

State = tuple[Tensor, ...]


class Decoder(nn.Module):
    def __init__(self, words: int, settings: Settings) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, settings.embedding)
        self.first = nn.LSTM(settings.embedding, settings.hidden, batch_first=True)
        self.squash = Squash(settings, root=settings.has_questions)
        self.second = nn.LSTM(settings.hidden, settings.decoder, batch_first=True)
        self.dropout = nn.Dropout(settings.dropout)
        self.output = nn.Linear(settings.decoder, words)

    def forward(self, previous: Tensor, context: Tensor, state: State = ()) -> tuple[Tensor, State]:
        """Logits of the word after each of `previous`."""
        first, first_state = self.first(self.embedding(previous).tanh(), state[:2] or None)
        second, second_state = self.second(self.squash(self.dropout(first) * attend(first, context)), state[2:] or None)
        return self.output(self.dropout(second)).float(), (*first_state, *second_state)

    def log_likelihood(self, sentences: Tensor, context: Tensor) -> Tensor:
        """Of each whole sentence."""
        previous = torch.cat([torch.full_like(sentences[:, :1], END), sentences[:, :-1]], 1)
        logits, _ = self(previous, context)
        losses = nn.functional.cross_entropy(
            logits.flatten(0, 1), sentences.flatten(), ignore_index=PAD, reduction="none"
        )
        return -losses.view_as(sentences).sum(1)
