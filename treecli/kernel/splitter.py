"""The best split of one node: weigh the node, draw columns, and keep the best of each one's best.

`s` is always the `Search`, which search.pxd describes.
"""

import cython
import numpy as np
from cython.cimports.treecli.kernel.categories import search_categories
from cython.cimports.treecli.kernel.criteria.base import Criterion
from cython.cimports.treecli.kernel.ordered import search_ordered
from cython.cimports.treecli.kernel.partition import partition
from cython.cimports.treecli.kernel.rng import draw_below
from cython.cimports.treecli.kernel.scratch import allocate_search
from cython.cimports.treecli.kernel.search import (
    CONSTANT,
    SEARCHED,
    Column,
    Limits,
    Outcome,
    Search,
)
from cython.cimports.treecli.kernel.structs import CATEGORICAL, Branch, Sample, Split

from treecli.kernel.layout import RankedFeatures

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
        seed: cython.ulonglong,
        rows: cython.Py_ssize_t,
    ) -> None:
        """No node may have more than `rows`."""
        self.ranks, self.bins, self.row_bins = features.ranks, features.bins, features.row_bins
        self.distinct, self.kinds, self.frequent_counts = features.distinct, features.kinds, features.frequent_counts
        self.columns, self.criterion, self.random_state = np.array(columns, np.int32), criterion, seed
        self.search.limits, self._memory = limits, []
        allocate_search(cython.address(self.search), self._memory, rows, features.frequent_counts.max() + 2)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def find_split(
        self, branch: cython.pointer[Branch], rows: cython.p_const_int, samples: cython.pointer[cython.const[Sample]]
    ) -> cython.bint:
        """Whether the node is to be split. If so, `search.best` says how."""
        s: cython.pointer[Search] = cython.address(self.search)
        s.node.rows = branch.end - branch.start
        if s.node.rows < s.limits.min_samples_split or branch.depth >= s.limits.max_depth:
            return False
        if not self.criterion.weigh(s, samples):
            return False
        self._search_columns(branch, rows)
        # A gain that falls short of the minimum by rounding alone still counts.
        gain_at_most: cython.double = (s.best.gain * (1 + 1e-12) + s.node.tolerance) * s.node.gain_unit
        return s.best.gain >= 0 and gain_at_most >= s.limits.min_gain

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def apply_split(
        self, rows: cython.p_int, samples: cython.pointer[Sample], splits: cython.pointer[Split]
    ) -> cython.int:
        """Part the rows by the split just found, and store it at `splits[n]`, where n answer Yes. Returns n."""
        column: Column = self._column(self.search.best.node.feature, rows)
        by_category: cython.bint = self.kinds[column.feature] == CATEGORICAL
        return partition(cython.address(self.search), cython.address(column), by_category, rows, samples, splits)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _search_columns(self, branch: cython.pointer[Branch], rows: cython.p_const_int) -> cython.void:
        """Search until `max_features` columns have had something to offer, and go on while none has a split."""
        s: cython.pointer[Search] = cython.address(self.search)
        count: cython.Py_ssize_t = self.columns.shape[0]
        searched: cython.Py_ssize_t = 0
        at: cython.Py_ssize_t
        drawn: cython.Py_ssize_t
        feature: cython.int
        bit: cython.ulonglong
        column: Column
        outcome: Outcome
        s.best.gain = s.best.best_gain = -1
        for at in range(count):
            if s.limits.max_features < count:  # draw without replacement, by shuffling only as far as is needed
                drawn = at + draw_below(cython.address(self.random_state), count - at)
                self.columns[at], self.columns[drawn] = self.columns[drawn], self.columns[at]
            feature = self.columns[at]
            bit = cython.cast(cython.ulonglong, feature < 64) << (feature & 63)
            if branch.constant & bit:
                continue
            column = self._column(feature, rows)
            if self.kinds[feature] == CATEGORICAL:
                outcome = search_categories(s, self.criterion, cython.address(column), self.frequent_counts[feature])
            else:
                outcome = search_ordered(s, self.criterion, cython.address(column))
            branch.constant |= bit if outcome == CONSTANT else 0
            searched += outcome == SEARCHED
            # Perfect split: once both sides are pure no later column can win, which ends most small nodes early.
            if s.best.gain >= 0 and (searched >= s.limits.max_features or s.best.best_gain >= s.node.impurity):
                break

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _column(self, feature: cython.int, rows: cython.p_const_int) -> Column:
        ranks: cython.p_const_int = cython.address(self.ranks[feature, 0])
        column: Column = Column(rows, ranks, cython.address(self.bins[feature, 0]), 1, self.distinct[feature], feature)
        # Bins by row: a small node's rows lie far apart, so it is quicker to find all of a row's bins together.
        if self.row_bins.shape[0] and self.search.node.rows <= MAX_SPARSE_ROWS:
            column.bins, column.bin_stride = cython.address(self.row_bins[0, feature]), self.row_bins.shape[1]
        return column
