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
        if self.squash:
            kept, scale = self.squash.unscaled(cells, (1, 2))
            product = nn.functional.linear(kept, self.hidden.weight)
            hidden = torch.addcmul(self.hidden.bias.to(product.dtype), product, scale.to(product.dtype))
        else:
            hidden = self.hidden(cells)
        return self.score(hidden.relu()).squeeze(-1).float().softmax(-1)


def pool(cells: Tensor, attention: Tensor) -> Tensor:
    return torch.bmm(attention.to(cells.dtype)[:, None], cells).squeeze(1)
