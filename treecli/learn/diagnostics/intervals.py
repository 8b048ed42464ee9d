"""Learning prediction intervals from a model's held-out errors, whatever its learner.

This is conformal prediction with normalised errors (Lei, G'Sell, Rinaldo, Tibshirani and Wasserman 2018). One small
forest learns where the errors lean and a second how large they are. Each error is standardised by those forests' own
held-out outputs, and the quantiles of the result give an interval at any level.
"""

from dataclasses import replace

import numpy as np

from treecli.common.arrays import Floats, Ints, Mask
from treecli.data.dataset import Dataset
from treecli.learn.forest.learner import ForestLearner
from treecli.learn.ranked import RankedDataset, rank
from treecli.learn.tree.params import TreeParams
from treecli.learn.validation.cross_validator import CrossValidator
from treecli.model.ensemble import Ensemble
from treecli.model.intervals import LEAST_ROWS, LEAST_SCALE, Intervals
from treecli.model.objectives import SQUARED_ERROR
from treecli.model.trained import Trained
from treecli.model.trees.tree import Tree
from treecli.model.trees.tree_list import TreeList
from treecli.tasks import REGRESSION

_MOST_ROWS = 10_000
_MOST_FEATURES, _TREES_ASKED = 16, 8
_LEAST_TREES, _MOST_TREES, _ROWS_TIMES_TREES = 30, 100, 400_000
_MOST_QUANTILES = 401
_TIE_MARGIN = 2.0**-40  # of the largest prediction, which is far more than any rounding error
_WILD = 2  # times the 99th percentile of the errors


def learn_intervals(
    model: Trained, data: Dataset, rows: Ints, predictions: Floats, never_negative: bool, jobs: int | None
) -> Intervals | None:
    """`predictions` are for these `rows` of the data, by trees that never saw them. None if the rows are too few."""
    if len(rows) < LEAST_ROWS:
        return None
    options = model.report.options
    cv, features = CrossValidator(seed=options.seed), _leading_features(model)
    sample = cv.subsample(data.take(rows, columns=slice(0)), _MOST_ROWS)
    errors = _errors(data.densified(rows[sample], features).with_safe_weights(), predictions[sample])
    if model.objective.predicts_median:  # which no outlier has swayed, so none should sway its intervals
        most = _WILD * np.quantile(np.abs(errors.targets), 0.99, method="lower") or np.inf
        errors = replace(errors, targets=np.clip(errors.targets, -most, most))
    if not cv.most_folds(errors):
        errors = replace(errors, groups=None, times=None)
    unit = float(np.abs(errors.targets).mean())
    ranked = rank(replace(errors, targets=errors.targets / (unit or 1)), jobs)
    params = TreeParams(
        objective=SQUARED_ERROR,
        min_samples_leaf=max(int(ranked.rows**0.5 / 3), 5),
        max_features=max(round(ranked.feature_count / 3), 1),
        cardinality_penalty=True,
    )
    # More trees give steadier intervals, but a quick model should not wait for them.
    trees = max(min(len(model.ensemble.trees) // 2, _ROWS_TIMES_TREES // ranked.rows, _MOST_TREES), _LEAST_TREES)
    learner = ForestLearner(params=params, n_trees=trees, seed=[options.seed, 2], cv=cv, jobs=jobs)
    centre, centres = _learned(learner, ranked)
    offsets = ranked.targets - np.nan_to_num(centres)
    by_time = model.report.time is not None
    # Errors that were small in one span may be large in the next, so by time every scale is drawn towards the mean.
    sizes = np.abs(offsets) + by_time * np.abs(offsets).mean()
    scale, scales = _learned(learner, replace(ranked, targets=sizes))
    known = ~np.isnan(scales)
    if known.sum() < 2:
        return None
    z, weights = offsets[known] / (scales[known] + LEAST_SCALE), ranked.weights[known]
    quantiles = _quantiles(z, weights, min(len(z), _MOST_QUANTILES))
    if by_time:
        spans = [fold.held_out[known] for fold in cv.split(ranked).folds] if ranked.times is not None else []
        quantiles = _widest(z, weights, [np.ones(len(z), bool), *spans])
    margin = _TIE_MARGIN * float(np.abs(predictions).max())
    return Intervals(
        features=features.tolist(),
        centre=_with_raised_thresholds(centre, len(features), margin),
        scale=_with_raised_thresholds(scale, len(features), margin),
        unit=unit,
        quantiles=quantiles.tolist(),
        rows=int(known.sum()),
        never_negative=never_negative,
    )


def _leading_features(model: Trained) -> Ints:
    """The most used features, since new rows need have no others; but not the time, which they lie beyond."""
    features = model.schema.features
    gains = model.ensemble.gains_by_feature(len(features), _TREES_ASKED)
    gains *= [column.name != model.report.time for column in features]
    return np.sort((-gains).argsort(kind="stable")[: min(np.count_nonzero(gains), _MOST_FEATURES)])


def _errors(data: Dataset, predictions: Floats) -> Dataset:
    """The dataset with the prediction as one more feature, and its error as the target."""
    return replace(data.with_numbers(predictions[None]), task=REGRESSION.name, targets=data.targets - predictions)


def _learned(learner: ForestLearner, data: RankedDataset) -> tuple[Ensemble, Floats]:
    """A forest and its held-out outputs. Its outputs on its own rows would make the intervals too narrow."""
    learned = learner.learn(data, validate=True)
    assert learned.held_out
    return learned.ensemble, learned.held_out.outputs_of(slice(0, data.rows))[:, 0]


def _with_raised_thresholds(forest: Ensemble, feature: int, margin: float) -> Ensemble:
    """A forest's prediction can land on a round threshold, and an export that sums in another order on its far side."""

    def raised(tree: Tree) -> Tree:
        nodes = tree.nodes.copy()
        nodes["threshold"][tree.is_split & (nodes["feature"] == feature)] += margin
        return replace(tree, nodes=nodes)

    return replace(forest, trees=TreeList(map(raised, forest.trees)))


def _widest(z: Floats, weights: Floats, spans: list[Mask]) -> Floats:
    """Quantiles that cover each span of time. They are symmetric, since the next may drift either way."""
    count = min(2 * len(z), _MOST_QUANTILES)
    each = [_quantiles(np.append(z[own], -z[own]), np.tile(weights[own], 2), count) for own in spans if own.any()]
    widest: Floats = np.copysign(np.abs(each).max(axis=0), np.linspace(-1, 1, count))
    return widest


def _quantiles(values: Floats, weights: Floats, count: int) -> Floats:
    order = values.argsort(kind="stable")
    places = weights[order].cumsum() - weights[order] / 2
    return np.interp(np.linspace(places[0], places[-1], count), places, values[order])
