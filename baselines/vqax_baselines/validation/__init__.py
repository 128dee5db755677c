"""Proving a release by training PJ-X on it, and trying to fool the result with broken pairings."""

from vqax_baselines.validation.command import validate
from vqax_baselines.validation.saving import can_save

__all__ = ["can_save", "validate"]
