"""`make quality`: the default models' 90% intervals, beside quantile-forest's at its defaults."""

import logging
import statistics
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from quantile_forest import RandomForestQuantileRegressor
from report import print_setting, print_table
from tables import PUBLIC, public_table

import treecli

LEVEL = 0.9


def treecli_bounds(train: pd.DataFrame, rows: pd.DataFrame, model: str) -> Any:
    found = treecli.fit(train, "target", model=model, task="regression").predict_frame(rows, interval=LEVEL)
    return found[["lower", "upper"]].to_numpy()


def peer_bounds(train: pd.DataFrame, rows: pd.DataFrame) -> Any:
    columns = pd.get_dummies(train.drop(columns="target"))
    forest = RandomForestQuantileRegressor(random_state=0, n_jobs=-1).fit(columns, train["target"])
    coded = pd.get_dummies(rows).reindex(columns=columns.columns, fill_value=False)
    return forest.predict(coded, quantiles=[(1 - LEVEL) / 2, (1 + LEVEL) / 2])


def judged(bounds: Any, truth: Any) -> tuple[float, float]:
    """The coverage, and the interval score."""
    outside = np.maximum(np.maximum(bounds[:, 0] - truth, truth - bounds[:, 1]), 0)
    return (outside == 0).mean(), (bounds[:, 1] - bounds[:, 0] + 2 / (1 - LEVEL) * outside).mean()


def rows() -> Iterator[list[str]]:
    ratios: dict[str, list[float]] = {"forest": [], "tree": [], "best": []}
    for name in (name for name, (_, _, _, classifying, _) in PUBLIC.items() if not classifying):
        train, test = public_table(name)
        truth = test.pop("target").to_numpy()
        peer_coverage, peer_score = judged(peer_bounds(train, test), truth)
        row = [name, f"{peer_coverage:.1%}"]
        for model, found in ratios.items():
            coverage, score = judged(treecli_bounds(train, test, model), truth)
            found.append(score / peer_score)
            row += [f"{coverage:.1%}", f"{found[-1]:.2f}"]
        yield row
    means = (f"{statistics.geometric_mean(found):.2f}" for found in ratios.values())
    yield ["geometric mean", "", *(cell for mean in means for cell in ("", mean))]


if __name__ == "__main__":
    logging.getLogger("treecli").setLevel(logging.ERROR)
    print_setting(["treecli", "quantile-forest"])
    header = ["table", "quantile-forest covers", "forest covers", "its score", "tree covers", "its score"]
    header += ["`best` covers", "its score"]
    print_table("Intervals", header, rows())
