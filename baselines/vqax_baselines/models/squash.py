"""PJ-X's normalisation after every product: signed square root, L2 normalisation, dropout.

Products of features span many orders of magnitude. The root narrows that range, and the norm removes the scale.

>>> Squash(Settings()).eval()(torch.tensor([[9.0, -16.0]]))
tensor([[ 0.6000, -0.8000]])
"""

import math
from typing import Any

import torch
from torch import Tensor, nn

from vqax_baselines.settings import Settings

EPSILON = 1e-8
"""The root is x / sqrt(|x| + EPSILON), whose gradient is bounded at 0."""


class Squash(nn.Module):
    def __init__(self, settings: Settings, *, root: bool = True) -> None:
        super().__init__()
        self._dropout = settings.dropout
        self._unit_variance = settings.unit_variance
        self._root = root

    def forward(self, values: Tensor) -> Tensor:
        """Normalise over the last axis."""
        kept, scale = self.unscaled(values, (-1,))
        return kept * scale.to(kept.dtype)

    def unscaled(self, values: Tensor, axes: tuple[int, ...]) -> tuple[Tensor, Tensor]:
        """The result as two factors, so that a linear layer can come between them and shrink the work.

        The first has the shape of `values`. The second has a size of 1 along `axes`, which include the last.
        """
        if self._root:
            values = _SignedRoot.apply(values)  # type: ignore[no-untyped-call]

        # The last axis is summed on its own, because one sum over 400,000 values loses digits.
        squares = torch.linalg.vector_norm(values, dim=-1, keepdim=True).float().square()
        inverse_norm = squares.sum(axes, keepdim=True).clamp(min=1e-24).rsqrt()
        count = math.prod(values.shape[axis] for axis in axes)
        wanted_norm = math.sqrt(count) if self._unit_variance else 1.0
        scale = wanted_norm * inverse_norm

        if self.training and self._dropout:
            kept = values * _keep_mask(values, self._dropout)
            return kept, scale / (1 - self._dropout)
        return values, scale


class _SignedRoot(torch.autograd.Function):
    """Autograd would keep five tensors of the input's size and make a dozen passes over them."""

    @staticmethod
    def forward(context: Any, values: Tensor) -> Tensor:
        inverse_root = values.abs().add_(EPSILON).rsqrt_()
        context.save_for_backward(inverse_root)
        return values * inverse_root

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        # With r = 1 / sqrt(|x| + EPSILON), the slope of x * r is (1 + EPSILON * r^2) * r / 2.
        (inverse_root,) = context.saved_tensors
        slope = inverse_root.square().mul_(EPSILON / 2).add_(0.5).mul_(inverse_root)
        return slope.mul_(gradient)


def _keep_mask(like: Tensor, dropout: float) -> Tensor:
    """Ones, and zeros with a probability of `dropout`."""
    if like.device.type != "cpu":
        return torch.empty_like(like).bernoulli_(1 - dropout)
    # The CPU's generator is slow, so each 64-bit draw is read as four 16-bit ones, from -32,768 to 32,767.
    wide_draws = torch.empty(math.ceil(like.numel() / 4), dtype=torch.int64).random_(-(2**63), None)
    draws = wide_draws.view(torch.int16)[: like.numel()].view(like.shape)
    lowest_kept = round(dropout * 65_536) - 32_768
    return torch.ge(draws, lowest_kept, out=torch.empty_like(like))
