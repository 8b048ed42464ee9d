"""Finding the baseline hazard by a short run of Cox boosting, which renews the baseline as it goes.

The curve of all rows together will not do. The riskiest rows go first, so it flattens with time though no row's hazard
does, and against it every strong effect would seem weaker than it is.
"""

from dataclasses import replace

import numpy as np

from treecli.common.arrays import Floats
from treecli.data.dataset import Dataset
from treecli.learn.boosting.bins import bin_dataset
from treecli.learn.boosting.rounds import BoostParams, boost
from treecli.learn.monitor import Monitor
from treecli.learn.validation.cross_validator import CrossValidator
from treecli.model.objectives import OBJECTIVES

_MOST_ROUNDS, _ROUNDS_A_RENEWAL, _PATIENCE = 120, 3, 3
_PARAMS = BoostParams(
    learning_rate=0.25, max_step=1.0, max_leaf_nodes=6, min_samples_leaf=10, category_rows=10, category_penalty=1.0
)


def pilot_hazards(data: Dataset, cv: CrossValidator, monitor: Monitor, jobs: int | None) -> Floats:
    """Each row's rough hazard, from the round that held-out rows prefer."""
    follow_up = data.watched
    best = hazards = np.ones(data.rows)
    if not (folds := cv.split(data).folds):
        return best
    train, held_out, bins = folds[-1].train, folds[-1].held_out, bin_dataset(data, jobs)
    objective, unseen, scores = OBJECTIVES["poisson"], follow_up.take(held_out), np.zeros((1, data.rows))
    params = replace(_PARAMS, l2=float(follow_up.weights.mean()), seed=(cv.seed, 6))
    most, stalls = unseen.log_likelihood(hazards[held_out]), 0
    with monitor.stage("Finding the baseline", _MOST_ROUNDS * params.steps(bins)):
        for first in range(0, _MOST_ROUNDS, _ROUNDS_A_RENEWAL):
            rates = data.as_rates(hazards)
            rows = replace(bins, targets=rates.targets, weights=rates.weights * train)
            boost(rows, objective, params, scores, range(first, first + _ROUNDS_A_RENEWAL), monitor, jobs)
            scores -= np.average(scores[0], weights=follow_up.weights)
            # Rounded, since an exponential's last bit varies with the processor, and could break a tie.
            hazards = np.exp(scores[0]).astype(np.float32).astype(np.float64)
            fit = unseen.log_likelihood(hazards[held_out])
            best, most, stalls = (hazards, fit, 0) if fit > most else (best, most, stalls + 1)
            if stalls == _PATIENCE:
                break
    return best
