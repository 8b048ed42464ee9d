"""A trained model: its ensemble, the schema that reads rows for it, its decision, and what training found."""

from collections.abc import Sequence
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
from treecli.model.scores import Baseline, Scores, score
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
    def balances_classes(self) -> bool:
        """Whether its trees were grown as if all classes were equally common."""
        return self.report.options.class_weight is not None

    @property
    def is_reweighted(self) -> bool:
        """Whether its outputs are left that way too, as hard votes are, and those of a file of version 1 or 2."""
        return self.balances_classes and not self.decision.class_weights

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
            self.decision.stated or self.has_rare_class or self.balances_classes
        )

    @property
    def class_factors(self) -> Floats:
        """Times these, a node's class weights are in their true proportions."""
        return np.array(self.report.baseline) if self.balances_classes else np.ones(len(self.schema.classes))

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
        return Outcomes.predicted(data, self.ensemble, self.decision, jobs)

    @property
    def baseline(self) -> Baseline:
        if self.schema.classes:
            return Baseline(float(np.argmax(self.report.baseline)))
        median = self.report.median
        return Baseline(self.report.baseline[0]) if median is None else Baseline(median, by_median=True)

    def score(self, data: Dataset, outcomes: Outcomes, baseline: Baseline | None = None) -> Scores:
        return score(
            data, outcomes, baseline or self.baseline, self.decision, self.report.options.criterion == "poisson"
        )

    def seen(self, data: Dataset) -> float | None:
        """About what share of these rows it trained on. None for a model that keeps no fingerprints."""
        if not self.report.fingerprints:
            return None
        return self.report.fingerprints.share_seen(data) or float(self.trained_on(data))

    def trained_on(self, data: Dataset) -> bool:
        """Whether these seem to be its training rows: as many, with the very same mean and, if that is kept, loss."""

        def same(found: Sequence[float], own: Sequence[float]) -> bool:
            return len(found) == len(own) and np.allclose(found, own, rtol=1e-9, atol=0)

        if data.rows != self.report.rows or not same(data.mean_output(), self.report.baseline):
            return False
        train = self.report.scores.get("train")
        return not train or same([self.score(data, self.outcomes(data)).loss], [train.loss])
