"""The discriminative loss of Hendricks et al. (2016): reward sentences from which the answer can be told."""

from torch import Tensor, nn

from vqax_baselines.models.answerer import last_outputs
from vqax_baselines.models.decoder import Decoder
from vqax_baselines.models.search import sample
from vqax_baselines.models.vocabulary import PAD
from vqax_baselines.settings import Settings


class SentenceClassifier(nn.Module):
    """Guesses the answer from a sentence alone."""

    def __init__(self, words: int, answers: int, settings: Settings) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, settings.embedding)
        self.reader = nn.LSTM(settings.embedding, settings.decoder, batch_first=True)
        self.output = nn.Linear(settings.decoder, answers + 1)  # the last one stands for all rare answers

    def forward(self, sentences: Tensor) -> Tensor:
        embedded = self.embedding(sentences).tanh()  # (batch, length, embedding)
        outputs, _ = self.reader(embedded)  # (batch, length, decoder)
        summary = last_outputs(outputs, lengths=(sentences != PAD).sum(1))  # (batch, decoder)
        return self.output(summary).float()  # (batch, answers + 1)


def policy_gradient_loss(
    decoder: Decoder, classifier: SentenceClassifier, context: Tensor, answers: Tensor, length: int
) -> Tensor:
    """REINFORCE: draw a sentence for each example, and make it likelier the more its reward exceeds the others'.

    The reward is the probability that the classifier gives the true answer. Only the result's gradient has a
    meaning: it estimates that of minus the expected reward.
    """
    sentences = sample(decoder, context, length)  # (batch, length)
    probabilities = classifier(sentences).detach().softmax(-1)  # (batch, answers + 1)
    rewards = probabilities.gather(1, answers[:, None])[:, 0]  # (batch,)
    log_likelihoods = decoder.log_likelihood(sentences, context)  # (batch,)
    return -(advantages(rewards) * log_likelihoods).mean()


def advantages(rewards: Tensor) -> Tensor:
    """Each reward less the mean of the others, a baseline that lowers the variance and adds no bias.

    >>> import torch
    >>> advantages(torch.tensor([1.0, 0.0, 0.0])).tolist()
    [1.0, -0.5, -0.5]
    """
    mean_of_others = (rewards.sum() - rewards) / max(1, len(rewards) - 1)
    return rewards - mean_of_others
