"""How each row fared. All of a large table's probabilities would not fit in memory if the classes are many."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from treecli.arrays import Floats, Ints
from treecli.data.dataset import Dataset
from treecli.model.decision import Decision
from treecli.model.ensemble import Ensemble, row_slices
from treecli.model.ranking import Ranking


@dataclass(frozen=True, eq=False)
class Outcomes:
    outputs: Floats  # a number or two classes' probabilities; with more classes, no columns
    answers: Ints  # classes
    true_shares: Floats  # the probability of the row's own class
    squared_losses: Floats  # with classes that is the Brier loss, summed over them

    @staticmethod
    def of(data: Dataset, outputs_of: Callable[[slice], Floats], decision: Decision) -> "Outcomes":
        """`outputs_of` gives some rows' outputs, which need have no column for a class that training never saw."""
        parts = [_of_rows(data, rows, outputs_of(rows), decision) for rows in row_slices(data.rows, data.output_count)]
        return Outcomes(*map(np.concatenate, zip(*parts, strict=True)))

    @staticmethod
    def predicted(data: Dataset, ensemble: Ensemble, decision: Decision, jobs: int | None = None) -> "Outcomes":
        def outputs_of(rows: slice) -> Floats:
            return ensemble.predict(np.ascontiguousarray(data.values[:, rows]), jobs)

        return Outcomes.of(data, outputs_of, decision)

    def take(self, rows: Ints) -> "Outcomes":
        return Outcomes(*(values[rows] for values in vars(self).values()))

    def ranking(self, data: Dataset, decision: Decision) -> Ranking | None:
        """Only two classes have one, even where one of several has been named."""
        if (positive := decision.positive) is None or self.outputs.shape[1] != 2:
            return None
        return Ranking(data.targets == positive, self.outputs[:, positive], data.scaled_weights)


def _of_rows(data: Dataset, rows: slice, outputs: Floats, decision: Decision) -> tuple[Floats, Ints, Floats, Floats]:
    targets = data.targets[rows]
    if not data.classes:
        return outputs, np.zeros(len(targets), np.int8), np.ones(len(targets)), (outputs[:, 0] - targets) ** 2
    kept = outputs if outputs.shape[1] <= 2 else np.empty((len(targets), 0))
    shares = _true_shares(targets, outputs)
    return kept, decision.classes(outputs), shares, _brier(shares, outputs)


def _true_shares(targets: Floats, outputs: Floats) -> Floats:
    known = targets < outputs.shape[1]
    return np.where(known, outputs[np.arange(len(targets)), np.where(known, targets, 0).astype(np.intp)], 0.0)


def poisson_deviances(targets: Floats, predictions: Floats) -> Floats:
    means = np.maximum(predictions, 1e-150)
    deviances: Floats = 2 * (targets * np.log(np.maximum(targets, 1e-150) / means) - targets + means)
    return deviances


def brier_losses(targets: Floats, outputs: Floats) -> Floats:
    return _brier(_true_shares(targets, outputs), outputs)


def _brier(true_shares: Floats, outputs: Floats) -> Floats:
    losses: Floats = 1 - 2 * true_shares + np.einsum("ij,ij->i", outputs, outputs)
    return losses
