"""Learning where a model's held-out errors lean and where they are large. It needs nothing of the model's learner."""

from dataclasses import replace

import numpy as np

from treecli.arrays import Floats, Ints
from treecli.data.dataset import Dataset
from treecli.kernel.criteria import criterion_named
from treecli.kernel.layout import COLUMN_KINDS
from treecli.learn.cross_validator import CrossValidator
from treecli.learn.forest import ForestLearner
from treecli.learn.ranked import RankedDataset, rank
from treecli.learn.tree_params import TreeParams
from treecli.model.ensemble import Ensemble
from treecli.model.intervals import LEAST_ROWS, LEAST_SCALE, Intervals
from treecli.model.model import Trained

_MOST_ROWS = 10_000
_MOST_FEATURES, _TREES_ASKED = 16, 8
_LEAST_TREES, _MOST_TREES, _ROWS_TIMES_TREES = 30, 100, 400_000
_MOST_QUANTILES = 401


def learn_intervals(
    model: Trained, data: Dataset, rows: Ints, predictions: Floats, never_negative: bool, jobs: int | None
) -> Intervals | None:
    """`predictions` are for these `rows` of the data, by trees that never saw them. None if the rows are too few."""
    if len(rows) < LEAST_ROWS:
        return None
    options = model.report.options
    cv, features = CrossValidator(seed=options.seed), _leading_features(model)
    sample = cv.subsample(data.take(rows, columns=slice(0)), _MOST_ROWS)
    errors = _errors(data.take(rows[sample], columns=features).learnable(), predictions[sample])
    if not cv.most_folds(errors):
        errors = replace(errors, groups=None, times=None)
    unit = float(np.abs(errors.targets).mean())
    ranked = rank(replace(errors, targets=errors.targets / (unit or 1)), jobs)
    params = TreeParams(
        criterion=criterion_named("squared_error"),
        min_samples_leaf=max(int(ranked.rows**0.5 / 3), 5),
        max_features=max(round(ranked.feature_count / 3), 1),
        cardinality_penalty=True,
    )
    # More trees give steadier intervals, but a quick model should not wait for them.
    trees = max(min(len(model.ensemble.trees) // 2, _ROWS_TIMES_TREES // ranked.rows, _MOST_TREES), _LEAST_TREES)
    learner = ForestLearner(params=params, n_trees=trees, seed=[options.seed, 2], cv=cv, jobs=jobs)
    centre, centres = _learned(learner, ranked)
    offsets = ranked.targets - np.nan_to_num(centres)
    scale, scales = _learned(learner, replace(ranked, targets=np.abs(offsets)))
    known = ~np.isnan(scales)
    if known.sum() < 2:
        return None
    z, weights = offsets[known] / (scales[known] + LEAST_SCALE), ranked.weights[known]
    if options.time is not None:  # a few spans of time do not show which way the next will drift
        z, weights = np.append(z, -z), np.tile(weights, 2)
    return Intervals(
        features=features.tolist(),
        centre=centre,
        scale=scale,
        unit=unit,
        quantiles=_quantiles(z, weights),
        rows=int(known.sum()),
        never_negative=never_negative,
    )


def _leading_features(model: Trained) -> Ints:
    """Of those that it uses, since new rows need have no others; and not the time, since they lie beyond it."""
    features = model.schema.features
    gains = model.ensemble.gains_by_feature(len(features), _TREES_ASKED)
    gains *= [column.name != model.report.options.time for column in features]
    return np.sort((-gains).argsort(kind="stable")[: min(np.count_nonzero(gains), _MOST_FEATURES)])


def _errors(data: Dataset, predictions: Floats) -> Dataset:
    """With the prediction as one more feature, and its error as the target."""
    return replace(
        data,
        values=np.vstack([data.values, predictions]),
        kinds=np.append(data.kinds, np.int32(COLUMN_KINDS["numeric"])),
        frequent_counts=np.append(data.frequent_counts, np.int32(0)),
        targets=data.targets - predictions,
    )


def _learned(learner: ForestLearner, data: RankedDataset) -> tuple[Ensemble, Floats]:
    """With its own held-out outputs, which follow the groups or times too. Its fitted ones would be too narrow."""
    learned = learner.learn(data, validate=True)
    assert learned.held_out
    return learned.ensemble, learned.held_out.outputs_of(slice(0, data.rows))[:, 0]


def _quantiles(values: Floats, weights: Floats) -> list[float]:
    order = values.argsort(kind="stable")
    places = weights[order].cumsum() - weights[order] / 2
    evenly = np.linspace(places[0], places[-1], min(len(values), _MOST_QUANTILES))
    return list(map(float, np.interp(evenly, places, values[order])))
