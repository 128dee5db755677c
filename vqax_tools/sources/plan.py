"""Which splits a build makes, and what to supply for those that it cannot."""

from collections.abc import Sequence

from vqax_tools.errors import VqaxError
from vqax_tools.schema import EXPLAINED, POOLS, SPLITS, Dataset, Split
from vqax_tools.sources import explanations, mpii, vqa
from vqax_tools.sources.join import Joiner

_SPLITS_OF: dict[Dataset, tuple[Split, ...]] = {
    "vqa-x": SPLITS,
    "act-x": SPLITS,
    "vqa": ("train", "val"),
    "mpii": ("train",),
}


def downloadable(joiner: Joiner, datasets: Sequence[Dataset], splits: Sequence[Split]) -> list[tuple[Dataset, Split]]:
    if "act-x" in datasets or "mpii" in datasets:
        plan_parts(joiner, [name for name in datasets if name in ("act-x", "mpii")], splits)  # fail before any download
    if not datasets:
        offered = [(name, split) for name in EXPLAINED for split in splits or SPLITS if joiner.offers(name, split)]
        if offered and not splits:
            return offered
        datasets = ["vqa-x"] if not offered or offered[0][0] == "vqa-x" else []
    return [(name, split) for name in datasets for split in _SPLITS_OF[name] if not splits or split in splits]


def plan_parts(joiner: Joiner, datasets: Sequence[Dataset], splits: Sequence[Split]) -> list[tuple[Dataset, Split]]:
    def offered(names: Sequence[Dataset]) -> list[tuple[Dataset, Split]]:
        wanted = [split for split in SPLITS if not splits or split in splits]
        return [(name, split) for name in dict.fromkeys(names) for split in wanted if joiner.offers(name, split)]

    pools = [name for name in POOLS if any(joiner.earlier_release(name, s) for s in SPLITS)]
    plan = offered(datasets or [*EXPLAINED, *pools])
    for dataset in datasets:
        possible = [split for split in splits if split in _SPLITS_OF[dataset]]
        if splits and not possible:
            raise VqaxError(f"The {dataset} pool has only {' and '.join(_SPLITS_OF[dataset])}. Change --split.")
        lacking = [split for split in possible if (dataset, split) not in plan]
        if lacking or not offered([dataset]):
            split = (lacking or _SPLITS_OF[dataset])[0]
            raise VqaxError(f"No source has {dataset}/{split}. Give --sources {_files_needed(dataset, split)}.")
    for split in splits or ([] if plan else ["test"]):
        if all(split != planned for _, planned in plan):
            needs = "".join(f"\n  for {name}: {_files_needed(name, split)}" for name in EXPLAINED)
            raise VqaxError(f"No source has explanations for the {split} split. Give --sources{needs}")
    return plan


def _files_needed(dataset: Dataset, split: Split) -> str:
    questions = vqa.file_names(vqa.SUBSET_OF_SPLIT[split])
    if dataset not in EXPLAINED:
        return questions if dataset == "vqa" else mpii.FILE_NAME
    text = explanations.FILE_NAMES[dataset].format(split=split)
    if dataset == "vqa-x":
        return f"{text}, {questions} and the COCO photos, all of which --download can fetch"
    return f"{text}, the MPII frames and optionally {mpii.FILE_NAME}; ACT-X has no known download"
