"""Why a row got its prediction: its path through a tree, and each column's Shapley value."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from msgspec import Struct

from treecli.arrays import Floats
from treecli.data.new_rows import open_rows
from treecli.errors import TreecliError, UsageError
from treecli.io.options import ReadOptions
from treecli.io.source import Data
from treecli.io.table import Cells, Values
from treecli.kernel.shapley import add_contributions
from treecli.model.ensemble import Ensemble, Term
from treecli.model.model import Trained
from treecli.options import spell
from treecli.threads import map_in_order
from treecli.words import Note, counted


class Explanation(Struct, frozen=True, kw_only=True, omit_defaults=True):
    row: int
    prediction: str | float
    output: float  # the raw output, for the predicted class if there are classes: base plus contributions
    path: list[int] | None = None  # a single tree's nodes
    base: float
    contributions: dict[str, float]
    values: dict[str, str | None]  # the row's own, for the columns that the model uses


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
    for index in model.used_features:
        column, cells = model.schema.features[index], columns.get(index)
        if np.isnan(values[index]):
            shown[column.name] = None
        elif column.kind == "categorical" and isinstance(cells, Cells):
            shown[column.name] = cells.text_at(at)
        else:
            shown[column.name] = column.text(values[index])
    return shown


def _explain(model: Trained, number: int, row: _Row) -> Explanation:
    ensemble, values, classes = model.ensemble, row.values.reshape(-1, 1), model.schema.classes
    raw = ensemble.raw_predict(values)
    outputs = ensemble.linked(raw)
    output = int(model.decision().classes(outputs)[0])
    base, contributions = shapley_values(ensemble, row.values, output, len(model.used_features))
    return Explanation(
        row=number,
        prediction=classes[output] if classes else float(outputs[0, 0]),
        output=float(raw[0, output]),
        path=_path(ensemble, values) if ensemble.is_single_tree else None,
        base=base,
        contributions={
            column.name: float(amount) for column, amount in zip(model.schema.features, contributions, strict=True)
        },
        values=row.shown,
    )


def _path(ensemble: Ensemble, values: Floats) -> list[int]:
    stats = ensemble.stats()
    leaf = stats.tree.find_leaves(values, np.zeros(1, np.int32))[0]
    return stats.path_to(int(np.flatnonzero(~stats.tree.is_split)[leaf]))


def shapley_values(ensemble: Ensemble, row: Floats, output: int, used_count: int) -> tuple[float, Floats]:
    """The training mean of one raw output, and what each column adds to it for this row. Both add up as trees do."""

    def of_term(term: Term) -> tuple[float, Floats]:
        tree = term.tree
        leaf_values, weights, height = term.leaf_outputs(output), tree.sum_up(tree.leaves.weights), tree.height
        base = float(leaf_values[0] + np.average(leaf_values - leaf_values[0], weights=tree.leaves.weights))
        points = _gauss_legendre(min(height, used_count) // 2 + 1)
        contributions = np.zeros(len(row))
        add_contributions(tree.nodes, tree.lists, weights, leaf_values - base, height, row, *points, contributions)
        return base, contributions

    base, contributions = ensemble.base[output], np.zeros(len(row))
    for term_base, term_contributions in map_in_order(of_term, ensemble.terms(), None):
        base, contributions = base + term_base, contributions + term_contributions
    return base / ensemble.divisor, contributions / ensemble.divisor


@cache
def _gauss_legendre(count: int) -> tuple[Floats, Floats]:
    """Points and weights on 0..1."""
    points, weights = np.polynomial.legendre.leggauss(count)
    return (points + 1) / 2, weights / 2
