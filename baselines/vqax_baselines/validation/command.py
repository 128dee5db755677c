"""`validate`: check a release, test each of its datasets, and save the verdict."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from vqax_baselines.features.backbone import Backbone
from vqax_baselines.features.photos import photos_of_release
from vqax_baselines.hardware import Hardware
from vqax_baselines.options import TrainingOptions
from vqax_baselines.validation.cross_validation import validate_dataset, validation_settings
from vqax_baselines.validation.regressions import regressions
from vqax_baselines.validation.saving import require_savable, save_validation
from vqax_baselines.validation.verdicts import SIGNIFICANCE
from vqax_tools.errors import VqaxError
from vqax_tools.io.files import PathLike
from vqax_tools.release.check import check
from vqax_tools.release.manifest import Finding
from vqax_tools.release.read import Release, open_release
from vqax_tools.release.validation import Cause, DatasetValidation, Validation, Verdict, read_validation


def validate(
    release: Release | PathLike,
    *,
    previous: PathLike | None = None,
    seed: int = TrainingOptions.seed,
    backbone: str | None = None,
    photos: Sequence[PathLike] = (),
    device: str | None = None,
    changes: Mapping[str, Any] | None = None,
    save: bool = True,
) -> Validation:
    """Check a release, then train PJ-X on it to see whether its parts belong together.

    Args:
        release: A release, or its folder.
        previous: An earlier release or its validation.json. The report lists what has got worse since.
        seed: Of the folds, the training and the swaps.
        backbone: A Hugging Face vision model, by name or folder, in place of the `quick` preset's.
        photos: Folders and archives that hold the photos which the release only links.
        device: Such as "cpu" or "cuda:1". By default the best there is.
        changes: Values for fields of `Settings`.
        save: Whether to write validation.json and validation.md into the release. See `can_save`.

    Returns:
        The verdict and its evidence. If saving fails once the work is done, `not_saved` says why.

    Raises:
        VqaxError: No row has an explanation, a photo is missing, or it is plain from the start that the report
            cannot be saved.
    """
    options = TrainingOptions(backbone=backbone, seed=seed, photos=photos, device=device, changes=changes or {})
    settings = validation_settings(options, has_questions=True, row_count=0)  # for those that no dataset changes
    release = open_release(release)
    if save:
        require_savable(release)
    earlier = read_validation(Path(previous)) if previous else None

    checked = check(release)
    results = []
    if checked.ok:
        _require_explained_rows(release)
        encoder = Backbone(settings.backbone, settings.image_size, Hardware.choose(options.device))
        with photos_of_release(release, options.photos) as found_photos:
            for dataset in release.explained_datasets:
                results.append(validate_dataset(release, dataset, found_photos, encoder, options))

    causes = _causes(checked.findings, results)
    report = Validation(
        digest=release.digest,
        verdict=_verdict(causes, results),
        causes=causes,
        significance=SIGNIFICANCE,
        seed=settings.seed,
        backbone=_without_local_path(settings.backbone),
        findings=checked.findings,
        datasets=results,
    )
    if earlier:
        report.regressions = regressions(earlier, report)
    if save:
        report.not_saved = save_validation(release, report)
    return report


def _require_explained_rows(release: Release) -> None:
    if not release.explained_datasets:
        raise VqaxError(f"{release.path} holds only unexplained pools, so there is nothing to train PJ-X on.")
    for dataset in release.explained_datasets:
        for part in release.parts(dataset):
            rows = release.rows(dataset, part.split, ["answer", "explanations"])
            if any(row.answer and row.explanations for row in rows):
                return
    raise VqaxError(
        f"No row of {release.path} has both an answer and an explanation, so there is nothing to train PJ-X on. "
        "Collect explanations with `vqax-tools campaign`, and build the release again."
    )


def _causes(findings: Sequence[Finding], results: Sequence[DatasetValidation]) -> list[Cause]:
    causes: list[Cause] = []
    for finding in findings:
        if finding.severity == "error":
            causes.append("leakage" if finding.code.startswith("leaked") else "integrity")
    for result in results:
        causes += result.causes
    return list(dict.fromkeys(causes))


def _verdict(causes: Sequence[Cause], results: Sequence[DatasetValidation]) -> Verdict:
    if causes:
        return "fail"
    for result in results:
        if any(control.verdict == "inconclusive" for control in result.controls):
            return "inconclusive"
    return "pass"


def _without_local_path(backbone: str) -> str:
    """The report is published, and a path may hold a person's name."""
    return Path(backbone).name if Path(backbone).is_dir() else backbone
