"""The command line: parse, call, print. Commands import their work only when they run."""

import gc
import os
import sys
from importlib import import_module

from vqax_tools.cli.app import app
from vqax_tools.cli.output import report_failure
from vqax_tools.errors import VqaxError

for _commands in ("releases", "evaluate", "baselines", "campaign", "sharing"):  # in the order of --help
    import_module(f"{__name__}.{_commands}")

_EXTRAS = {
    "baselines": ("torch", "transformers", "safetensors"),
    "annotation": ("label_studio_sdk", "tomli_w"),
}


def main() -> None:
    gc.set_threshold(200_000)  # commands make many rows and few cycles, so frequent collections are wasted
    # POT otherwise imports every deep-learning library that is installed, which takes seconds.
    for backend in ("PYTORCH", "JAX", "TENSORFLOW", "CUPY"):
        os.environ.setdefault(f"POT_BACKEND_DISABLE_{backend}", "1")
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    try:
        app(prog_name="vqax-tools")
    except VqaxError as error:
        message = str(error)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        message = (
            f"{where}{error.strerror or error}. Check the path, its permissions and the free space, and run again."
        )
    except ModuleNotFoundError as error:
        if not (extra := next((name for name, modules in _EXTRAS.items() if error.name in modules), None)):
            raise
        message = f'This command needs {error.name}. In a clone of vqax-tools, run: pip install ".[{extra}]"'
    report_failure(message, as_json="--json" in sys.argv)
    sys.exit(1)
