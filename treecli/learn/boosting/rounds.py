"""Running the kernel's booster on a team of threads, and making trees of what it grows."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from treecli.common.arrays import Array, Floats
from treecli.common.thread_teams import run_thread_team
from treecli.common.threads import core_count, thread_count
from treecli.kernel.boosting.booster import Booster
from treecli.kernel.boosting.vector_booster import VectorBooster
from treecli.kernel.common.dtypes import NODE_RECORD, SplitKind
from treecli.learn.boosting.bins import BinLayout, BinnedRows
from treecli.learn.monitor import Monitor
from treecli.learn.tree.params import NO_LIMIT
from treecli.model.objectives import Objective
from treecli.model.trees.concatenation import split_trees
from treecli.model.trees.leaves import ValueLeaves, VectorLeaves
from treecli.model.trees.tree import InnerValues, Tree

_HISTOGRAM_BYTES = 64 << 20
_STEPS_AT_A_TIME = 100_000_000  # about a twentieth of a second between chances to report or stop
_LEAST_ROWS_A_THREAD, _LEAST_CELLS_A_THREAD = 2048, 40_000


@dataclass(frozen=True, kw_only=True)
class BoostParams:
    """The size limits mean what they do for any tree. The last seven are for boosters whose settings are ours."""

    learning_rate: float = 0.1
    max_step: float = math.inf  # the most that one tree may add to a score
    subsample: float = 1.0  # the chance that a tree learns from a row
    l2: float = 0.0
    min_hessian: float = 1e-3  # in a leaf
    max_depth: int = NO_LIMIT
    max_leaf_nodes: int = 31
    min_samples_split: int = 2
    min_samples_leaf: int = 20
    min_impurity_decrease: float = 0.0
    ccp_alpha: float = 0.0
    max_features: int = NO_LIMIT  # drawn at each node
    monotonic_cst: tuple[int, ...] = ()
    seed: tuple[int, ...] = (0,)
    category_rows: int = 1  # a category with fewer at a node is not named there
    category_smoothing: float = 0.0  # so many average rows are added to each when they are put in order
    category_penalty: float = 0.0  # a set of categories must gain more, the more sets of its size there are
    cuts: int = 0  # how many of a column's cuts to try, from a random start; 0 for all
    term_share: float = 1.0  # how many of the terms to try at each node
    term_penalty: float = 0.0  # what a term must gain, in gains of a split at random
    vector_leaves: bool = False  # a round is one tree for all classes

    def trees_a_round(self, outputs: int) -> int:
        return 1 if self.vector_leaves else outputs

    def steps(self, data: BinLayout, outputs: int = 1) -> float:
        """About how many additions a round takes."""
        rows = data.rows
        leaves = self._leaves(rows)
        levels = math.log2(leaves)
        tree = (
            data.cell_count * self.subsample * (1 + levels / 3)
            + rows * (4 * levels + 12)
            + 4 * leaves * data.total_bins
        )
        return tree + 2 * rows * outputs if self.vector_leaves else tree * outputs

    def _leaves(self, rows: int) -> int:
        return max(min(self.max_leaf_nodes, rows // self.min_samples_leaf, 1 << min(self.max_depth, 31)), 1)

    def for_kernel(self, rows: int, weight: float) -> dict[str, Any]:
        weight *= self.subsample
        params = asdict(self) | {
            "max_leaf_nodes": self._leaves(rows),
            "min_samples_split": max(self.min_samples_split, 2 * self.min_samples_leaf),
            "min_gain": self.min_impurity_decrease * weight,
            "ccp_alpha": self.ccp_alpha * weight,
        }
        seed = np.random.SeedSequence(self.seed).generate_state(1, np.uint64)[0]
        return {name: min(value, NO_LIMIT) if type(value) is int else value for name, value in params.items()} | {
            "seed": seed
        }


def boost(
    data: BinnedRows,
    objective: Objective,
    params: BoostParams,
    scores: Floats,
    rounds: range,
    monitor: Monitor,
    jobs: int | None = 1,
    keeps_trees: bool = False,
) -> list[Tree]:
    """Add these rounds to `scores`, which are outputs by rows. Rows of weight 0 are scored, but teach nothing."""
    limits, outputs = params.for_kernel(data.rows, float(data.weights.sum())), len(scores)
    threads, leaves = thread_team_size(data, jobs), limits["max_leaf_nodes"]
    slots = max(min(leaves, _HISTOGRAM_BYTES // (16 * data.total_bins)), 1) + 2
    tables = (
        data.by_column,
        data.by_row,
        data.columns,
        data.terms,
        data.directions(params.monotonic_cst),
        data.targets,
        data.weights,
    )
    steps = params.steps(data, outputs)
    batch = max(int(_STEPS_AT_A_TIME // steps), 1)  # rounds
    grown = np.empty(keeps_trees * min(batch, len(rounds)) * params.trees_a_round(outputs) * 2 * leaves, NODE_RECORD)
    vectors = np.empty((len(grown), outputs)) if params.vector_leaves else None
    arguments = *tables, scores, objective.derivatives(), limits, slots, threads
    booster = Booster(*arguments) if vectors is None else VectorBooster(rounds.start, vectors, *arguments)
    trees: list[Tree] = []

    def run(rank: int, numbers: range) -> int:
        return int(booster.run(rank, numbers.start, numbers.stop, grown.view(np.uint8)))

    def after(numbers: range, written: int) -> None:
        trees.extend(trees_of(grown[:written], data, outputs, vectors, numbers.start) if written else ())
        monitor.advance(len(numbers) * steps)

    batches = (rounds[first : first + batch] for first in range(0, len(rounds), batch))
    run_thread_team(booster.share_out, run, after, batches, threads, monitor.stop)
    booster.finish()
    return trees


def thread_team_size(data: BinnedRows, jobs: int | None) -> int:
    """How many threads to boost on. They wait by spinning, so each needs a core and enough work between waits."""
    useful = min(len(data.targets) // _LEAST_ROWS_A_THREAD, data.cell_count // _LEAST_CELLS_A_THREAD)
    return 1 if useful < 2 or jobs == 1 else min(thread_count(jobs), core_count(), useful)


def trees_of(
    records: Array, data: BinLayout, outputs: int, vectors: Floats | None = None, first_round: int = 0
) -> Iterator[Tree]:
    """The trees in the kernel's records, which hold whole rounds. Any `vectors` have a row for each record."""
    is_leaf = records["node"]["kind"] == SplitKind.LEAF
    rows, weights, values, impurities = (records[name][is_leaf] for name in ("rows", "weight", "value", "impurity"))
    inner = InnerValues(records["value"][~is_leaf], records["impurity"][~is_leaf])
    leaves = ValueLeaves(rows, weights, values, impurities)
    if vectors is not None:
        leaves = VectorLeaves.of(leaves, first_round % outputs, vectors[: len(records)][is_leaf])
    return split_trees(Tree(*data.nodes_of(records), leaves, inner), outputs)
