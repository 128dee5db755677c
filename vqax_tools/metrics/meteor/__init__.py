"""METEOR 1.5 for English. Start at `scoring.py`, which has a worked example."""

from vqax_tools.metrics.meteor.scoring import METEOR, meteor

__all__ = ["METEOR", "meteor"]
