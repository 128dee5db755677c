"""A dataset in one file. Each line of riddles-SPLIT.txt is a photo's name, its shape and why, between bars."""

from vqax_tools.datasets.definition import Dataset, SplitRows
from vqax_tools.datasets.registry import DATASETS
from vqax_tools.io.decoding import decode_text
from vqax_tools.schema import DatasetInfo, Row


def read(files, split):
    file = files.load(f"riddles/{split}")
    rows = {}
    for line in decode_text(file.data, file.label).splitlines():
        name, shape, why = line.split("|")
        rows[name] = Row(id=name, image_id=name, image_file=f"{name}.jpg", answer=shape, explanations=[why])
    return SplitRows(rows, origin=file.label, sources=[file.entry()])


RIDDLES = Dataset(
    info=DatasetInfo(name="riddles", title="Riddles", has_questions=False, language="en", license="cc0-1.0"),
    file_roles={r"riddles-(train|test)\.txt": "riddles/{}"},
    offers=lambda files, split: files.has(f"riddles/{split}"),
    read=read,
    files_needed=lambda split: f"riddles-{split}.txt and the photos",
)

DATASETS["riddles"] = RIDDLES
