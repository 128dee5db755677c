"""SPICE. Start at `scoring.py`."""

from vqax_tools.metrics.spice.scoring import SPICE, spice

__all__ = ["SPICE", "spice"]
