"""Choosing a forest's `max_features` and `min_samples_leaf` by the out-of-bag loss of small pilot forests."""

import math
from dataclasses import replace
from functools import cache

import numpy as np

from treecli.arrays import Floats
from treecli.learn.forest import grow_forest, out_of_bag, tree_seeds
from treecli.learn.options import Options
from treecli.learn.ranked import Ranked
from treecli.learn.watch import Watch
from treecli.metrics import squared_losses

_PILOT_TREES = 40
_PILOT_ROWS = 10_000
_LEAF_SIZES = (1, 3, 10)
_NEAR_TIE = 0.002  # a larger leaf wins if its loss is within this share of the best


def choose_settings(data: Ranked, weights: Floats, options: Options, watch: Watch) -> Options:
    if data.rows > _PILOT_ROWS:
        rows = np.sort(np.random.default_rng(options.seed).choice(data.rows, _PILOT_ROWS, replace=False))
        data, weights = data.take(rows), weights[rows]
    counts = [int(options.max_features)] if options.max_features else _column_counts(data.features)
    sizes = [options.min_samples_leaf] if options.min_samples_leaf else list(_LEAF_SIZES)
    # The same rows for every pilot make their losses comparable; the forest itself draws others.
    seeds = tree_seeds([options.seed, 1], _PILOT_TREES)
    watch.begin("Choosing the forest's settings", (len(counts) + len(sizes) - 1) * len(seeds))

    @cache
    def loss(count: int, size: int) -> float:
        trees = grow_forest(data, weights, replace(options, max_features=count, min_samples_leaf=size), seeds, watch)
        outputs, votes = out_of_bag(data, trees, seeds, options.jobs)
        losses = squared_losses(data.targets, outputs, bool(data.class_count))
        return float(np.average(losses, weights=weights * (votes > 0)))

    count = min(counts, key=lambda count: loss(count, sizes[0]))
    least = min(loss(count, size) for size in sizes)
    size = max(size for size in sizes if loss(count, size) <= least * (1 + _NEAR_TIE))
    return replace(options, max_features=count, min_samples_leaf=size)


def _column_counts(features: int) -> list[int]:
    return sorted({max(count, 1) for count in (math.isqrt(features), features // 3, 2 * features // 3, features)})
