"""`predict`: answers, explanations and attention maps, for a split or for one image."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import get_args

import msgspec
import numpy as np

from vqax_baselines.checkpoint import Checkpoint, load_checkpoint
from vqax_baselines.explainers.definition import AttentionMap, Explainer, Output, PredictionJob
from vqax_baselines.explainers.registry import EXPLAINERS
from vqax_baselines.features.photos import lone_photo, photos_of_release
from vqax_baselines.hardware import Hardware
from vqax_baselines.options import Explain
from vqax_baselines.overlay import draw_overlay
from vqax_tools.errors import VqaxError, counted, first_few, require_choice
from vqax_tools.evaluate.predictions import ANSWER_MAPS, EXPLANATION_MAPS, PREDICTIONS_FILE
from vqax_tools.io.files import PathLike, file_sha256
from vqax_tools.io.id_files import id_file_stem
from vqax_tools.io.images import decode_image
from vqax_tools.io.outputs import Job, replacing_own_folder, require_own_file, write_own_file
from vqax_tools.io.progress import track
from vqax_tools.release.read import Release, open_release
from vqax_tools.schema import Row, Split

# A model is not shown the answers and explanations that it will be scored against.
_SHOWN_COLUMNS = ("image_id", "image_file", "image_sha256", "width", "height", "question", "extra")


class PredictReport(msgspec.Struct):
    out: str
    """The folder that was written."""
    items: int
    """The number of predictions, one for each row that has a photo."""
    notes: list[str]


class ImagePrediction(msgspec.Struct):
    answer: str | None
    """None for a model that gives no answers."""
    explanation: str
    overlay: str | None
    """The picture that was written, if one was asked for."""


def predict(
    run: PathLike,
    release: Release | PathLike,
    out: PathLike,
    *,
    split: Split = "test",
    explain: Explain = "predicted",
    beam: int = 1,
    photos: Sequence[PathLike] = (),
    backbone: str | None = None,
    device: str | None = None,
) -> PredictReport:
    """Predict every row of a split, into a folder that `evaluate` and `view` read.

    Args:
        run: A folder that `train` wrote, or its model.safetensors.
        release: A release that has the dataset which the model was trained on, or its folder.
        out: A new folder, or one that holds nothing but this same job's predictions.
        split: The split to predict. It needs no answers or explanations.
        explain: Whether to explain the model's "predicted" answer or the row's "true" one.
        beam: The width of the search for each sentence. 1 is greedy.
        photos: Folders and archives that hold the photos which the release only links.
        backbone: Where the run's backbone is now, if it has moved.
        device: Such as "cpu" or "cuda:1". By default the best there is.

    Returns:
        Where the predictions are, and how many.

    Raises:
        VqaxError: The run, its backbone, a photo or a true answer is missing, or `out` holds anything else.
    """
    _require_beam(beam)
    hardware = Hardware.choose(device)
    release = open_release(release)
    checkpoint = load_checkpoint(run)
    explainer = _explainer_of(checkpoint)
    recipe = checkpoint.recipe
    rows = rows_to_predict(release, recipe.dataset, split, explain)

    output_job: Job = {
        "model": file_sha256(checkpoint.path),
        "release": release.digest,
        "split": split,
        "--explain": explain,
        "--beam": beam,
    }
    trained_on_split = split == recipe.split and release.digest == recipe.release_digest
    stamp = {"explains": explain, "trained_on_split": True} if trained_on_split else {"explains": explain}
    with replacing_own_folder(Path(out), output_job) as staging, photos_of_release(release, photos) as found_photos:
        job = PredictionJob(
            checkpoint=checkpoint,
            rows=rows,
            photos=found_photos,
            explain=explain,
            beam=beam,
            backbone=backbone,
            hardware=hardware,
        )
        outputs = explainer.predict(job)
        _write_outputs(staging, rows, track(outputs, "Predicting", len(rows)), stamp)

    notes = []
    if trained_on_split:
        notes.append(f"The model was trained on this {split} split.")
    without_photo = release.part(recipe.dataset, split).counts.rows - len(rows)
    if without_photo:
        rows_have = counted(without_photo, "row has", "rows have")
        notes.append(f"{rows_have} no photo, and so no prediction. Score the others with `evaluate --partial`.")
    return PredictReport(str(Path(out)), len(rows), notes)


def predict_image(
    run: PathLike,
    image: PathLike,
    question: str | None = None,
    *,
    overlay: PathLike | None = None,
    beam: int = 1,
    backbone: str | None = None,
    device: str | None = None,
) -> ImagePrediction:
    """Answer and explain one image.

    Args:
        run: A folder that `train` wrote, or its model.safetensors.
        image: An image file.
        question: Needed if the model answers questions, and refused if it labels images.
        overlay: A PNG file to draw the attention maps into. It must be new, or be the overlay of the same image,
            question and model.
        beam: The width of the search for the sentence. 1 is greedy.
        backbone: Where the run's backbone is now, if it has moved.
        device: Such as "cpu" or "cuda:1". By default the best there is.

    Returns:
        The answer and its explanation.

    Raises:
        VqaxError: The run or the image cannot be read, the question does not fit, or `overlay` is another file.
    """
    _require_beam(beam)
    hardware = Hardware.choose(device)
    checkpoint = load_checkpoint(run)
    explainer = _explainer_of(checkpoint)
    if explainer.gives_answers and checkpoint.recipe.settings["has_questions"] != bool(question):
        remedy = "Drop --question." if question else "Add --question."
        raise VqaxError(f"{run} was trained on {checkpoint.recipe.dataset}. {remedy}")

    content = Path(image).read_bytes()
    try:
        picture = decode_image(content)
    except VqaxError as error:
        raise VqaxError(f"{image} {error}.") from None
    row = Row(id="", image_file=Path(image).name, image_sha256=hashlib.sha256(content).hexdigest(), question=question)
    job_name = _overlay_job_name(checkpoint, row)
    if overlay:
        require_own_file(Path(overlay), job_name)

    job = PredictionJob(
        checkpoint=checkpoint,
        rows=[row],
        photos=lone_photo(Path(image), content),
        explain="predicted",
        beam=beam,
        backbone=backbone,
        hardware=hardware,
    )
    (output,) = explainer.predict(job)
    if overlay:
        write_own_file(Path(overlay), draw_overlay(picture, _maps_by_name(output)), job_name)
    return ImagePrediction(output.answer, output.explanation, str(overlay) if overlay else None)


def rows_to_predict(release: Release, dataset: str, split: Split, explain: Explain) -> list[Row]:
    """The rows of a split that have a photo, as a model may see them. To explain true answers, each needs one."""
    require_choice("answer to explain", explain, get_args(Explain))
    columns = _SHOWN_COLUMNS if explain == "predicted" else (*_SHOWN_COLUMNS, "answer")
    rows = [row for row in release.rows(dataset, split, columns) if row.has_photo]
    unanswered = [row.id for row in rows if not row.answer]
    if explain == "true" and unanswered:
        raise VqaxError(
            f"In {dataset}/{split}, {counted(len(unanswered), 'row has', 'rows have')} no true answer to explain "
            f"({first_few(unanswered, 3)}). Use --explain predicted, or another --split."
        )
    return rows


def _require_beam(beam: int) -> None:
    if beam < 1:
        raise VqaxError(f"The beam is {beam}. Give 1 or more.")


def _explainer_of(checkpoint: Checkpoint) -> Explainer:
    name = checkpoint.recipe.model
    if name not in EXPLAINERS:
        raise VqaxError(
            f"{checkpoint.path} holds a model of the kind {name!r}, and this vqax-tools knows only "
            f"{', '.join(EXPLAINERS)}. Use the version that trained it."
        )
    return EXPLAINERS[name]


def _write_outputs(folder: Path, rows: Sequence[Row], outputs: Iterable[Output], stamp: Mapping[str, object]) -> None:
    """Every record gets the `stamp`, which tells `evaluate` how the predictions were made."""
    records = []
    for row, output in zip(rows, outputs, strict=True):
        records.append({"id": row.id, "answer": output.answer, "explanation": output.explanation, **stamp})
        for name, attention in _maps_by_name(output).items():
            (folder / name).mkdir(exist_ok=True)
            # "x" fails where the file system takes two ids for one name, as some do with "a" and "A".
            with (folder / name / f"{id_file_stem(row.id)}.npy").open("xb") as file:
                np.save(file, attention)
    (folder / PREDICTIONS_FILE).write_bytes(msgspec.json.Encoder().encode_lines(records))


def _maps_by_name(output: Output) -> dict[str, AttentionMap]:
    maps = {ANSWER_MAPS: output.answer_map, EXPLANATION_MAPS: output.explanation_map}
    return {name: attention for name, attention in maps.items() if attention is not None}


def _overlay_job_name(checkpoint: Checkpoint, row: Row) -> str:
    """The stamp at the end of the picture holds this, so it names the job by a digest and gives nothing away."""
    job = ascii([file_sha256(checkpoint.path), row.image_sha256, row.question])
    return f"predict for this image, question and model ({hashlib.sha256(job.encode()).hexdigest()[:16]})"
