"""BERTScore. Start at `scoring.py`."""

from vqax_tools.metrics.bertscore.scoring import BERTSCORE, bertscore

__all__ = ["BERTSCORE", "bertscore"]
