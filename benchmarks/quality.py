"""`make quality`: test loss with no flags, beside scikit-learn and YDF at their defaults.

Give a number to use another random split than the first.
"""

import logging
import statistics
import sys
from collections.abc import Iterator
from typing import Any

import pandas as pd
import ydf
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


def rows_for(model: str, seed: int) -> Iterator[list[str]]:
    losses = []
    for name, (_, _, _, classifying, _) in PUBLIC.items():
        train, test = public_table(name, seed)
        learners = treecli_guesses, sklearn_guesses, ydf_guesses
        found = [
            loss(guess(train, test.drop(columns="target"), classifying, model), test["target"], classifying)
            for guess in learners
        ]
        losses.append([max(value, 0.5 / len(test)) for value in found])  # a perfect score would make a ratio infinite
        cells = [
            f"{value:.1%}" if classifying else f"{value:,.0f}" if value > 1000 else f"{value:.4g}" for value in found
        ]
        yield [
            name,
            *(f"**{cell}**" if value == min(found) else cell for cell, value in zip(cells, found, strict=True)),
        ]
    ratios = (statistics.geometric_mean(row[0] / row[peer] for row in losses) for peer in (1, 2))
    yield ["treecli's loss over the peer's", "", *(f"{ratio:.3f}" for ratio in ratios)]


if __name__ == "__main__":
    ydf.verbose(0)
    logging.getLogger("treecli").setLevel(logging.ERROR)
    print_setting(["treecli", "scikit-learn", "ydf"])
    for kind in ("tree", "forest"):
        print_table(
            f"Default {kind}", ["table", "treecli", "scikit-learn", "YDF"], rows_for(kind, int(*sys.argv[1:2] or [0]))
        )
