"""A trained model: its ensemble, the schema that reads rows for it, its decision, and what training found."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treecli.arrays import Floats
from treecli.data.dataset import Dataset
from treecli.data.schema import Schema
from treecli.errors import UsageError
from treecli.model.decision import Decision, DecisionOptions
from treecli.model.ensemble import Ensemble
from treecli.model.intervals import Intervals
from treecli.model.links import LINKS, Scale
from treecli.model.outcomes import Outcomes
from treecli.model.report import Report
from treecli.model.scores import Scores, score
from treecli.options import spell
from treecli.words import quoted, some

_RARE = 0.3


@dataclass(frozen=True, eq=False)
class Trained:
    schema: Schema
    ensemble: Ensemble
    report: Report[Scores]
    decision: Decision
    intervals: Intervals | None = None

    @cached_property
    def used_features(self) -> list[int]:
        return self.ensemble.trees.used_features(len(self.schema.features))

    @property
    def is_reweighted(self) -> bool:
        """Whether its probabilities are those of a world in which all classes are equally common."""
        return self.report.options.class_weight is not None

    @property
    def scale(self) -> Scale:
        """Of the raw output, in which explanations add up."""
        scale = LINKS[self.ensemble.link].scale(len(self.schema.classes))
        assert scale
        return scale

    @property
    def has_rare_class(self) -> bool:
        return len(self.schema.classes) == 2 and min(self.report.baseline) <= _RARE

    @property
    def seeks_positives(self) -> bool:
        """Whether its use is to find one class, rather than to be right most often."""
        return self.decision.positive is not None and (
            self.decision.stated or self.has_rare_class or self.is_reweighted
        )

    @property
    def class_factors(self) -> Floats:
        """Times these, a node's class weights are in their true proportions."""
        return np.array(self.report.baseline) if self.is_reweighted else np.ones(len(self.schema.classes))

    def require_classes(self, purpose: str) -> None:
        if not self.schema.classes:
            raise UsageError(
                f"{purpose} needs classes, but this model predicts the number {quoted(self.schema.target.name)}."
            )

    def require_positive(self, purpose: str) -> int:
        """The one output that rows can be ranked by."""
        if self.schema.classes and self.decision.positive is None:
            raise UsageError(
                f"{purpose} needs one class to rank by. Give {spell('positive')} one of {some(self.schema.classes)}."
            )
        return self.decision.positive or 0

    def deciding(self, given: DecisionOptions, ranks: bool = False) -> "Trained":
        """The same model, with what a user gave in place of its own decision."""
        decision = self.decision.overridden(given, self.schema, self.is_reweighted, ranks)
        return self if decision is self.decision else replace(self, decision=decision)

    def answers_from(self, outputs: Floats) -> NDArray[Any]:
        """Each row's number, or its class's index."""
        return self.decision.classes(outputs) if self.schema.classes else outputs[:, 0]

    def answers(self, values: Floats, jobs: int | None = None) -> NDArray[Any]:
        return np.concatenate([self.answers_from(part) for _, part in self.ensemble.predict_in_slices(values, jobs)])

    def leaf_answers(self) -> NDArray[Any]:
        """Of a single tree."""
        stats = self.ensemble.stats()
        return stats.answers(self.decision)[~stats.tree.is_split]

    def outcomes(self, data: Dataset, jobs: int | None = None) -> Outcomes:
        return Outcomes.predicted(data, self.ensemble, jobs)

    def score(self, data: Dataset, outcomes: Outcomes) -> Scores:
        return score(data, outcomes, self.report.baseline, self.decision)

    def trained_on(self, data: Dataset, scores: Scores) -> bool:
        """Whether these seem to be its training rows: as many, with the very same mean and, if that is kept, loss."""
        own = [*self.report.baseline, self.report.scores.get("train", scores).loss]
        found = [*data.mean_output(), scores.loss]
        return (data.rows, len(found)) == (self.report.rows, len(own)) and np.allclose(found, own, rtol=1e-9, atol=0)
