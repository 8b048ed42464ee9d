"""Choosing a forest's `max_features`, `min_samples_leaf` and `splitter` by coordinate search on held-out loss."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from treecli.common.arrays import row_slices
from treecli.data.dataset import Dataset
from treecli.learn.tree.params import TreeParams
from treecli.learn.validation.nested_split import HeldOut

_LARGER_LEAVES = (30, 100, 300)  # tried in turn, for as long as the largest so far wins
_NEAR_TIE = 0.002  # a larger leaf wins if its loss is within this share of the best
_HOPELESS = 0.03  # once fewer columns cost this share of the loss, still fewer are not tried
_CLEAR_LEAD = 0.01  # the share of the loss that the best thresholds must save, since a mix is the safer guess


@dataclass(frozen=True)
class Grid:
    max_features: Sequence[int]
    min_samples_leaf: Sequence[int]
    tries_best: bool = False  # thresholds, in place of a mix
    larger_leaves: Sequence[int] = ()

    @staticmethod
    def of(
        features: int,
        leaf_sizes: Sequence[int],
        max_features: int | None,
        min_samples_leaf: int | None,
        splitter: str | None,
    ) -> "Grid | None":
        """The usual values for whichever are not given; None if the first two are."""
        if max_features and min_samples_leaf:
            return None
        usual = sorted({max(count, 1) for count in (math.isqrt(features), features // 3, 2 * features // 3, features)})
        sizes = [min_samples_leaf] if min_samples_leaf else leaf_sizes
        larger = [size for size in _LARGER_LEAVES if size > sizes[-1] and not min_samples_leaf]
        return Grid([max_features] if max_features else usual, sizes, splitter is None, larger)

    @property
    def trials(self) -> int:
        """About how many pilots `search` tries."""
        return len(self.max_features) + len(self.min_samples_leaf) - 1 + self.tries_best

    def search(self, params: TreeParams, loss_of: Callable[[TreeParams], float], pilot: Dataset) -> TreeParams:
        """Choose the number of columns with the smallest leaves, then the leaf size, and last the kind of threshold."""

        @cache
        def loss(count: int, size: int) -> float:
            return loss_of(replace(params, max_features=count, min_samples_leaf=size))

        def best_size() -> int:
            least = min(loss(count, size) for size in sizes)
            tied = least + abs(least) * _NEAR_TIE  # a cross loss can be below 0
            return max(size for size in sizes if loss(count, size) <= tied)

        sizes = list(self.min_samples_leaf)
        count = max(self.max_features)
        for fewer in sorted(self.max_features, reverse=True):
            if loss(fewer, sizes[0]) > loss(count, sizes[0]) * (1 + _HOPELESS):
                break
            count = min(fewer, count, key=lambda count: loss(count, sizes[0]))
        # A rare class would drown in a large leaf, and its few rows could not show the pilot that.
        rarest = min(filter(None, np.bincount(pilot.labels))) if pilot.classes else pilot.rows
        for larger in self.larger_leaves:
            if best_size() == sizes[-1] and larger * 10 <= rarest:
                sizes.append(larger)
        size = best_size()
        chosen = replace(params, max_features=count, min_samples_leaf=size)
        if self.tries_best and loss_of(replace(chosen, splitter="best")) < loss(count, size) * (1 - _CLEAR_LEAD):
            return replace(chosen, splitter="best")
        return chosen

    def resized(self, params: TreeParams, growth: float, loss_of: Callable[[TreeParams], float]) -> TreeParams:
        """Adapt the pilots' leaf size to a table with `growth` times their rows. `loss_of` tries one on that table.

        A large leaf averages away noise, and with more rows the best one may be larger still, or else smaller. So start
        from as many leaves as the pilots had, and go down in size for as long as that pays.
        """
        if params.min_samples_leaf not in self.larger_leaves:
            return params
        ladder = (size for power in range(1, 7) for size in (10**power, 3 * 10**power))
        sizes = [size for size in ladder if size <= params.min_samples_leaf * growth]
        params = replace(params, min_samples_leaf=sizes.pop())
        loss = loss_of(params)
        while (
            sizes
            and (less := loss_of(smaller := replace(params, min_samples_leaf=sizes.pop()))) * (1 + _NEAR_TIE) < loss
        ):
            params, loss = smaller, less
        return params


def cross_loss(data: Dataset, first: HeldOut, second: HeldOut) -> float:
    """The mean product of two small forests' errors: the squared loss of a large one, since their own noise cancels."""
    parts = []
    for rows in row_slices(data.rows, data.output_count):
        targets = data.targets[rows, None]
        truth = targets == np.arange(len(data.classes)) if data.classes else targets
        parts.append(((first.outputs_of(rows) - truth) * (second.outputs_of(rows) - truth)).sum(axis=1))
    products = np.concatenate(parts)
    known = ~np.isnan(products)
    return float(np.average(products[known], weights=data.scaled_weights[known])) if known.any() else 0.0
