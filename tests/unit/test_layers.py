"""The direction of imports, which docs/architecture.md describes. Imports inside functions count too."""

import ast
from importlib.util import resolve_name

import pytest
from commands import PLUGIN

LAYERS = [
    "errors",
    "files",
    "text",
    "corpus",
    "scoring",
    "combining",
    "network",
    "decoding",
    "training",
    "correction",
    "report",
    "compat",
    "models",
    "criterions",
    "tasks",
    "cli",
]
WITHOUT_TORCH = ["errors", "files", "text", "corpus", "scoring", "combining", "report"]
PATCHING = ["compat", "tasks"]  # importing `tasks` installs the patches


def imported_modules(path):
    package = ".".join(path.relative_to(PLUGIN.parent).parent.parts)
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def imports_of(layer):
    """Each (file, what it imports), where that is a layer's name or a third-party package's."""
    paths = [*PLUGIN.glob(f"{layer}.py"), *PLUGIN.glob(f"{layer}/**/*.py")]
    assert paths
    for path in paths:
        for module in imported_modules(path):
            yield str(path.relative_to(PLUGIN)), module.removeprefix(f"{PLUGIN.name}.").split(".")[0]


def imports_among(layer, forbidden):
    return sorted({(path, name) for path, name in imports_of(layer) if name in forbidden})


def test_every_module_is_in_a_layer():
    found = {path.relative_to(PLUGIN).parts[0].removesuffix(".py") for path in PLUGIN.rglob("*.py")}
    assert found == {"__init__", *LAYERS}


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_those_above_it(layer):
    assert imports_among(layer, LAYERS[LAYERS.index(layer) + 1 :]) == []


@pytest.mark.parametrize("layer", WITHOUT_TORCH)
def test_text_layers_import_no_torch(layer):
    with_torch = [name for name in LAYERS if name not in WITHOUT_TORCH]
    assert imports_among(layer, ["torch", "fairseq", *with_torch]) == []


def test_the_multiref_command_does_not_patch_fairseq():
    assert imports_among("cli", PATCHING) == []
