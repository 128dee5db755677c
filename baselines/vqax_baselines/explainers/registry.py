"""The models that `train --model` knows. The paper's tables list them in this order, and test against the first."""

from vqax_baselines.explainers.captioner import CAPTIONER
from vqax_baselines.explainers.definition import Explainer
from vqax_baselines.explainers.gve import GVE
from vqax_baselines.explainers.pjx import PJX
from vqax_baselines.explainers.pjx_descriptions import PJX_DESCRIPTIONS
from vqax_baselines.explainers.pjx_no_attention import PJX_NO_ATTENTION

EXPLAINERS: dict[str, Explainer] = {
    "pjx": PJX,
    "pjx-descriptions": PJX_DESCRIPTIONS,
    "pjx-no-attention": PJX_NO_ATTENTION,
    "captioner": CAPTIONER,
    "gve": GVE,
}
