"""What every learner can do, and cross-validating any of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from treecli.arrays import Floats, Ints, Mask
from treecli.data.dataset import Dataset
from treecli.learn.cross_validator import CrossValidator
from treecli.learn.dealers import Fold
from treecli.learn.losses import Loss
from treecli.learn.monitor import Monitor
from treecli.learn.ranked import RankedDataset, rank
from treecli.model.decision import Decision
from treecli.model.ensemble import Ensemble, row_slices
from treecli.model.outcomes import Outcomes
from treecli.model.report import Candidate, PruningStep, ScoredRows
from treecli.threads import map_in_order, thread_count

Refit = Callable[[Mask], Ensemble]  # on some of the same rows, with every setting as it was chosen


@dataclass(frozen=True)
class HeldOut:
    """Each row's output from trees that did not train on it."""

    method: ScoredRows
    outputs_of: Callable[[slice], Floats]  # worked out when asked; NaN for a row that was never held out
    folds: Sequence[Fold] = ()  # none for out-of-bag rows

    def outcomes(self, data: Dataset, decision: Decision) -> tuple[Ints, Outcomes]:
        """The rows that have an output, and how they fared."""
        outcomes = Outcomes.of(data, self.outputs_of, decision)
        rows = np.flatnonzero(~np.isnan(outcomes.squared_losses))
        return rows, outcomes.take(rows)

    def loss(self, data: Dataset, loss: Loss) -> float:
        parts = row_slices(data.rows, data.output_count)
        losses = np.concatenate([loss.for_choosing(data.targets[rows], self.outputs_of(rows)) for rows in parts])
        return float(np.average(np.nan_to_num(losses), weights=data.weights * ~np.isnan(losses)))


@dataclass(frozen=True)
class Learned:
    ensemble: Ensemble
    held_out: HeldOut | None = None
    pruning: Sequence[PruningStep] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)  # those that the options left open
    chose_settings: bool = False  # by held-out loss
    candidates: Sequence[Candidate] = ()
    optimal: bool = False  # it was proved that no tree within the limits has less training impurity
    refit: Refit | None = None
    out_of_bag: Callable[[int], Mask] | None = None  # the rows that a tree did not train on, if they suit a score


@dataclass(frozen=True, kw_only=True)
class Learner(ABC):
    cv: CrossValidator = field(default_factory=CrossValidator)
    balance_classes: bool = False
    jobs: int | None = 1
    monitor: Monitor = field(default_factory=Monitor)

    @abstractmethod
    def learn(self, data: Dataset, validate: bool) -> Learned:
        """The ensemble, what was found on the way to it and, if `validate`, held-out outputs by its cheapest means.

        Every row must have some weight.
        """

    def fit(self, data: Dataset) -> Ensemble:
        return self.learn(data.without_absent(), validate=False).ensemble

    def sure_features(self, data: Dataset) -> list[int]:
        """Some features that the ensemble is sure to use, if any can be found far sooner than by learning it."""
        return []

    def weighted(self, data: Dataset) -> Dataset:
        return data.balanced() if self.balance_classes else data

    def unweighted(self, ensemble: Ensemble, data: Dataset) -> Ensemble:
        """A mean of trees that were grown on these rows `weighted`, set to give true probabilities."""
        if not self.balance_classes or ensemble.hard_voting:
            return ensemble
        return replace(ensemble, class_weights=tuple(data.class_weights().tolist()))

    def prepared(self, data: Dataset) -> RankedDataset:
        """The rows as its trees are to see them."""
        return rank(self.weighted(data), self.jobs)


def cross_validate(learner: Learner, data: Dataset) -> Learned:
    data = rank(data, learner.jobs)
    folds = learner.cv.folds(data)
    whole, ensembles = fit_with_folds(learner, data, folds)
    return replace(whole, held_out=predict_held_out(data, folds, ensembles))


def fit_with_folds(learner: Learner, data: RankedDataset, folds: Sequence[Fold]) -> tuple[Learned, list[Ensemble]]:
    """What all rows teach, and each fold's ensemble. They grow at the same time, and share the threads."""
    each = replace(learner, jobs=-(-thread_count(learner.jobs) // (len(folds) + 1)))

    def learn(fold: Fold | None) -> Learned:
        return Learned(each.fit(data.reweighted(fold.train))) if fold else each.learn(data, validate=False)

    whole, *of_folds = map_in_order(learn, [None, *folds], learner.jobs, learner.monitor.stop)
    return whole, [one.ensemble for one in of_folds]


def predict_held_out(data: Dataset, folds: Sequence[Fold], ensembles: Iterable[Ensemble]) -> HeldOut:
    values, output_count = data.values, data.output_count  # and not the ranks, which may go before the scoring
    asked = [(fold.held_out, ensemble) for fold, ensemble in zip(folds, ensembles, strict=True)]

    def outputs_of(rows: slice) -> Floats:
        outputs = np.full((rows.stop - rows.start, output_count), np.nan)
        for held_out, ensemble in asked:
            if (own := held_out[rows]).any():
                outputs[own] = ensemble.predict(values[:, rows].compress(own, axis=1), jobs=1)
        return outputs

    return HeldOut("cv", outputs_of, folds)


def predict_in_turn(data: Dataset, folds: Sequence[Fold], ensembles: Iterable[Ensemble], jobs: int | None) -> HeldOut:
    """One fold's ensemble at a time, since a forest takes more room than its outputs."""
    outputs = np.full((data.rows, data.output_count), np.nan)
    for fold, ensemble in zip(folds, ensembles, strict=True):
        outputs[fold.held_out] = ensemble.predict(data.values.compress(fold.held_out, axis=1), jobs)
    return HeldOut("cv", outputs.__getitem__, folds)
