"""Choosing a tree's size: cost-complexity pruning, with its alpha chosen by held-out loss."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add

import numpy as np

from treecli.arrays import Floats, Ints, Mask
from treecli.data.dataset import Dataset
from treecli.kernel.criteria import criterion_named
from treecli.kernel.pruning import ccp_alphas, stopping_nodes
from treecli.learn.losses import loss_for
from treecli.model.leaves import ClassLeaves
from treecli.model.node_stats import NodeStats
from treecli.model.report import PruningStep
from treecli.model.tree import Tree

MOST_RANKING_LEAVES = 16
_MOST_RANKED_CLASSES = 20
_CLEARLY = 3.75  # standard errors. Folds train on each other, and many sizes are tried, so noise often reaches 3
_MOST_SIZES = 60
_ROWS_AT_A_TIME = 4096
_STANDARD_ERRORS = 1.0  # how much worse than the best a smaller tree may be


class Prunable:
    """A raw tree. Its values are held to any monotonic constraints only once it is cut, so that leaves merge truly."""

    def __init__(self, stats: NodeStats, directions: Sequence[int] = ()) -> None:
        self.stats, self.directions = stats, directions
        self.held_values: Floats | None
        gains, self.held_values = stats.held(directions) if directions else (stats.gains, None)
        self.ccp_alphas: Floats = ccp_alphas(stats.tree.nodes, gains)  # the least that prunes each split

    def at(self, alpha: float | None) -> Tree:
        tree = self.stats.tree if alpha is None else self.stats.cut(self.ccp_alphas > alpha)
        return NodeStats(tree, self.stats.criterion).clipped(self.directions) if self.directions else tree

    @cached_property
    def _breaks(self) -> Floats:
        return np.sort(self.ccp_alphas[self.ccp_alphas > 0])

    def rounded(self, alpha: float) -> float:
        """An alpha that gives the same tree, in few digits but three at least."""
        for digits in range(3, 17):
            short = float(f"{alpha:.{digits}g}")
            places = self._breaks.searchsorted([alpha, short * (1 - 1e-10), short * (1 + 1e-10)])
            if places.min() == places.max():
                return short
        return float(alpha)

    def sizes(self, least: float = 0.0) -> tuple[Floats, Ints]:
        """Alphas rising from the `least` that give ever smaller trees, down to one leaf, and those trees' leaves."""
        breaks = self._breaks[self._breaks > least]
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
class Losses:
    """Sums over held-out rows or groups, for each size, from which the spread of any paired difference follows."""

    weight: float
    squared_weight: float
    first: float  # the first size's total. The rest are of each loss less the first's, which no outlier then swamps
    totals: Floats  # of weight * loss
    weighted_totals: Floats  # of weight**2 * loss
    products: Floats  # of weight**2 * one size's loss * another's

    @staticmethod
    def of(weights: Floats, weighted: Floats) -> "Losses":
        """`weighted` is weight * loss, with a column for each size."""
        first, excess = weighted[:, 0].sum(), weighted - weighted[:, :1]
        return Losses(weights.sum(), (weights**2).sum(), first, excess.sum(axis=0), weights @ excess, excess.T @ excess)

    @staticmethod
    def pooled(parts: Sequence["Losses"]) -> "Losses":
        return Losses(*(reduce(add, values) for values in zip(*(vars(part).values() for part in parts), strict=True)))

    @property
    def means(self) -> Floats:
        return (self.first + self.totals) / self.weight

    def standard_errors(self) -> Floats:
        """Of each size's mean difference from the best size, row by row or group by group."""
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
        """Than the best."""
        return bool(self.means[-1] - self.means.min() > _CLEARLY * self.standard_errors()[-1] + 1e-9)

    def choice(self) -> int:
        """The smallest tree that is not measurably worse than the best."""
        excess = (self.totals - self.totals.min()) / self.weight
        rounding = 1e-13 * abs(self.means.min())
        return int(np.flatnonzero(excess <= rounding + _STANDARD_ERRORS * self.standard_errors())[-1])


def for_folds(alphas: Floats) -> Floats:
    """The last size is one leaf, whatever that costs in a fold's own tree."""
    return np.append(alphas[:-1], np.inf)


def held_out_losses(fold: Prunable, alphas: Floats, data: Dataset, rows: Mask, unit: float) -> Losses:
    """The loss of `rows` at each alpha, in multiples of `unit` so that its square stays finite."""
    held = np.flatnonzero(rows).astype(np.int32)
    return _summed(_row_losses(fold, for_folds(alphas), data, held), data, held, len(alphas), unit)


def ranking_losses(fold: Prunable, alphas: Floats, data: Dataset, rows: Mask) -> Losses:
    """At each alpha, minus the product of a row's centred ranks by prediction and by truth. By chance its mean is 0."""
    held = np.flatnonzero(rows)
    values, targets, losses = data.values.take(held, axis=1), data.targets[held], np.zeros((len(held), len(alphas)))
    commonest = np.argsort(data.mean_output(), kind="stable")[-_MOST_RANKED_CLASSES:].tolist()
    for size, alpha in enumerate(for_folds(alphas)):
        tree = fold.at(alpha)
        leaves = tree.find_leaves(values)
        for output in commonest:
            truth = _centred_ranks(1.0 * (targets == output) if data.classes else targets)
            losses[:, size] -= truth * _centred_ranks(tree.leaves.output(output)[leaves])
    return _summed([(held, losses)], data, held, len(alphas), 1.0)


def _centred_ranks(values: Floats) -> Floats:
    """From -0.5 to 0.5. Equal values share one."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Floats = ((counts.cumsum() - counts / 2) / len(values) - 0.5)[places]
    return ranks


def _summed(row_losses: Iterable[tuple[Ints, Floats]], data: Dataset, held: Ints, sizes: int, unit: float) -> Losses:
    parts = ((part, losses * (data.weights[part] / unit)[:, None]) for part, losses in row_losses)
    if data.groups is None:
        return Losses.pooled([Losses.of(data.weights[part], weighted) for part, weighted in parts])
    # A group's rows err together, so taken one by one they would seem to prove more than they do.
    present, own_groups = np.unique(data.groups[held], return_inverse=True)
    totals = np.zeros((len(present), sizes))
    for part, weighted in parts:
        np.add.at(totals, np.searchsorted(present, data.groups[part]), weighted)
    return Losses.of(np.bincount(own_groups, data.weights[held]).astype(np.float64), totals)


def _row_losses(fold: Prunable, alphas: Floats, data: Dataset, rows: Ints) -> Iterator[tuple[Ints, Floats]]:
    stats, tree = fold.stats, fold.stats.tree
    leaf_nodes = np.flatnonzero(~tree.is_split).astype(np.int32)

    def stops(among: Ints) -> Iterator[tuple[Ints, Ints]]:
        for first in range(0, len(among), _ROWS_AT_A_TIME):
            part = among[first : first + _ROWS_AT_A_TIME]
            yield (
                part,
                stopping_nodes(stats.parents, fold.ccp_alphas, leaf_nodes[tree.find_leaves(data.values, part)], alphas),
            )

    if not isinstance(tree.leaves, ClassLeaves):
        loss = loss_for(stats.criterion.name, 0)
        values = stats.predictions.astype(np.float64) if fold.held_values is None else fold.held_values
        for part, nodes in stops(rows):
            yield part, loss.for_choosing(data.targets[part, None], values[nodes][:, None])
        return
    if fold.held_values is not None:
        for part, nodes in stops(rows):
            yield part, 2 * (fold.held_values[nodes] - data.targets[part, None]) ** 2
        return
    ginis = stats.impurities if stats.criterion.name == "gini" else NodeStats(tree, criterion_named("gini")).impurities
    for label in np.unique(data.targets[rows]):
        node_losses = 2 - ginis - 2 * stats.weights_of(int(label)) / stats.weights
        for part, nodes in stops(rows[data.targets[rows] == label]):
            yield part, node_losses[nodes]


def pruning_steps(alphas: Sequence[float], leaves: Ints, losses: Losses, unit: float, chosen: int) -> list[PruningStep]:
    """Smallest tree first."""
    means, errors = losses.means * unit, losses.standard_errors() * unit
    return [
        PruningStep(int(leaves[at]), float(alphas[at]), max(float(means[at]), 0.0), float(errors[at]), at == chosen)
        for at in reversed(range(len(alphas)))
    ]
