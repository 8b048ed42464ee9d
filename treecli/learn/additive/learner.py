"""The learner of an additive model, with pairs (Lou, Caruana, Gehrke and Hooker 2013).

It boosts in stages: each column's table, smoothly and then sharply; any words; any pairs; and last the steps into which
those are merged. A stage ends when the held-out loss stops falling. The model for all the rows is boosted in step with
the folds' models, so the scores cost no further fits.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from treecli.common.arrays import Floats, Mask
from treecli.common.threads import map_in_order
from treecli.data.dataset import Dataset
from treecli.learn.additive.draft import Draft, ScaledRows
from treecli.learn.additive.finishing import ensemble_of
from treecli.learn.additive.merging import StepLimits, in_steps
from treecli.learn.learner import FitResult, Learner
from treecli.learn.validation.nested_split import NestedSplit
from treecli.model.ensemble import Ensemble
from treecli.model.objectives import Objective

DEFAULT_PAIRS = 10

_LEAST_STRIDE, _GROWTH = 4, 0.15  # of the rounds, from one evaluation of the loss to the next
_PATIENCE = 2  # evaluations
_LEAST_FALL = 1e-3  # the share of the loss that counts as a gain
_NO_LOSS = 1e-6  # for each row


class _Stage(NamedTuple):
    name: str
    prepared: Callable[[Draft], Draft]
    most_rounds: int
    rounds_without_folds: int
    least_gain: float = 0  # the share of the loss that it must save, since it makes the model longer


class _Outcome(NamedTuple):
    """One fit at the round that its selection folds prefer."""

    draft: Draft
    loss: float = 0  # on those folds. With none, every later outcome beats an earlier one
    weight: float = 0
    rounds: tuple[int, ...] = ()  # of each stage so far

    def beats(self, other: "_Outcome", share: float) -> bool:
        """By a share of the loss. A usual row's is at most about 1, so what outliers add to that does not count."""
        return other.loss - self.loss >= share * min(other.loss + _NO_LOSS * self.weight, self.weight)


# Some effects are smooth and some jump, as with a rule or a tariff. Both ways are tried, and jumps need few rounds.
_SMOOTH = _Stage("Learning each column's effect", lambda draft: draft, 300, 100)
_JUMPS = _Stage("Trying effects that jump", lambda draft: draft, 20, 20, 0.005)


@dataclass(frozen=True, kw_only=True)
class AdditiveLearner(Learner):
    objective: Objective
    pairs: int = DEFAULT_PAIRS
    limits: StepLimits = field(default_factory=StepLimits)
    monotonic_cst: tuple[int, ...] = ()

    def learn(self, data: Dataset, validate: bool) -> FitResult:
        split = self.cv.split_for_choosing(data)
        result, outputs = self.tried(data, split)
        return replace(result, held_out=split.held_out(data, outputs) if validate else None)

    def tried(self, data: Dataset, split: NestedSplit) -> tuple[FitResult, list[Floats]]:
        """The model for all rows, and each fold's outputs."""
        rows = ScaledRows.of(data.unranked(), self.weighted(data), self.objective, self.monotonic_cst, self.jobs)
        later, fits = [*self._fine_stages(data), self._merging], self._fine_outcomes(rows, split)
        takes_jumps = fits[-1].draft.params.takes_jumps
        fits = self._run(self._merging, fits, split)
        *of_folds, ensemble = map_in_order(ensemble_of, (one.draft for one in fits), self.jobs, self.monitor.stop)
        rounds = fits[-1].rounds

        def refit(train: Mask) -> Ensemble:
            for own, fitted in zip(split.fits, of_folds, strict=True):
                if np.array_equal(own, train):
                    return fitted
            draft = Draft.first(rows, train, takes_jumps)
            for stage, count in zip([_SMOOTH, *later], rounds, strict=True):
                draft = stage.prepared(draft).boosted(range(count), self.monitor)
            return ensemble_of(draft)

        result = FitResult(ensemble, settings=self.settings, refit=refit)
        return result, list(split.predict(data, of_folds, self.jobs))

    @property
    def settings(self) -> dict[str, Any]:
        return {"pairs": self.pairs, "max_steps": self.limits.max_steps}

    def fine_drafts(self, rows: ScaledRows, split: NestedSplit) -> list[Draft]:
        """For each fit of the split and last for all rows, the terms before they are merged into steps."""
        return [one.draft for one in self._fine_outcomes(rows, split)]

    def _fine_outcomes(self, rows: ScaledRows, split: NestedSplit) -> list[_Outcome]:
        trains = [*split.fits, np.ones(rows.data.rows, bool)]
        smooth, jumping = (
            self._run(stage, [_Outcome(Draft.first(rows, train, stage is _JUMPS)) for train in trains], split)
            for stage in (_SMOOTH, _JUMPS)
        )
        fits = _where_better(smooth, jumping, _JUMPS.least_gain)
        for stage in self._fine_stages(rows.data):
            fits = self._run(stage, fits, split)
        return fits

    @property
    def _merging(self) -> _Stage:
        return _Stage("Merging into steps", partial(in_steps, limits=self.limits), 100, 20)

    def _fine_stages(self, data: Dataset) -> list[_Stage]:
        stages = [_Stage("Sharpening the effects", Draft.sharpening, 100, 0, 0.001)]
        if data.terms.count:
            stages.append(_Stage("Learning each word's effect", Draft.with_words, 300, 20, 0.002))
        if self.pairs and data.dense_count > 1:
            stages.append(
                _Stage("Learning pairs of columns", partial(Draft.with_pairs, most=self.pairs), 300, 0, 0.002)
            )
        return stages

    def _run(self, stage: _Stage, fits: Sequence[_Outcome], split: NestedSplit) -> list[_Outcome]:
        """One stage for each fit of the split, and last for all rows."""

        def each(work: Callable[[Draft], Draft], drafts: Sequence[Draft]) -> list[Draft]:
            return list(map_in_order(work, drafts, self.jobs, self.monitor.stop))

        def judged(drafts: Sequence[Draft], done: int) -> list[_Outcome]:
            found = zip(fits, drafts, _selection_losses(drafts, split), strict=True)
            return [_Outcome(draft, loss, weight, (*fit.rounds, done)) for fit, draft, (loss, weight) in found]

        most = stage.most_rounds if split.folds else stage.rounds_without_folds
        with self.monitor.stage(stage.name, max(most, 1) * len(fits)):
            drafts = each(stage.prepared, [one.draft for one in fits])
            best = first = judged(drafts, 0)
            done = stalls = 0
            while done < most and stalls < _PATIENCE:
                rounds = range(done, min(done + max(int(done * _GROWTH), _LEAST_STRIDE), most))
                drafts, done = each(partial(Draft.boosted, rounds=rounds, monitor=self.monitor), drafts), rounds.stop
                now = judged(drafts, done)
                stalls = 0 if now[-1].beats(best[-1], _LEAST_FALL) else stalls + 1
                best = [new if new.loss <= old.loss else old for old, new in zip(best, now, strict=True)]
        return _where_better(first, best, stage.least_gain)


def _selection_losses(drafts: Sequence[Draft], split: NestedSplit) -> list[tuple[float, float]]:
    """For each draft, the loss and the weight of the folds that choose for it."""
    rows, places = drafts[0].rows, [at for _, at in split.paired(range(len(drafts) - 1))]
    scores = [drafts[at].scores[fold.rows, None] for fold, at in zip(split.folds, places, strict=True)]
    losses = split.losses(rows, rows.objective.of_scores, scores)
    weights = np.array([rows.weights[fold.rows].sum() for fold in split.folds])
    selectors = dict(zip([*places, len(drafts) - 1], map(list, split.selectors), strict=True)).values()
    return [(losses[own].sum(), weights[own].sum()) for own in selectors]


def _where_better(plain: Sequence[_Outcome], others: Sequence[_Outcome], least_gain: float) -> list[_Outcome]:
    return [other if other.beats(one, least_gain) else one for one, other in zip(plain, others, strict=True)]
