"""Drawing scenes of coloured shapes, and masks on them."""

import io
import math
from dataclasses import dataclass
from itertools import combinations
from random import Random

import numpy as np
from PIL import Image, ImageDraw

from vqax_tools.io.masks import encode_mask

WIDTH, HEIGHT = 256, 224
COLOURS = {
    "red": (220, 35, 35),
    "green": (30, 160, 60),
    "blue": (35, 80, 225),
    "yellow": (245, 205, 20),
    "purple": (150, 50, 190),
}
SHAPES = ("circle", "square", "triangle", "star", "cross")
PATTERNS = ("plain", "striped", "dotted")
_RADIUS = 33


@dataclass(frozen=True)
class Thing:
    shape: str
    colour: str
    pattern: str
    x: int
    y: int


def arrange(random: Random, count: int) -> list[Thing]:
    """Things that share no shape and no colour, so that a colour picks a thing out, and that do not touch."""
    while True:
        places = [_random_place(random) for _ in range(count)]
        if all(math.dist(first, second) > 2.5 * _RADIUS for first, second in combinations(places, 2)):
            break
    shapes = random.sample(SHAPES, count)
    colours = random.sample(list(COLOURS), count)
    things = []
    for shape, colour, (x, y) in zip(shapes, colours, places, strict=True):
        things.append(Thing(shape, colour, random.choice(PATTERNS), x, y))
    return things


def _random_place(random: Random) -> tuple[int, int]:
    margin = _RADIUS + 4
    return random.randint(margin, WIDTH - margin), random.randint(margin, HEIGHT - margin)


def draw_scene(things: list[Thing], random: Random, on_mat: Thing | None = None) -> bytes:
    """A JPEG of `things`, with a black mat under one of them if asked."""
    background = tuple(random.randint(215, 245) for _ in range(3))
    image = Image.new("RGB", (WIDTH, HEIGHT), background)
    if on_mat:
        ImageDraw.Draw(image).rounded_rectangle(_box(on_mat.x, on_mat.y, _RADIUS + 8), 10, fill=(20, 20, 20))
    for thing in things:
        image.paste(_paint(thing), (thing.x - _RADIUS, thing.y - _RADIUS), _silhouette(thing.shape))
    stream = io.BytesIO()
    image.save(stream, "JPEG", quality=90)
    return stream.getvalue()


def draw_masks(thing: Thing, random: Random) -> list[bytes]:
    """Three annotators' rough blobs over one thing."""
    masks = []
    for _ in range(3):
        mask = Image.new("L", (WIDTH, HEIGHT))
        x = thing.x + random.randint(-4, 4)
        y = thing.y + random.randint(-4, 4)
        radius = _RADIUS + random.randint(-2, 8)
        ImageDraw.Draw(mask).ellipse(_box(x, y, radius), fill=255)
        masks.append(encode_mask(np.asarray(mask)))
    return masks


def _box(x: float, y: float, radius: float) -> tuple[float, float, float, float]:
    return x - radius, y - radius, x + radius, y + radius


def _paint(thing: Thing) -> Image.Image:
    """A square of the thing's colour and pattern, from which its shape is cut."""
    side = 2 * _RADIUS
    paint = Image.new("RGB", (side, side), COLOURS[thing.colour])
    pen = ImageDraw.Draw(paint)
    for y in range(5, side, 14):
        if thing.pattern == "striped":
            pen.rectangle((0, y, side, y + 3), fill="black")
        elif thing.pattern == "dotted":
            for x in range(5, side, 14):
                pen.ellipse(_box(x, y, 3), fill="white")
    return paint


def _silhouette(shape: str) -> Image.Image:
    """The shape in white, around the point (r, r)."""
    r = _RADIUS
    silhouette = Image.new("L", (2 * r, 2 * r))
    pen = ImageDraw.Draw(silhouette)
    if shape == "circle":
        pen.ellipse(_box(r, r, r - 2), fill=255)
    elif shape == "square":
        pen.rectangle(_box(r, r, r - 5), fill=255)
    elif shape == "triangle":
        pen.polygon([(r, 1), (2 * r, 2 * r - 4), (0, 2 * r - 4)], fill=255)
    elif shape == "cross":
        pen.rectangle((0, r - 10, 2 * r, r + 10), fill=255)
        pen.rectangle((r - 10, 0, r + 10, 2 * r), fill=255)
    elif shape == "star":
        corners = []
        for number in range(10):  # its tips and the notches between them, in turn
            distance = r * (0.45 if number % 2 else 1.05)
            angle = number * math.pi / 5
            corners.append((r + distance * math.sin(angle), r + 2 - distance * math.cos(angle)))
        pen.polygon(corners, fill=255)
    return silhouette
