"""The section of `make bench` on fitting and using trees and forests, beside the peers."""

import statistics
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from typing import Any, NamedTuple

from report import print_table
from runs import lead, loss_ratio, measure

PEERS = {"scikit-learn": "sklearn", "oneDAL": "sklearnex", "YDF": "ydf"}
MOST_LOSS = 1.05  # over scikit-learn's, which grows the same kind of tree


class Job(NamedTuple):
    title: str
    table: list[int] | str
    settings: dict[str, Any]  # the fields of learners.Settings
    least: dict[str, float]  # the speed-ups that we aim for
    in_use: bool = False  # whether predicting and saving are measured too

    @property
    def learners(self) -> list[str]:
        """oneDAL has no single tree and no other criterion. YDF has only entropy and squared error."""
        criterion = self.settings.get("criterion")
        has_it = {"oneDAL": self.settings.get("trees") and not criterion, "YDF": criterion in (None, "entropy")}
        return ["treecli", *(peer for peer, module in PEERS.items() if find_spec(module) and has_it.get(peer, True))]


_TWENTY, _NUMBER = {"trees": 20, "columns": 5}, {"classifying": False}
JOBS = {
    "flights": Job("20 trees, flights", "flights", {"trees": 20, "columns": 3}, {"scikit-learn": 8}, True),
    "gini": Job("20 trees, 100,000 × 28", [100_000, 28], _TWENTY, {"scikit-learn": 10, "oneDAL": 1.9}, True),
    "entropy": Job(
        "the same with entropy", [100_000, 28], _TWENTY | {"criterion": "entropy"}, {"scikit-learn": 6}, True
    ),
    "seven": Job("the same with seven classes", [100_000, 28, 7], _TWENTY, {"scikit-learn": 7, "oneDAL": 2.2}, True),
    "diamonds": Job(
        "100 regression trees, diamonds",
        "diamonds",
        _NUMBER | {"trees": 100, "columns": 3},
        {"scikit-learn": 6, "oneDAL": 2},
        True,
    ),
    "single": Job("1 tree, 200,000 × 28", [200_000, 28], {}, {"scikit-learn": 10}),
    "poisson": Job("1 Poisson tree, diamonds", "diamonds", _NUMBER | {"criterion": "poisson"}, {"scikit-learn": 5}),
    "medians": Job("1 tree of medians, diamonds", "diamonds", _NUMBER | {"criterion": "absolute_error"}, {}),
    "many": Job(
        "50 trees, 50,000 × 20, 26 classes", [50_000, 20, 26], {"trees": 50, "columns": 4}, {"scikit-learn": 3}
    ),
    "wide": Job("100 trees, 500 × 10,000", [500, 10_000], {"trees": 100, "columns": 100}, {"scikit-learn": 3}),
}


def fit_rows(jobs: Iterable[Job], in_use: list[list[str]]) -> Iterator[list[str]]:
    for job in jobs:
        measure("prepare", "table.pickle", job.table)
        results, own = {}, []
        for peer in job.learners[1:]:  # treecli runs before each, so that a slow spell of the machine is shared
            own.append(measure("fit", "table.pickle", "treecli", job.settings, job.in_use))
            results[peer] = measure("fit", "table.pickle", peer, job.settings, job.in_use)
        results["treecli"] = ours = {figure: statistics.median(one[figure] for one in own) for figure in own[0]}
        loss_ratio(job.title, ours["loss"] / results["scikit-learn"]["loss"], MOST_LOSS)
        for learner in job.learners:
            seconds, megabytes, loss = (results[learner][figure] for figure in ("seconds", "megabytes", "loss"))
            speed_up = lead(f"{job.title}, {learner}", seconds / ours["seconds"], job.least.get(learner, 0))
            title, speed_up = (job.title, "") if learner == "treecli" else ("", speed_up)
            yield [title, learner, f"{seconds:.2f}", speed_up, f"{megabytes:.0f}", f"{loss:.4g}"]
        if job.in_use:
            in_use.append(in_use_row(job, results))


def in_use_row(job: Job, results: dict[str, dict[str, float]]) -> list[str]:
    ours = results["treecli"]
    fastest = min(job.learners[1:], key=lambda peer: results[peer]["predict"])
    return [
        job.title,
        f"{ours['predict']:.3f}",
        f"{fastest}, {results[fastest]['predict']:.3f}",
        lead(f"{job.title}, predict", results[fastest]["predict"] / ours["predict"], 3),
        f"{ours['bytes'] / 2**20:.1f}",
        lead(f"{job.title}, file", results["scikit-learn"]["bytes"] / ours["bytes"], 3),
    ]


def fit_section(jobs: Iterable[Job] = JOBS.values()) -> None:
    in_use: list[list[str]] = []
    header = ["job", "library", "seconds", "treecli is faster by", "peak MB", "test loss"]
    print_table("Fitting", header, fit_rows(jobs, in_use))
    if in_use:
        header = ["forest", "predict, seconds", "the fastest peer", "faster by", "file, MB", "smaller by"]
        print_table("Predicting and saving", header, in_use)
