"""PJ-X's normalisation after every product: signed square root, L2 normalisation, dropout."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from vqax_baselines.settings import Settings

EPSILON = 1e-8
"""The root is x / sqrt(|x| + EPSILON), whose gradient is bounded at 0."""


class _SignedRoot(torch.autograd.Function):
    """Autograd would keep five tensors of the input's size and make a dozen passes over them."""

    @staticmethod
    def forward(context: Any, values: Tensor) -> Tensor:
        inverse = values.abs().add_(EPSILON).rsqrt_()
        context.save_for_backward(inverse)
        return values * inverse

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        (inverse,) = context.saved_tensors
        return inverse.square().mul_(EPSILON / 2).add_(0.5).mul_(inverse).mul_(gradient)


class Squash(nn.Module):
    def __init__(self, settings: Settings, *, root: bool = True) -> None:
        super().__init__()
        self._dropout, self._unit_variance, self._root = settings.dropout, settings.unit_variance, root

    def forward(self, values: Tensor) -> Tensor:
        """Normalise over the last axis."""
        kept, scale = self.unscaled(values, (-1,))
        return kept * scale.to(kept.dtype)

    def unscaled(self, values: Tensor, axes: tuple[int, ...]) -> tuple[Tensor, Tensor]:
        """The result as two factors, so that a linear layer can come between them and shrink the work."""
        if self._root:
            values = _SignedRoot.apply(values)  # type: ignore[no-untyped-call]
        gain = math.sqrt(math.prod(values.shape[axis] for axis in axes)) if self._unit_variance else 1.0
        # Channels first: one sum over 400,000 values loses digits.
        squares = torch.linalg.vector_norm(values, dim=-1, keepdim=True).float().square()
        scale = gain * squares.sum(axes, keepdim=True).clamp(min=1e-24).rsqrt()
        if self.training and self._dropout:
            return values * _keep_mask(values, self._dropout), scale / (1 - self._dropout)
        return values, scale


def _keep_mask(like: Tensor, dropout: float) -> Tensor:
    if like.device.type != "cpu":
        return torch.empty_like(like).bernoulli_(1 - dropout)
    # The CPU's generator is slow, so each 64-bit draw serves four elements.
    draws = torch.empty(-(-like.numel() // 4), dtype=torch.int64).random_(-(1 << 63), None)
    levels = draws.view(torch.int16)[: like.numel()].view(like.shape)
    return torch.ge(levels, round(dropout * 65536) - 32768, out=torch.empty_like(like))
