"""Why a row got its prediction: its path through a tree, and each column's Shapley value."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from treecli.arrays import Floats
from treecli.data.new_rows import open_rows
from treecli.errors import TreecliError, UsageError
from treecli.io.options import ReadOptions
from treecli.io.source import Data
from treecli.io.table import Cells, Values
from treecli.kernel.shapley import add_contributions
from treecli.model.conditions import value_text
from treecli.model.model import Trained
from treecli.model.tree import Tree
from treecli.model.voting import likeliest
from treecli.options import spell
from treecli.threads import map_in_order
from treecli.words import Note, counted


@dataclass(frozen=True)
class Explanation:
    row: int
    prediction: str | float
    output: float  # the predicted value, or the predicted class's probability: base plus contributions
    path: list[int] | None  # a tree only
    base: float
    contributions: dict[str, float]
    values: dict[str, str | None]  # the row's own, for the columns that the model uses

    def record(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value is not None}


@dataclass(frozen=True)
class _Row:
    values: Floats
    shown: dict[str, str | None]


def explain_rows(
    model: Trained, data: Data, numbers: Sequence[int], options: ReadOptions, note: Note
) -> list[Explanation]:
    """Rows count from 1. Reading stops at the last one asked for."""
    if not numbers or min(numbers) < 1:
        raise UsageError(f"{spell('row')} takes a row's number, from 1 up.")
    found: dict[int, _Row] = {}
    passed = 0
    with open_rows(data, model.schema, model.used_features, options, note) as reader:
        for table, values in reader.blocks():
            for number in numbers:
                if 0 <= (at := number - 1 - passed) < table.rows:
                    cells = {index: table.columns[name] for index, name in reader.names.items()}
                    found[number] = _Row(values[:, at].copy(), _shown(model, cells, values[:, at], at))
            passed += table.rows
            if passed >= max(numbers):
                break
        else:
            raise TreecliError(f"There is no row {max(numbers)}: {reader.header.source} has {counted(passed, 'row')}.")
    return [_explain(model, number, found[number]) for number in numbers]


def _shown(model: Trained, columns: dict[int, Values], values: Floats, at: int) -> dict[str, str | None]:
    shown: dict[str, str | None] = {}
    for index, cells in columns.items():
        column = model.schema.features[index]
        if np.isnan(values[index]):
            shown[column.name] = None
        elif column.kind == "categorical" and isinstance(cells, Cells):
            shown[column.name] = cells.text_at(at)
        else:
            shown[column.name] = value_text(column, values[index])
    return shown


def _explain(model: Trained, number: int, row: _Row) -> Explanation:
    values, classes = row.values.reshape(-1, 1), model.schema.classes
    outputs = model.outputs(values)
    output = int(likeliest(outputs)[0])
    base, contributions = shapley_values(model, row.values, output)
    path = None
    if not model.is_forest:
        tree = model.trees[0]
        leaf = tree.find_leaves(values, np.zeros(1, np.int32))[0]
        path = model.stats().path_to(int(np.flatnonzero(~tree.is_split)[leaf]))
    value = float(outputs[0, output])
    named = {column.name: float(amount) for column, amount in zip(model.schema.features, contributions, strict=True)}
    return Explanation(number, classes[output] if classes else value, value, path, base, named, row.shown)


def shapley_values(model: Trained, row: Floats, output: int) -> tuple[float, Floats]:
    """The training mean of one output, and what each column adds to it for this row."""

    def of_tree(tree: Tree) -> tuple[float, Floats]:
        leaf_values, weights, height = tree.leaves.output(output), tree.sum_up(tree.leaves.weights), tree.height
        base = float(leaf_values[0] + np.average(leaf_values - leaf_values[0], weights=tree.leaves.weights))
        points = _gauss_legendre(min(height, len(used)) // 2 + 1)
        contributions = np.zeros(len(row))
        add_contributions(tree.nodes, tree.lists, weights, leaf_values - base, height, row, *points, contributions)
        return base, contributions

    used, base, contributions = model.used_features, 0.0, np.zeros(len(row))
    for tree_base, tree_contributions in map_in_order(of_tree, model.voters, None):
        base, contributions = base + tree_base, contributions + tree_contributions
    return base / len(model.trees), contributions / len(model.trees)


@cache
def _gauss_legendre(count: int) -> tuple[Floats, Floats]:
    """Points and weights on 0..1."""
    points, weights = np.polynomial.legendre.leggauss(count)
    return (points + 1) / 2, weights / 2
