"""Generating Visual Explanations (Hendricks et al. 2016).

It learns descriptions from the whole image and the answer. A classifier that is trained first then rewards those
sentences from which it can tell the answer.
"""

from vqax_baselines.explainers.paper_system import paper_system
from vqax_baselines.models.design import Design

GVE = paper_system(
    summary="learns descriptions that give the answer away",
    design=Design(explainer_points=False, explainer_reads_question=False, class_reward=True),
    learns_descriptions=True,
)
