"""Any learner as a model of proportional hazards (Cox 1972).

Given the baseline, a time to an event is Poisson's problem with an exposure, which every learner can fit. So there are
three steps: find the baseline with a pilot, let the learner learn, and calibrate. The last fits Cox's model to the
held-out hazards alone. That gives a power to raise them to, which undoes both overfitting and shrinkage, and then the
baseline to keep.
"""

from dataclasses import dataclass, fields, replace

import numpy as np

from treecli.data.dataset import Dataset
from treecli.learn.learner import FitResult, Learner
from treecli.learn.survival.calibration import best_power, powered
from treecli.learn.survival.pilot import pilot_hazards
from treecli.model.ensemble import Ensemble
from treecli.model.survival import Survival

_LEAST_HELD_OUT_EVENTS, _EVENTS_A_LEAF = 30, 5


@dataclass(frozen=True, kw_only=True)
class SurvivalLearner(Learner):
    inner: Learner

    @staticmethod
    def around(inner: Learner) -> "SurvivalLearner":
        return SurvivalLearner(inner=inner, **{one.name: getattr(inner, one.name) for one in fields(Learner)})

    @property
    def rival(self) -> "SurvivalLearner | None":
        return SurvivalLearner.around(self.inner.rival) if self.inner.rival else None

    def sure_features(self, data: Dataset) -> list[int]:
        return self.inner.sure_features(self._as_rates(data))

    def learn(self, data: Dataset, validate: bool) -> FitResult:
        result = replace(self.inner, cv=self.cv.with_folds()).learn(self._as_rates(data), validate=True)
        follow_up, ensemble, refit, held_out = data.watched, result.ensemble, result.refit, result.held_out
        own = np.log(ensemble.predict(data.features, self.jobs)[:, 0])
        unseen = np.log(held_out.outputs_of(slice(0, data.rows))[:, 0]) if held_out else np.full(data.rows, np.nan)
        known, typical = ~np.isnan(unseen), float(np.average(own, weights=follow_up.weights))
        if follow_up.events[known].sum() >= _LEAST_HELD_OUT_EVENTS:
            power = best_power(follow_up.take(known), unseen[known])
        else:  # on its own rows a model always seems too modest, so only one with events to spare is believed
            power = best_power(follow_up, own, 1 + follow_up.events.sum() / ensemble.trees.leaf_count / _EVENTS_A_LEAF)
        own, unseen = (np.exp(power * (logs - typical)) for logs in (own, unseen))
        # A tree's leaves stand for their own rows. Other models fit those too closely for a fair baseline.
        hazards = own if ensemble.is_single_tree else np.where(known, unseen, own)
        return replace(
            result,
            ensemble=powered(ensemble, power, typical),
            held_out=replace(held_out, outputs_of=unseen[:, None].__getitem__) if held_out and validate else None,
            refit=(lambda train: powered(refit(train), power, typical)) if refit else None,
            survival=replace(Survival.of(follow_up, hazards), leaf_events=_leaf_events(ensemble, data)),
            hazards=hazards,
        )

    def _as_rates(self, data: Dataset) -> Dataset:
        return data.as_rates(pilot_hazards(data, self.cv.with_folds(), self.monitor, self.jobs))


def _leaf_events(ensemble: Ensemble, data: Dataset) -> list[int]:
    if not ensemble.is_single_tree:
        return []
    leaves = ensemble.trees[0].find_leaves(data.features)[data.watched.events]
    return list(map(int, np.bincount(leaves, minlength=ensemble.trees.leaf_count)))
