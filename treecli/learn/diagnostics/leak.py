"""Spotting target leakage: a column whose values, or whose gaps, give the target away."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from treecli.common.arrays import Mask
from treecli.common.messages import quoted
from treecli.data.dataset import Dataset
from treecli.data.schema import Schema
from treecli.learn.ranked import rank
from treecli.learn.tree.learner import CartLearner
from treecli.learn.tree.params import TreeParams
from treecli.learn.validation.cross_validator import CrossValidator
from treecli.model.decision import Decision
from treecli.model.ensemble import Ensemble
from treecli.model.report import ModelWarning
from treecli.tasks import task_of

_LEAST_ROWS, _MOST_ROWS, _ENOUGH_HELD_OUT = 100, 8000, 200
_MOST_NAMED = 5
_TREES_ASKED = 2
_LEAST_ON_A_SIDE = 5
_TELLING = 0.7  # the share of the target's variance, or of one class's, that a column's gaps must explain
_MAJOR = 0.1  # the share of all the impurity that makes a class count


def find_leaks(data: Dataset, ensemble: Ensemble, schema: Schema) -> Iterator[ModelWarning]:
    """At most one warning for a column."""
    found = [one for rows in task_of(data).revealing(data) for one in _leaks(rows, ensemble, schema)]
    return (one for at, one in enumerate(found) if all(one.column != other.column for other in found[:at]))


def _leaks(data: Dataset, ensemble: Ensemble, schema: Schema) -> Iterator[ModelWarning]:
    telling = [at for at in _with_telling_gaps(data) if not schema.features[at].derivation]
    for name in (schema.features[at].name for at in telling[:_MOST_NAMED]):
        yield ModelWarning("leak", name, f"Whether {quoted(name)} is filled in nearly gives the target away.")
    if (leak := _leaking_feature(data, ensemble, schema, telling)) is not None:
        name = schema.features[schema.owners[leak]].name
        subject = f"Whether {schema.terms[leak].feature_name(quoted(name))}" if leak in schema.terms else quoted(name)
        yield ModelWarning("leak", name, f"{subject} alone predicts the target almost perfectly.")


def _with_telling_gaps(data: Dataset) -> Iterator[int]:
    if data.rows < _LEAST_ROWS:
        return
    for feature in np.flatnonzero(np.isnan(data.values.min(axis=1))):
        gaps = np.isnan(data.values[feature])
        if _LEAST_ON_A_SIDE <= gaps.sum() <= data.rows - _LEAST_ON_A_SIDE and _explained(data, gaps) >= _TELLING:
            yield int(feature)


def _explained(data: Dataset, gaps: Mask) -> float:
    """The squared correlation of the gaps with the target, or with the major class that they best pick out."""
    share = gaps.mean()
    if data.classes:
        means = np.bincount(data.labels, minlength=len(data.classes)) / data.rows
        spreads = means * (1 - means)
        covariances = np.bincount(data.labels[gaps], minlength=len(data.classes)) / data.rows - share * means
    else:
        centred = data.targets[None] - data.targets.mean()
        spreads, covariances = centred.var(axis=1), centred[:, gaps].sum(axis=1) / data.rows
    major = spreads > _MAJOR * spreads.sum()
    return float(np.max(covariances[major] ** 2 / spreads[major], initial=0) / (share * (1 - share)))


def _leaking_feature(data: Dataset, ensemble: Ensemble, schema: Schema, noted: list[int]) -> int | None:
    """A column whose own tree removes nearly all loss on rows it did not see. Only the leading ones can be such."""
    cv = CrossValidator()
    if data.rows < _LEAST_ROWS or not cv.most_folds(data):
        return None
    gains = ensemble.gains_by_feature(data.feature_count, _TREES_ASKED)
    rows = cv.subsample(data, _MOST_ROWS)
    learner = CartLearner(params=TreeParams(objective=task_of(data).objective(data), min_samples_leaf=3))
    for feature in (-gains).argsort(kind="stable")[:2]:
        if feature in noted or schema.derivations([feature]):  # the calendar is known in advance
            continue
        alone = replace(data.densified(rows, np.array([feature])), weights=np.ones(len(rows)))
        if gains[feature] and _predicts_almost_perfectly(rank(alone, jobs=1), learner, cv):
            return int(feature)
    return None


def _predicts_almost_perfectly(data: Dataset, learner: CartLearner, cv: CrossValidator) -> bool:
    losses, scored = np.zeros(data.rows), np.zeros(data.rows, bool)
    for fold in cv.split(data).folds[::-1]:
        ensemble, held_out = learner.fit(data.reweighted(fold.train)), fold.held_out
        losses[held_out] = ensemble.outcomes(data, Decision(), jobs=1).squared_losses[held_out]
        scored |= held_out
        if scored.sum() >= _ENOUGH_HELD_OUT:
            break
    guessing = data.take(np.flatnonzero(scored)).impurity()
    return bool(losses[scored].mean() < task_of(data).leak_loss * guessing)
