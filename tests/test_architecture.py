"""Imports run one way, `__init__.py` files hold only exports, and only `build` knows datasets by name."""

import ast
import graphlib

import pytest

from tests.support.helpers import ROOT
from vqax_tools.datasets.registry import DATASETS

# A part may import those on earlier lines. Modules that are not named here are the base.
LAYERS = [
    {"io"},
    {"release"},
    {"datasets", "metrics"},
    {"sample", "evaluate", "publish"},
    {"build", "export", "view"},
    {"pull"},
    {"vqax_annotation", "vqax_baselines"},
    {"cli"},
    {"__main__"},
]
ONLY_IN = {
    "torch": "vqax_baselines",
    "transformers": "vqax_baselines",
    "label_studio_sdk": "vqax_annotation",
    "typer": "cli",
}
PACKAGES = (ROOT / "vqax_tools", ROOT / "annotation/vqax_annotation", ROOT / "baselines/vqax_baselines")
TREES = {
    ".".join(path.relative_to(package.parent).with_suffix("").parts): ast.parse(path.read_text())
    for package in PACKAGES
    for path in package.rglob("*.py")
}


def part_of(module):
    return module.removeprefix("vqax_tools.").partition(".")[0]


def layer_of(part):
    return next((number for number, layer in enumerate(LAYERS) if part in layer), -1)


def imports(nodes):
    """Dotted names, each down to what is imported from the module."""
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def wrong_imports(module, tree):
    own = part_of(module)
    for name in imports(ast.walk(tree)):
        other = part_of(name)
        is_ours = name.startswith("vqax_")
        is_misplaced_library = not is_ours and ONLY_IN.get(other, own) != own
        is_upward = is_ours and other != own and 0 <= layer_of(other) >= layer_of(own)
        sees_definitions = name.startswith("vqax_tools.datasets.registry") and own not in ("build", "cli")
        if is_misplaced_library or is_upward or sees_definitions:
            yield name


def test_the_code_keeps_to_its_layers():
    assert len(TREES) > 100
    assert [(module, name) for module, tree in TREES.items() for name in wrong_imports(module, tree)] == []


@pytest.mark.parametrize(
    ("module", "source"),
    [
        ("vqax_tools.schema", "from vqax_tools.release import read"),
        ("vqax_tools.build", "def f():\n import torch"),
        ("vqax_annotation.create", "from vqax_baselines.train import train"),
        ("vqax_tools.export", "from vqax_tools.datasets.registry import DATASETS"),
    ],
)
def test_a_wrong_import_is_noticed(module, source):
    assert list(wrong_imports(module, ast.parse(source)))


def test_no_modules_import_each_other_in_a_circle():
    def module_of(name):
        candidates = (name, f"{name}.__init__", name.rpartition(".")[0], name.rpartition(".")[0] + ".__init__")
        return next((candidate for candidate in candidates if candidate in TREES), None)

    graph = {module: {module_of(name) for name in imports(tree.body)} - {None} for module, tree in TREES.items()}
    assert sum(map(len, graph.values())) > 500
    graphlib.TopologicalSorter(graph).prepare()


def test_init_files_hold_only_exports():
    for module, tree in TREES.items():
        if module.endswith("__init__"):
            assert all(isinstance(node, ast.Expr | ast.ImportFrom | ast.Assign) for node in tree.body), module


def test_no_code_outside_the_definitions_compares_with_a_datasets_name():
    for module, tree in TREES.items():
        comparisons = [node for node in ast.walk(tree) if isinstance(node, ast.Compare)]
        constants = [
            node.value for compared in comparisons for node in ast.walk(compared) if isinstance(node, ast.Constant)
        ]
        assert not DATASETS.keys() & set(constants), module
