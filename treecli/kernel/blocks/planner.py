"""A booster's trees with no rows at hand. Given the histograms, it searches and values them as in memory."""

from typing import Any

import cython
import numpy as np
from cython import NULL, Py_ssize_t, address, cast, double, pointer, sizeof
from cython.cimports.libc.math import INFINITY, NAN
from cython.cimports.treecli.kernel.boosting.finalize import prune, record, set_values
from cython.cimports.treecli.kernel.boosting.grower import add_children
from cython.cimports.treecli.kernel.boosting.line_search import Round, is_sure_to_fall, record_steps
from cython.cimports.treecli.kernel.boosting.losses import Loss
from cython.cimports.treecli.kernel.boosting.splitting import find_split
from cython.cimports.treecli.kernel.boosting.structs import (
    MAX_BINS,
    BinnedColumn,
    BoosterParams,
    FixedPoint,
    GrowingNode,
    NodeRecord,
    Shard,
    SharedState,
    Span,
    Sums,
    plus,
    rows_of,
)
from cython.cimports.treecli.kernel.boosting.units import Magnitudes, fixed_point
from cython.cimports.treecli.kernel.common.memory import allocate
from cython.cimports.treecli.kernel.common.monotone import any_value


@cython.final
@cython.cclass
class Planner:
    job: SharedState
    shard: Shard
    steps: Round
    loss: Loss
    memory: list[Any]

    def __init__(
        self,
        columns: cython.const[BinnedColumn][::1],
        directions: cython.const[cython.schar][::1],
        rows: Py_ssize_t,
        loss: Loss,
        params: BoosterParams,
        most_nodes: Py_ssize_t,
    ) -> None:
        self.loss, self.memory = loss, [columns, directions]
        self.job.params, self.job.rows, self.job.column_count = params, rows, columns.shape[0] - 1
        self.job.columns, self.job.total_bins = address(columns[0]), columns[columns.shape[0] - 1].start
        self.job.directions = address(directions[0]) if directions.shape[0] else NULL
        self.shard.columns = Span(0, self.job.column_count)
        self.shard.branches = cast(pointer[GrowingNode], allocate(self.memory, most_nodes, sizeof(GrowingNode)))

    def start_round(self) -> None:
        self.steps = Round(0, 0, 0, NAN)

    def start_tree(self, gradient: double, hessian: double, square: double) -> FixedPoint:
        """From the totals that `add_magnitudes` gives. Returns the units that its histograms must be in."""
        root: pointer[GrowingNode] = self.shard.branches
        root.depth = root.yes = 0
        root.range, self.shard.size = any_value(), 1
        self.shard.units = fixed_point(Magnitudes(gradient, hessian, square), self.job.rows, address(self.job.params))
        return self.shard.units

    def propose(self, at: cython.int, histogram: Sums[:, ::1], seed: cython.ulonglong) -> Any:
        """A node's best split: its gain, column, answer for each bin, and rows on each side. None if it has none."""
        branch: pointer[GrowingNode] = self.shard.branches + at
        units: pointer[FixedPoint] = address(self.shard.units)
        i: Py_ssize_t
        branch.slot, branch.sums, self.job.histograms = 0, Sums(0, 0), address(histogram[0, 0])
        for i in range(self.job.columns[0].bins):
            branch.sums = plus(branch.sums, histogram[0, i])
        if rows_of(branch.sums, units) < self.job.params.min_samples_split:
            return None
        find_split(address(self.job), address(self.shard), branch, seed, address(branch.split))
        if not branch.split.gain:
            return None
        is_yes = np.frombuffer(cast(cython.p_char, branch.split.is_yes)[:MAX_BINS], np.uint8)
        yes: cython.int = rows_of(branch.split.yes, units)
        return branch.split.penalised_gain, branch.split.node.feature, is_yes, (yes, rows_of(branch.sums, units) - yes)

    def split(self, at: cython.int) -> None:
        """Make the proposed split. The children are the next two nodes."""
        add_children(address(self.job), address(self.shard), at)

    def settle(self, kept: set[int]) -> Any:
        """Undo all splits but the kept ones, and prune. Returns the leaves' nodes, and what each adds to a score."""
        branches: pointer[GrowingNode] = self.shard.branches
        at: cython.int
        for at in range(self.shard.size):
            if at not in kept:
                branches[at].split.gain = -INFINITY
        prune(address(self.job), address(self.shard))
        set_values(address(self.job), address(self.shard), self.loss, NULL)
        record_steps(address(self.job), address(self.shard), address(self.steps))
        leaves = [at for at in range(self.shard.size) if branches[at].leaves == 1]
        return np.array(leaves), np.array([self.job.params.learning_rate * branches[at].value for at in leaves])

    def record(self, weights: dict[int, float], room: cython.uchar[::1]) -> None:
        """Write the settled tree as `NodeRecord`s. A leaf with no weight given has that of its rows."""
        at: cython.int
        for at in range(self.shard.size):
            branch: pointer[GrowingNode] = self.shard.branches + at
            branch.weight = weights.get(at, rows_of(branch.sums, address(self.shard.units)))
        record(address(self.shard), cast(pointer[NodeRecord], address(room[0])))

    @property
    def needs_line_search(self) -> bool:
        return not is_sure_to_fall(address(self.job), self.loss, address(self.steps))
