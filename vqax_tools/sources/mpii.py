"""MPII Human Pose's MATLAB file: each frame's activity, category and video."""

import io
import zlib
from typing import Any

import numpy as np

from vqax_tools.errors import VqaxError
from vqax_tools.images import file_stem
from vqax_tools.schema import Row
from vqax_tools.sources.discover import Sources

FILE_NAME = "mpii_human_pose_v1_u12_1.mat"


def read_mpii(sources: Sources) -> dict[str, Row]:
    """A row for every frame, by file stem. A frame with no activity has an empty `answer`."""
    from scipy.io.matlab import MatReadError, loadmat

    data, label = sources.read("mpii")
    rows = {}
    try:
        release = loadmat(io.BytesIO(data), variable_names=["RELEASE"])["RELEASE"].flat[0]
        videos = [_scalar(video) for video in release["video_list"].flat]
        for frame, activity in zip(release["annolist"].flat, release["act"].flat, strict=True):
            stem = file_stem(name := _scalar(frame["image"].flat[0]["name"]))
            video = _scalar(frame["vididx"])
            rows[stem] = Row(
                id=stem,
                image_id=stem,
                image_file=name,
                answer=_scalar(activity["act_name"]) or "",
                category=_scalar(activity["cat_name"]),
                video_id=videos[int(video) - 1] if video and video > 0 else None,
            )
    except (MatReadError, OSError, ValueError, LookupError, TypeError, NotImplementedError, zlib.error) as error:
        raise VqaxError(f"{label} is cut off or is not MPII's RELEASE struct ({error!r}). Copy it again.") from None
    return rows


def _scalar(value: Any) -> Any:
    """MATLAB wraps every value in an array, and writes an empty one for none."""
    while isinstance(value, np.ndarray):
        if not value.size:
            return None
        value = value.flat[0]
    return value.item() if isinstance(value, np.generic) else value
