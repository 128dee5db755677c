"""VQA v2 (Goyal et al., CVPR 2017), as the pool from which VQA-X's questions are drawn."""

from collections.abc import Mapping

from vqax_tools.datasets.definition import Dataset, RemoteFile, SplitRows
from vqax_tools.datasets.formats import coco, vqa
from vqax_tools.datasets.source_files import SourceFiles
from vqax_tools.schema import AnswerRule, DatasetInfo, Row, Split

_HOST = "https://s3.amazonaws.com/cvmlp/vqa/mscoco/vqa/"
# Third parties recorded these digests: ParlAI and TensorFlow Datasets, and a single project those of the pairs.
_SHA256 = {
    "v2_Questions_Train_mscoco.zip": "05a64b6e2582d06d7585f5429674a9a33851878be1bff9f8668cdcf792df611e",
    "v2_Questions_Val_mscoco.zip": "e71f6c5c3e97a51d050f28243e262b28cd0c48d11a6b4632d769d30d3f93222a",
    "v2_Annotations_Train_mscoco.zip": "fb101bcefe91422c543c2bb6d70af11eb3119d0ff745ae283d09acdf66250853",
    "v2_Annotations_Val_mscoco.zip": "0caae7c8d1dafd852727f5ac046bc1efca9b72026bd6ffa34fc489f3a7b3291e",
    "v2_Complementary_Pairs_Train_mscoco.zip": "95b8142bd2e52bccfd0d9b15c4a9c580ee03745d04ef8481e54bc4ffb8b5c40d",
    "v2_Complementary_Pairs_Val_mscoco.zip": "4788add4425f17d301fbdbeb42b9ad855122ffc420ad23b5184af21dc3d2e716",
}


def _offers(files: SourceFiles, split: Split) -> bool:
    return split != "test" and vqa.is_present(files, split)


def _add_photo_facts(files: SourceFiles, split: Split, rows: Mapping[str, Row]) -> SplitRows:
    return coco.with_photo_facts(files, rows, likeliest_subset=f"{vqa.SUBSET_OF_SPLIT[split]}2014")


def vqa_downloads(files: SourceFiles, split: Split) -> list[RemoteFile]:
    """The files of VQA and COCO that a split needs and the sources lack."""
    subset = vqa.SUBSET_OF_SPLIT[split]

    def remote(content: str, *, is_optional: bool = False) -> RemoteFile:
        name = f"v2_{content}_{subset.title()}_mscoco.zip"
        return RemoteFile(_HOST, name, _SHA256[name], is_optional)

    lacking = []
    if not files.has(f"questions/{subset}"):
        lacking.append(remote("Questions"))
        if not files.has(f"pairs/{subset}"):  # only with the official questions, since they fit no others
            lacking.append(remote("Complementary_Pairs", is_optional=True))
    if not files.has(f"answers/{subset}"):
        lacking.append(remote("Annotations"))
    if not files.roles("coco/"):
        lacking.append(coco.ANNOTATIONS_2014)
    return lacking


VQA = Dataset(
    info=DatasetInfo(
        name="vqa",
        title="VQA",
        description="VQA is the pool of visual questions that VQA-X draws from.",
        language="en",
        answer_rule=AnswerRule(votes="leave-one-out"),
        pool_of="vqa-x",
        pool_splits=vqa.SUBSET_OF_SPLIT,
        published="2017",
        url="https://visualqa.org",
        license="cc-by-4.0",
        terms=["VQA v2 and COCO annotations are CC BY 4.0.", coco.PHOTO_TERMS],
        builds_on=["Goyal et al., Making the V in VQA Matter, CVPR 2017, for the questions and answers.", coco.CREDIT],
        public_photo_names=coco.PHOTO_NAMES,
        downloads_photos=True,
        original_layout="questions",
    ),
    splits=("train", "val"),
    file_roles=vqa.FILE_ROLES | coco.FILE_ROLES,
    offers=_offers,
    read=vqa.read_vqa,
    add_photo_facts=_add_photo_facts,
    files_needed=vqa.file_names,
    downloads=vqa_downloads,
    photo_download=coco.photo_download,
)
