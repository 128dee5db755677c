"""Attention over the cells of an image."""

import torch
from torch import Tensor, nn

from vqax_baselines.models.squash import Squash
from vqax_baselines.settings import Settings


class Pointer(nn.Module):
    """Two 1x1 convolutions, which on (batch, cells, channels) are linear layers, and a softmax over the cells."""

    def __init__(self, channels: int, settings: Settings, *, squashed: bool = True) -> None:
        super().__init__()
        self.squash = Squash(settings) if squashed else None
        self.hidden = nn.Linear(channels, settings.pointer)
        self.score = nn.Linear(settings.pointer, 1, bias=False)

    def forward(self, cells: Tensor) -> Tensor:
        """(batch, cells): weights that sum to 1 for each image."""
        hidden = self._hidden_layer(cells).relu()  # (batch, cells, pointer)
        scores = self.score(hidden).squeeze(-1)  # (batch, cells)
        return scores.float().softmax(-1)

    def _hidden_layer(self, cells: Tensor) -> Tensor:
        if self.squash is None:
            return self.hidden(cells)
        # This is hidden(squash(cells)), with the scale applied after the layer, where there are fewer values.
        kept, scale = self.squash.unscaled(cells, (1, 2))  # (batch, cells, channels), (batch, 1, 1)
        product = nn.functional.linear(kept, self.hidden.weight)  # (batch, cells, pointer)
        bias = self.hidden.bias.to(product.dtype)
        return torch.addcmul(bias, product, scale.to(product.dtype))  # bias + product * scale


def pool(cells: Tensor, attention: Tensor) -> Tensor:
    """(batch, channels): the mean of each image's cells, weighted by `attention`.

    >>> pool(cells=torch.tensor([[[4.0], [8.0]]]), attention=torch.tensor([[0.75, 0.25]]))
    tensor([[5.]])
    """
    weights = attention.to(cells.dtype)[:, None]  # (batch, 1, cells)
    return torch.bmm(weights, cells).squeeze(1)
