"""PJ-X, the Pointing and Justification model of Park et al. (2018).

It answers, and points at the evidence. Given that answer it points again, and writes a sentence about what it sees
there. An answerer that reads questions is pre-trained, then frozen. `--finetune` keeps training it.
"""

from vqax_baselines.explainers.paper_system import paper_system
from vqax_baselines.models.design import Design

PJX_DESIGN = Design()

PJX = paper_system(
    summary="answers, explains and points",
    design=PJX_DESIGN,
    question_variants={"pjx-finetuned": {"finetune": True}},
)
