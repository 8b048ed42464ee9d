"""A trained model: its ensemble, the schema that reads rows for it, and what training found."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treecli.arrays import Floats
from treecli.data.dataset import Dataset
from treecli.data.schema import Schema
from treecli.errors import UsageError
from treecli.model.decision import Decision
from treecli.model.ensemble import Ensemble
from treecli.model.outcomes import Outcomes
from treecli.model.report import Report
from treecli.model.scores import Scores, score
from treecli.words import quoted


@dataclass(frozen=True, eq=False)
class Trained:
    schema: Schema
    ensemble: Ensemble
    report: Report[Scores]

    @cached_property
    def used_features(self) -> list[int]:
        return self.ensemble.trees.used_features(len(self.schema.features))

    def require_classes(self, purpose: str) -> None:
        if not self.schema.classes:
            raise UsageError(
                f"{purpose} needs classes, but this model predicts the number {quoted(self.schema.target.name)}."
            )

    def decision(self, threshold: float | None = None, positive: object = None) -> Decision:
        """Unless a user says otherwise, the positive one of two classes is the rarer in training."""
        shares = self.report.baseline
        own = Decision(int(shares[1] <= shares[0]) if len(shares) == 2 else None)
        return own.overridden(self.schema, threshold, positive)

    def answers(self, values: Floats, decision: Decision, jobs: int | None = None) -> NDArray[Any]:
        """Each row's number, or its class's index."""
        parts = (outputs for _, outputs in self.ensemble.predict_in_slices(values, jobs))
        return np.concatenate([decision.classes(part) if self.schema.classes else part[:, 0] for part in parts])

    def score(self, data: Dataset, outcomes: Outcomes, decision: Decision | None = None) -> Scores:
        return score(data, outcomes, self.report.baseline, decision or self.decision())

    def evaluate(self, data: Dataset, decision: Decision | None = None, jobs: int | None = None) -> Scores:
        return self.score(data, Outcomes.predicted(data, self.ensemble, jobs), decision)
