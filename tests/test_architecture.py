"""Imports run one way."""

import ast

import pytest

from tests.support.helpers import ROOT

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
MODULES = {
    path: ".".join(path.relative_to(root.parent).with_suffix("").parts)
    for root in (ROOT / "vqax_tools", ROOT / "annotation/vqax_annotation", ROOT / "baselines/vqax_baselines")
    for path in root.rglob("*.py")
}


def part_of(module):
    return module.removeprefix("vqax_tools.").partition(".")[0]


def layer_of(part):
    return next((number for number, layer in enumerate(LAYERS) if part in layer), -1)


def imports(nodes):
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def violations(module, source):
    own, tree = part_of(module), ast.parse(source)
    for name in imports(ast.walk(tree)):
        other = part_of(name)
        upward = name.startswith("vqax_") and other != own and 0 <= layer_of(other) >= layer_of(own)
        if upward or (not name.startswith("vqax_") and ONLY_IN.get(other, own) != own):
            yield name
    if own == "cli":  # the extras may not be installed
        yield from (name for name in imports(tree.body) if name.startswith(("vqax_annotation", "vqax_baselines")))


def test_the_code_keeps_to_its_layers():
    assert len(MODULES) > 100
    assert [(module, name) for path, module in MODULES.items() for name in violations(module, path.read_text())] == []


@pytest.mark.parametrize(
    ("module", "source"),
    [
        ("vqax_tools.schema", "from vqax_tools.release import read"),
        ("vqax_tools.build", "def f():\n import torch"),
        ("vqax_annotation.create", "from vqax_baselines.train import train"),
        ("vqax_tools.cli.app", "import vqax_baselines"),
    ],
)
def test_a_wrong_import_is_noticed(module, source):
    assert list(violations(module, source))
