"""An attention captioner, trained on explanations. It gives no answer and no map.

It sees neither the question nor the answer, so it shows how much of an explanation the image alone gives away.
"""

from vqax_baselines.explainers.paper_system import paper_system
from vqax_baselines.models.design import Design

CAPTIONER = paper_system(
    summary="sees only the image",
    design=Design(answers=False),
)
