"""What the paper's systems share: each is a `System`, trained and run by the same code."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from vqax_baselines.explainers.definition import Configuration, Explainer, Fitted, Output, PredictionJob, TrainingJob
from vqax_baselines.models.design import Design
from vqax_baselines.options import TrainingOptions
from vqax_baselines.settings import make_settings
from vqax_tools.schema import DatasetInfo


def paper_system(
    *,
    summary: str,
    design: Design,
    learns_descriptions: bool = False,
    question_variants: Mapping[str, Mapping[str, Any]] | None = None,
) -> Explainer:
    """The explainer whose network has this `design`. The other arguments are the fields of `Explainer`."""
    return Explainer(
        summary=summary,
        configure=_configure,
        fit=partial(_fit, design=design),
        predict=partial(_predict, design=design),
        gives_answers=design.answers,
        learns_descriptions=learns_descriptions,
        in_paper=True,
        question_variants=question_variants or {},
    )


def _configure(options: TrainingOptions, info: DatasetInfo, row_count: int) -> Configuration:
    from vqax_baselines.features.model_files import locate_model, model_digest

    settings = make_settings(options, has_questions=info.has_questions, row_count=row_count)
    return Configuration(settings, backbone_digest=model_digest(locate_model(settings.backbone)))


def _fit(job: TrainingJob, design: Design) -> Fitted:
    from vqax_baselines.training.fit_system import fit_system

    return fit_system(job, design)


def _predict(job: PredictionJob, design: Design) -> Iterable[Output]:
    from vqax_baselines.models.inference import predict_with_system

    return predict_with_system(job, design)
