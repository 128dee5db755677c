"""PJ-X trained on descriptions of the image, such as captions, in place of explanations.

The paper uses it to show that explanations are worth collecting.
"""

from vqax_baselines.explainers.paper_system import paper_system
from vqax_baselines.models.design import Design

PJX_DESCRIPTIONS = paper_system(
    summary="learns descriptions in place of explanations",
    design=Design(),
    learns_descriptions=True,
)
