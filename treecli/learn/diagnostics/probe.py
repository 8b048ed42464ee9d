"""Testing whether suspected groups or times do flatter a score on shuffled rows.

A small forest is scored twice on a sample: on folds that keep to the groups or times, and on the same folds with their
rows shuffled. Both train on as many rows, so any clear gap is what the shuffling gave away.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treecli.common.arrays import Floats, Ints
from treecli.data.checks.suspects import SuspectedScheme
from treecli.data.dataset import Dataset
from treecli.learn.forest.learner import ForestLearner
from treecli.learn.ranked import RankedDataset, rank
from treecli.learn.tree.params import TreeParams
from treecli.learn.validation.cross_validator import CrossValidator
from treecli.learn.validation.nested_split import Fold, NestedSplit
from treecli.model.decision import Decision
from treecli.tasks import task_of

_LEAST_ROWS, _MOST_ROWS = 30, 3000
_FOLDS, _MOST_FEATURES = 3, 10
_MOST_TREES, _ROWS_TIMES_TREES = 16, 10_000
_BLOCKS = 30  # of consecutive rows, since it is a row's neighbours in time that give it away
_CLEARLY_WORSE, _STANDARD_ERRORS = 1.1, 3
_SLIGHT, _FAR_WORSE = 0.02, 1.5  # a loss that is slight either way swings more from fold to fold
_NOISE = 0.05  # in a gap


class _Gap(NamedTuple):
    """How much more loss the strict folds have than the shuffled ones, as a share of the loss of guessing."""

    suspect: SuspectedScheme
    size: float
    error: float
    is_clear: bool


def detect_scheme(data: Dataset, suspects: Sequence[SuspectedScheme], seed: int) -> SuspectedScheme | None:
    """The first suspect whose gap is within noise of the widest. None if no score is clearly flattered."""
    gaps = [gap for suspect in suspects if (gap := _gap(data, suspect, seed))] if data.rows >= _LEAST_ROWS else []
    if not (worst := max((gap for gap in gaps if gap.is_clear), key=lambda gap: gap.size, default=None)):
        return None
    least = max(worst.size - max(_NOISE, 2 * worst.error), worst.size / 2)
    return next(gap.suspect for gap in gaps if gap.size >= least)


def _gap(data: Dataset, suspect: SuspectedScheme, seed: int) -> _Gap | None:
    cv, data = CrossValidator(_FOLDS, seed), suspect.applied(task_of(data).as_plain(data.unranked()))
    sample = data.take(cv.subsample(data, _MOST_ROWS) if data.times is None else _blocks(data.times))
    if cv.most_folds(sample) < _FOLDS or not np.ptp(sample.targets):
        return None
    folds, order = cv.split(sample).folds, np.random.default_rng(seed).permutation(sample.rows)
    rows = rank(replace(sample, targets=_clipped_targets(sample), groups=None, times=None), jobs=1)
    strict = _losses(rows, folds, seed, suspect.by)
    shuffled = _losses(rows, [Fold(fold.train[order], fold.held_out[order]) for fold in folds], seed, suspect.by)
    both = ~np.isnan(strict + shuffled)
    shares, excess = rows.weights[both] / rows.weights[both].sum(), (strict - shuffled)[both]
    size = float(shares @ excess)
    error = float(np.linalg.norm(shares * (excess - size)))
    guessing = rows.impurity()
    ratio = _FAR_WORSE if size < _SLIGHT * guessing else _CLEARLY_WORSE
    is_clear = size > max((ratio - 1) * float(shares @ shuffled[both]), _STANDARD_ERRORS * error)
    return _Gap(suspect, size / guessing, error / guessing, is_clear)


def _blocks(times: Floats) -> Ints:
    order = times.argsort(kind="stable")
    size = _MOST_ROWS // _BLOCKS
    starts = np.linspace(0, len(order) - size, _BLOCKS).astype(np.intp)
    return np.sort(order if len(order) <= _MOST_ROWS else order[starts[:, None] + np.arange(size)].ravel())


def _clipped_targets(data: Dataset) -> Floats:
    """Numbers are clipped, so that a few far ones do not drown the comparison, and scaled to keep squares finite."""
    if data.classes:
        return data.targets
    clipped = np.clip(data.targets, *np.quantile(data.targets, [0.01, 0.99]))
    targets = clipped if np.ptp(clipped) else data.targets
    return np.interp(targets, [targets.min(), targets.max()], [0, 1])


def _losses(data: RankedDataset, folds: Sequence[Fold], seed: int, by: str) -> Floats:
    """Each row's squared loss; NaN if it was never held out."""
    params = TreeParams(
        objective=task_of(data).objective(data),
        # Small leaves learn a person by heart. But all later rows fall in the last ones, whose noise they then share.
        min_samples_leaf=5 if by == "time" else 2,
        cardinality_penalty=True,
        max_features=min(data.dense_count, _MOST_FEATURES),
        fair_ties=True,
    )
    forest = ForestLearner(params=params, n_trees=min(_ROWS_TIMES_TREES // data.rows + 1, _MOST_TREES), seed=[seed, 4])
    rows, outcomes = forest.by_folds(data, NestedSplit(folds)).outcomes(data, Decision())
    losses = np.full(data.rows, np.nan)
    losses[rows] = outcomes.squared_losses
    return losses
