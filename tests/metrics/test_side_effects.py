"""Scoring from Python leaves the caller's process as it was."""

import io
import os
import subprocess
import sys
import warnings

import pytest
from PIL import Image

from vqax_tools.errors import VqaxError
from vqax_tools.io.images import probe_image

EMD_AND_THEN_TORCH = """
import os, sys
import numpy as np
from vqax_tools.metrics.emd import emd

first, second = np.array([[[0.5, 0.5], [0, 0]]]), np.array([[[0, 0], [0.5, 0.5]]])
assert emd(first, second).corpus == 1
assert "torch" not in sys.modules
assert not any(name.startswith("POT_") for name in os.environ)

import ot, torch
assert isinstance(ot.emd2(torch.ones(2) / 2, torch.ones(2) / 2, torch.ones(2, 2)), torch.Tensor)
assert emd(first, second).corpus == 1
"""
PILLOW_STILL_WARNS = """
from PIL import Image
import io, vqax_tools.io.images

Image.new("1", (4, 4)).save(photo := io.BytesIO(), "PNG")
Image.MAX_IMAGE_PIXELS = 10
Image.open(photo)
"""


def run_python(program):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("POT_")}
    process = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return process.stderr


@pytest.mark.slow
def test_emd_imports_no_torch_and_pot_still_takes_tensors():
    run_python(EMD_AND_THEN_TORCH)


def test_pillow_still_warns_of_the_callers_own_large_images():
    assert "DecompressionBombWarning" in run_python(PILLOW_STILL_WARNS)


@pytest.mark.parametrize("action", ["ignore", "error"])
def test_a_photo_that_pillow_warns_of_is_refused(action):
    photo = io.BytesIO()
    Image.new("1", (10_000, 10_000)).save(photo, "PNG")
    with warnings.catch_warnings(action=action), pytest.raises(VqaxError, match="more than the limit"):
        probe_image(photo.getvalue())
