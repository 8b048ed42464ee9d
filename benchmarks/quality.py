"""`make quality`: test loss with no flags, beside scikit-learn, YDF and three boosting libraries at their defaults.

Give a number to use another random split than the first.
"""

import logging
import math
import statistics
import sys
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import ydf
from boosters import DEFAULTS
from learners import loss
from report import print_setting, print_table
from sklearn import ensemble, tree
from tables import PUBLIC, public_table

import treecli


def treecli_guesses(train: pd.DataFrame, rows: pd.DataFrame, classifying: bool, model: str) -> Any:
    return treecli.fit(train, "target", model=model, task="classification" if classifying else "regression").predict(
        rows
    )


def sklearn_guesses(train: pd.DataFrame, rows: pd.DataFrame, classifying: bool, model: str) -> Any:
    """With text columns one-hot, since it takes only numbers."""
    module, name = (tree, "DecisionTree") if model == "tree" else (ensemble, "RandomForest")
    estimator = getattr(module, name + ("Classifier" if classifying else "Regressor"))(random_state=0)
    if model == "forest":
        estimator.set_params(n_jobs=-1)
    columns = pd.get_dummies(train.drop(columns="target"))
    return estimator.fit(columns, train["target"]).predict(
        pd.get_dummies(rows).reindex(columns=columns.columns, fill_value=False)
    )


def ydf_guesses(train: pd.DataFrame, rows: pd.DataFrame, classifying: bool, model: str) -> Any:
    learner = ydf.CartLearner if model == "tree" else ydf.RandomForestLearner
    fitted = learner("target", task=ydf.Task.CLASSIFICATION if classifying else ydf.Task.REGRESSION).train(train)
    return fitted.predict_class(rows) if classifying else fitted.predict(rows)


GUESSERS = {"treecli": treecli_guesses, "scikit-learn": sklearn_guesses, "YDF": ydf_guesses}


@cache
def loss_of(table: str, library: str, model: str, seed: int) -> float:
    """Never below half a mistake, since a perfect score would make a ratio infinite."""
    (train, test), classifying = public_table(table, seed), PUBLIC[table][3]
    given = train, test.drop(columns="target"), classifying
    guesses = DEFAULTS[library](*given) if library in DEFAULTS else GUESSERS[library](*given, model)
    return max(loss(guesses, test["target"], classifying), 0.5 / len(test))


def rows_for(losses: dict[str, list[float]], bounds: tuple[float, float] = (0, math.inf)) -> Iterator[list[str]]:
    """The first loss on each table is treecli's, and its ratios are held within the bounds."""
    for table, found in losses.items():
        cells = [
            f"{value:.1%}" if PUBLIC[table][3] else f"{value:,.0f}" if value > 1000 else f"{value:.4g}"
            for value in found
        ]
        yield [
            table,
            *(f"**{cell}**" if value == min(found) else cell for cell, value in zip(cells, found, strict=True)),
        ]
    ours, *peers = np.array(list(losses.values())).T
    ratios = (statistics.geometric_mean(np.clip(ours / theirs, *bounds)) for theirs in peers)
    yield ["treecli's loss over the peer's", "", *(f"{ratio:.3f}" for ratio in ratios)]


def best_losses(table: str, seed: int) -> list[float]:
    boosters = [loss_of(table, library, "boost", seed) for library in DEFAULTS]
    others = [
        loss_of(table, library, model, seed) for library in ("scikit-learn", "YDF") for model in ("tree", "forest")
    ]
    return [
        loss_of(table, "treecli", "best", seed),
        loss_of(table, "treecli", "boost", seed),
        *boosters,
        min(boosters + others),
    ]


if __name__ == "__main__":
    ydf.verbose(0)
    logging.getLogger("treecli").setLevel(logging.ERROR)
    print_setting(["treecli", "scikit-learn", "ydf", "lightgbm", "xgboost", "catboost"])
    split = int(*sys.argv[1:2] or [0])
    for kind in ("tree", "forest"):
        by_table = {table: [loss_of(table, library, kind, split) for library in GUESSERS] for table in PUBLIC}
        print_table(f"Default {kind}", ["table", *GUESSERS], rows_for(by_table))
    header = ["table", "`best`", "`boost`", *DEFAULTS, "the least of any peer"]
    print_table("Boosting", header, rows_for({table: best_losses(table, split) for table in PUBLIC}, (0.8, 1.25)))
