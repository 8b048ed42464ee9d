"""What a greedy tree would gain on any set of rows, without keeping it. The look-ahead search is made of these.

Gains and impurities are totals, in the criterion's own units.
"""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, address, bint, declare, double, pointer
from cython.cimports.libc.math import fabs
from cython.cimports.treecli.kernel.common.search import Candidates, Search
from cython.cimports.treecli.kernel.common.structs import Branch, Range, Sample
from cython.cimports.treecli.kernel.tree.builder import TreeBuilder, no_child, yes_child
from cython.cimports.treecli.kernel.tree.search.random_cuts import list_cuts_at
from cython.cimports.treecli.kernel.tree.splitter import Splitter

Proposal = cython.struct(gain=double, yes=Branch, no=Branch)
SWEEP_COST = declare(cython.int, 3)  # a row that must be sorted counts as so many


@cython.final
@cython.cclass
class GreedyGain:
    builder: TreeBuilder  # only for its memory
    splitter: Splitter
    targets: cython.const[double][::1]
    weights: cython.const[double][::1]
    rows_searched = declare(cython.longlong, visibility="readonly")  # by `greedy`, at each node

    def __init__(self, targets: Any, weights: Any, splitter: Splitter) -> None:
        self.builder, self.splitter = TreeBuilder(targets, weights), splitter
        self.targets, self.weights = targets, weights

    @property
    def may_have_missed(self) -> bool:
        return self.splitter.search.may_have_missed

    def greedy(
        self, rows: cython.const[cython.int][::1], depth: cython.int, leaves: cython.int, low: double, high: double
    ) -> tuple[float, float]:
        """The rows' impurity, and what a tree gains on them if it is grown best split first, to at most 32 leaves."""
        waiting = declare(Proposal[32])
        count: Py_ssize_t = 0
        gain: double = 0
        impurity: double
        best: Proposal
        at: Py_ssize_t
        i: Py_ssize_t
        with cython.nogil:
            root: Branch = self._load(rows, depth, Range(low, high))
            if leaves > 1 and self._propose(address(root), waiting):
                count, impurity = 1, self.splitter.search.node.impurity * self.splitter.search.node.gain_unit
            else:
                impurity = self._impurity(address(root))
            while count and leaves > 1:
                at = 0
                for i in range(count):
                    lead: double = waiting[i].gain - waiting[at].gain
                    is_tie: bint = fabs(lead) <= 1e-11 * waiting[at].gain
                    if waiting[i].yes.start < waiting[at].yes.start if is_tie else lead > 0:
                        at = i
                best, waiting[at] = waiting[at], waiting[count - 1]
                gain, leaves, count = gain + best.gain, leaves - 1, count - 1
                if leaves > 1:
                    count += self._propose(address(best.yes), waiting + count)
                    count += self._propose(address(best.no), waiting + count)
        return impurity, gain

    def best_split_of(self, rows: cython.const[cython.int][::1], feature: cython.int, low: double, high: double) -> Any:
        """One column's best split: its gain, the rows with those that answer Yes first, and how many do. Or None."""
        every: cython.int[::1] = self.splitter.columns
        self.splitter.columns = np.array([feature], np.int32)
        position: cython.int = 0
        with cython.nogil:
            root: Branch = self._load(rows, 1, Range(low, high))
            if self.splitter.find_split(address(root), self.builder.rows, self.builder.samples):
                position = self.splitter.apply_split(self.builder.rows, self.builder.samples, self.builder.splits)
        self.splitter.columns = every
        if not position:
            return None
        parted: cython.int[::1] = np.empty(rows.shape[0], np.int32)
        i: Py_ssize_t
        for i in range(rows.shape[0]):
            parted[i] = self.builder.rows[i]
        return self.splitter.search.best.gain * self.splitter.search.node.gain_unit, np.asarray(parted), position

    def gain_of_split(
        self,
        rows: cython.const[cython.int][::1],
        yes_rows: cython.int,
        direction: cython.int,
        low: double,
        high: double,
    ) -> Any:
        """The gain of parting the first rows from the rest, and each side's range; None if the limits forbid it."""
        s: pointer[Search] = address(self.splitter.search)
        gain: double = -1
        i: Py_ssize_t
        with cython.nogil:
            root: Branch = self._load(rows, 1, Range(low, high))
            if root.end >= s.limits.min_samples_split and self.splitter.init_node(address(root), self.builder.samples):
                for i in range(root.end):
                    s.scratch.values[i] = i
                self.splitter.constrain(direction)
                s.best.best_gain = -1  # or a search would pass over a cut that an earlier node's split beats
                cuts: Candidates = list_cuts_at(s, self.splitter.criterion, yes_rows - 1, False)
                gain = cuts.top_gain
                self.splitter.divide_range(direction, self.builder.samples, yes_rows)
        if not self.splitter.gains_enough(gain):
            return None
        yes, no = s.best.ranges.yes, s.best.ranges.no
        return gain * s.node.gain_unit, (yes.low, yes.high), (no.low, no.high)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _load(self, rows: cython.const[cython.int][::1], depth: cython.int, values: Range) -> Branch:
        i: Py_ssize_t
        for i in range(rows.shape[0]):
            self.builder.rows[i], self.builder.samples[i] = (
                rows[i],
                Sample(self.weights[rows[i]], self.targets[rows[i]]),
            )
        return Branch(0, rows.shape[0], self.splitter.search.limits.max_depth - depth, 0, 0, values)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _impurity(self, branch: pointer[Branch]) -> double:
        if not branch.end or not self.splitter.init_node(branch, self.builder.samples):
            return 0
        return self.splitter.search.node.impurity * self.splitter.search.node.gain_unit

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _propose(self, branch: pointer[Branch], found: pointer[Proposal]) -> bint:
        s: pointer[Search] = address(self.splitter.search)
        rows: cython.p_int = self.builder.rows + branch.start
        samples: pointer[Sample] = self.builder.samples + branch.start
        if not self.splitter.find_split(branch, rows, samples):
            return False
        self.rows_searched += (branch.end - branch.start) * (1 if s.node.by_residuals else SWEEP_COST)
        position: cython.int = branch.start
        if branch.depth + 1 < s.limits.max_depth:  # or else the children's rows will not be looked at
            position += self.splitter.apply_split(rows, samples, self.builder.splits)
        found.gain = s.best.gain * s.node.gain_unit
        found.yes, found.no = (
            yes_child(branch, 0, position, address(s.best)),
            no_child(branch, 0, position, address(s.best)),
        )
        return True
