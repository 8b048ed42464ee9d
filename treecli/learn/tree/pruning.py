"""Choosing a tree's size by cost-complexity pruning (Breiman, Friedman, Olshen and Stone 1984, chapter 3).

Each leaf is charged alpha, and a subtree stays only while it removes more impurity than that. Rising alphas give a
nested series of trees. Each fold's tree is cut at the same alphas and scored on its held-out rows, and the smallest
size within one standard error of the best is chosen. That error is of the paired difference, row by row.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add

import numpy as np

from treecli.common.arrays import Floats, Ints, Mask, centred_ranks, sums_by
from treecli.data.dataset import Dataset
from treecli.kernel.tree.pruning import ccp_alphas, stopping_nodes
from treecli.model.objectives import GINI, Objective
from treecli.model.report import PruningStep
from treecli.model.trees.leaves import ClassLeaves
from treecli.model.trees.node_stats import NodeStats
from treecli.model.trees.tree import Tree

_MOST_RANKING_LEAVES = 16
_MOST_RANKED_CLASSES = 20
_CLEARLY = 3.75  # standard errors. Folds train on each other, and many sizes are tried, so noise often reaches 3
_MOST_SIZES = 60
_ROWS_AT_A_TIME = 4096
_STANDARD_ERRORS = 1.0  # how much worse than the best a smaller tree may be


class PrunableTree:
    """A tree that can be cut at any alpha. Values are settled only after the cut, so merged leaves are true means."""

    def __init__(self, stats: NodeStats, objective: Objective, directions: Sequence[int] = ()) -> None:
        self.stats, self.objective, self.directions = stats, objective, directions
        self.settled_values: Floats | None  # if they differ from the nodes' own
        is_plain = not (directions or objective.shrinks)
        self._gains, self.settled_values = (stats.gains, None) if is_plain else stats.settled(objective, directions)

    @cached_property
    def ccp_alphas(self) -> Floats:
        """The least that prunes each split."""
        alphas: Floats = ccp_alphas(self.stats.tree.nodes, self._gains)
        return alphas

    def at(self, alpha: float | None) -> Tree:
        if alpha is None:
            return self.stats.tree if self.settled_values is None else self.stats.with_values(self.settled_values)
        tree = self.stats.cut(self.ccp_alphas > alpha)
        if self.settled_values is None:
            return tree
        return PrunableTree(NodeStats(tree, self.stats.criterion), self.objective, self.directions).at(None)

    @cached_property
    def _sorted_alphas(self) -> Floats:
        return np.sort(self.ccp_alphas[self.ccp_alphas > 0])

    def rounded(self, alpha: float) -> float:
        """An alpha that gives the same tree, in few digits but three at least."""
        for digits in range(3, 17):
            short = float(f"{alpha:.{digits}g}")
            places = self._sorted_alphas.searchsorted([alpha, short * (1 - 1e-10), short * (1 + 1e-10)])
            if places.min() == places.max():
                return short
        return float(alpha)

    def sizes(self, least: float = 0.0) -> tuple[Floats, Ints]:
        """Rising alphas, from `least`, that give ever smaller trees down to one leaf; and each tree's leaf count."""
        breaks = self._sorted_alphas[self._sorted_alphas > least]
        if not len(breaks):  # an alpha of 0 would not cut splits that gain nothing
            return np.maximum(self.stats.impurities[:1], least), np.ones(1, np.int64)
        steps = np.flatnonzero(breaks[1:] > breaks[:-1] * (1 + 1e-9))
        alphas = np.concatenate(
            [[max(breaks[0] / 2, least)], np.sqrt(breaks[steps]) * np.sqrt(breaks[steps + 1]), [breaks[-1] * 2]]
        )
        leaves = np.concatenate([[len(breaks) + 1], len(breaks) - steps, [1]])
        if len(leaves) > _MOST_SIZES:
            kept = np.unique(np.searchsorted(-leaves, -np.geomspace(1, leaves[0], _MOST_SIZES).round()))
            return alphas[kept], leaves[kept]
        return alphas, leaves


@dataclass(frozen=True)
class LossSums:
    """Sums over held-out rows or groups, for each size, from which the spread of any paired difference follows."""

    weight: float
    squared_weight: float
    first: float  # the first size's total. The rest are of each loss less the first's, which no outlier then swamps
    totals: Floats  # of weight * loss
    weighted_totals: Floats  # of weight**2 * loss
    products: Floats  # of weight**2 * one size's loss * another's

    @staticmethod
    def of(weights: Floats, weighted: Floats) -> "LossSums":
        """`weighted` is weight * loss, with a column for each size."""
        first, excess = weighted[:, 0].sum(), weighted - weighted[:, :1]
        return LossSums(
            weights.sum(), (weights**2).sum(), first, excess.sum(axis=0), weights @ excess, excess.T @ excess
        )

    @staticmethod
    def pooled(parts: Sequence["LossSums"]) -> "LossSums":
        return LossSums(*(reduce(add, values) for values in zip(*(vars(part).values() for part in parts), strict=True)))

    @property
    def means(self) -> Floats:
        return (self.first + self.totals) / self.weight

    def standard_errors(self) -> Floats:
        """The standard error of each size's mean loss less the best size's, paired by row or by group."""
        best = self.totals.argmin()
        excess = (self.totals - self.totals[best]) / self.weight
        squares = self.products.diagonal() - 2 * self.products[best] + self.products[best, best]
        spread = (
            squares - 2 * excess * (self.weighted_totals - self.weighted_totals[best]) + excess**2 * self.squared_weight
        )
        errors: Floats = np.sqrt(np.maximum(spread, 0)) / self.weight
        return errors

    @property
    def last_is_clearly_worse(self) -> bool:
        """Whether the last size, which is one leaf, has clearly more loss than the best size."""
        return bool(self.means[-1] - self.means.min() > _CLEARLY * self.standard_errors()[-1] + 1e-9)

    def choice(self, strictness: float = 1.0) -> int:
        """The smallest tree that is not measurably worse than the best, in a measure so many times as fine."""
        excess = (self.totals - self.totals.min()) / self.weight
        rounding = 1e-13 * abs(self.means.min())
        return int(np.flatnonzero(excess <= rounding + _STANDARD_ERRORS / strictness * self.standard_errors())[-1])


def chosen_size(losses: LossSums, leaves: Ints, ranking: Callable[[int], LossSums], strictness: float = 1.0) -> int:
    """If the losses choose one leaf, a small tree that clearly ranks better wins.

    `ranking` gives the `ranking_losses` of the sizes from some one on.
    """
    if leaves[choice := losses.choice()] > 1:
        return losses.choice(strictness)
    ranked = ranking(first := int((leaves > _MOST_RANKING_LEAVES).sum()))
    return first + ranked.choice() if ranked.last_is_clearly_worse else choice


def for_folds(alphas: Floats) -> Floats:
    """The alphas at which to cut a fold's tree. The last is infinite, so that it gives one leaf in any tree."""
    return np.append(alphas[:-1], np.inf)


def held_out_losses(fold: PrunableTree, alphas: Floats, data: Dataset, rows: Mask, unit: float) -> LossSums:
    """The loss of `rows` at each alpha, in multiples of `unit` so that its square stays finite."""
    held = np.flatnonzero(rows).astype(np.int32)
    return _summed(_row_losses(fold, for_folds(alphas), data, held), data, held, len(alphas), unit)


def ranking_losses(fold: PrunableTree, alphas: Floats, data: Dataset, rows: Mask) -> LossSums:
    """At each alpha, minus the product of a row's centred ranks by prediction and by truth. By chance its mean is 0."""
    held = np.flatnonzero(rows)
    features, losses = data.features.take(held), np.zeros((len(held), len(alphas)))
    truths = {at: centred_ranks(data.truth(at)[held]) for at in data.commonest_outputs(_MOST_RANKED_CLASSES)}
    for size, alpha in enumerate(for_folds(alphas)):
        tree = fold.at(alpha)
        leaves = tree.find_leaves(features)
        for output, truth in truths.items():
            losses[:, size] -= truth * centred_ranks(tree.leaves.output(output)[leaves])
    return _summed([(held, losses)], data, held, len(alphas), 1.0)


def _summed(row_losses: Iterable[tuple[Ints, Floats]], data: Dataset, held: Ints, sizes: int, unit: float) -> LossSums:
    parts = ((part, losses * (data.weights[part] / unit)[:, None]) for part, losses in row_losses)
    if data.groups is None:
        return LossSums.pooled([LossSums.of(data.weights[part], weighted) for part, weighted in parts])
    # A group's rows err together, so taken one by one they would seem to prove more than they do.
    present, own_groups = np.unique(data.groups[held], return_inverse=True)
    totals = np.zeros((len(present), sizes))
    for part, weighted in parts:
        np.add.at(totals, np.searchsorted(present, data.groups[part]), weighted)
    return LossSums.of(sums_by(own_groups, data.weights[held]), totals)


def _row_losses(fold: PrunableTree, alphas: Floats, data: Dataset, rows: Ints) -> Iterator[tuple[Ints, Floats]]:
    stats, tree = fold.stats, fold.stats.tree
    leaf_nodes = np.flatnonzero(~tree.is_split).astype(np.int32)

    def stops(among: Ints) -> Iterator[tuple[Ints, Ints]]:
        for first in range(0, len(among), _ROWS_AT_A_TIME):
            part = among[first : first + _ROWS_AT_A_TIME]
            yield (
                part,
                stopping_nodes(
                    stats.parents, fold.ccp_alphas, leaf_nodes[tree.find_leaves(data.features, part)], alphas
                ),
            )

    if not isinstance(tree.leaves, ClassLeaves):
        values = stats.predictions.astype(np.float64) if fold.settled_values is None else fold.settled_values
        for part, nodes in stops(rows):
            yield part, fold.objective.for_choosing(data.targets[part, None], values[nodes][:, None])
        return
    if fold.settled_values is not None:
        for part, nodes in stops(rows):
            yield part, 2 * (fold.settled_values[nodes] - data.targets[part, None]) ** 2
        return
    ginis = stats.impurities if stats.criterion is GINI.criterion else NodeStats(tree, GINI.criterion).impurities
    for label in np.unique(data.targets[rows]):
        node_losses = 2 - ginis - 2 * stats.weights_of(int(label)) / stats.weights
        for part, nodes in stops(rows[data.targets[rows] == label]):
            yield part, node_losses[nodes]


def pruning_steps(
    alphas: Sequence[float], leaves: Ints, losses: LossSums, unit: float, chosen: int
) -> list[PruningStep]:
    """The table of sizes that the model keeps, with the smallest tree first."""
    means, errors = losses.means * unit, losses.standard_errors() * unit
    return [
        PruningStep(int(leaves[at]), float(alphas[at]), max(float(means[at]), 0.0), float(errors[at]), at == chosen)
        for at in reversed(range(len(alphas)))
    ]
