"""The held-out rows on which boosters and other candidates are tried, and which of them may choose for which."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from treecli.arrays import Floats, Ints, Mask
from treecli.data.dataset import Dataset
from treecli.learn.bins import BinnedRows
from treecli.learn.cross_validator import CrossValidator
from treecli.learn.dealers import Fold
from treecli.learn.learner import HeldOut
from treecli.model.ensemble import Ensemble
from treecli.model.settings import DEFAULT_FOLDS

Choice = TypeVar("Choice")
Targets = Dataset | BinnedRows
OfRows = Callable[[Floats, Floats], Floats]  # a figure for each row, from the targets and the outputs

_MOST_ROWS_FOR_FOLDS = 30_000
_LEAST_UNITS = 1000  # groups or times, for a tenth of them to stand for all


class Part(NamedTuple):
    fit: int  # which of the plan's fits did not see it
    rows: Ints
    advisers: Sequence[int]  # the parts whose losses may choose how it is predicted
    is_scored: bool = True


@dataclass(frozen=True)
class Plan:
    fits: Sequence[Mask]  # the rows that each trains on
    parts: Sequence[Part]  # in the order of their fits

    @staticmethod
    def of_folds(cv: CrossValidator, data: Dataset) -> "Plan":
        folds = cv.folds(data) if cv.most_folds(data) else []
        parts = [
            Part(at, np.flatnonzero(fold.held_out), cv.advisers(data, at, len(folds))) for at, fold in enumerate(folds)
        ]
        return Plan([fold.train for fold in folds], parts)

    @staticmethod
    def for_choosing(cv: CrossValidator, data: Dataset) -> "Plan":
        """A large table needs only one fit, with a part to choose on and a part to score."""
        cv = replace(cv, fold_count=cv.fold_count or DEFAULT_FOLDS)
        if data.rows > _MOST_ROWS_FOR_FOLDS and cv.fold_count == DEFAULT_FOLDS and cv.most_folds(data) >= _LEAST_UNITS:
            *_, first, second = replace(cv, fold_count=2 * DEFAULT_FOLDS).folds(data)
            chooser = Part(0, np.flatnonzero(first.held_out), [], is_scored=False)
            return Plan([first.train & second.train], [chooser, Part(0, np.flatnonzero(second.held_out), [0])])
        plan = Plan.of_folds(cv, data)
        return plan._with_adviser_for_first(cv, data) if plan.parts and not plan.parts[0].advisers else plan

    def _with_adviser_for_first(self, cv: CrossValidator, data: Dataset) -> "Plan":
        """The earliest span's fit is advised by a part of its own rows."""
        own_cv, own = cv.within(data, self.fits[0])
        if not own_cv.most_folds(own):
            return self
        rows, train, inner = np.flatnonzero(self.fits[0]), np.zeros(data.rows, bool), own_cv.folds(own)[-1]
        train[rows[inner.train]] = True
        adviser = Part(len(self.fits), rows[inner.held_out], [], is_scored=False)
        return Plan([*self.fits, train], [self.parts[0]._replace(advisers=[len(self.parts)]), *self.parts[1:], adviser])

    @property
    def scored(self) -> list[int]:
        return [at for at, part in enumerate(self.parts) if part.is_scored]

    @property
    def juries(self) -> list[Sequence[int]]:
        """The parts that choose for each part, and last those that choose for the model."""
        own = [part.advisers if part.is_scored else [at] for at, part in enumerate(self.parts)]
        return [*own, self.scored]

    def choices(self, choose: Callable[[Sequence[int]], Choice]) -> tuple[list[Choice], Choice]:
        """For each part, and for the model."""
        *own, final = map(choose, self.juries)
        return own, final

    def least(self, losses: Sequence[Floats]) -> tuple[list[int], int]:
        """Which rival has the least loss, the first on a tie: for each part, and for the model."""
        return self.choices(lambda jury: int(np.argmin([own[list(jury)].sum() for own in losses])))

    def losses(self, data: Targets, of_rows: OfRows, outputs: Sequence[Floats]) -> Floats:
        """Each part's weighted total."""
        pairs = zip(self.parts, outputs, strict=True)
        return np.array(
            [(data.weights[part.rows] * of_rows(data.targets[part.rows], own)).sum() for part, own in pairs]
        )

    def mean(self, data: Targets, of_rows: OfRows, outputs: Sequence[Floats]) -> float:
        """Over the rows that are scored."""
        weight = sum(data.weights[self.parts[at].rows].sum() for at in self.scored)
        return float(self.losses(data, of_rows, outputs)[self.scored].sum() / weight)

    def predicted(self, data: Dataset, ensembles: Iterable[Ensemble], jobs: int | None) -> list[Floats]:
        """Each part's outputs, from an ensemble for each fit."""
        return [
            ensemble.predict(data.values.take(part.rows, axis=1), jobs)
            for fit, ensemble in enumerate(ensembles)
            for part in self.parts
            if part.fit == fit
        ]

    def held_out(self, data: Dataset, outputs: Sequence[Floats]) -> HeldOut:
        """From each part's outputs."""
        whole = np.full((data.rows, data.output_count), np.nan)
        folds = []
        for at in self.scored:
            part, held_out = self.parts[at], np.zeros(data.rows, bool)
            whole[part.rows], held_out[part.rows] = outputs[at], True
            folds.append(Fold(self.fits[part.fit], held_out))
        return HeldOut("cv", whole.__getitem__, folds)
