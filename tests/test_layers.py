"""Data flows one way, and so do imports."""

import ast
import re
from collections import Counter
from graphlib import TopologicalSorter

import pytest
from tables import ROOT

# Each may import those before it.
LAYERS = [
    "kernel",
    "common",
    "io",
    "data",
    "model",
    "tasks",
    "learn",
    "analysis",
    "views",
    "export",
    "api",
    "estimators",
    "cli",
    "__main__",
]
FORBIDDEN = {"analysis": {"learn"}, "views": {"learn"}, "export": {"learn"}, "common": {"kernel"}}
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(path.read_text("utf-8"))
    for path in sorted((ROOT / "treecli").rglob("*.py"))
}
del SOURCES["treecli"]  # which loads the API on demand


def imports(tree):
    """Every one, even inside a function or for type checking alone."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = node.module.removeprefix("cython.cimports.")
            yield from (name if (name := f"{package}.{one.name}") in SOURCES else package for one in node.names)


def test_every_file_is_in_a_layer():
    assert {name.split(".")[1] for name in SOURCES} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_from_below(layer):
    trees = [tree for name, tree in SOURCES.items() if name.split(".")[1] == layer]
    modules = [module.split(".") for tree in trees for module in imports(tree)]
    ours = {module[1] for module in modules if module[0] == "treecli" and module[1:]}
    libraries = {module[0] for module in modules}
    assert not ours & {*LAYERS[LAYERS.index(layer) + 1 :], *FORBIDDEN.get(layer, ())}
    assert layer == "estimators" or "sklearn" not in libraries
    assert layer in ("io", "estimators") or "pandas" not in libraries
    assert layer == "export" or "onnx" not in libraries
    assert layer == "cli" or "typer" not in libraries


def test_no_imports_go_round_in_a_circle():
    graph = {name: set(imports(tree)) - {name} for name, tree in SOURCES.items()}  # a kernel file names its own .pxd
    assert set(TopologicalSorter(graph).static_order()) >= set(SOURCES)


def test_no_two_public_classes_have_one_name():
    names = Counter(node.name for tree in SOURCES.values() for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and not name.startswith("_")] == []


def test_only_the_command_line_spells_a_flag():
    found = set()
    for name, tree in SOURCES.items():
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        texts = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in docstrings]
        found |= {text for text in texts if not name.startswith("treecli.cli") and re.search("--[a-z]", str(text))}
    assert found == set()
