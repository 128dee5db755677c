"""A toy explainer: it repeats the answer and the explanation of the training photo that looks most alike."""

from vqax_baselines.explainers.definition import Explainer, Fitted, Output
from vqax_baselines.explainers.registry import EXPLAINERS


def thumbnails(rows, photos):
    """(rows, 8, 8, 3). Heavy libraries are imported here, because --help loads this file."""
    import numpy as np
    import torch

    from vqax_tools.io.images import decode_image

    pixels = [decode_image(photo.content).resize((8, 8)) for photo in photos.read(rows)]
    return torch.from_numpy(np.stack(pixels)).float()


def fit(job):
    rows = job.train.explained
    return Fitted(
        state={"answers": [row.answer for row in rows], "sentences": [row.explanations[0] for row in rows]},
        tensors={"thumbnails": thumbnails(rows, job.photos)},
    )


def predict(job):
    known = job.checkpoint
    for thumbnail in thumbnails(job.rows, job.photos):
        distances = (known.tensors["thumbnails"] - thumbnail).square().sum((1, 2, 3))
        nearest = int(distances.argmin())
        brightness = thumbnail.mean(-1).numpy() + 1
        yield Output(known.state["answers"][nearest], known.state["sentences"][nearest], explanation_map=brightness)


EXPLAINERS["toy"] = Explainer(summary="copies the nearest neighbour", fit=fit, predict=predict)
