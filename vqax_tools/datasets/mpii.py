"""MPII Human Pose (Andriluka et al., CVPR 2014), as the pool from which ACT-X's frames are drawn."""

from collections.abc import Mapping

import msgspec

from vqax_tools.datasets.definition import Dataset, SplitRows
from vqax_tools.datasets.formats import mpii
from vqax_tools.datasets.source_files import SourceFiles
from vqax_tools.errors import counted
from vqax_tools.release.manifest import Finding
from vqax_tools.schema import AnswerRule, DatasetInfo, Row, Split


def _offers(files: SourceFiles, split: Split) -> bool:
    return split == "train" and files.has("mpii")


def _read(files: SourceFiles, split: Split) -> SplitRows:
    frames = files.parse_once("mpii", mpii.read_frames)
    labelled = {stem: row for stem, row in frames.rows.items() if row.answer}
    unlabelled = sorted(frames.rows.keys() - labelled.keys())
    findings = []
    if unlabelled:
        message = f"mpii/{split}: the pool leaves out {counted(len(unlabelled), 'frame')} with no activity"
        findings.append(Finding("unlabelled-frame", "warning", message, unlabelled))
    return SplitRows(labelled, frames.origin, frames.sources, findings=findings)


def _add_photo_facts(files: SourceFiles, split: Split, rows: Mapping[str, Row]) -> SplitRows:
    """Each frame's file name, category and video."""
    if not files.has("mpii"):
        return SplitRows(rows)
    frames = files.parse_once("mpii", mpii.read_frames)
    completed = dict(rows)
    for row in rows.values():
        frame = frames.rows.get(row.image_id)
        if frame:
            completed[row.id] = msgspec.structs.replace(
                row,
                image_file=frame.image_file,
                category=frame.category or row.category,
                video_id=frame.video_id or row.video_id,
            )
    return SplitRows(completed, sources=frames.sources)


MPII = Dataset(
    info=DatasetInfo(
        name="mpii",
        title="MPII",
        description="MPII is the pool of video frames that ACT-X draws from.",
        language="en",
        has_questions=False,
        answer_rule=AnswerRule(short_labels=True),
        pool_of="act-x",
        pool_splits={"train": "train", "val": "train", "test": "train"},
        published="2014",
        url="http://human-pose.mpi-inf.mpg.de",
        terms=["MPII's annotations are under a BSD licence, for research only. Its authors do not own the frames."],
        builds_on=[
            "Andriluka et al., 2D Human Pose Estimation: New Benchmark and State of the Art Analysis, CVPR 2014, "
            "for the frames and activities."
        ],
        public_photo_names=r"\d{9}\.jpg",
        original_layout="activities",
    ),
    splits=("train",),
    file_roles={r"mpii_human_pose_v1_u12_\d\.mat": "mpii"},
    offers=_offers,
    read=_read,
    add_photo_facts=_add_photo_facts,
    files_needed=lambda split: mpii.FILE_NAME,
)
