"""Growing a tree: weigh a node, search its columns, part its rows.

A node is a range of the tree's rows, which are reordered so that every node stays contiguous. A split is stored at
the position where it parts its range, which no other split shares; `links[2 * position + side]` is the position of
its child's split, or 0 for a leaf, and `links[0]` is the root's. So threads can grow different branches of one tree
with no lock, and the tree does not depend on who grew what.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.treecli.kernel.categories import search_categories
from cython.cimports.treecli.kernel.chance import draw_below
from cython.cimports.treecli.kernel.classes import x_log_x
from cython.cimports.treecli.kernel.ordered import search_ordered
from cython.cimports.treecli.kernel.partition import partition
from cython.cimports.treecli.kernel.structs import (
    CATEGORIES,
    CONSTANT,
    ENTROPY,
    GINI,
    MASK_BITS,
    SQUARED_ERROR,
    SUBSET_GROUPS,
    WON,
    Key,
    Pair,
    Sample,
    Search,
    Split,
    Step,
    prefetch,
)

SMALL_BRANCH = cython.declare(cython.int, 32)  # rows
SPARSE_ROWS = 8192  # about as many as can keep a line each in the cache


@cython.cclass
class Sapling:
    """One tree while it grows. Its fields are declared in grow.pxd."""

    def __init__(
        self,
        ranks: cython.const[cython.int][:, ::1],
        bins: cython.const[cython.uchar][:, ::1],
        distinct: cython.const[cython.int][::1],
        row_bins: cython.const[cython.uchar][:, ::1],
        kinds: cython.const[cython.int][::1],
        listable: cython.const[cython.int][::1],
        targets: cython.const[cython.double][::1],
        weights: cython.const[cython.double][::1],
        class_count: cython.int,
    ) -> None:
        """The first three are as `rank.write_ranks` leaves them. Rows of weight 0 are left out."""
        self.ranks, self.bins, self.distinct, self.row_bins = ranks, bins, distinct, row_bins

        self.sparse_rows = SPARSE_ROWS if row_bins.shape[0] else 0
        self.kinds, self.listable, self.class_count = kinds, listable, class_count
        self.size = int(np.count_nonzero(weights))
        self._memory = []
        self.rows = cython.cast(cython.p_int, _allocate(self._memory, self.size + 1, cython.sizeof(cython.int)))
        self.samples = cython.cast(
            cython.pointer[Sample], _allocate(self._memory, self.size + 1, cython.sizeof(Sample))
        )
        self.splits = cython.cast(cython.pointer[Split], _allocate(self._memory, self.size, cython.sizeof(Split)))
        self.links = np.zeros(2 * self.size, np.int32)
        row: cython.Py_ssize_t
        at: cython.Py_ssize_t = 0
        total: cython.double = 0
        with cython.nogil:
            for row in range(weights.shape[0]):
                self.rows[at] = row
                self.samples[at] = Sample(weights[row], targets[row])
                at += weights[row] != 0
                total += weights[row]
        self.weight = total

    def link(self, slot: cython.Py_ssize_t, position: cython.int) -> None:
        self.links[slot] = position


@cython.cfunc
def _allocate(owner: list, count: cython.Py_ssize_t, size: cython.Py_ssize_t) -> cython.p_void:  # type: ignore[type-arg]
    """Uninitialised memory that lives as long as `owner`. Pages that are never touched cost nothing."""
    block: cython.uchar[::1] = np.empty(max(count, 1) * size, np.uint8)
    owner.append(block)
    return cython.address(block[0])


@cython.final
@cython.cclass
class Grower:
    """One thread's scratch memory and rules for splitting the nodes of a sapling."""

    tree: Sapling
    search: Search
    columns: cython.int[::1]
    class_totals: cython.double[::1]
    random_state: Key
    criterion: cython.int
    max_features: cython.Py_ssize_t
    max_depth: cython.Py_ssize_t
    min_split: cython.Py_ssize_t
    min_gain: cython.double
    wary: cython.bint
    gain_unit: cython.double
    constant: cython.longlong  # a bit for each of the first 63 columns, set once it is constant on this branch
    _memory: object

    def __init__(
        self,
        tree: Sapling,
        columns: object,
        seed: Key,
        criterion: cython.int,
        max_features: cython.Py_ssize_t,
        max_depth: cython.Py_ssize_t,
        min_samples_split: cython.Py_ssize_t,
        min_samples_leaf: cython.int,
        min_weight_fraction_leaf: cython.double,
        min_impurity_decrease: cython.double,
        wary: cython.bint,
    ) -> None:
        self.tree, self.columns, self.random_state = tree, np.array(columns, np.int32), seed
        self.criterion, self.max_features, self.max_depth, self.wary = criterion, max_features, max_depth, wary
        self.min_split = max(min_samples_split, 2 * cython.cast(cython.Py_ssize_t, min_samples_leaf))
        self.min_gain = min_impurity_decrease * tree.weight
        self.search.min_leaf = min_samples_leaf
        self.search.min_weight = min_weight_fraction_leaf * tree.weight
        self.class_totals = np.zeros(tree.class_count + 1)
        self._allocate_scratch(tree.size + 8, tree.class_count + 1, np.max(tree.listable) + 2)

    @cython.cfunc
    def _allocate_scratch(self, rows: cython.Py_ssize_t, classes: cython.Py_ssize_t, codes: cython.Py_ssize_t) -> Any:
        s: cython.pointer[Search] = cython.address(self.search)
        self._memory = owner = []
        ints: cython.Py_ssize_t = cython.sizeof(cython.int)
        doubles: cython.Py_ssize_t = cython.sizeof(cython.double)
        s.sides = cython.cast(cython.p_int, _allocate(owner, rows, ints))
        s.ranks = cython.cast(cython.p_int, _allocate(owner, rows, ints))
        s.labels = cython.cast(cython.p_int, _allocate(owner, rows, ints))
        s.codes = cython.cast(cython.p_int, _allocate(owner, rows, ints))
        s.pairs = cython.cast(cython.pointer[Pair], _allocate(owner, rows, cython.sizeof(Pair)))
        s.keys = cython.cast(cython.pointer[Key], _allocate(owner, rows, cython.sizeof(Key)))
        s.spare_keys = cython.cast(cython.pointer[Key], _allocate(owner, rows, cython.sizeof(Key)))
        s.steps = cython.cast(cython.pointer[Step], _allocate(owner, rows, cython.sizeof(Step)))
        s.gains = cython.cast(cython.p_double, _allocate(owner, 2 * rows + (1 << SUBSET_GROUPS), doubles))
        s.bins = cython.cast(cython.p_uchar, _allocate(owner, rows + 16, 1))
        s.classes = cython.cast(cython.p_int, _allocate(owner, classes, ints))
        s.class_weights = cython.cast(cython.p_double, _allocate(owner, classes, doubles))
        s.class_terms = cython.cast(cython.p_double, _allocate(owner, classes, doubles))
        s.group_table = cython.cast(cython.p_double, _allocate(owner, classes * SUBSET_GROUPS, doubles))
        s.group_codes = cython.cast(cython.p_int, _allocate(owner, codes, ints))
        s.places = cython.cast(cython.p_int, _allocate(owner, codes, ints))
        s.groups = cython.cast(cython.pointer[Step], _allocate(owner, codes, cython.sizeof(Step)))
        code: cython.Py_ssize_t
        for code in range(codes):
            s.groups[code] = Step(0, 0, 0, 0)

    def split(self, start: cython.int, end: cython.int, depth: cython.int) -> tuple[int, float]:
        """Split one node without linking it. Returns its position, or 0 for a leaf, and its gain."""
        position: cython.int
        with cython.nogil:
            self.constant = 0
            position = self._split(start, end, depth)
        return position, self.search.gain * self.gain_unit

    def grow(self, branch: Any, budget: cython.longlong) -> Any:
        """Grow a branch (start, end, depth, link slot, constant columns) depth first, and return what is left.

        It stops after looking at about `budget` cells, so that the caller can share out work or give up.
        """
        pending = np.empty((256, 5), np.int64)
        pending[0] = branch
        stack: cython.longlong[:, ::1] = pending
        top: cython.Py_ssize_t = 0
        start: cython.int
        end: cython.int
        depth: cython.int
        position: cython.longlong
        with cython.nogil:
            while 0 <= top < stack.shape[0] - 1 and budget > 0:
                start, end, depth, self.constant = stack[top, 0], stack[top, 1], stack[top, 2], stack[top, 4]
                budget -= (end - start + 16) * cython.cast(cython.longlong, self.max_features)
                position = self._split(start, end, depth)
                if position == 0:
                    top -= 1
                    continue
                self.tree.links[stack[top, 3]] = position
                stack[top, 0], stack[top, 2], stack[top, 3] = position, depth + 1, 2 * position + 1
                stack[top, 4] = stack[top + 1, 4] = self.constant
                top += 1
                stack[top, 0], stack[top, 1], stack[top, 2], stack[top, 3] = start, position, depth + 1, 2 * position
        return pending[: top + 1].tolist()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _split(self, start: cython.int, end: cython.int, depth: cython.int) -> cython.int:
        s: cython.pointer[Search] = cython.address(self.search)
        s.rows = end - start
        if s.rows < self.min_split or depth >= self.max_depth or not self._weigh(self.tree.samples + start):
            return 0
        rows: cython.p_int = self.tree.rows + start
        self._search_columns(rows)
        if s.gain < 0 or (s.gain * (1 + 1e-12) + s.noise) * self.gain_unit < self.min_gain:
            return 0
        self._take_column(s.node.feature, rows)
        position: cython.int = start + partition(
            s, rows, self.tree.samples + start, self.tree.splits + start, self.tree.kinds[s.node.feature] == CATEGORIES
        )
        if s.rows > SMALL_BRANCH and self.tree.distinct.shape[0] <= 16:
            self._fetch_if_small(start, position)
            self._fetch_if_small(position, end)
        return position

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _fetch_if_small(self, start: cython.int, end: cython.int) -> cython.void:
        """A small branch of a narrow table will want nearly all its ranks, so their cache misses can overlap now."""
        i: cython.Py_ssize_t
        column: cython.Py_ssize_t
        for column in range(self.tree.distinct.shape[0] if end - start <= SMALL_BRANCH else 0):
            if self.tree.distinct[column] > 255 or self.tree.kinds[column] == CATEGORIES:  # others are read from bins
                for i in range(start, end):
                    prefetch(cython.address(self.tree.ranks[column, self.tree.rows[i]]))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _weigh(self, samples: cython.pointer[Sample]) -> cython.bint:
        """Prepare the search of a node, and say whether it is impure."""
        s: cython.pointer[Search] = cython.address(self.search)
        s.class_count = 0
        if self.tree.class_count > 2 or self.criterion == ENTROPY:
            self._weigh_classes(samples)
            if s.class_count == 1:
                return False
            if s.class_count > 2 or self.criterion == ENTROPY:
                return True
        return self._weigh_mean(samples)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _weigh_mean(self, samples: cython.pointer[Sample]) -> cython.bint:
        """Two classes come here too: their Gini impurity is twice the variance of a 0/1 target."""
        s: cython.pointer[Search] = cython.address(self.search)
        origin: cython.double = samples[0].target  # sums stay small, so an offset of a billion loses no digits
        lowest: cython.double = origin
        highest: cython.double = origin
        weight: cython.double = 0
        total: cython.double = 0
        i: cython.Py_ssize_t
        for i in range(s.rows):
            lowest, highest = min(lowest, samples[i].target), max(highest, samples[i].target)
            weight += samples[i].weight
            total += samples[i].weight * (samples[i].target - origin)
        if lowest == highest:
            return False
        scale: cython.double = 1 / max(highest - lowest, 1e-300)
        mean: cython.double = (total / weight + (origin - lowest)) * scale
        impurity: cython.double = 0
        deviation: cython.double
        pairs: cython.pointer[Pair] = s.pairs
        for i in range(s.rows):
            deviation = (samples[i].target - lowest) * scale - mean
            pairs[i] = Pair(samples[i].weight, samples[i].weight * deviation)
            impurity += samples[i].weight * deviation * deviation
        s.criterion, s.weight, s.mean, s.impurity, s.purity = SQUARED_ERROR, weight, mean, impurity, 0
        s.noise, s.chance = 1e-13 * impurity, impurity / weight
        self.gain_unit = 2 if self.criterion == GINI else (highest - lowest) * (highest - lowest)
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _weigh_classes(self, samples: cython.pointer[Sample]) -> cython.void:
        s: cython.pointer[Search] = cython.address(self.search)
        weight: cython.double = 0
        count: cython.int = 0
        label: cython.int
        i: cython.Py_ssize_t
        for i in range(s.rows):
            label = cython.cast(cython.int, samples[i].target)
            s.labels[i] = label
            s.pairs[i] = Pair(samples[i].weight, 0)
            s.classes[count] = label
            count += self.class_totals[label] == 0
            self.class_totals[label] += samples[i].weight
            weight += samples[i].weight
        terms: cython.double = 0
        largest: cython.double = 0
        total: cython.double
        for i in range(count):
            total, self.class_totals[s.classes[i]] = self.class_totals[s.classes[i]], 0
            terms += x_log_x(total) if self.criterion == ENTROPY else total * total
            largest = max(largest, total)
        s.criterion, s.weight, s.class_count = self.criterion, weight, count
        self.gain_unit = 1
        if self.criterion == ENTROPY:
            s.purity = terms - x_log_x(weight)
            s.impurity, s.chance = -s.purity, 0.7213  # half a nat, in bits
            s.noise = 1e-14 * (weight + abs(x_log_x(weight)))
        else:
            s.purity = terms / weight
            s.impurity = weight - s.purity
            s.noise, s.chance = 1e-14 * weight, min(s.impurity, 2 * largest) / weight

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _search_columns(self, rows: cython.p_int) -> cython.void:
        """Search `max_features` columns that vary by more than luck, and more while none has a split."""
        s: cython.pointer[Search] = cython.address(self.search)
        count: cython.Py_ssize_t = self.columns.shape[0]
        searched: cython.Py_ssize_t = 0
        at: cython.Py_ssize_t
        other: cython.Py_ssize_t
        column: cython.int
        outcome: cython.int
        bit: cython.longlong
        s.bar = s.gain = -1
        for at in range(count):
            if self.max_features < count:
                other = at + draw_below(cython.address(self.random_state), count - at)
                self.columns[at], self.columns[other] = self.columns[other], self.columns[at]
            column = self.columns[at]
            bit = cython.cast(cython.longlong, column < 63) << min(column, 62)
            if self.constant & bit:
                continue
            self._take_column(column, rows)
            s.only_luck = False
            if self.tree.kinds[column] == CATEGORIES:
                outcome = search_categories(
                    s, self.tree.listable[column], self.wary and self.tree.listable[column] > MASK_BITS
                )
            else:
                outcome = search_ordered(s)
            if outcome == WON:
                s.node.feature = column
            self.constant |= bit if outcome == CONSTANT else 0
            searched += outcome != CONSTANT and not s.only_luck
            # Perfect split: once both sides are pure no later column can win, which ends most small nodes early.
            if s.gain >= 0 and (searched >= self.max_features or s.bar >= s.impurity):
                break

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _take_column(self, column: cython.int, rows: cython.p_int) -> cython.void:
        """Bins by row: a small node's rows lie far apart, so it is quicker to find all of a row's bins together."""
        s: cython.pointer[Search] = cython.address(self.search)
        s.column.ranks, s.column.rows = cython.address(self.tree.ranks[column, 0]), rows
        s.column.distinct = self.tree.distinct[column]
        if s.rows <= self.tree.sparse_rows:
            s.column.bins, s.column.bin_stride = (
                cython.address(self.tree.row_bins[0, column]),
                self.tree.row_bins.shape[1],
            )
        else:
            s.column.bins, s.column.bin_stride = cython.address(self.tree.bins[column, 0]), 1
