"""e-SNLI-VE (Kayser et al., ICCV 2021): why a Flickr30k photo entails a hypothesis, contradicts it, or does neither."""

from vqax_tools.datasets.definition import Dataset, SplitRows
from vqax_tools.datasets.source_files import SourceFiles
from vqax_tools.io.photo_names import file_stem
from vqax_tools.io.tables import cell_text, read_table
from vqax_tools.release.manifest import Rejection
from vqax_tools.schema import DatasetInfo, Row, Split

_UPSTREAM_SPLIT = {"train": "train", "val": "dev", "test": "test"}
_COLUMNS = {name: [name] for name in ("pairID", "Flickr30kID", "hypothesis", "gold_label", "explanation")}
_CITATION = """@inproceedings{kayser2021evil,
  title = {e-ViL: A Dataset and Benchmark for Natural Language Explanations in Vision-Language Tasks},
  author = {Kayser, Maxime and Camburu, Oana-Maria and Salewski, Leonard and Emde, Cornelius
            and Do, Virginie and Akata, Zeynep and Lukasiewicz, Thomas},
  booktitle = {ICCV},
  year = {2021}
}"""


def _role(split: Split) -> str:
    return f"e-snli-ve/{_UPSTREAM_SPLIT[split]}"


def _read(files: SourceFiles, split: Split) -> SplitRows:
    """The hypothesis plays the question, and the label the answer."""
    file = files.load(_role(split))
    rows: dict[str, Row] = {}
    origin_of = {}
    rejected = []
    for where, values in read_table(file.data, file.label, _COLUMNS, required=_COLUMNS).records:
        cells = {name: cell_text(value, where, name) for name, value in values.items()}
        row = Row(
            id=cells["pairID"],
            image_id=file_stem(cells["Flickr30kID"]),
            image_file=cells["Flickr30kID"],
            question=cells["hypothesis"],
            answer=cells["gold_label"],
            explanations=[cells["explanation"]] if cells["explanation"] else [],
        )
        if row.id in rows:
            rejected.append(Rejection(row.id, where, "an earlier line has the same id", "Keep one."))
        else:
            rows[row.id] = row
            origin_of[row.id] = where
    return SplitRows(rows, file.label, [file.entry()], rejected, origin_of=origin_of)


def _files_needed(split: Split) -> str:
    return f"esnlive_{_UPSTREAM_SPLIT[split]}.csv from maximek3/e-ViL, and the Flickr30k photos or --images link"


E_SNLI_VE = Dataset(
    info=DatasetInfo(
        name="e-snli-ve",
        title="e-SNLI-VE",
        description="e-SNLI-VE explains whether a photo entails a hypothesis, which is in the column question.",
        language="en",
        creators=[
            "Maxime Kayser",
            "Oana-Maria Camburu",
            "Leonard Salewski",
            "Cornelius Emde",
            "Virginie Do",
            "Zeynep Akata",
            "Thomas Lukasiewicz",
        ],
        published="2021",
        url="https://arxiv.org/abs/2105.03761",
        citation=_CITATION,
        terms=["Flickr30k's photos belong to their photographers."],
        builds_on=[
            "Young et al., From Image Descriptions to Visual Denotations, TACL 2014, for the Flickr30k photos.",
            "Bowman et al., A Large Annotated Corpus for Learning Natural Language Inference, EMNLP 2015, "
            "for the hypotheses.",
            "Camburu et al., e-SNLI, NeurIPS 2018, for most of the explanations.",
        ],
        public_photo_names=r"\d+\.jpg",
    ),
    file_roles={r"esnlive_(train|dev|test)\.csv": "e-snli-ve/{}"},
    offers=lambda files, split: files.has(_role(split)),
    read=_read,
    files_needed=_files_needed,
)
