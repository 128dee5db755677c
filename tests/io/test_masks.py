import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from vqax_tools.io.masks import decode_mask, encode_mask, to_grey, to_grid

masks = arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=20))


@given(masks, st.booleans())
def test_png_loses_nothing(mask, binary):
    mask = (mask > 9).astype(np.uint8) * 255 if binary else mask
    assert np.array_equal(decode_mask(encode_mask(mask)), mask)


@given(masks)
def test_every_dtype_gives_the_same_levels(mask):
    mask[0, 0] = 255
    for same in (mask.astype(np.int64), mask / 255, mask.astype(np.float32), mask.astype(np.uint16) * 257):
        assert np.array_equal(to_grey(same), mask)


@given(masks, st.integers(1, 6))
def test_grid_is_an_exact_area_average(mask, grid):
    mask[0, 0] = 1
    blown_up = np.kron(mask, np.ones((grid, grid)))
    cells = blown_up.reshape(grid, mask.shape[0], grid, mask.shape[1]).sum((1, 3))
    assert np.allclose(to_grid(mask, grid), cells / cells.sum())
