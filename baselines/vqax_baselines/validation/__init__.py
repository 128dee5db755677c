"""`validate`: prove a release by training PJ-X on it and trying to fool the result with broken pairings."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from vqax_baselines.features.backbone import Backbone
from vqax_baselines.features.extract import Features, extract
from vqax_baselines.fitting import fit
from vqax_baselines.folds import assign_folds, group_of
from vqax_baselines.hardware import Hardware
from vqax_baselines.inference import Output, infer
from vqax_baselines.settings import Settings, make_settings
from vqax_baselines.train import prepare
from vqax_baselines.validation import verdicts
from vqax_baselines.validation.report import regressions, render_validation
from vqax_baselines.validation.swaps import Contest, mask_contests, text_contests
from vqax_tools.errors import VqaxError
from vqax_tools.io.atomic import write_file
from vqax_tools.io.decoding import readable_json
from vqax_tools.io.files import PathLike
from vqax_tools.io.masks import to_grid
from vqax_tools.metrics import pointing
from vqax_tools.metrics.accuracy import vqa_accuracy
from vqax_tools.metrics.maps import HumanMaps, release_masks
from vqax_tools.metrics.text import score_text
from vqax_tools.release.check import check
from vqax_tools.release.manifest import VALIDATION, VALIDATION_REPORT
from vqax_tools.release.read import Release, open_release
from vqax_tools.release.validation import Cause, Control, DatasetValidation, Validation, Verdict, read_validation
from vqax_tools.schema import GRID, Dataset, Row

FOLDS = 3
_MOST_SUSPECTS = 500
_STEPS = 300


def validate(
    release: Release | PathLike,
    *,
    previous: PathLike | None = None,
    seed: int = 0,
    backbone: str | None = None,
    photos: Sequence[PathLike] = (),
    device: str | None = None,
    changes: Mapping[str, Any] | None = None,
) -> Validation:
    """Check, train, test, and write validation.json and validation.md into the release.

    `previous` is an earlier release or its report. `changes` overrides fields of `Settings`.
    """
    release = open_release(release)
    if not release.explained_datasets:
        raise VqaxError(f"{release.path} holds only unexplained pools, so there is nothing to train PJ-X on.")
    earlier = read_validation(Path(previous)) if previous else None
    chosen = {"seed": seed, "answer_steps": 0} | ({"backbone": backbone} if backbone else {}) | dict(changes or {})
    base = make_settings("quick", "vqa-x", 0, **chosen)
    checked = check(release)
    errors = [finding for finding in checked.findings if finding.severity == "error"]
    causes: list[Cause] = ["leakage" if finding.code.startswith("leaked") else "integrity" for finding in errors]
    results = []
    if checked.ok:
        encoder = Backbone(base.backbone, base.image_size, Hardware.choose(device))
        results = [_validate(release, dataset, photos, encoder, chosen) for dataset in release.explained_datasets]
        causes = [cause for result in results for cause in result.causes]
    undecided = any(control.verdict == "inconclusive" for result in results for control in result.controls)
    verdict: Verdict = "fail" if causes else "inconclusive" if undecided else "pass"
    report = Validation(
        digest=release.digest,
        verdict=verdict,
        causes=list(dict.fromkeys(causes)),
        significance=verdicts.SIGNIFICANCE,
        seed=seed,
        backbone=Path(base.backbone).name if Path(base.backbone).is_dir() else base.backbone,  # no local path
        findings=checked.findings,
        datasets=results,
    )
    report.regressions = regressions(earlier, report) if earlier else []
    write_file(release.path / VALIDATION_REPORT, render_validation(report, "markdown") + "\n")
    write_file(release.path / VALIDATION, readable_json(report))
    return report


def _validate(
    release: Release, dataset: Dataset, photos: Sequence[PathLike], backbone: Backbone, changes: Mapping[str, Any]
) -> DatasetValidation:
    splits: dict[str, list[Row]] = {p.split: list(release.rows(dataset, p.split)) for p in release.parts(dataset)}
    rows = [row for some in splits.values() for row in some]
    features = extract(rows, release, photos, backbone)
    fitted = max(splits, key=lambda split: len(splits[split]))
    if (groups := len(set(map(group_of, splits[fitted])))) < 2 * FOLDS:
        control = Control("image", "inconclusive", f"{groups} images are too few to train on", groups)
        return DatasetValidation(dataset, 0, {}, [control], [], [])
    settings = make_settings("quick", dataset, len(splits[fitted]), **changes)
    if "explain_steps" not in changes:  # three short runs in place of one long one
        settings = msgspec.structs.replace(settings, explain_steps=max(_STEPS, settings.explain_steps * 2 // 3))

    # Each model is tested on the third of the largest split that it did not see, and on a third of the others.
    folds = {split: assign_folds(some, FOLDS, settings.seed) for split, some in splits.items()}
    masks = {split: release_masks(release, dataset, split, GRID) for split in splits}
    entries: dict[str, list[verdicts.Entry]] = defaultdict(list)
    outputs: dict[str, list[tuple[Row, Output]]] = defaultdict(list)
    for fold in range(FOLDS):
        held = {
            split: [r for r, f in zip(some, folds[split], strict=True) if f == fold] for split, some in splits.items()
        }
        unseen = {row.image_sha256 for some in held.values() for row in some}
        seen = [
            r for r, f in zip(splits[fitted], folds[fitted], strict=True) if f != fold and r.image_sha256 not in unseen
        ]
        _test_fold(seen, held, masks, features, settings, backbone.hardware, entries, outputs)

    controls, causes = verdicts.controls_and_causes(entries, answers_vary=len({row.answer for row in rows}) > 1)
    scored = list(splits)[-1]
    scores = _scores(outputs[scored], masks[scored])
    doubted = verdicts.suspects(entries)[:_MOST_SUSPECTS]
    return DatasetValidation(dataset, len(outputs[scored]), scores, controls, causes, doubted)


def _test_fold(
    seen: list[Row],
    held: Mapping[str, list[Row]],
    masks: Mapping[str, HumanMaps],
    features: Features,
    settings: Settings,
    hardware: Hardware,
    entries: dict[str, list[verdicts.Entry]],
    outputs: dict[str, list[tuple[Row, Output]]],
) -> None:
    system, data = prepare(seen, [], [], features, settings, hardware)
    fit(system, data, hardware)
    random = np.random.default_rng(settings.seed)

    def record(split: str, rows: Sequence[Row], contests: Mapping[str, list[Contest]]) -> None:
        for name, some in contests.items():
            entries[name] += [
                verdicts.Entry(r.id, split, r.image_sha256 or "", c) for r, c in zip(rows, some, strict=True)
            ]

    for split, rows in held.items():
        if not rows:
            continue
        record(split, rows, text_contests(system, rows, features, hardware, random))
        if masks[split] or split == list(held)[-1]:
            outputs[split] += (made := list(zip(rows, infer(system, rows, features, hardware), strict=True)))
            if masked := [(row, output) for row, output in made if row.id in masks[split]]:
                attention = np.stack([_attention(output) for _, output in masked])
                human = pointing.consensus([masks[split][row.id] for row, _ in masked])
                record(split, rows := [row for row, _ in masked], mask_contests(rows, attention, human, random))


def _attention(output: Output) -> np.ndarray:
    assert output.explanation_map is not None
    return to_grid(output.explanation_map, GRID)


def _scores(outputs: Sequence[tuple[Row, Output]], masks: HumanMaps) -> dict[str, float]:
    credit = [
        vqa_accuracy(out.answer or "", row.answers) if row.answers else out.answer == row.answer for row, out in outputs
    ]
    text = score_text([output.explanation for _, output in outputs], [row.explanations for row, _ in outputs])
    scores = {"accuracy": 100 * float(np.mean(credit))}
    scores |= {key: 100 * text[key].corpus for key in ("bleu4", "meteor", "rouge_l", "cider")}
    if masked := [(masks[row.id], _attention(output)) for row, output in outputs if row.id in masks]:
        human, attention = zip(*masked, strict=True)
        scores |= {
            key: s.corpus for key, s in pointing.score_maps(np.stack(attention), pointing.consensus(human)).items()
        }
    return scores
