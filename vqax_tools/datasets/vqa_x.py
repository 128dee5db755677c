"""VQA-X (Park et al., CVPR 2018): explanations of the answers to VQA v2 questions about COCO photos."""

from vqax_tools.datasets.definition import Dataset, RemoteFile, SplitRows
from vqax_tools.datasets.formats import coco, explanations, vqa
from vqax_tools.datasets.source_files import SourceFiles
from vqax_tools.datasets.vqa import VQA, vqa_downloads
from vqax_tools.schema import AnswerRule, DatasetInfo, Split

# The authors' own download is gone. This is another research group's copy.
_HOST = (
    "https://raw.githubusercontent.com/jialinwu17/self_critical_vqa/"
    "b8154eacd54006d5d41c185eeafd08c2a0ff73ea/data/VQA-X/textual/"
)
_SHA256 = {
    "train": "5c9e2d3c1021340a2cebd86b9041204e378e45a5a42f0e95c8a7172c2ac411e8",
    "val": "bc35f0c122a016fb64122a0790037038b4cd6f71df3580dbcb596d13682a6a7a",
    "test": "b0070cb28a1e35a662f08eedbad993d4d448efd5a0d4ffdb44732c6316b214a0",
}


def _offers(files: SourceFiles, split: Split) -> bool:
    return files.has(f"vqa-x/authors/{split}") or files.has(f"vqa-x/nlxgpt/{split}")


def _read(files: SourceFiles, split: Split) -> SplitRows:
    """The authors' file has only ids and sentences. VQA's files, or else NLX-GPT's, lend the rest."""
    authors = f"vqa-x/authors/{split}"
    repackaged = f"vqa-x/nlxgpt/{split}"
    if files.has(authors):
        found = explanations.read_sentences(files.load(authors))
    else:
        found = explanations.read_repackaged(files.load(repackaged))
    subset = vqa.SUBSET_OF_SPLIT[split]
    if vqa.is_present(files, subset):
        found = explanations.completed(found, vqa.read_vqa(files, subset, wanted=found.rows))
    lacks_answers = not all(row.answer for row in found.rows.values())
    if lacks_answers and files.has(authors) and files.has(repackaged):
        found = explanations.completed(found, explanations.read_repackaged(files.load(repackaged)))
    return found


def _files_needed(split: Split) -> str:
    questions = vqa.file_names(vqa.SUBSET_OF_SPLIT[split])
    return (
        f"{split}_exp_anno.json (or NLX-GPT's vqaX_{split}.json), the complete {questions} and the COCO photos, "
        "all of which --download can fetch"
    )


def _downloads(files: SourceFiles, split: Split) -> list[RemoteFile]:
    if files.has(f"vqa-x/authors/{split}"):
        return vqa_downloads(files, split)
    if files.has(f"vqa-x/nlxgpt/{split}"):
        return []  # that file has the questions and answers too
    return [RemoteFile(_HOST, f"{split}_exp_anno.json", _SHA256[split]), *vqa_downloads(files, split)]


VQA_X = Dataset(
    info=DatasetInfo(
        name="vqa-x",
        title="VQA-X",
        description="VQA-X explains answers to visual questions.",
        language="en",
        answer_rule=AnswerRule(votes="leave-one-out"),
        creators=explanations.AUTHORS,
        published=explanations.PUBLISHED,
        url=explanations.PAPER,
        citation=explanations.CITATION,
        terms=VQA.info.terms,
        builds_on=VQA.info.builds_on,
        source_credits={"vqax_": explanations.NLXGPT_CREDIT},
        public_photo_names=coco.PHOTO_NAMES,
        downloads_photos=True,
        original_layout="questions",
        nlxgpt_name="vqaX",
    ),
    file_roles={
        r"(train|val|test)_exp_anno\.json": "vqa-x/authors/{}",
        r"vqax_(train|val|test)\.json": "vqa-x/nlxgpt/{}",
        **VQA.file_roles,
    },
    offers=_offers,
    read=_read,
    add_photo_facts=VQA.add_photo_facts,
    files_needed=_files_needed,
    downloads=_downloads,
    photo_download=coco.photo_download,
)
