"""A small dataset of a user's own, in a folder."""

import io

import numpy as np
from PIL import Image

from vqax_tools.build import build
from vqax_tools.release.read import Release
from vqax_tools.schema import COLUMNS

TABLE = """id,split,image,question,answer,explanation,explanation_2
1,train,photos/a.jpg,Is it hot?,yes,it steams,it is red
2,train,photos/b.jpg,What is it?,pan,it has a handle,
3,test,photos/c.jpg,Is it clean?,no,it has stains,
4,test,photos/c.jpg,Is it full?,no,its bottom shows,
"""


def noise_photo(seed, size=(64, 48)):
    """No two are alike, even as thumbnails."""
    pixels = np.random.default_rng(seed).integers(256, size=(6, 8, 3), dtype=np.uint8)
    stream = io.BytesIO()
    Image.fromarray(pixels).resize(size).save(stream, "JPEG")
    return stream.getvalue()


class Kitchen:
    def __init__(self, root):
        self.folder = root / "kitchen"
        self.out = root / "release"
        for seed, name in enumerate("abc"):
            self.write(f"photos/{name}.jpg", noise_photo(seed))
        self.write("rows.csv", TABLE)
        self.describe()

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def describe(self, more="", rows='"rows.csv"'):
        self.write("dataset.toml", f'name = "kitchen-x"\nrows = {rows}\n{more}')

    def build(self, table=None, **options):
        if table:
            self.write("rows.csv", table)
        return build(self.out, **{"sources": [self.folder], **options})

    def rows(self):
        """Those of the release, by id."""
        release = Release(self.out)
        return {row.id: row for part in release.parts() for row in release.rows(part.dataset, part.split, COLUMNS)}
