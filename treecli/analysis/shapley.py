"""How much each feature adds to each row's raw output, beyond the training mean."""

from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from treecli.common.arrays import Array, Floats, Ints
from treecli.common.threads import map_in_order
from treecli.data.feature_matrix import FeatureMatrix
from treecli.data.schema import Schema
from treecli.kernel.predict.shapley import add_contributions
from treecli.model.ensemble import Summand
from treecli.model.trained import Trained

_STEPS_AT_A_TIME = 1_000_000  # rows times leaves in one piece of work
_LEAST_ROWS_AT_A_TIME = 256
_TREES_AT_A_TIME = 5
_ROUNDING = 1e-13  # of the leaves' range


class Shapley(NamedTuple):
    bases: Floats  # for each row, the training mean of its output
    contributions: Floats  # features by rows

    def by_column(self, schema: Schema) -> Floats:
        """Dense features by rows, with each text's terms added to it."""
        totals = self.contributions[: schema.dense_count].copy()
        for source in schema.text_columns:
            totals[source] = self.contributions[schema.owners == source].sum(axis=0)
        return totals


class _Part(NamedTuple):
    """What a few trees add, for some rows."""

    rows: slice
    features: Ints  # that the contributions are of
    contributions: Floats
    base: float
    reach: float  # the most that they could add or take


def outputs_to_explain(model: Trained, answers: Array, chosen: int | None) -> Ints:
    """For each row: the chosen class, or else its own answer; for a number, the only output."""
    return answers if model.schema.classes and chosen is None else np.full(len(answers), chosen or 0)


def shapley_values(model: Trained, features: FeatureMatrix, outputs: Ints) -> Shapley:
    """Each row's base and contributions. `outputs` says for each row which of the model's outputs to explain."""
    found = Shapley(np.empty(len(outputs)), np.empty((len(model.schema.features), features.rows)))
    for output in np.unique(outputs):
        own = np.flatnonzero(outputs == output)
        found.bases[own], found.contributions[:, own] = _of_output(model, features.take(own), int(output))
    return found


def _of_output(model: Trained, features: FeatureMatrix, output: int) -> tuple[float, Floats]:
    """One output's base and contributions, summed in an order that depends on neither threads nor other rows."""
    ensemble, used_count = model.ensemble, len(model.used_features)
    contributions = np.zeros((len(model.schema.features), features.rows))
    index, sign = ensemble.sum_for(output)
    base, reach = ensemble.base[index], 0.0

    def part(work: tuple[list[Summand], slice]) -> _Part:
        return _part(*work, features, index, used_count)

    for found in map_in_order(part, _pieces(ensemble.summands_of(index), features.rows), None):
        contributions[found.features, found.rows] += found.contributions
        if found.rows.start == 0:
            base, reach = base + found.base, reach + found.reach
    contributions[np.abs(contributions) <= _ROUNDING * reach] = 0  # or a column with no effect might pass for a reason
    return sign * base / ensemble.divisor + 0.0, sign * contributions / ensemble.divisor + 0.0


def _pieces(summands: Iterator[Summand], rows: int) -> Iterator[tuple[list[Summand], slice]]:
    """Jobs of a few trees and some rows, so that all cores have work for one row of a forest or many of a tree."""
    while group := list(islice(summands, _TREES_AT_A_TIME)):
        size = max(_STEPS_AT_A_TIME // sum(summand.tree.leaf_count for summand in group), _LEAST_ROWS_AT_A_TIME)
        yield from ((group, slice(first, min(first + size, rows))) for first in range(0, rows, size))


def _part(summands: list[Summand], rows: slice, features: FeatureMatrix, output: int, used_count: int) -> _Part:
    asked = np.arange(len(features.values))
    if features.terms.count:  # of thousands of terms, only those that these trees ask about are made dense
        asked = np.union1d(asked, np.concatenate([one.tree.split_features for one in summands]))
        places = asked.searchsorted(np.arange(asked[-1] + 1))
        summands = [Summand(scale, tree.renumbered(places)) for scale, tree in summands]
    own = features.dense(asked, rows)
    contributions, bases, reach = np.zeros(own.shape), 0.0, 0.0
    for summand in summands:
        tree, leaf_values, height = summand.tree, summand.leaf_outputs(output), summand.tree.height
        base = float(leaf_values[0] + np.average(leaf_values - leaf_values[0], weights=tree.leaves.weights))
        weights, points = tree.sum_up(tree.leaves.weights), _gauss_legendre((min(height, used_count) + 1) // 2 or 1)
        add_contributions(tree.nodes, tree.lists, weights, leaf_values - base, height, *points, own, contributions)
        bases, reach = bases + base, reach + float(np.ptp(leaf_values))
    return _Part(rows, asked, contributions, bases, reach)


@cache
def _gauss_legendre(count: int) -> tuple[Floats, Floats]:
    """Points and weights on 0..1."""
    points, weights = np.polynomial.legendre.leggauss(count)
    return (points + 1) / 2, weights / 2
