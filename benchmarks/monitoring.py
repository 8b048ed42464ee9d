"""`make bench-monitoring`: how often `drift` and `compare` raise a false alarm, and how often `drift` finds a fault.

Give drift or compare to run only that.
"""

import logging
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np
import pandas as pd
from report import print_setting, print_table
from tables import PUBLIC, public_table

import treecli

SPLITS, SEEDS = 10, 8
SIZES = [(20, 20), (20, None), (None, 20), (200, 200), (None, None)]  # training's and the new rows. None is half
FAULTS: dict[str, tuple[str | None, Callable[[pd.Series], pd.Series]]] = {
    "times 100": ("numeric", lambda cells: cells * 100),
    "over 100": ("numeric", lambda cells: cells / 100),
    "blank": (None, lambda cells: cells.mask(np.ones(len(cells), bool))),
    "new category": ("categorical", lambda cells: cells.astype(object).mask(np.arange(len(cells)) % 10 < 3, "new")),
}


def forest(train: pd.DataFrame, name: str, **options: object) -> treecli.Model:
    task = "classification" if PUBLIC[name][3] else "regression"
    return treecli.fit(train, "target", model="forest", task=task, **options)


def drift_counts(name: str, sizes: tuple[int | None, int | None]) -> Counter[str]:
    """Each fault is put in one of the used columns, drawn at random."""
    counts: Counter[str] = Counter()
    for seed in range(SPLITS):
        whole, random = pd.concat(public_table(name, seed)), np.random.default_rng(seed)
        train, new = whole[: len(whole) // 2][: sizes[0]], whole[len(whole) // 2 :][: sizes[1]]
        model = forest(train, name, n_trees=10, max_features="sqrt", min_samples_leaf=1, cv=0)
        found = model.drift(new)
        kinds = {one["name"]: one["kind"] for one in model.summary()["features"]}
        counts.update(splits=1, alarms=found["drifted"])
        for fault, (kind, spoil) in FAULTS.items():
            if names := sorted(one["name"] for one in found["columns"] if kind in (None, kinds[one["name"]])):
                column = random.choice(names)
                first = model.drift(new.assign(**{column: spoil(new[column])}))["columns"][0]
                counts.update({f"{fault} tried": 1, fault: first["drifted"] and first["name"] == column})
    return counts


def drift_rows() -> Iterator[list[str]]:
    for sizes in SIZES:
        counts = sum((drift_counts(name, sizes) for name in PUBLIC), Counter())
        shares = (f"{counts[fault] / counts[f'{fault} tried']:.0%}" for fault in FAULTS)
        yield [*(str(size or "half") for size in sizes), f"{counts['alarms']} of {counts['splits']}", *shares]


def compare_rows() -> Iterator[list[str]]:
    """Each pair of seeds counts under whether `fit` chose the same settings for both."""

    def cells(counts: Counter[tuple[bool, bool]]) -> list[str]:
        return [f"{counts[alike, True]} of {counts[alike, True] + counts[alike, False]}" for alike in (True, False)]

    totals: Counter[tuple[bool, bool]] = Counter()
    for name in PUBLIC:
        train, test = public_table(name)
        models, counts = [forest(train, name, seed=seed) for seed in range(SEEDS)], Counter()
        for pair in combinations(models, 2):
            first, second = (model.summary()["options"] | {"seed": 0} for model in pair)
            counts[first == second, treecli.compare(pair, data=test)["models"][1]["verdict"] == "same"] += 1
        tree = treecli.fit(train, "target", task=models[0].summary()["task"])
        totals += counts
        yield [name, *cells(counts), treecli.compare(tree, models[0], data=test)["models"][1]["verdict"]]
    yield ["all", *cells(totals), ""]


if __name__ == "__main__":
    logging.getLogger("treecli").setLevel(logging.ERROR)
    print_setting(["treecli"])
    if "compare" not in sys.argv:
        print_table("Drift", ["training rows", "new rows", "false alarms", *FAULTS], drift_rows())
    if "drift" not in sys.argv:
        print_table("Two seeds", ["table", "same settings", "other settings", "forest against tree"], compare_rows())
