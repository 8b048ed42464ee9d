"""Choosing a forest's `max_features` and `min_samples_leaf`, given a way to try them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from treecli.learn.grow import TreeParams

_LEAF_SIZES = (1, 3, 10)
_NEAR_TIE = 0.002  # a larger leaf wins if its loss is within this share of the best


@dataclass(frozen=True)
class Grid:
    max_features: Sequence[int]
    min_samples_leaf: Sequence[int]

    @staticmethod
    def of(features: int, max_features: int | None, min_samples_leaf: int | None) -> "Grid | None":
        """The usual values for whichever is not given; None if both are."""
        if max_features and min_samples_leaf:
            return None
        usual = sorted({max(count, 1) for count in (math.isqrt(features), features // 3, 2 * features // 3, features)})
        return Grid([max_features] if max_features else usual, [min_samples_leaf] if min_samples_leaf else _LEAF_SIZES)

    @property
    def trials(self) -> int:
        return len(self.max_features) + len(self.min_samples_leaf) - 1

    def search(self, params: TreeParams, loss_of: Callable[[TreeParams], float]) -> TreeParams:
        """The columns first, with the smallest leaves, and then the leaves."""

        @cache
        def loss(count: int, size: int) -> float:
            return loss_of(replace(params, max_features=count, min_samples_leaf=size))

        sizes = self.min_samples_leaf
        count = min(self.max_features, key=lambda count: loss(count, sizes[0]))
        least = min(loss(count, size) for size in sizes)
        size = max(size for size in sizes if loss(count, size) <= least * (1 + _NEAR_TIE))
        return replace(params, max_features=count, min_samples_leaf=size)
