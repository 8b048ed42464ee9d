"""What the look-ahead gains over greedy trees on the public tables.

Give a number to use another random split than the first.
"""

import logging
import statistics
import sys
import time
from collections.abc import Iterator
from typing import Any

from learners import loss
from report import print_setting, print_table
from tables import PUBLIC, public_table

import treecli

MORE_SPLITS = 8


def against_greedy(table: str, split: int, **options: Any) -> tuple[dict[str, Any], float, float]:
    """The summary's `lookahead`, the test loss over the greedy tree's, and the seconds."""
    (train, test), classifying = public_table(table, split), PUBLIC[table][3]
    options["task"] = "classification" if classifying else "regression"
    greedy, start = treecli.fit(train, "target", **options), time.perf_counter()
    model = treecli.fit(train, "target", lookahead=True, **options)
    seconds = time.perf_counter() - start
    ours, theirs = (loss(one.predict(test), test["target"], classifying) for one in (model, greedy))
    return model.summary()["lookahead"], ours / theirs, seconds


def lookahead_rows(classifying: bool, split: int) -> Iterator[list[str]]:
    ratios = []
    for table in sorted(name for name in PUBLIC if PUBLIC[name][3] == classifying):
        cells = [table]
        for depth in (2, 3):
            found, ratio, seconds = against_greedy(table, split, max_depth=depth)
            ratios += [impurity := found["impurity"] / found["greedy_impurity"], ratio]
            cells += [f"{impurity:.3f}" + ", proved" * found["optimal"], f"{ratio:.3f}", f"{seconds:.1f}"]
        more = (against_greedy(table, split + 1 + step, max_depth=3, cv=0)[1] for step in range(MORE_SPLITS))
        ratios.append(statistics.geometric_mean(more))
        yield [*cells, f"{ratios[-1]:.3f}"]
    means = [f"{statistics.geometric_mean(ratios[at::5]):.3f}" for at in range(5)]
    yield ["**classes**" if classifying else "**numbers**", *means[:2], "", *means[2:4], "", means[4]]


if __name__ == "__main__":
    logging.getLogger("treecli").setLevel(logging.ERROR)
    print_setting(["treecli"])
    seed = int(*sys.argv[1:2] or [0])
    header = ["table", "depth 2: impurity", "test loss", "seconds", "depth 3: impurity", "test loss", "seconds"]
    header.append(f"test loss on {MORE_SPLITS} more splits")
    print_table("Looking ahead", header, (row for classes in (True, False) for row in lookahead_rows(classes, seed)))
