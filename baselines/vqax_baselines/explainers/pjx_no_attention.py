"""PJ-X whose explainer does not point, and sees the mean of the cells. Its answerer still points.

The paper uses it to show that pointing improves the sentences.
"""

from vqax_baselines.explainers.paper_system import paper_system
from vqax_baselines.models.design import Design

PJX_NO_ATTENTION = paper_system(
    summary="explains from the mean of the image",
    design=Design(explainer_points=False),
)
