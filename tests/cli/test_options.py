"""What all commands have in common."""

import subprocess
import sys

import pytest
from typer.testing import CliRunner

from vqax_tools.cli import app


@pytest.mark.parametrize(
    "arguments",
    [
        "build --sample --out a --out b",
        "export a --format csv --format=coco --out b",
        "campaign status a --url b --url c",
    ],
)
def test_option_that_takes_one_value_refuses_a_second(arguments):
    done = CliRunner().invoke(app, arguments.split())
    assert done.exit_code == 2
    assert "is given 2 times" in done.output


def test_help_imports_no_heavy_library():
    program = "import sys, vqax_tools.cli; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout.split()
    assert "typer" in imported
    assert not {"numpy", "pyarrow", "PIL", "torch", "httpx", "label_studio_sdk", "jinja2"} & set(imported)
