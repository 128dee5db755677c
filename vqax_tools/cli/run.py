"""Running the command line, and turning failures into messages and exit codes."""

import gc
import os
import subprocess
import sys
import warnings
from importlib import import_module

from vqax_tools.cli.options import app
from vqax_tools.cli.output import report_failure
from vqax_tools.errors import VqaxError
from vqax_tools.io.proxies import tidy_proxy_settings

__all__ = ["app", "main"]

# Importing each module adds its commands to the app, in the order in which --help lists them.
for _module in ("releases", "view", "evaluate", "baselines", "campaign", "publishing"):
    import_module(f"vqax_tools.cli.{_module}")

_EXTRA_OF_MODULE = {
    "torch": "baselines",
    "transformers": "baselines",
    "safetensors": "baselines",
    "matplotlib": "baselines",
    "label_studio_sdk": "annotation",
    "tomli_w": "annotation",
    "threadpoolctl": "bertscore",
    "tokenizers": "bertscore",
}


def main() -> None:
    _set_up_process()
    try:
        app(prog_name="vqax-tools")
    except VqaxError as error:
        message = str(error)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        cause = error.strerror or error
        message = f"{where}{cause}. Check the path, its permissions and the free space, and run again."
    except ModuleNotFoundError as error:
        extra = _EXTRA_OF_MODULE.get((error.name or "").partition(".")[0])
        if not extra:
            raise
        _install_and_run_again(extra)
        message = f'This command needs {error.name}. In a clone of vqax-tools, run: pip install ".[{extra}]"'
    report_failure(message, as_json="--json" in sys.argv)
    sys.exit(1)


def _set_up_process() -> None:
    gc.set_threshold(200_000)  # commands make many rows and few cycles, so frequent collections are wasted
    # Pillow's warning of a huge photo would only precede our own refusal of it.
    warnings.filterwarnings("ignore", message="Image size .* exceeds limit")
    tidy_proxy_settings()
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")


def _install_and_run_again(extra: str) -> None:
    """Only under scripts/vqax-tools, which owns its environment and names the script that installs into it."""
    installer = os.environ.pop("VQAX_INSTALLER", None)  # so that the second run cannot start a third
    if not installer:
        return
    print(f"This command needs the {extra} extra. Installing it.", file=sys.stderr)
    if subprocess.run([installer, "--editable", f".[{extra}]"]).returncode == 0:
        os.execv(sys.executable, sys.orig_argv)
