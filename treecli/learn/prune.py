"""Choosing a tree's size: cost-complexity pruning, priced by cross-validation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from treecli.arrays import Floats, Ints
from treecli.kernel.weakest import collapse_prices, stopping_nodes
from treecli.learn.ranked import Ranked
from treecli.model.leaves import ClassLeaves
from treecli.model.tree import NodeStats, Tree

_MOST_SIZES = 60
_ROWS_AT_A_TIME = 4096
_STANDARD_ERRORS = 1.0  # how much worse than the best a smaller tree may be


class Prunable:
    def __init__(self, tree: Tree, criterion: str) -> None:
        self.stats = NodeStats(tree, criterion)
        self.prices: Floats = collapse_prices(tree.nodes, self.stats.gains)

    def at(self, alpha: float) -> Tree:
        return self.stats.cut(self.prices > alpha)

    def sizes(self) -> tuple[Floats, Ints]:
        """Rising alphas that give ever smaller trees, down to one leaf, and those trees' leaves."""
        prices = np.sort(self.prices[self.prices > 0])
        if not len(prices):
            return np.zeros(1), np.ones(1, np.int64)
        steps = np.flatnonzero(prices[1:] > prices[:-1] * (1 + 1e-9))
        alphas = np.concatenate(
            [[prices[0] / 2], np.sqrt(prices[steps]) * np.sqrt(prices[steps + 1]), [prices[-1] * 2]]
        )
        leaves = np.concatenate([[len(prices) + 1], len(prices) - steps, [1]])
        if len(leaves) > _MOST_SIZES:
            kept = np.unique(np.searchsorted(-leaves, -np.geomspace(1, leaves[0], _MOST_SIZES).round()))
            return alphas[kept], leaves[kept]
        return alphas, leaves


@dataclass(frozen=True)
class Losses:
    """Sums over held-out rows, for each size, from which the spread of any paired difference follows."""

    weight: float
    squared_weight: float
    totals: Floats  # of weight * loss
    weighted_totals: Floats  # of weight**2 * loss
    products: Floats  # of weight**2 * one size's loss * another's

    @staticmethod
    def pooled(parts: Sequence["Losses"]) -> "Losses":
        return Losses(*(reduce(add, values) for values in zip(*(vars(part).values() for part in parts), strict=True)))

    @property
    def means(self) -> Floats:
        return self.totals / self.weight

    def standard_errors(self) -> Floats:
        """Of each size's mean difference from the best size, row by row."""
        best = self.means.argmin()
        gaps = self.means - self.means[best]
        squares = self.products.diagonal() - 2 * self.products[best] + self.products[best, best]
        spread = (
            squares - 2 * gaps * (self.weighted_totals - self.weighted_totals[best]) + gaps**2 * self.squared_weight
        )
        errors: Floats = np.sqrt(np.maximum(spread, 0)) / self.weight
        return errors

    def choice(self) -> int:
        """The smallest tree that is not measurably worse than the best."""
        least = self.means.min()
        return int(np.flatnonzero(self.means <= least * (1 + 1e-9) + _STANDARD_ERRORS * self.standard_errors())[-1])


def for_folds(alphas: Floats) -> Floats:
    """The last size is one leaf, whatever that costs in a fold's own tree."""
    return np.append(alphas[:-1], np.inf)


def held_out_losses(fold: Prunable, alphas: Floats, data: Ranked, rows: Ints, weights: Floats, unit: float) -> Losses:
    """The squared or Brier loss of `rows` at each alpha, in multiples of `unit` so that its square stays finite."""
    parts = []
    for part, losses in _row_losses(fold, for_folds(alphas), data, rows):
        weighted, own = losses * (weights[part] / unit)[:, None], weights[part]
        parts.append(Losses(own.sum(), (own**2).sum(), weighted.sum(axis=0), own @ weighted, weighted.T @ weighted))
    return Losses.pooled(parts)


def _row_losses(fold: Prunable, alphas: Floats, data: Ranked, rows: Ints) -> Iterator[tuple[Ints, Floats]]:
    stats, tree = fold.stats, fold.stats.tree
    leaf_nodes = np.flatnonzero(~tree.is_split).astype(np.int32)

    def stops(among: Ints) -> Iterator[tuple[Ints, Ints]]:
        for first in range(0, len(among), _ROWS_AT_A_TIME):
            part = among[first : first + _ROWS_AT_A_TIME]
            yield (
                part,
                stopping_nodes(stats.parents, fold.prices, leaf_nodes[tree.find_leaves(data.values, part)], alphas),
            )

    if not isinstance(tree.leaves, ClassLeaves):
        for part, nodes in stops(rows):
            yield part, (stats.predictions[nodes] - data.targets[part, None]) ** 2
        return
    ginis = stats.impurities if stats.criterion == "gini" else NodeStats(tree, "gini").impurities
    for label in np.unique(data.targets[rows]):
        node_losses = 2 - ginis - 2 * tree.sum_up(tree.leaves.class_weights(int(label))) / stats.weights
        for part, nodes in stops(rows[data.targets[rows] == label]):
            yield part, node_losses[nodes]


def pruning_table(alphas: Floats, leaves: Ints, losses: Losses, unit: float) -> list[dict[str, Any]]:
    """Smallest tree first."""
    chosen, means, errors = losses.choice(), losses.means * unit, losses.standard_errors() * unit
    return [
        {
            "leaves": int(leaves[at]),
            "alpha": float(alphas[at]),
            "loss": max(float(means[at]), 0.0),
            "standard_error": float(errors[at]),
            "chosen": at == chosen,
        }
        for at in reversed(range(len(alphas)))
    ]
