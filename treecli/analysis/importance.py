"""Which columns matter: by the held-out loss or the impurity that they remove, or by what shuffling them costs."""

from dataclasses import replace
from typing import Literal

import numpy as np
from msgspec import UNSET, Struct, UnsetType

from treecli.common.arrays import Floats
from treecli.common.messages import Note, UsageError, spell
from treecli.common.threads import map_in_order
from treecli.data.term_matrix import TermMatrix
from treecli.io.options import Data, ReadOptions
from treecli.model.trained import Trained
from treecli.tasks import task_of
from treecli.tasks.scoring import share_seen

DEFAULT_REPEATS, MAX_REPEATS = 5, 1_000_000
Method = Literal["held_out", "impurity", "permutation"]


class TermImportance(Struct, frozen=True):
    term: str
    importance: float


class FeatureImportance(Struct, frozen=True, omit_defaults=True):
    name: str
    importance: float
    spread: float | None = None  # over the shuffles
    terms: list[TermImportance] | None = None  # a text's leading ones, which are part of its own figure


class Importance(Struct, frozen=True):
    method: Method
    features: list[FeatureImportance]  # largest first
    loss: str | None = None
    seen: float | UnsetType | None = UNSET  # the share of any given rows that the model trained on


def impurity_shares(model: Trained) -> Floats:
    """Each feature's share of the impurity removed. A forest's trees count equally, and a booster's by size."""
    count, ensemble, trees = len(model.schema.features), model.ensemble, model.ensemble.trees

    def shares_of(number: int) -> Floats:
        gains = ensemble.stats(number).gains_by_feature(count)
        return gains * ensemble.scales[number - 1] if ensemble.is_boosted else _as_shares(gains)

    jobs = None if trees.leaf_count > 2500 * len(trees) else 1
    return _as_shares(sum(map_in_order(shares_of, range(1, len(trees) + 1), jobs), np.zeros(count)))


def _as_shares(amounts: Floats) -> Floats:
    return amounts / (amounts.sum() or 1)


def own_importance(model: Trained, by_impurity: bool = False) -> Importance:
    """The importance that needs no rows: from held-out ones if the model keeps that, or else by impurity."""
    method, shares = feature_shares(model, by_impurity)
    return Importance(method, _ranked(model, shares))


def feature_shares(model: Trained, by_impurity: bool = False) -> tuple[Method, Floats]:
    if by_impurity or model.report.importances is None:
        return "impurity", impurity_shares(model)
    return "held_out", np.array(model.report.importances)


def check_one_method(by_impurity: bool, data: object) -> None:
    if by_impurity and data is not None:
        raise UsageError(f"{spell('impurity')} needs no rows, so it cannot go with {spell('data')}.")


def permutation_importance(
    model: Trained, data: Data, options: ReadOptions, repeats: int, seed: int, note: Note
) -> Importance:
    from treecli.data.labelled import read_labelled  # pandas, which impurity importance can do without

    if not 1 <= repeats <= MAX_REPEATS or seed < 0:
        raise UsageError(
            f"{spell('repeats')} takes a whole number from 1 to {MAX_REPEATS:,}, and {spell('seed')} one from 0 up."
        )
    rows = read_labelled(data, model.schema, model.used_features, options, note)
    values = rows.values.copy()

    def loss(terms: TermMatrix) -> tuple[str, float]:
        return task_of(rows).permutation_loss(rows, model.outcomes(replace(rows, values=values, terms=terms)))

    (loss_name, unshuffled), rises = loss(rows.terms), np.zeros((rows.feature_count, repeats))
    for feature in model.schema.owners_of(model.used_features):
        random = np.random.default_rng([seed, feature])
        for repeat in range(repeats):
            order = random.permutation(rows.rows)
            values[feature] = rows.values[feature, order]
            rises[feature, repeat] = loss(rows.terms.shuffled(feature, order))[1] - unshuffled
        values[feature] = rows.values[feature]
    features = _ranked(model, rises.mean(axis=1), rises.std(axis=1))
    return Importance("permutation", features, loss_name, share_seen(model, rows))


def _ranked(model: Trained, importances: Floats, spreads: Floats | None = None) -> list[FeatureImportance]:
    """The dense features, from `importances` for all."""
    schema = model.schema
    totals = np.bincount(schema.owners, importances)
    terms = {
        column: [TermImportance(schema.terms[at].text, float(importances[at])) for at in leaders]
        for column in schema.text_columns
        if (leaders := schema.leading_terms(column, importances))
    }
    return [
        FeatureImportance(
            schema.features[at].name, float(totals[at]), None if spreads is None else float(spreads[at]), terms.get(at)
        )
        for at in (-totals).argsort(kind="stable").tolist()
    ]
