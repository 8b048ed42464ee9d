"""Each row's answer and loss, worked out in slices, since rows times classes may not fit in memory."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from treecli.common.arrays import Floats, Ints, row_slices
from treecli.data.dataset import Dataset
from treecli.model.decision import Decision
from treecli.model.metrics.losses import brier_losses, true_class_shares
from treecli.model.metrics.ranking import Ranking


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
        return Outcomes(*(parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))))

    def take(self, rows: Ints) -> "Outcomes":
        return Outcomes(*(values[rows] for values in vars(self).values()))

    def ranking(self, data: Dataset, decision: Decision) -> Ranking | None:
        """The rows in order of the positive class's probability. None unless there are just two classes."""
        if (positive := decision.positive) is None or self.outputs.shape[1] != 2:
            return None
        return Ranking(data.targets == positive, self.outputs[:, positive], data.scaled_weights)


def _of_rows(data: Dataset, rows: slice, outputs: Floats, decision: Decision) -> tuple[Floats, Ints, Floats, Floats]:
    targets = data.targets[rows]
    if not data.classes:
        return outputs, np.zeros(len(targets), np.int8), np.ones(len(targets)), (outputs[:, 0] - targets) ** 2
    kept = outputs if outputs.shape[1] <= 2 else np.empty((len(targets), 0))
    shares = true_class_shares(targets, outputs)
    return kept, decision.classes(outputs), shares, brier_losses(shares, outputs)
