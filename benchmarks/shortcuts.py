"""The section of `make bench` on the split search's shortcuts: how much slower trees grow with each switched off."""

import statistics
import time
from dataclasses import replace

import tables
from report import print_table
from runs import finish, ratio

from treecli.data.options import ColumnOptions
from treecli.data.training import read_training_data
from treecli.io.options import ReadOptions
from treecli.kernel.common.dtypes import ALL_SHORTCUTS, Shortcut
from treecli.learn.forest.learner import ForestLearner
from treecli.learn.ranked import rank
from treecli.learn.tree.params import TreeParams
from treecli.model.objectives import OBJECTIVES
from treecli.tasks.inference import read_target

ROUNDS = 5
LEAST_GAIN = 1.1
# title: the table, the criterion, trees, and columns tried at a split
JOBS = {
    "100,000 × 28": (lambda: tables.synthetic(100_000, 28), "gini", 4, 5),
    "entropy": (lambda: tables.synthetic(100_000, 28), "entropy", 4, 5),
    "26 classes": (lambda: tables.synthetic(50_000, 20, 26), "gini", 6, 4),
    "diamonds": (tables.coded_diamonds, "squared_error", 20, 3),
    "flights": (tables.flights, "gini", 4, 3),
    "Poisson": (tables.coded_diamonds, "poisson", 2, 9),
    "1,000,000 × 28": (lambda: tables.synthetic(1_000_000, 28), "gini", 1, 5),
}


def slowdowns(table, criterion: str, trees: int, columns: int) -> dict[Shortcut, float]:
    """Each shortcut's median ratio to a run just before it, so that a slow spell of the machine is shared."""
    task = "regression" if criterion in ("squared_error", "poisson") else "classification"
    read = read_training_data(table()[0], ReadOptions(), ColumnOptions(target="target"), task, read_target, 1, print)
    data, params = rank(read.dataset), TreeParams(objective=OBJECTIVES[criterion], max_features=columns, fair_ties=True)

    def seconds(shortcuts: Shortcut) -> float:
        start = time.process_time()
        ForestLearner(params=replace(params, shortcuts=shortcuts), n_trees=trees, jobs=1).fit(data)
        return time.process_time() - start

    def slowdown(shortcut: Shortcut) -> float:
        with_all = seconds(ALL_SHORTCUTS)
        return seconds(~shortcut) / with_all

    return {shortcut: statistics.median(slowdown(shortcut) for _ in range(ROUNDS)) for shortcut in Shortcut}


if __name__ == "__main__":
    found = [slowdowns(*job) for job in JOBS.values()]
    rows = ([one.name.lower().replace("_", " "), *(f"{job[one]:.2f} ×" for job in found)] for one in Shortcut)
    print_table("Slower without each shortcut", ["shortcut", *JOBS], rows)
    for one in Shortcut:
        ratio(f"the shortcut {one.name.lower()}", max(job[one] for job in found), LEAST_GAIN)
    finish()
