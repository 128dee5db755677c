"""`predict`: answers, explanations and both attention maps, for a split or for one image."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np
from PIL import Image, ImageDraw

from vqax_baselines.checkpoint import Recipe, load_system
from vqax_baselines.features.backbone import Backbone
from vqax_baselines.features.extract import Features, extract
from vqax_baselines.hardware import Hardware
from vqax_baselines.inference import Output, infer
from vqax_tools.errors import VqaxError
from vqax_tools.evaluate.predictions import ANSWER_MAPS, EXPLANATION_MAPS, PREDICTIONS_FILE
from vqax_tools.io.atomic import replacing_file, replacing_folder
from vqax_tools.io.files import PathLike
from vqax_tools.io.images import decode_image
from vqax_tools.io.progress import track
from vqax_tools.release.read import Release, open_release
from vqax_tools.schema import Row, Split

_OUTPUTS = {PREDICTIONS_FILE, ANSWER_MAPS, EXPLANATION_MAPS}


class PredictReport(msgspec.Struct):
    out: str
    items: int
    notes: list[str]


class ImagePrediction(msgspec.Struct):
    answer: str | None
    explanation: str
    overlay: str | None


def predict(
    run: PathLike,
    release: Release | PathLike,
    out: PathLike,
    *,
    split: Split = "test",
    explain: Literal["predicted", "true"] = "predicted",
    beam: int = 1,
    photos: Sequence[PathLike] = (),
    backbone: str | None = None,
    device: str | None = None,
) -> PredictReport:
    """Write a folder that `evaluate` and `view` read. `backbone` says where the run's backbone is now, if it moved."""
    hardware, release, out = Hardware.choose(device), open_release(release), Path(out)
    system, recipe = load_system(run, hardware.device)
    rows = list(release.rows(recipe.dataset, split))
    with replacing_folder(out) as staging:
        if out.exists() and not {path.name for path in out.iterdir()} <= _OUTPUTS:
            raise VqaxError(f"{out} holds more than predictions, so it is left alone. Choose another --out.")
        features = extract(rows, release, photos, _backbone(recipe, backbone, hardware))
        outputs = infer(system, rows, features, hardware, true_answers=explain == "true", beam=beam)
        write_outputs(staging, rows, list(track(outputs, "Predicting", len(rows))), explain)
    seen = split == recipe.split and release.digest == recipe.release_digest
    return PredictReport(str(out), len(rows), [f"The model was trained on this {split} split."] * seen)


def write_outputs(folder: Path, rows: Sequence[Row], outputs: Sequence[Output], explains: str) -> None:
    records = []
    for row, output in zip(rows, outputs, strict=True):
        records.append({"id": row.id, "answer": output.answer, "explanation": output.explanation, "explains": explains})
        for name, values in ((ANSWER_MAPS, output.answer_map), (EXPLANATION_MAPS, output.explanation_map)):
            if values is not None:
                (folder / name).mkdir(exist_ok=True)
                np.save(folder / name / f"{Path(row.id).name}.npy", values)
    (folder / PREDICTIONS_FILE).write_bytes(msgspec.json.Encoder().encode_lines(records))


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
    """Answer and explain one image. With `overlay`, also draw the attention maps over it into that PNG file."""
    hardware = Hardware.choose(device)
    system, recipe = load_system(run, hardware.device)
    if recipe.settings.answers and recipe.settings.has_questions != bool(question):
        raise VqaxError(f"{run} was trained on {recipe.dataset}. {'Drop' if question else 'Add'} --question.")
    if overlay and Path(overlay).resolve() == Path(image).resolve():
        raise VqaxError(f"The overlay would replace {image}. Choose another --out.")
    try:
        picture = decode_image(photo := Path(image).read_bytes())
    except VqaxError as error:
        raise VqaxError(f"{image} {error}.") from None
    encoder = _backbone(recipe, backbone, hardware)
    features = Features(encoder.cells([encoder.pixels(photo)]).numpy(), {"": 0}, encoder)
    (output,) = infer(system, [Row(id="", question=question)], features, hardware, beam=beam)
    if overlay:
        with replacing_file(Path(overlay)) as scratch:
            _draw(picture, output).save(scratch, "PNG")
    return ImagePrediction(output.answer, output.explanation, str(overlay) if overlay else None)


def _backbone(recipe: Recipe, name: str | None, hardware: Hardware) -> Backbone:
    backbone = Backbone(name or recipe.settings.backbone, recipe.settings.image_size, hardware)
    if backbone.digest != recipe.backbone_digest:
        raise VqaxError(f"{backbone.name} is not the backbone that this run was trained on. Name that with --backbone.")
    return backbone


def _draw(picture: Image.Image, output: Output) -> Image.Image:
    """The photo, then a copy for each map, dimmed where the model did not look."""
    picture.thumbnail((640, 640))
    panels = {"photo": picture}
    for name, values in ((ANSWER_MAPS, output.answer_map), (EXPLANATION_MAPS, output.explanation_map)):
        if values is not None:
            light = Image.fromarray((50 + 205 * np.sqrt(values / values.max())).astype(np.uint8))
            panels[name] = Image.composite(picture, Image.new("RGB", picture.size), light.resize(picture.size))
    sheet = Image.new("RGB", (picture.width * len(panels), picture.height + 24), "white")
    for n, (name, panel) in enumerate(panels.items()):
        sheet.paste(panel, (n * picture.width, 24))
        ImageDraw.Draw(sheet).text((n * picture.width + 6, 4), name, "black", font_size=14)
    return sheet
