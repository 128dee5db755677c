"""The datasets that `build` knows by name. A release lists them in this order, and the first is the default."""

from vqax_tools.datasets.a_okvqa import A_OKVQA
from vqax_tools.datasets.act_x import ACT_X
from vqax_tools.datasets.definition import Dataset
from vqax_tools.datasets.e_snli_ve import E_SNLI_VE
from vqax_tools.datasets.mpii import MPII
from vqax_tools.datasets.vqa import VQA
from vqax_tools.datasets.vqa_x import VQA_X

DATASETS: dict[str, Dataset] = {
    "vqa-x": VQA_X,
    "act-x": ACT_X,
    "a-okvqa": A_OKVQA,
    "e-snli-ve": E_SNLI_VE,
    "vqa": VQA,
    "mpii": MPII,
}
