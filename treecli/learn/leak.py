"""Spotting a column that gives the target away."""

from dataclasses import replace

import numpy as np

from treecli.data.dataset import Dataset
from treecli.data.schema import Schema
from treecli.kernel.criteria import criterion_named, default_criterion
from treecli.learn.cart import CartLearner
from treecli.learn.grow import TreeParams
from treecli.model.ensemble import Ensemble
from treecli.model.outcomes import Outcomes
from treecli.options import spell
from treecli.words import Note, quoted

_LEAST_ROWS = 1000
_MOST_ROWS = 8000
_TREES_ASKED = 2


def note_leak(data: Dataset, ensemble: Ensemble, schema: Schema, note: Note) -> None:
    if (leak := _leaking_feature(data, ensemble, schema.task)) is not None:
        note(
            f"{quoted(schema.features[leak].name)} alone predicts the target almost perfectly, which usually "
            f"means a leak. If it is not known before the outcome, leave it out with {spell('ignore')}."
        )


def _leaking_feature(data: Dataset, ensemble: Ensemble, task: str) -> int | None:
    """A column whose own tree removes nearly all loss on rows it did not see. Only the leading ones can be such."""
    if data.rows < _LEAST_ROWS:
        return None
    asked = range(1, min(len(ensemble.trees), _TREES_ASKED) + 1)
    gains = np.sum([ensemble.stats(number).gains_by_feature(data.feature_count) for number in asked], axis=0)
    rows = np.random.default_rng(0).choice(data.rows, min(data.rows, _MOST_ROWS), replace=False)
    trains = np.arange(len(rows)) % 4 > 0
    criterion = criterion_named(default_criterion(task))
    learner = CartLearner(params=TreeParams(criterion=criterion, min_samples_leaf=3))
    for feature in (-gains).argsort(kind="stable")[:2]:
        alone = replace(data.take(rows, slice(feature, feature + 1)), weights=np.ones(len(rows)))
        losses = Outcomes.predicted(alone, learner.fit(alone.reweighted(trains)), jobs=1).squared_losses
        guessing = 1 - np.square(alone.mean_output()).sum() if data.classes else alone.targets.var()
        if losses[~trains].mean() < (0.05 if data.classes else 0.01) * guessing:
            return int(feature)
    return None
