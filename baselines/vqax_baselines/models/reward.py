"""GVE's discriminative loss (Hendricks et al. 2016): reward sentences from which the class can be told."""

from torch import Tensor, nn

from vqax_baselines.models.answerer import last_outputs
from vqax_baselines.models.decoder import Decoder
from vqax_baselines.models.search import sample
from vqax_baselines.settings import Settings


class SentenceClassifier(nn.Module):
    def __init__(self, words: int, answers: int, settings: Settings) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, settings.embedding)
        self.reader = nn.LSTM(settings.embedding, settings.decoder, batch_first=True)
        self.output = nn.Linear(settings.decoder, answers + 1)

    def forward(self, sentences: Tensor) -> Tensor:
        outputs, _ = self.reader(self.embedding(sentences).tanh())
        return self.output(last_outputs(outputs, sentences, skip_end=False)).float()


def policy_gradient_loss(
    decoder: Decoder, classifier: SentenceClassifier, context: Tensor, answers: Tensor, length: int
) -> Tensor:
    """REINFORCE. Its gradient estimates that of minus the classifier's expected probability of the true class."""
    sentences = sample(decoder, context, length)
    reward = classifier(sentences).detach().softmax(-1).gather(1, answers[:, None])[:, 0]
    # The others' mean reward is a baseline that lowers the variance and adds no bias.
    baseline = (reward.sum() - reward) / max(1, len(reward) - 1)
    return -((reward - baseline) * decoder.log_likelihood(sentences, context)).mean()
