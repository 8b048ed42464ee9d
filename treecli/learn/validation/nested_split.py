"""Which rows train, which choose and which score: the one scheme that every learner validates by.

A score is flattered if the same rows chose the settings and are scored (Varma and Simon 2006, "Bias in error
estimation when using cross-validation for model selection"). Full nested cross-validation avoids that, but fits every
candidate k² times. Here each candidate is fitted once for each fold, and the choice for a fold's rows is made on its
`selection_folds`, which are other rows. The final model's choice is made on all the scored folds.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Protocol, TypeVar

import numpy as np

from treecli.common.arrays import Floats, Ints, Mask, row_slices
from treecli.data.dataset import Dataset
from treecli.model.decision import Decision
from treecli.model.ensemble import Ensemble
from treecli.model.metrics.outcomes import Outcomes
from treecli.model.objectives import Objective
from treecli.model.report import ScoredRows

Choice = TypeVar("Choice")
PerFit = TypeVar("PerFit")
OfRows = Callable[[Floats, Floats], Floats]  # a figure for each row, from the targets and the outputs


class Labelled(Protocol):
    @property
    def targets(self) -> Floats: ...

    @property
    def weights(self) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Fold:
    train: Mask
    held_out: Mask
    selection_folds: Sequence[int] = ()  # those whose losses may choose how this one is predicted
    is_scored: bool = True  # if not, it serves only to choose

    @cached_property
    def rows(self) -> Ints:
        return np.flatnonzero(self.held_out)


@dataclass(frozen=True)
class HeldOut:
    """Each row's output from trees that did not train on it."""

    method: ScoredRows
    outputs_of: Callable[[slice], Floats]  # worked out when asked; NaN for a row that was never held out
    folds: Sequence[Fold] = ()  # none for out-of-bag rows
    data: Dataset | None = None  # whose rows these are, if not the training rows'

    def outcomes(self, data: Dataset, decision: Decision) -> tuple[Ints, Outcomes]:
        """The rows that have an output, and how they fared."""
        outcomes = Outcomes.of(data, self.outputs_of, decision)
        rows = np.flatnonzero(~np.isnan(outcomes.squared_losses))
        return rows, outcomes.take(rows)

    def loss(self, data: Dataset, objective: Objective) -> float:
        parts = row_slices(data.rows, data.output_count)
        losses = np.concatenate([objective.for_choosing(data.targets[rows], self.outputs_of(rows)) for rows in parts])
        return float(np.average(np.nan_to_num(losses), weights=data.weights * ~np.isnan(losses)))


@dataclass(frozen=True)
class NestedSplit:
    folds: Sequence[Fold] = ()  # neighbours that share one `train` array share a fit

    @cached_property
    def _by_fit(self) -> list[list[Fold]]:
        return [list(same) for _, same in groupby(self.folds, lambda fold: id(fold.train))]

    @property
    def fits(self) -> list[Mask]:
        """The rows that each fit trains on."""
        return [same[0].train for same in self._by_fit]

    def paired(self, fitted: Iterable[PerFit]) -> Iterator[tuple[Fold, PerFit]]:
        """Each fold with its item, given one for each fit."""
        return ((fold, one) for same, one in zip(self._by_fit, fitted, strict=True) for fold in same)

    @property
    def scored(self) -> list[int]:
        return [at for at, fold in enumerate(self.folds) if fold.is_scored]

    @property
    def selectors(self) -> list[Sequence[int]]:
        """The folds that choose for each fold, and last those that choose for the final model."""
        own = [fold.selection_folds if fold.is_scored else [at] for at, fold in enumerate(self.folds)]
        return [*own, self.scored]

    def choices(self, choose: Callable[[Sequence[int]], Choice]) -> tuple[list[Choice], Choice]:
        """What `choose` makes of the selection folds: for each fold, and for the final model."""
        *own, final = map(choose, self.selectors)
        return own, final

    def least(self, losses: Sequence[Floats]) -> tuple[list[int], int]:
        """The candidate with the least loss, the first on a tie: for each fold, and for the final model."""
        return self.choices(lambda selection: int(np.argmin([own[list(selection)].sum() for own in losses])))

    def losses(self, data: Labelled, of_rows: OfRows, outputs: Sequence[Floats]) -> Floats:
        """Each fold's weighted total."""
        pairs = zip(self.folds, outputs, strict=True)
        return np.array(
            [(data.weights[fold.rows] * of_rows(data.targets[fold.rows], own)).sum() for fold, own in pairs]
        )

    def mean(self, data: Labelled, of_rows: OfRows, outputs: Sequence[Floats]) -> float:
        """The weighted mean over the rows that are scored."""
        weight = sum(data.weights[self.folds[at].rows].sum() for at in self.scored)
        return float(self.losses(data, of_rows, outputs)[self.scored].sum() / weight)

    def predict(self, data: Dataset, ensembles: Iterable[Ensemble], jobs: int | None) -> Iterator[Floats]:
        """Each fold's outputs, from an ensemble for each fit. One is held at a time, since a forest is large."""
        return (one.predict(data.features.take(fold.rows), jobs) for fold, one in self.paired(ensembles))

    def held_out(self, data: Dataset, outputs: Iterable[Floats]) -> HeldOut:
        """The scored folds' outputs, put together."""
        whole = np.full((data.rows, data.output_count), np.nan)
        for fold, own in zip(self.folds, outputs, strict=True):
            if fold.is_scored:
                whole[fold.rows] = own
        return HeldOut("cv", whole.__getitem__, [self.folds[at] for at in self.scored])

    def held_out_on_demand(self, data: Dataset, ensembles: Iterable[Ensemble]) -> HeldOut:
        """The same from the ensembles themselves, which for single trees take less room than rows times classes."""
        features, output_count = data.features, data.output_count  # and not the ranks, which may go before the scoring
        pairs = [(fold, ensemble) for fold, ensemble in self.paired(ensembles) if fold.is_scored]

        def outputs_of(rows: slice) -> Floats:
            outputs = np.full((rows.stop - rows.start, output_count), np.nan)
            for fold, ensemble in pairs:
                if (own := fold.held_out[rows]).any():
                    outputs[own] = ensemble.predict(features.take(rows.start + np.flatnonzero(own)), jobs=1)
            return outputs

        return HeldOut("cv", outputs_of, [fold for fold, _ in pairs])
