"""POT's compiled solver, imported without the deep-learning libraries.

Importing `ot` imports torch, JAX, TensorFlow and CuPy where they are installed, which takes seconds. POT has switches
against that, but a POT that was imported with them refuses tensors for good. So we import a copy for ourselves and let
Python forget it. A caller's own `import ot` then starts afresh.
"""

import os
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

_SOLVER_MODULE = "ot.lp.emd_wrap"
_SWITCHES = [f"POT_BACKEND_DISABLE_{library}" for library in ("PYTORCH", "JAX", "TENSORFLOW", "CUPY")]


@cache
def load_solver() -> Callable[..., Any]:
    """The function behind `ot.emd2`, whose own checks take as long as our small problems do and hold the GIL."""
    if "ot" in sys.modules:
        return import_module(_SOLVER_MODULE).emd_c
    our_switches = [switch for switch in _SWITCHES if switch not in os.environ]
    os.environ.update(dict.fromkeys(our_switches, "1"))
    try:
        return import_module(_SOLVER_MODULE).emd_c
    finally:
        for switch in our_switches:
            del os.environ[switch]
        for name in list(sys.modules):
            if name.partition(".")[0] == "ot":
                del sys.modules[name]
