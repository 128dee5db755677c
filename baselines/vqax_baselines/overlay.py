"""A picture of where a model looked."""

import io
from collections.abc import Mapping

import numpy as np
from PIL import Image, ImageDraw

from vqax_baselines.explainers.definition import AttentionMap

_LARGEST_PANEL = (640, 640)
_TITLE_HEIGHT = 24
_DIMMEST = 50  # of 255, so that the rest of the photo can still be made out


def draw_overlay(photo: Image.Image, maps: Mapping[str, AttentionMap]) -> bytes:
    """A PNG of the photo and, beside it, a copy for each named map that is dimmed where the model did not look."""
    photo = photo.copy()
    photo.thumbnail(_LARGEST_PANEL)
    panels = {"photo": photo}
    for name, attention in maps.items():
        panels[name] = _dimmed(photo, attention)

    sheet = Image.new("RGB", (photo.width * len(panels), photo.height + _TITLE_HEIGHT), "white")
    for number, (name, panel) in enumerate(panels.items()):
        left = number * photo.width
        sheet.paste(panel, (left, _TITLE_HEIGHT))
        ImageDraw.Draw(sheet).text((left + 6, 4), name, "black", font_size=14)
    png = io.BytesIO()
    sheet.save(png, "PNG")
    return png.getvalue()


def _dimmed(photo: Image.Image, attention: AttentionMap) -> Image.Image:
    strength = np.sqrt(attention / attention.max())  # the root shows weak attention too
    brightness = (_DIMMEST + (255 - _DIMMEST) * strength).astype(np.uint8)
    mask = Image.fromarray(brightness).resize(photo.size)
    black = Image.new("RGB", photo.size)
    return Image.composite(photo, black, mask)
