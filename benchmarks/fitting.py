"""The sections of `make bench` on fitting and using trees and forests, beside the peers and the first release."""

import json
import os
import statistics
import subprocess
import sys
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from typing import Any, NamedTuple

from report import print_table
from runs import HERE, TREECLI, measure, ratio, run

PEERS = {"scikit-learn": "sklearn", "oneDAL": "sklearnex", "YDF": "ydf"}
RELEASE = "7da51d9"  # the commit of version 0.1.0


class Job(NamedTuple):
    title: str
    table: list[int] | str
    settings: dict[str, Any]  # the fields of learners.Settings
    least: dict[str, float]  # the speed-ups that we hold ourselves to
    in_use: bool = False  # whether predicting and saving are measured too

    @property
    def learners(self) -> list[str]:
        """oneDAL has no single tree and no entropy."""
        has_it = self.settings.get("trees") and not self.settings.get("entropy")
        return [
            "treecli",
            *(peer for peer, module in PEERS.items() if find_spec(module) and (has_it or peer != "oneDAL")),
        ]


_TWENTY = {"trees": 20, "columns": 5}
JOBS = {
    "gini": Job("20 trees, 100,000 × 28", [100_000, 28], _TWENTY, {"scikit-learn": 10, "oneDAL": 1.9}, True),
    "entropy": Job("the same with entropy", [100_000, 28], _TWENTY | {"entropy": True}, {"scikit-learn": 6}, True),
    "seven": Job("the same with seven classes", [100_000, 28, 7], _TWENTY, {"scikit-learn": 7, "oneDAL": 2.2}, True),
    "diamonds": Job(
        "100 regression trees, diamonds",
        "diamonds",
        {"classifying": False, "trees": 100, "columns": 3},
        {"scikit-learn": 4.5, "oneDAL": 2},
        True,
    ),
    "single": Job("1 tree, 200,000 × 28", [200_000, 28], {}, {"scikit-learn": 10}),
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
        for learner in job.learners:
            seconds, megabytes, loss = (results[learner][figure] for figure in ("seconds", "megabytes", "loss"))
            speed_up = ratio(f"{job.title}, {learner}", seconds / ours["seconds"], job.least.get(learner, 0))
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
        ratio(f"{job.title}, predict", results[fastest]["predict"] / ours["predict"], 2.5),
        f"{ours['bytes'] / 2**20:.1f}",
        ratio(f"{job.title}, file", results["scikit-learn"]["bytes"] / ours["bytes"], 3),
    ]


def fit_section(jobs: Iterable[Job] = JOBS.values()) -> None:
    in_use: list[list[str]] = []
    header = ["job", "library", "seconds", "treecli is faster by", "peak MB", "test loss"]
    print_table("Fitting", header, fit_rows(jobs, in_use))
    if in_use:
        header = ["forest", "predict, seconds", "the fastest peer", "faster by", "file, MB", "smaller by"]
        print_table("Predicting and saving", header, in_use)


def release_command() -> list[str]:
    """It is built once, from the repository's history, and shares this environment's libraries."""
    folder = HERE.parent / "build" / RELEASE
    if not folder.exists():
        source = f"git+{HERE.parent.as_uri()}@{RELEASE}"
        subprocess.run(
            [sys.executable, "-m", "pip", "install", "-qq", "--no-deps", "--target", folder, source], check=True
        )
    return ["env", f"PYTHONPATH={folder}", sys.executable, str(folder / "bin" / "treecli")]


def release_rows() -> Iterator[list[str]]:
    for table, title, score, least_speed_up, most_size in (
        ("shops", "100,000 rows, a column of 1,000 categories", "log_loss", 4, 1),
        ("diamonds", "diamonds", "rmse", 1, 0.7),
    ):
        measure("prepare_both", table)
        found = []
        for command in ([TREECLI], release_command()):
            seconds = run([*command, "fit", "train.csv", "--target=target", "--model=forest", "--jobs=2"])[0]
            scores = json.loads(run([TREECLI, "evaluate", "model.joblib", "test.csv", "--json"])[2])
            found.append((seconds, os.path.getsize("model.joblib") / 2**20, scores[score]))
        seconds, megabytes, losses = zip(*found, strict=True)
        yield [
            title,
            "{:.1f} / {:.1f}".format(*seconds),
            ratio(f"{title}, time", seconds[1] / seconds[0], least_speed_up),
            "{:.1f} / {:.1f}".format(*megabytes),
            ratio(f"{title}, file", megabytes[0] / megabytes[1], most=most_size),
            ratio(f"{title}, loss", losses[0] / losses[1], most=1.005, digits=3),
        ]


def release_section() -> None:
    header = ["table", "seconds, now / 0.1.0", "faster by", "file, MB", "size over 0.1.0's", "test loss over 0.1.0's"]
    print_table("The default forest against the first release", header, release_rows())
