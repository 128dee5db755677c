"""ACT-X (Park et al., CVPR 2018): explanations of the activities in MPII's video frames."""

from vqax_tools.datasets.definition import Dataset, SplitRows
from vqax_tools.datasets.formats import explanations, mpii
from vqax_tools.datasets.mpii import MPII
from vqax_tools.datasets.source_files import SourceFiles
from vqax_tools.schema import AnswerRule, DatasetInfo, Split


def _offers(files: SourceFiles, split: Split) -> bool:
    return files.has(f"act-x/authors/{split}") or files.has(f"act-x/nlxgpt/{split}")


def _read(files: SourceFiles, split: Split) -> SplitRows:
    """NLX-GPT's text is lower-cased and its labels are cut short, so the authors' file comes first."""
    authors = f"act-x/authors/{split}"
    repackaged = f"act-x/nlxgpt/{split}"
    if not files.has(authors):
        return explanations.read_repackaged(files.load(repackaged))
    found = explanations.read_activities(files.load(authors))
    lacks_answers = not all(row.answer for row in found.rows.values())
    if lacks_answers and files.has(repackaged):
        found = explanations.completed(found, explanations.read_repackaged(files.load(repackaged)))
    return found


def _files_needed(split: Split) -> str:
    return (
        f"exp_{split}_split.json (or NLX-GPT's actX_{split}.json), the MPII frames and optionally {mpii.FILE_NAME}; "
        "ACT-X has no known download, but the README of fawazsammani/nlxgpt links to its train and test text"
    )


ACT_X = Dataset(
    info=DatasetInfo(
        name="act-x",
        title="ACT-X",
        description="ACT-X explains human activities.",
        language="en",
        has_questions=False,
        answer_rule=AnswerRule(short_labels=True),
        creators=explanations.AUTHORS,
        published=explanations.PUBLISHED,
        url=explanations.PAPER,
        citation=explanations.CITATION,
        terms=MPII.info.terms,
        builds_on=MPII.info.builds_on,
        source_credits={"actx_": explanations.NLXGPT_CREDIT},
        public_photo_names=MPII.info.public_photo_names,
        original_layout="activities",
        nlxgpt_name="actX",
    ),
    file_roles={
        r"exp_(train|val|test)_split\.json": "act-x/authors/{}",
        r"actx_(train|val|test)\.json": "act-x/nlxgpt/{}",
        **MPII.file_roles,
    },
    offers=_offers,
    read=_read,
    add_photo_facts=MPII.add_photo_facts,
    files_needed=_files_needed,
)
