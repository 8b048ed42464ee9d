"""Choosing a forest's `max_features`, `min_samples_leaf` and `splitter`, given a way to try them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from treecli.learn.tree_params import TreeParams

_LEAF_SIZES = (1, 3, 10)
_NEAR_TIE = 0.002  # a larger leaf wins if its loss is within this share of the best
_CLEAR_LEAD = 0.01  # the share of the loss that the best thresholds must save, since a mix is the safer guess


@dataclass(frozen=True)
class Grid:
    max_features: Sequence[int]
    min_samples_leaf: Sequence[int]
    tries_best: bool = False  # thresholds, in place of a mix

    @staticmethod
    def of(
        features: int, max_features: int | None, min_samples_leaf: int | None, splitter: str | None
    ) -> "Grid | None":
        """The usual values for whichever are not given; None if the first two are."""
        if max_features and min_samples_leaf:
            return None
        usual = sorted({max(count, 1) for count in (math.isqrt(features), features // 3, 2 * features // 3, features)})
        sizes = [min_samples_leaf] if min_samples_leaf else _LEAF_SIZES
        return Grid([max_features] if max_features else usual, sizes, tries_best=splitter is None)

    @property
    def trials(self) -> int:
        return len(self.max_features) + len(self.min_samples_leaf) - 1 + self.tries_best

    def search(self, params: TreeParams, loss_of: Callable[[TreeParams], float]) -> TreeParams:
        """The columns first, with the smallest leaves, then the leaves, and last the thresholds."""

        @cache
        def loss(count: int, size: int) -> float:
            return loss_of(replace(params, max_features=count, min_samples_leaf=size))

        sizes = self.min_samples_leaf
        count = min(self.max_features, key=lambda count: loss(count, sizes[0]))
        least = min(loss(count, size) for size in sizes)
        size = max(size for size in sizes if loss(count, size) <= least * (1 + _NEAR_TIE))
        chosen = replace(params, max_features=count, min_samples_leaf=size)
        if self.tries_best and loss_of(plain := replace(chosen, splitter="best")) < loss(count, size) * (
            1 - _CLEAR_LEAD
        ):
            return plain
        return chosen
