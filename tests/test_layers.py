"""Data flows one way, and so do imports."""

import ast
import re

import pytest
from tables import ROOT

# Each may import those before it, and the plain helpers at the top of the package.
LAYERS = [
    "kernel",
    "io",
    "data",
    "model",
    "learn",
    "analysis",
    "views",
    "export",
    "cli",
    "api",
    "estimators",
    "__main__",
]
FORBIDDEN = {"analysis": {"learn"}, "views": {"learn"}, "export": {"learn"}}
SOURCES = sorted(path.relative_to(ROOT / "treecli") for path in (ROOT / "treecli").rglob("*.py"))


def imports(source):
    for node in ast.walk(ast.parse((ROOT / "treecli" / source).read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (
                f"{node.module}.{alias.name}".removeprefix("cython.cimports.").split(".") for alias in node.names
            )


@pytest.mark.parametrize("layer", ["helpers", *LAYERS])
def test_a_layer_imports_only_from_below(layer):
    tops = {source: source.parts[0].removesuffix(".py") for source in SOURCES if str(source) != "__init__.py"}
    sources = [source for source, top in tops.items() if top == layer or (layer == "helpers" and top not in LAYERS)]
    modules = [module for source in sources for module in imports(source)]
    ours, libraries = {module[1] for module in modules if module[0] == "treecli"}, {module[0] for module in modules}
    above = LAYERS if layer == "helpers" else LAYERS[LAYERS.index(layer) + 1 :]
    assert sources
    assert not ours & {*above, *FORBIDDEN.get(layer, ())}
    assert layer != "kernel" or ours <= {"kernel"}
    assert layer == "estimators" or "sklearn" not in libraries
    assert layer in ("io", "estimators") or "pandas" not in libraries
    assert layer == "export" or "onnx" not in libraries
    assert layer == "cli" or "typer" not in libraries


def test_only_the_command_line_spells_a_flag():
    found = set()
    for source in SOURCES:
        tree = ast.parse((ROOT / "treecli" / source).read_text("utf-8"))
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        texts = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in docstrings]
        found |= {text for text in texts if source.parts[0] != "cli" and re.search("--[a-z]", str(text))}
    assert found == {"it is not in --features", "it is in --ignore"}  # values in released JSON
