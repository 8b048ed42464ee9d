"""Choosing a forest's `max_features`, `min_samples_leaf` and `splitter`, given a way to try them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from treecli.data.dataset import Dataset
from treecli.learn.tree_params import TreeParams

_LEAF_SIZES = (1, 3, 10)
_LARGER_LEAVES = (30, 100, 300)  # tried in turn, for as long as the largest so far wins
_NEAR_TIE = 0.002  # a larger leaf wins if its loss is within this share of the best
_CLEAR_LEAD = 0.01  # the share of the loss that the best thresholds must save, since a mix is the safer guess


@dataclass(frozen=True)
class Grid:
    max_features: Sequence[int]
    min_samples_leaf: Sequence[int]
    tries_best: bool = False  # thresholds, in place of a mix
    larger_leaves: Sequence[int] = ()

    @staticmethod
    def of(
        features: int, max_features: int | None, min_samples_leaf: int | None, splitter: str | None
    ) -> "Grid | None":
        """The usual values for whichever are not given; None if the first two are."""
        if max_features and min_samples_leaf:
            return None
        usual = sorted({max(count, 1) for count in (math.isqrt(features), features // 3, 2 * features // 3, features)})
        sizes, larger = ([min_samples_leaf], ()) if min_samples_leaf else (_LEAF_SIZES, _LARGER_LEAVES)
        return Grid([max_features] if max_features else usual, sizes, splitter is None, larger)

    @property
    def trials(self) -> int:
        """At least."""
        return len(self.max_features) + len(self.min_samples_leaf) - 1 + self.tries_best

    def search(
        self, params: TreeParams, loss_of: Callable[[TreeParams], float], pilot: Dataset, rows: int
    ) -> TreeParams:
        """The columns first, with the smallest leaves, then the leaves, and last the thresholds.

        The losses are on the `pilot` rows, and the settings are for so many `rows`.
        """

        @cache
        def loss(count: int, size: int) -> float:
            return loss_of(replace(params, max_features=count, min_samples_leaf=size))

        def best_size() -> int:
            least = min(loss(count, size) for size in sizes)
            return max(size for size in sizes if loss(count, size) <= least * (1 + _NEAR_TIE))

        sizes = list(self.min_samples_leaf)
        count = min(self.max_features, key=lambda count: loss(count, sizes[0]))
        # A rare class would drown in a large leaf, and its few rows could not show the pilot that.
        rarest = min(filter(None, np.bincount(pilot.labels))) if pilot.classes else pilot.rows
        for larger in self.larger_leaves:
            if best_size() == sizes[-1] and larger * 10 <= rarest:
                sizes.append(larger)
        size = best_size()
        chosen = replace(params, max_features=count, min_samples_leaf=size)
        if self.tries_best and loss_of(replace(chosen, splitter="best")) < loss(count, size) * (1 - _CLEAR_LEAD):
            chosen = replace(chosen, splitter="best")
        if size in self.larger_leaves:  # such leaves average away noise, and do best to grow as the root of the rows
            return replace(chosen, min_samples_leaf=int(float(f"{size * math.sqrt(rows / pilot.rows):.2g}")))
        return chosen
