"""The best split of one node: weigh the node, draw columns, and keep the best of each one's best.

`s` is always the `Search`, which search.pxd describes.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.string import memcpy
from cython.cimports.treecli.kernel.categories import search_categories
from cython.cimports.treecli.kernel.criteria.base import Criterion
from cython.cimports.treecli.kernel.few_rows import search_few_rows
from cython.cimports.treecli.kernel.monotone import any_value, binds, divided
from cython.cimports.treecli.kernel.ordered import search_ordered
from cython.cimports.treecli.kernel.partition import partition
from cython.cimports.treecli.kernel.random_cuts import search_at_random
from cython.cimports.treecli.kernel.rng import draw_below
from cython.cimports.treecli.kernel.scratch import allocate, allocate_search, allocate_sides
from cython.cimports.treecli.kernel.search import (
    CONSTANT,
    SEARCHED,
    Column,
    Limits,
    NodeTotals,
    Outcome,
    Search,
)
from cython.cimports.treecli.kernel.sort import FEW_KEYS
from cython.cimports.treecli.kernel.structs import CATEGORICAL, THRESHOLD, Branch, Sample, Split, prefetch
from cython.cimports.treecli.kernel.vectors import Vectorised

from treecli.kernel.layout import RankedFeatures

MAX_GATHERED_ROWS = cython.declare(cython.int, 24_576)
MAX_SPARSE_ROWS = cython.declare(cython.int, 8192)  # about as many as can keep a line each in the cache


@cython.final
@cython.cclass
class Splitter:
    """One thread's means of splitting the nodes of one tree. Its fields are declared in splitter.pxd."""

    def __init__(
        self,
        features: RankedFeatures,
        columns: object,
        criterion: Criterion,
        limits: Limits,
        directions: Any,
        seed: cython.ulonglong,
        rows: cython.Py_ssize_t,
    ) -> None:
        """No node may have more than `rows`. There is a direction for each feature, or for none."""
        self.ranks, self.bins, self.row_bins = features.ranks, features.bins, features.row_bins
        self.distinct, self.kinds, self.frequent_counts = features.distinct, features.kinds, features.frequent_counts
        self.values, self.columns, self.criterion = features.values, np.array(columns, np.int32), criterion
        self.directions, self.has_directions = np.array(directions, np.int8), len(directions) > 0
        self.search.limits, self.search.random_state = limits, seed
        self.search.best.ranges = divided(any_value(), 0, 0, 0)
        self._memory, codes = [], features.frequent_counts.max() + 2
        allocate_search(cython.address(self.search), self._memory, rows, codes, criterion.room)
        self.search.node.row_size = self.row_bins.shape[1] if self.row_bins.shape[0] else 0
        if self.search.node.row_size and limits.max_features >= max(self.search.node.row_size // 2, 8):
            self.search.scratch.row_bins = cython.cast(
                cython.p_uchar, allocate(self._memory, min(rows, MAX_GATHERED_ROWS), self.search.node.row_size)
            )
        if self.has_directions:
            allocate_sides(cython.address(self.search), self._memory, rows)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def find_split(
        self, branch: cython.pointer[Branch], rows: cython.p_const_int, samples: cython.pointer[cython.const[Sample]]
    ) -> cython.bint:
        """Whether the node is to be split. If so, `search.best` says how."""
        s: cython.pointer[Search] = cython.address(self.search)
        if branch.end - branch.start < s.limits.min_samples_split or branch.depth >= s.limits.max_depth:
            return False
        if not self.weigh(branch, samples):
            return False
        self._gather_row_bins(rows)
        _search_columns(self, branch, rows)
        return self.gains_enough(s.best.gain)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _gather_row_bins(self, rows: cython.p_const_int) -> cython.void:
        """Where most columns are tried, a node's scattered rows are fetched once for all of them."""
        node: cython.pointer[NodeTotals] = cython.address(self.search.node)
        gathered: cython.p_uchar = self.search.scratch.row_bins
        i: cython.Py_ssize_t
        node.row_bins = gathered if 256 < node.rows <= MAX_GATHERED_ROWS else cython.NULL
        for i in range(node.rows if node.row_bins else 0):
            prefetch(cython.address(self.row_bins[rows[min(i + 12, node.rows - 1)], 0]))
            memcpy(gathered + i * node.row_size, cython.address(self.row_bins[rows[i], 0]), node.row_size)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def weigh(
        self, branch: cython.pointer[cython.const[Branch]], samples: cython.pointer[cython.const[Sample]]
    ) -> cython.bint:
        """Take up a node, and say whether it is impure."""
        s: cython.pointer[Search] = cython.address(self.search)
        s.node.rows, s.node.samples, s.constraint.range = branch.end - branch.start, samples, branch.range
        if self.has_directions:
            s.constraint.least_step = _least_step(samples, s.node.rows)
        return self.criterion.weigh(s, samples)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def constrain(self, direction: cython.int) -> cython.void:
        self.search.constraint.direction = direction
        self.search.constrained = self.has_directions and binds(cython.address(self.search.constraint))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def gains_enough(self, gain: cython.double) -> cython.bint:
        """A gain that falls short of the minimum by rounding alone still counts."""
        s: cython.pointer[Search] = cython.address(self.search)
        return gain >= 0 and (gain * (1 + 1e-12) + s.node.tolerance) * s.node.gain_unit >= s.limits.min_gain

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def apply_split(
        self, rows: cython.p_int, samples: cython.pointer[Sample], split: cython.pointer[Split]
    ) -> cython.int:
        """Part the rows by the split just found, and store it in `split`. Returns how many answer Yes."""
        column: Column = self._column(self.search.best.node.feature, rows)
        by_category: cython.bint = self.kinds[column.feature] == CATEGORICAL
        s: cython.pointer[Search] = cython.address(self.search)
        yes_rows: cython.int = partition(s, cython.address(column), by_category, rows, samples, split)
        if self.has_directions:
            self.divide_range(self.directions[column.feature] * (s.best.node.kind == THRESHOLD), samples, yes_rows)
        return yes_rows

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def divide_range(
        self, direction: cython.int, samples: cython.pointer[cython.const[Sample]], yes_rows: cython.int
    ) -> cython.void:
        """Give the best split its sides' ranges."""
        s: cython.pointer[Search] = cython.address(self.search)
        copies: cython.pointer[Sample] = s.scratch.no_samples
        yes: cython.double = 0
        no: cython.double = 0
        if direction:
            memcpy(copies, samples, s.node.rows * cython.sizeof(Sample))
            yes = self.criterion.value_of(copies, yes_rows)
            no = self.criterion.value_of(copies + yes_rows, s.node.rows - yes_rows)
        s.best.ranges = divided(s.constraint.range, direction, yes, no)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _column(self, feature: cython.int, rows: cython.p_const_int) -> Column:
        ranks: cython.p_const_int = cython.address(self.ranks[feature, 0])
        column: Column = Column(rows, ranks, cython.address(self.bins[feature, 0]), 1, self.distinct[feature], feature)
        # Bins by row: a small node's rows lie far apart, so it is quicker to find all of a row's bins together.
        if self.row_bins.shape[0] and self.search.node.rows <= MAX_SPARSE_ROWS:
            column.bins, column.bin_stride = cython.address(self.row_bins[0, feature]), self.row_bins.shape[1]
        return column


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _search_columns(splitter: Splitter, branch: cython.pointer[Branch], rows: cython.p_const_int) -> Vectorised:
    """Search until `max_features` columns have had something to offer, and go on while none has a split."""
    s: cython.pointer[Search] = cython.address(splitter.search)
    count: cython.Py_ssize_t = splitter.columns.shape[0]
    searched: cython.Py_ssize_t = 0
    at: cython.Py_ssize_t
    drawn: cython.Py_ssize_t
    feature: cython.int
    bit: cython.ulonglong
    column: Column
    values: cython.p_const_double
    outcome: Outcome = CONSTANT
    s.best.gain = s.best.best_gain = -1
    if s.node.rows <= FEW_KEYS and s.node.row_size and s.limits.shuffles_columns:
        _prefetch_ranks(splitter, rows)
    for at in range(count):
        if s.limits.shuffles_columns:  # draw without replacement, by shuffling only as far as is needed
            drawn = at + draw_below(cython.address(s.random_state), count - at)
            splitter.columns[at], splitter.columns[drawn] = splitter.columns[drawn], splitter.columns[at]
        feature = splitter.columns[at]
        bit = cython.cast(cython.ulonglong, feature < 64) << (feature & 63)
        if branch.constant & bit:
            continue
        column = splitter._column(feature, rows)
        if splitter.has_directions:
            splitter.constrain(splitter.directions[feature])
        if splitter.kinds[feature] == CATEGORICAL:
            outcome = search_categories(
                s, splitter.criterion, cython.address(column), splitter.frequent_counts[feature]
            )
        elif s.limits.random_thresholds:
            values = cython.address(splitter.values[feature, 0])
            outcome = search_at_random(s, splitter.criterion, cython.address(column), values)
        elif not search_few_rows(s, cython.address(column), cython.address(outcome)):
            outcome = search_ordered(s, splitter.criterion, cython.address(column))
        branch.constant |= bit if outcome == CONSTANT else 0
        searched += outcome == SEARCHED
        # Perfect split: once both sides are pure no later column can win, which ends most small nodes early.
        if s.best.gain >= 0 and (searched >= s.limits.max_features or s.best.best_gain >= s.node.impurity):
            break


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _prefetch_ranks(splitter: Splitter, rows: cython.p_const_int) -> cython.void:
    """Early ranks: a small node of a large table mostly waits for memory, so fetch its likely columns all at once."""
    s: cython.pointer[Search] = cython.address(splitter.search)
    count: cython.Py_ssize_t = splitter.columns.shape[0]
    state = cython.declare(cython.ulonglong, s.random_state)  # a copy, so that the search makes the same draws
    feature: cython.int
    ranks: cython.p_const_int
    at: cython.Py_ssize_t
    i: cython.Py_ssize_t
    for at in range(min(s.limits.max_features, count)):
        feature = splitter.columns[at + draw_below(cython.address(state), count - at)]
        ranks = cython.address(splitter.ranks[feature, 0])
        for i in range(s.node.rows if splitter.distinct[feature] > 255 else 0):  # or else its bins are read
            prefetch(ranks + rows[i])


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _least_step(samples: cython.pointer[cython.const[Sample]], count: cython.Py_ssize_t) -> cython.double:
    """Far more than rounding can move a mean of these targets."""
    low: cython.double = samples[0].target
    high: cython.double = low
    i: cython.Py_ssize_t
    for i in range(count):
        low, high = min(low, samples[i].target), max(high, samples[i].target)
    return 1e-9 * (high - low) + 1e-11 * max(high, -low)
