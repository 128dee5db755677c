"""`evaluate`: score predictions and attention maps against a release, or maps against VQA-HAT."""

from vqax_tools.evaluate.command import compare, evaluate, evaluate_vqa_hat
from vqax_tools.evaluate.report import Report

__all__ = ["Report", "compare", "evaluate", "evaluate_vqa_hat"]
