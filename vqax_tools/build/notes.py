"""What `build` says about the photos and masks that it did not use."""

from collections.abc import Collection, Sequence
from pathlib import Path

from vqax_tools.build.discover import Sources
from vqax_tools.errors import counted, first_few
from vqax_tools.release.manifest import Part
from vqax_tools.schema import SPLITS


def mask_notes(sources: Sources, parts: Sequence[Part], used_labels: Collection[str]) -> list[str]:
    notes = []
    explained = [part for part in parts if not sources.datasets[part.dataset].info.is_pool]
    other_splits = set(SPLITS) - {part.split for part in explained}
    candidates = [file for file in sources.masks if Path(file.label).parent.name not in other_splits]
    unused = [file.name for file in candidates if file.label not in used_labels]
    if unused:
        subject = counted(len(unused), "mask file matches", "mask files match")
        notes.append(f"{subject} no row that was built: {first_few(unused)}")
    # Only the datasets of Park et al. have masks upstream, and only in val and test.
    with_upstream_masks = [part for part in explained if sources.datasets[part.dataset].info.original_layout]
    bare = [part.name for part in with_upstream_masks if part.split != "train" and not part.counts.masks]
    if bare:
        notes.append(
            f"No masks for {', '.join(bare)}. They have no known download: add visual/<split>/<id>.npy to --sources."
        )
    return notes
