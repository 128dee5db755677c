"""MPII Human Pose's MATLAB file: each frame's activity, category and video."""

import io
import zlib
from typing import Any

from vqax_tools.datasets.definition import SplitRows
from vqax_tools.datasets.source_files import LoadedFile
from vqax_tools.errors import VqaxError
from vqax_tools.io.decoding import refuse_lfs_pointer
from vqax_tools.io.photo_names import file_stem
from vqax_tools.schema import Row

FILE_NAME = "mpii_human_pose_v1_u12_1.mat"


def read_frames(file: LoadedFile) -> SplitRows:
    """A row for every frame, by file stem. A frame with no activity has an empty `answer`."""
    from scipy.io.matlab import MatReadError, loadmat

    refuse_lfs_pointer(file.data, file.label)
    try:
        struct = loadmat(io.BytesIO(file.data), variable_names=["RELEASE"])["RELEASE"].flat[0]
        videos = [_unwrapped(video) for video in struct["video_list"].flat]
        frames_and_activities = zip(struct["annolist"].flat, struct["act"].flat, strict=True)
        rows = [_row(frame, activity, videos) for frame, activity in frames_and_activities]
    except (MatReadError, OSError, ValueError, LookupError, TypeError, NotImplementedError, zlib.error) as error:
        raise VqaxError(
            f"{file.label} is cut off or is not MPII's RELEASE struct ({error!r}). Copy it again."
        ) from None
    return SplitRows({row.id: row for row in rows}, file.label, [file.entry()])


def _row(frame: Any, activity: Any, videos: list[str]) -> Row:
    file_name = _unwrapped(frame["image"].flat[0]["name"])
    video_number = int(_unwrapped(frame["vididx"]) or 0)  # MATLAB counts from 1
    return Row(
        id=file_stem(file_name),
        image_id=file_stem(file_name),
        image_file=file_name,
        answer=_unwrapped(activity["act_name"]) or "",
        category=_unwrapped(activity["cat_name"]),
        video_id=videos[video_number - 1] if video_number > 0 else None,
    )


def _unwrapped(value: Any) -> Any:
    """MATLAB wraps every value in arrays, and writes an empty one for none."""
    import numpy as np

    while isinstance(value, np.ndarray):
        if not value.size:
            return None
        value = value.flat[0]
    return value.item() if isinstance(value, np.generic) else value
