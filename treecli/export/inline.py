"""Copying definitions out of treecli's own source, so that an exported module reads cells with the very same code."""

import ast
import importlib
import inspect
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache


@cache
def _top_level(module: str) -> tuple[list[str], dict[str, ast.stmt]]:
    """The module's lines, and the statement that binds each of its names."""
    source = inspect.getsource(importlib.import_module(module))
    bound: dict[str, ast.stmt] = {}
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            bound |= {alias.name: statement for alias in statement.names}
        elif isinstance(statement, ast.FunctionDef | ast.ClassDef):
            bound[statement.name] = statement
        elif isinstance(statement, ast.Assign):
            bound |= dict.fromkeys(_names(statement.targets[0]), statement)
    return source.split("\n"), bound


def _names(node: ast.AST) -> list[str]:
    return [part.id for part in ast.walk(node) if isinstance(part, ast.Name)]


def source_of(module: str, names: Iterable[str], functions: Iterable[Callable[..., object]]) -> str:
    """These names' definitions, after all that they need. It imports nothing of treecli."""
    imports: dict[str, set[str]] = defaultdict(set)
    copies: list[str] = []
    copied: set[ast.stmt] = set()

    def copy(module: str, name: str) -> None:
        lines, bound = _top_level(module)
        statement = bound.get(name)
        if isinstance(statement, ast.ImportFrom) and str(statement.module).startswith("treecli."):
            copy(str(statement.module), name)
        elif isinstance(statement, ast.ImportFrom):
            imports[f"from {statement.module} import"].add(name)
        elif isinstance(statement, ast.Import):
            imports[f"import {name}"] = set()
        elif statement and statement not in copied:
            copied.add(statement)
            for needed in _names(statement):
                copy(module, needed)
            first = min(part.lineno for part in [statement, *getattr(statement, "decorator_list", ())])
            text = "\n".join(lines[first - 1 : statement.end_lineno])
            copies.append(text if isinstance(statement, ast.Assign) else f"\n\n{text}\n\n")

    for name in names:
        copy(module, name)
    for function in functions:
        copy(function.__module__, function.__name__)
    ordered = sorted(imports, key=lambda start: (start.startswith("from"), start))
    head = [f"{start} {', '.join(sorted(imports[start]))}".rstrip() for start in ordered]
    text = "\n".join(["from __future__ import annotations", "", *head, "", *copies])
    return re.sub("\n{4,}", "\n\n\n", text).rstrip()
