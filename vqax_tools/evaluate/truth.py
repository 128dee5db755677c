"""The split that predictions are held to."""

import re
from functools import cached_property

from vqax_tools.evaluate.predictions import columns_for_reading
from vqax_tools.release.read import Release

_ENGLISH = re.compile(r"eng?([-_].*)?", re.IGNORECASE)  # en, eng, en-GB


class Truth:
    """The text of one split of a release. No photo is read."""

    def __init__(self, release: Release, dataset: str, split: str) -> None:
        self.release = release
        self.info = release.info(dataset)
        self.split = split
        self.name = f"{dataset}/{split}"
        columns = ["question_type", "answer_type", *columns_for_reading(self.info.answer_rule)]
        self.rows = {row.id: row for row in release.rows(dataset, split, columns)}

    @property
    def signature(self) -> list[str]:
        return [f"release:{self.release.digest[:12]}", f"split:{self.name}"]

    @property
    def warnings(self) -> list[str]:
        """A note for each error that the release was built with, such as test images in train."""
        errors = [finding for finding in self.release.manifest.findings if finding.severity == "error"]
        return [f"The release fails `vqax-tools check`, so scores may mislead: {error.message}." for error in errors]

    @property
    def may_be_english(self) -> bool:
        """Whether the dataset is in English, or does not say."""
        return not self.info.language or bool(_ENGLISH.fullmatch(self.info.language))

    @cached_property
    def training_explanations(self) -> list[str]:
        """Empty if the release has no train split, or if that is the one being scored."""
        if self.split == "train" or not self.release.has(self.info.name, "train"):
            return []
        explanations = []
        for batch in self.release.batches(self.release.part(self.info.name, "train"), ["explanations"]):
            explanations += batch["explanations"].flatten().to_pylist()
        return explanations
