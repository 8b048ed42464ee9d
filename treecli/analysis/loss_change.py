"""The change in loss from one model to another, with a 95% interval.

It is paired: it goes by each row's difference in loss, from which the row's own difficulty cancels out. The standard
error is robust to clustering, so a group's rows count as one. A forest's luck with its seed is a further error.
"""

import math

import numpy as np

from treecli.common.arrays import Floats, Ints, row_slices, sums_by
from treecli.data.dataset import Dataset
from treecli.model.ensemble import add_summands
from treecli.model.metrics.outcomes import Outcomes
from treecli.model.objectives import Objective
from treecli.model.trained import Trained
from treecli.tasks import task_of
from treecli.tasks.base import RowLosses

_BATCHES = 11  # odd, so that each has both kinds of a mixed forest's trees
_T_SERIES = 1.95996, 2.37227, 2.82250, 2.55585, 1.58953, 1.4061  # the 97.5% point of Student's t, in powers of 1 / df
_ROUNDING = 1e-9  # relative


def loss_change(before: RowLosses, now: RowLosses, groups: Ints, noise: float) -> tuple[float, list[float] | None]:
    """In the units that the loss is shown in. `noise` is the seeds', and with one group there is no interval."""
    shares, differences = before.weights / before.weights.sum(), now.values - before.values
    old, new = before.mean, now.mean
    if (np.abs(differences) <= _ROUNDING * old).all():
        return 0.0, [0.0, 0.0]

    def shown(mean: float) -> float:
        return before.shown(max(mean, 0)) - before.shown(old)

    totals = sums_by(groups, shares * (differences - (new - old)))
    if not (freedom := len(totals) - 1):
        return shown(new), None
    t = sum(term / freedom**power for power, term in enumerate(_T_SERIES))
    reach = math.hypot(t * _norm(totals) * (len(totals) / freedom) ** 0.5, _T_SERIES[0] * noise)
    return shown(new), [shown(new - reach), shown(new + reach)]


def seed_noise(model: Trained, data: Dataset, objective: Objective) -> float:
    """The standard deviation of a forest's mean loss on these rows, from seed to seed. 0 for other models.

    Its trees are independent draws, so this is a jackknife that leaves out one batch of them at a time.
    """
    ensemble, count = model.ensemble, len(model.ensemble.trees)
    if ensemble.kind != "forest" or count < 2:
        return 0.0
    if (fitting := next(row_slices(data.rows, data.output_count))).stop < data.rows:
        data = data.take(np.arange(fitting.stop) * data.rows // fitting.stop)
    raw, base = ensemble.raw_predict(data.features), np.array(ensemble.base) / ensemble.divisor

    def loss_without(batch: range) -> float:
        own = np.zeros(raw.shape)
        add_summands(ensemble.summands_in(batch, None), data.features, own, None)
        rest: Floats = base + (raw - base - own / ensemble.divisor) * (count / (count - len(batch)))
        outcomes = Outcomes.of(data, ensemble.linked(rest).__getitem__, model.decision)
        return task_of(data).row_losses(data, outcomes, objective).mean

    losses = np.array([loss_without(range(first, count, _BATCHES)) for first in range(min(count, _BATCHES))])
    return _norm(losses - losses.mean()) * math.sqrt(1 - 1 / len(losses))


def _norm(values: Floats) -> float:
    """With no squares, which could overflow."""
    return float(np.hypot.reduce(values, initial=0))
