"""Finding the mask file of a row."""

import re
from collections import defaultdict
from collections.abc import Iterable

from vqax_tools.build.draft import Draft
from vqax_tools.io.archives import SourceFile
from vqax_tools.io.id_files import id_file_stem
from vqax_tools.schema import SPLITS, Row


class MaskIndex:
    """The mask files that one split may use: all that do not lie in the folder of another split or dataset."""

    def __init__(self, files: Iterable[SourceFile], draft: Draft, dataset_names: Iterable[str]) -> None:
        # ACT-X's keys are not always its frames' ids, and the authors' code names files by either.
        self._falls_back_on_image = not draft.info.has_questions
        own_names = (draft.info.name, draft.info.explained_name)
        other_datasets = [re.escape(name).replace(r"\-", "-?") for name in dataset_names if name not in own_names]
        other_splits = [split for split in SPLITS if split != draft.split]
        in_other_dataset = re.compile(rf"/({'|'.join(other_datasets)})/visual/", re.IGNORECASE)
        in_other_split = re.compile(rf"/({'|'.join(other_splits)})/[^/]+$", re.IGNORECASE)
        self._by_stem: dict[str, list[SourceFile]] = defaultdict(list)
        for file in files:
            label = "/" + file.label
            if not in_other_dataset.search(label) and not in_other_split.search(label):
                self._by_stem[file.name.rpartition(".")[0]].append(file)

    def claimants(self, row: Row) -> list[SourceFile]:
        """All files that stand for the row's masks."""
        files = self._by_stem.get(id_file_stem(row.id), [])
        if not files and self._falls_back_on_image:
            return self._by_stem.get(row.image_id, [])
        return files
