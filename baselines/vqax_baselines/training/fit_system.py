"""Fitting one of the paper's systems: from rows to features, a new network, and its stages of training."""

from collections.abc import Sequence
from functools import partial

import msgspec
import torch

from vqax_baselines.explainers.definition import Fitted, TrainingJob
from vqax_baselines.features.backbone import Backbone
from vqax_baselines.features.extract import Features, extract
from vqax_baselines.hardware import Hardware
from vqax_baselines.models.design import Design
from vqax_baselines.models.examples import Examples
from vqax_baselines.models.system import Stage, System, pretrains_answerer
from vqax_baselines.models.vocabulary import Vocabularies
from vqax_baselines.settings import Settings
from vqax_baselines.training.loop import StageData, run_stages
from vqax_baselines.training.rows import TrainingRows, pool_rows
from vqax_tools.errors import VqaxError
from vqax_tools.schema import Row


def fit_system(job: TrainingJob, design: Design) -> Fitted:
    """`Explainer.fit` for the paper's systems. An answerer is pre-trained on the dataset's pool, if there is one."""
    settings = msgspec.convert(job.recipe.settings, Settings)
    hardware = job.hardware
    if settings.batch_size % hardware.processes:
        raise VqaxError(
            f"A batch of {settings.batch_size} does not divide among {hardware.processes} processes. "
            "Change it with --set batch_size=..."
        )

    notes = []
    pool: list[Row] = []
    if pretrains_answerer(settings, design):
        pool = pool_rows(job.release, job.recipe.dataset, job.recipe.split, job.val.answered)
        if not pool:
            notes.append(
                f"The release has no pool for {job.recipe.dataset}, so the answerer was pre-trained on its rows alone."
            )

    # All rows go through this at once, so that one message counts all photos that are missing.
    rows = job.photos.with_digests([*job.train.answered, *job.val.answered, *pool])
    val_start = len(job.train.answered)
    pool_start = val_start + len(job.val.answered)
    train = TrainingRows.among(rows[:val_start])
    val = TrainingRows.among(rows[val_start:pool_start])
    if pool:
        train = train._replace(answered=rows[pool_start:])
    features = extract(rows, job.photos, Backbone(settings.backbone, settings.image_size, hardware))

    system = new_system(train, features, settings, design, hardware)
    state = {"channels": features.channels, "vocabularies": system.vocabularies}
    log = run_stages(
        system,
        stage_data(system, features, train, val),
        hardware,
        start=job.run.load_progress(state),
        save=partial(job.run.save_progress, state),
    )
    return Fitted(state=state, tensors=system.state_dict(), log=log, notes=notes)


def new_system(
    rows: TrainingRows, features: Features, settings: Settings, design: Design, hardware: Hardware
) -> System:
    """An untrained network with the vocabularies of `rows`."""
    vocabularies = Vocabularies.of(rows.answered, rows.explained, settings)
    torch.manual_seed(settings.seed)
    return System(features.channels, vocabularies, settings, design).to(hardware.device)


def stage_data(
    system: System, features: Features, train: TrainingRows, val: TrainingRows | None = None
) -> dict[Stage, StageData]:
    """The answerer's stage has an example for each answered row. The others have one for each sentence."""

    def examples(rows: Sequence[Row], stage: Stage) -> Examples:
        return Examples(rows, features, system.vocabularies, system.settings, per_sentence=stage != "answer")

    data = {}
    for stage in system.stages():
        train_rows = _rows_of_stage(train, stage)
        val_rows = _rows_of_stage(val, stage) if val else []
        data[stage] = StageData(examples(train_rows, stage), examples(val_rows, stage) if val_rows else None)
    return data


def _rows_of_stage(rows: TrainingRows, stage: Stage) -> list[Row]:
    return rows.answered if stage == "answer" else rows.explained
