"""Rough hazards from a short run of Cox boosting, which renews the baseline as it goes.

The curve of all rows together is no baseline. The riskiest rows go first, so it flattens with time though no row's
hazard does, and against it every strong effect would seem weaker than it is.
"""

from dataclasses import replace

import numpy as np

from treecli.common.arrays import Floats
from treecli.data.dataset import Dataset
from treecli.learn.boosting.bins import bin_dataset
from treecli.learn.boosting.rounds import BoostParams, boost
from treecli.learn.monitor import Monitor
from treecli.learn.validation.cross_validator import CrossValidator
from treecli.model.ensemble import Summand, add_summands
from treecli.model.objectives import OBJECTIVES
from treecli.model.trees.tree import Tree

_MOST_ROWS = 50_000
_MOST_ROUNDS, _ROUNDS_A_RENEWAL, _PATIENCE = 120, 3, 3
_PARAMS = BoostParams(
    learning_rate=0.25, max_step=1.0, max_leaf_nodes=6, min_samples_leaf=10, category_rows=10, category_penalty=1.0
)


def pilot_hazards(data: Dataset, cv: CrossValidator, monitor: Monitor, jobs: int | None) -> Floats:
    sample = data if data.rows <= _MOST_ROWS else data.take(cv.subsample(data, _MOST_ROWS))
    scores = np.zeros((data.rows, 1))
    if trees := _pilot_trees(sample, cv, monitor, jobs):
        add_summands([Summand(_PARAMS.learning_rate, tree) for tree in trees], data.features, scores, jobs)
    return _hazards(scores[:, 0] - np.average(scores[:, 0], weights=data.row_weights))


def _pilot_trees(data: Dataset, cv: CrossValidator, monitor: Monitor, jobs: int | None) -> list[Tree]:
    """Up to the round that held-out rows prefer."""
    if not (folds := cv.split(data).folds):
        return []
    fold, bins, scores = folds[-1], bin_dataset(data, jobs), np.zeros((1, data.rows))
    params = replace(_PARAMS, l2=float(data.row_weights.mean()), seed=(cv.seed, 6))
    unseen, hazards = data.watched.take(fold.rows), np.ones(data.rows)
    trees: list[Tree] = []
    fits = [unseen.log_likelihood(hazards[fold.rows])]
    with monitor.stage("Finding the baseline", _MOST_ROUNDS * params.steps(bins)):
        while len(trees) < _MOST_ROUNDS and len(fits) - np.argmax(fits) <= _PATIENCE:
            rates, rounds = data.as_rates(hazards), range(len(trees), len(trees) + _ROUNDS_A_RENEWAL)
            rows = replace(bins, targets=rates.targets, weights=rates.weights * fold.train)
            trees += boost(rows, OBJECTIVES["poisson"], params, scores, rounds, monitor, jobs, keeps_trees=True)
            hazards = _hazards(scores[0])
            fits.append(unseen.log_likelihood(hazards[fold.rows]))
    return trees[: _ROUNDS_A_RENEWAL * int(np.argmax(fits))]


def _hazards(scores: Floats) -> Floats:
    """Rounded, since an exponential's last bit varies with the processor, and could break a tie."""
    return np.exp(scores).astype(np.float32).astype(np.float64)
