"""Which columns matter: by the impurity that they remove, or by what shuffling them costs."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from treecli.arrays import Floats
from treecli.errors import UsageError
from treecli.io.options import ReadOptions
from treecli.metrics import squared_losses
from treecli.model.model import Trained
from treecli.options import spell
from treecli.threads import map_in_order
from treecli.words import Note

if TYPE_CHECKING:
    from treecli.io.source import Data

DEFAULT_REPEATS = 5


@dataclass(frozen=True)
class Importance:
    method: str
    features: list[dict[str, Any]]  # name, importance and, if shuffled, spread; largest first
    loss: str | None = None


def impurity_shares(model: Trained) -> Floats:
    """In the schema's order. Trees that remove nothing have no shares, and do not count."""
    count = len(model.schema.features)

    def shares_of(number: int) -> Floats:
        stats = model.stats(number)
        return _as_shares(np.bincount(stats.tree.nodes["feature"], stats.gains, count).astype(np.float64))

    jobs = None if len(model.trees[0].nodes) > 5000 else 1
    return _as_shares(sum(map_in_order(shares_of, range(1, len(model.trees) + 1), jobs), np.zeros(count)))


def _as_shares(amounts: Floats) -> Floats:
    return amounts / (amounts.sum() or 1)


def impurity_importance(model: Trained) -> Importance:
    return Importance("impurity", _ranked(model, {"importance": impurity_shares(model)}))


def permutation_importance(
    model: Trained, data: "Data", options: ReadOptions, repeats: int, seed: int, note: Note
) -> Importance:
    from treecli.data.new_rows import read_labelled  # pandas, which impurity importance can do without

    if repeats < 1 or seed < 0:
        raise UsageError(f"{spell('repeats')} takes a whole number from 1 up, and {spell('seed')} one from 0 up.")
    rows = read_labelled(data, model.schema, model.used_features, options, note)
    values, classifying = rows.values.copy(), bool(model.schema.classes)

    def loss() -> float:
        mean = np.average(squared_losses(rows.targets, model.outputs(values), classifying), weights=rows.weights)
        return float(mean if classifying else np.sqrt(mean))

    unshuffled, rises = loss(), np.zeros((len(values), repeats))
    for feature in model.used_features:
        random = np.random.default_rng([seed, feature])
        for repeat in range(repeats):
            values[feature] = random.permutation(rows.values[feature])
            rises[feature, repeat] = loss() - unshuffled
        values[feature] = rows.values[feature]
    figures = {"importance": rises.mean(axis=1), "spread": rises.std(axis=1)}
    return Importance("permutation", _ranked(model, figures), "Brier loss" if classifying else "RMSE")


def _ranked(model: Trained, figures: dict[str, Floats]) -> list[dict[str, Any]]:
    return [
        {"name": model.schema.features[at].name} | {key: float(values[at]) for key, values in figures.items()}
        for at in (-figures["importance"]).argsort(kind="stable")
    ]
