"""The parts of an annotation's result. Label Studio calls each a region, be it a shape, a text or a choice."""

import msgspec


class Value(msgspec.Struct):
    """What a region holds. Each type of region fills in only its own fields."""

    text: list[str] | str | None = None
    choices: list[str] | None = None
    rle: list[int] | None = None
    """A brush's pixels, in Label Studio's own run-length code."""
    points: list[tuple[float, float]] | None = None
    """A polygon's corners, in percent of the image's width and height."""
    x: float | None = None
    """With `y`, `width` and `height`: a rectangle, in percent, before it is turned."""
    y: float = 0
    width: float = 0
    height: float = 0
    rotation: float = 0
    """In degrees, clockwise about (x, y)."""

    @property
    def texts(self) -> list[str]:
        """All that was typed."""
        if isinstance(self.text, str):
            return [self.text]
        return self.text or []


class Region(msgspec.Struct):
    type: str
    value: Value = msgspec.field(default_factory=Value)
    original_width: int | None = None
    """With `original_height`, the size in pixels of the image that a shape was drawn on."""
    original_height: int | None = None


class WrongSize(Exception):
    """A region was not drawn on an image of this size."""


_decoder = msgspec.json.Decoder(list[Region])


def parse_regions(result: msgspec.Raw) -> list[Region] | None:
    """None if the result has another shape. The server's API accepts any JSON.

    >>> parse_regions(msgspec.Raw(b'[{"type": "textarea", "value": {"text": "it is wet"}}]'))[0].value.texts
    ['it is wet']
    """
    try:
        return _decoder.decode(result)
    except (msgspec.DecodeError, RecursionError):
        return None
