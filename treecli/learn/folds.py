"""Dealing rows into folds, or into training and test rows, with every class in proportion."""

import numpy as np

from treecli.arrays import Ints, Mask
from treecli.errors import TreecliError
from treecli.learn.ranked import Ranked
from treecli.options import spell
from treecli.words import counted


def deal_folds(data: Ranked, folds: int, seed: int) -> Ints:
    """Each row's fold."""
    assignment = np.empty(data.rows, np.int32)
    assignment[_stratified_order(data, seed)] = np.arange(data.rows) % folds
    return assignment


def hold_out(data: Ranked, fraction: float, seed: int) -> Mask:
    """Which rows to test on. Every class keeps at least one row to train on."""
    order = _stratified_order(data, seed)
    held = np.diff(np.floor(np.arange(data.rows + 1) * fraction + 0.5)) > 0
    strata = data.targets[order] if data.class_count else np.zeros(data.rows)
    firsts = np.flatnonzero(np.diff(strata, prepend=-1))
    held[firsts[np.logical_and.reduceat(held, firsts)]] = False
    if not held.any():
        raise TreecliError(
            f"{spell('test_size', fraction)} leaves nothing to test on among {counted(data.rows, 'row')}."
        )
    return held[order.argsort()]


def _stratified_order(data: Ranked, seed: int) -> Ints:
    """The rows shuffled, then grouped by class or by tenth of the target."""
    order = _order_by_content(data)[np.random.default_rng(seed).permutation(data.rows)]
    targets = data.targets[order]
    strata = targets if data.class_count else np.searchsorted(np.quantile(targets, np.arange(1, 10) / 10), targets)
    return order[strata.astype(np.int16).argsort(kind="stable")]


def _order_by_content(data: Ranked) -> Ints:
    """An order that does not depend on how the file was sorted, so that neither does the pruned tree."""
    digest = (data.targets + 0.0).view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for ranks in data.ranks:
        mixed = (ranks + np.int64(ranks.sum(dtype=np.int64) * 4099)).view(np.uint64) * np.uint64(0xBF58476D1CE4E5B9)
        digest += (mixed ^ mixed >> np.uint64(29)) * np.uint64(0x94D049BB133111EB)
    return digest.argsort(kind="stable")
