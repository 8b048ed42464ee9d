"""Any learner as a model of proportional hazards (Cox 1972).

Given the baseline, a time to an event is Poisson's problem with an exposure, which every learner can fit. So there are
three steps: find the baseline with a pilot, let the learner learn, and calibrate. The last fits Cox's model to the
held-out hazards alone. That gives a power to raise them to, which undoes both overfitting and shrinkage, and then the
baseline to keep.
"""

from dataclasses import dataclass, fields, replace

import numpy as np

from treecli.common.arrays import Floats
from treecli.data.dataset import Dataset
from treecli.learn.learner import FitResult, Learner
from treecli.learn.survival.calibration import best_power, powered
from treecli.learn.survival.pilot import pilot_hazards
from treecli.model.settings import DEFAULT_FOLDS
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

    def learn(self, data: Dataset, validate: bool) -> FitResult:
        follow_up, cv = data.watched, replace(self.cv, fold_count=self.cv.fold_count or DEFAULT_FOLDS)
        data = data.as_rates(pilot_hazards(data, cv, self.monitor, self.jobs))
        result = replace(self.inner, cv=cv).learn(data, validate=True)
        ensemble, refit, held_out = result.ensemble, result.refit, result.held_out

        own = np.log(ensemble.predict(data.features, self.jobs)[:, 0])
        unseen = np.log(held_out.outputs_of(slice(0, data.rows))[:, 0]) if held_out else np.full(data.rows, np.nan)
        known = ~np.isnan(unseen)
        if follow_up.events[known].sum() >= _LEAST_HELD_OUT_EVENTS:
            power = best_power(follow_up.take(known), unseen[known])
        else:  # on its own rows a model always seems too modest, so only one with events to spare is believed
            power = best_power(follow_up, own, 1 + follow_up.events.sum() / ensemble.trees.leaf_count / _EVENTS_A_LEAF)
        typical = float(np.average(own, weights=follow_up.weights))

        def hazards(logs: Floats) -> Floats:
            return np.exp(power * (logs - typical))

        # A tree's leaves stand for their own rows. Other models fit those too closely for a fair baseline.
        fair = hazards(own if ensemble.is_single_tree else np.where(known, unseen, own))
        survival = Survival.of(follow_up, fair)
        if ensemble.is_single_tree:
            tree = ensemble.trees[0]
            events = np.bincount(tree.find_leaves(data.features)[follow_up.events], minlength=tree.leaf_count)
            survival = replace(survival, leaf_events=events.tolist())
        return replace(
            result,
            ensemble=powered(ensemble, power, typical),
            held_out=replace(held_out, outputs_of=hazards(unseen)[:, None].__getitem__)
            if held_out and validate
            else None,
            refit=(lambda train: powered(refit(train), power, typical)) if refit else None,
            survival=survival,
            hazards=fair,
        )
