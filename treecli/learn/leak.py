"""Spotting a column that gives the target away."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from treecli.arrays import Mask
from treecli.data.dataset import Dataset
from treecli.data.schema import Schema
from treecli.kernel.criteria import criterion_named, default_criterion
from treecli.learn.cart import CartLearner
from treecli.learn.cross_validator import CrossValidator
from treecli.learn.tree_params import TreeParams
from treecli.model.ensemble import Ensemble
from treecli.model.outcomes import Outcomes
from treecli.options import spell
from treecli.words import Note, quoted, some

_LEAST_ROWS = 1000
_MOST_ROWS = 8000
_TREES_ASKED = 2
_LEAST_ROWS_FOR_GAPS, _LEAST_ON_A_SIDE = 100, 5
_TELLING = 0.7  # the share of the target's variance, or of one class's, that a column's gaps must explain
_MAJOR = 0.1  # the share of all the impurity that makes a class count


def note_leak(data: Dataset, ensemble: Ensemble, schema: Schema, ids: Collection[str], note: Note) -> None:
    """`ids` have had a note of their own. To ignore one would not mend the score."""
    advice = f"which usually means a leak. If it is not known before the outcome, leave it out with {spell('ignore')}."
    telling = [at for at in _with_telling_gaps(data) if not schema.features[at].part]
    if telling:
        name, *others = (schema.features[at].name for at in telling)
        also = f" The same goes for {some(others)}." if others else ""
        note(f"Whether {quoted(name)} is filled in nearly gives the target away, {advice}{also}")
    leak = _leaking_feature(data, ensemble, schema, telling)
    if leak is not None and schema.features[leak].name not in ids:
        note(f"{quoted(schema.features[leak].name)} alone predicts the target almost perfectly, {advice}")


def _with_telling_gaps(data: Dataset) -> Iterator[int]:
    if data.rows < _LEAST_ROWS_FOR_GAPS:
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
    criterion = criterion_named(default_criterion(schema.task))
    learner = CartLearner(params=TreeParams(criterion=criterion, min_samples_leaf=3))
    for feature in (-gains).argsort(kind="stable")[:2]:
        if feature in noted or schema.features[feature].part:  # the calendar is known in advance
            continue
        alone = replace(data.take(rows, slice(feature, feature + 1)), weights=np.ones(len(rows)))
        train, held_out = cv.folds(alone)[-1]
        losses = Outcomes.predicted(alone, learner.fit(alone.reweighted(train)), jobs=1).squared_losses
        tested = alone.take(np.flatnonzero(held_out))
        guessing = 1 - np.square(tested.mean_output()).sum() if data.classes else tested.targets.var()
        if losses[held_out].mean() < (0.05 if data.classes else 0.01) * guessing:
            return int(feature)
    return None
