"""`make bench-additive`: additive models beside interpret's explainable boosting machine. Give names for only those."""

import logging
import statistics
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor
from learners import THREADS, loss
from report import print_setting, print_table
from runs import finish, lead, loss_ratio, ratio
from tables import PUBLIC, UNSEEN, public_table

import treecli

HEADER = ["table", "rows", "seconds", "speed against EBM", "loss against EBM", "6 steps", "no pairs", "booster"]


def timed(fit: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return fit(), time.perf_counter() - start


def measured(name: str) -> list[Any]:
    """The last three are each model's loss over the default additive model's."""
    (train, test), classifying = public_table(name), (PUBLIC | UNSEEN)[name][3]
    task = "classification" if classifying else "regression"

    def ours(**options: Any) -> treecli.Model:
        return treecli.fit(train, "target", task=task, jobs=THREADS, **{"model": "additive"} | options)

    def loss_of(model: Any) -> float:
        return max(loss(model.predict(test.drop(columns="target")), test["target"], classifying), 0.5 / len(test))

    kind = ExplainableBoostingClassifier if classifying else ExplainableBoostingRegressor
    machine = kind(interactions=10, outer_bags=4, n_jobs=THREADS)
    peer, peer_seconds = timed(lambda: machine.fit(train.drop(columns="target"), train["target"]))
    model, seconds = timed(ours)
    own, others = loss_of(model), [loss_of(ours(**one)) for one in ({"max_steps": 6}, {"pairs": 0}, {"model": "boost"})]
    return [name, len(train), seconds, peer_seconds / seconds, own / loss_of(peer), *np.divide(others, own)]


def rows_for(title: str, names: list[str]) -> Iterator[list[str]]:
    found = []
    for name, rows, seconds, speed, *losses in map(measured, names):
        found.append([speed, *losses])
        yield [name, f"{rows:,}", f"{seconds:.1f}", f"{speed:.1f} ×", *(f"{one:.2f}" for one in losses)]
    speed, *losses = map(statistics.geometric_mean, zip(*found, strict=True))
    loss_ratio(f"{title}, against EBM", losses[0], most=1)
    ratio(f"{title}, 6 steps", losses[1], most=1.08, digits=3)
    yield ["mean", "", "", lead(f"{title}, speed", speed, 5), *(f"{one:.3f}" for one in losses)]


def main(only: list[str]) -> None:
    logging.disable()
    warnings.simplefilter("ignore")  # the peer's, on missing values
    print_setting(["treecli", "interpret-core"])
    measured("volunteers")  # so that no time includes imports, or the start of the peer's workers
    for title, tables in (("Used in development", PUBLIC.keys() - {"hpc", "leaves"}), ("Unseen", UNSEEN.keys())):
        if names := sorted(tables & set(only or tables)):
            print_table(title, HEADER, rows_for(title, names))
    finish()


if __name__ == "__main__":
    main(sys.argv[1:])
