"""The best split of one node: total its rows, draw columns, and keep the best of each one's best.

`s` is always the `Search`, which common/search.pxd describes.
"""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, address, bint, cast, declare, double, pointer, sizeof
from cython.cimports.libc.string import memcpy
from cython.cimports.treecli.kernel.common.monotone import any_value, binds, divided
from cython.cimports.treecli.kernel.common.rng import draw_below
from cython.cimports.treecli.kernel.common.search import (
    CONSTANT,
    ROW_MAJOR_BINS,
    SEARCHED,
    Limits,
    Outcome,
    RankedColumn,
    Search,
    takes_shortcut,
)
from cython.cimports.treecli.kernel.common.structs import CATEGORICAL, TEXT, THRESHOLD, Branch, Sample, Split
from cython.cimports.treecli.kernel.criteria.base import Criterion
from cython.cimports.treecli.kernel.tree.partition import partition
from cython.cimports.treecli.kernel.tree.search.categories import search_categories
from cython.cimports.treecli.kernel.tree.search.random_cuts import search_at_random
from cython.cimports.treecli.kernel.tree.search.routes import search_ordered
from cython.cimports.treecli.kernel.tree.search.scratch import allocate_search, allocate_sides
from cython.cimports.treecli.kernel.tree.search.terms import new_term_search, search_terms, term_column

MAX_SPARSE_ROWS = declare(cython.int, 8192)  # about as many as can keep a line each in the cache


@cython.final
@cython.cclass
class Splitter:
    """One thread's means of splitting the nodes of one tree. Its fields are declared in splitter.pxd."""

    def __init__(
        self,
        features: Any,
        columns: object,
        criterion: Criterion,
        limits: Limits,
        directions: Any,
        seed: cython.ulonglong,
        rows: Py_ssize_t,
    ) -> None:
        """`features` is a `RankedDataset`, and `rows` the most in a node. Every feature has a direction, or none."""
        self.ranks, self.bins, self.row_bins = features.ranks, features.bins, features.row_bins
        self.distinct, self.kinds, self.frequent_counts = features.distinct, features.kinds, features.frequent_counts
        self.values, self.columns, self.criterion = features.values, np.array(columns, np.int32), criterion
        self.directions, self.has_directions = np.array(directions, np.int8), len(directions) > 0
        self.search.limits, self.search.random_state = limits, seed
        self.search.best.ranges = divided(any_value(), 0, 0, 0)
        self._memory, codes = [], features.frequent_counts.max() + 2
        allocate_search(address(self.search), self._memory, rows, codes, criterion.workspace)
        self.terms = new_term_search(features, self._memory)
        if self.has_directions:
            allocate_sides(address(self.search), self._memory, rows)

    def find_split(
        self, branch: pointer[Branch], rows: cython.p_const_int, samples: pointer[cython.const[Sample]]
    ) -> bint:
        """Whether the node is to be split. If so, `search.best` says how."""
        s: pointer[Search] = address(self.search)
        if branch.end - branch.start < s.limits.min_samples_split or branch.depth >= s.limits.max_depth:
            return False
        if not self.init_node(branch, samples):
            return False
        _search_columns(self, branch, rows)
        return self.gains_enough(s.best.gain)

    def init_node(self, branch: pointer[cython.const[Branch]], samples: pointer[cython.const[Sample]]) -> bint:
        """Set the search up for a node, and say whether it is impure."""
        s: pointer[Search] = address(self.search)
        s.node.rows, s.node.samples, s.constraint.range = branch.end - branch.start, samples, branch.range
        if self.has_directions:
            s.constraint.least_step = _least_step(samples, s.node.rows)
        return self.criterion.init_node(s, samples)

    def constrain(self, direction: cython.int) -> cython.void:
        self.search.constraint.direction = direction
        self.search.constrained = self.has_directions and binds(address(self.search.constraint))

    def gains_enough(self, gain: double) -> bint:
        """Whether a gain reaches the minimum. One that falls short by rounding alone does."""
        s: pointer[Search] = address(self.search)
        return gain >= 0 and (gain * (1 + 1e-12) + s.node.tolerance) * s.node.gain_unit >= s.limits.min_gain

    def apply_split(self, rows: cython.p_int, samples: pointer[Sample], split: pointer[Split]) -> cython.int:
        """Part the rows by the split just found, and store it in `split`. Returns how many answer Yes."""
        s: pointer[Search] = address(self.search)
        feature: cython.int = s.best.node.feature
        by_category: bint = False
        column: RankedColumn
        if feature < self.terms.first_feature:
            column, by_category = self._column(feature, rows), self.kinds[feature] == CATEGORICAL
        else:
            column = term_column(address(self.terms), feature, rows, s.node.rows)
        yes_rows: cython.int = partition(s, address(column), by_category, rows, samples, split)
        if self.has_directions:
            self.divide_range(self.directions[feature] * (s.best.node.kind == THRESHOLD), samples, yes_rows)
        return yes_rows

    def divide_range(
        self, direction: cython.int, samples: pointer[cython.const[Sample]], yes_rows: cython.int
    ) -> cython.void:
        """Give the best split its sides' ranges."""
        s: pointer[Search] = address(self.search)
        copies: pointer[Sample] = s.scratch.no_samples
        yes: double = 0
        no: double = 0
        if direction:
            memcpy(copies, samples, s.node.rows * sizeof(Sample))
            yes = self.criterion.value_of(copies, yes_rows)
            no = self.criterion.value_of(copies + yes_rows, s.node.rows - yes_rows)
        s.best.ranges = divided(s.constraint.range, direction, yes, no)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _column(self, feature: cython.int, rows: cython.p_const_int) -> RankedColumn:
        ranks: cython.p_const_int = address(self.ranks[feature, 0])
        column: RankedColumn = RankedColumn(
            rows, ranks, address(self.bins[feature, 0]), 1, self.distinct[feature], feature
        )
        s: pointer[Search] = address(self.search)
        # Row-major bins: a small node's rows lie far apart, so it is quicker to find all of a row's bins together.
        if self.row_bins.shape[0] and s.node.rows <= MAX_SPARSE_ROWS and takes_shortcut(s, ROW_MAJOR_BINS):
            column.bins, column.bin_stride = address(self.row_bins[0, feature]), self.row_bins.shape[1]
        return column


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _search_columns(splitter: Splitter, branch: pointer[Branch], rows: cython.p_const_int) -> cython.void:
    """Search until `max_features` columns have had something to offer, and go on while none has a split."""
    s: pointer[Search] = address(splitter.search)
    count: Py_ssize_t = splitter.columns.shape[0]
    searched: Py_ssize_t = 0
    at: Py_ssize_t
    outcome: Outcome = CONSTANT
    s.best.gain = s.best.best_gain = -1
    for at in range(count):
        if s.limits.shuffles_columns:  # draw without replacement, by shuffling only as far as is needed
            drawn: Py_ssize_t = at + draw_below(address(s.random_state), count - at)
            splitter.columns[at], splitter.columns[drawn] = splitter.columns[drawn], splitter.columns[at]
        feature: cython.int = splitter.columns[at]
        bit: cython.ulonglong = cast(cython.ulonglong, feature < 64) << (feature & 63)
        if branch.constant & bit:
            continue
        column: RankedColumn = splitter._column(feature, rows)
        if splitter.has_directions:
            splitter.constrain(splitter.directions[feature])
        if splitter.kinds[feature] == CATEGORICAL:
            outcome = search_categories(s, splitter.criterion, address(column), splitter.frequent_counts[feature])
        elif splitter.kinds[feature] == TEXT:  # its own ranks say only whether it is missing
            outcome = search_ordered(s, splitter.criterion, address(column))
            outcome = max(outcome, search_terms(s, splitter.criterion, address(splitter.terms), address(column)))
        elif s.limits.random_thresholds:
            values: cython.p_const_double = address(splitter.values[feature, 0])
            outcome = search_at_random(s, splitter.criterion, address(column), values)
        else:
            outcome = search_ordered(s, splitter.criterion, address(column))
        branch.constant |= bit if outcome == CONSTANT else 0
        searched += outcome == SEARCHED
        # Perfect split: once both sides are pure no later column can win, which ends most small nodes early.
        if s.best.gain >= 0 and (searched >= s.limits.max_features or s.best.best_gain >= s.node.impurity):
            break


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _least_step(samples: pointer[cython.const[Sample]], count: Py_ssize_t) -> double:
    """The least gap that a direction accepts between two sides: far more than rounding can move a mean."""
    low: double = samples[0].target
    high: double = low
    i: Py_ssize_t
    for i in range(count):
        low, high = min(low, samples[i].target), max(high, samples[i].target)
    return 1e-9 * (high - low) + 1e-11 * max(high, -low)
