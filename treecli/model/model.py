"""A trained model: its trees, the schema that reads rows for them, and what training found."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from treecli.arrays import Floats, Ints
from treecli.data.schema import Schema
from treecli.errors import UsageError
from treecli.metrics import Scores, classification_scores, regression_scores
from treecli.model import voting
from treecli.model.tree import NodeStats, Tree
from treecli.options import spell
from treecli.words import counted, quoted, some


@dataclass(frozen=True)
class Decision:
    """With two classes: answer `positive` when its probability is at least `threshold`, or else the likelier."""

    positive: int | None = None
    threshold: float | None = None

    def classes(self, proba: Floats) -> Ints:
        if self.threshold is None or self.positive is None:
            return voting.likeliest(proba)
        return np.where(proba[:, self.positive] >= self.threshold - voting.TIE, self.positive, 1 - self.positive)


@dataclass(frozen=True)
class Report:
    """Plain data, stored as JSON."""

    rows: int
    options: dict[str, Any]  # as resolved
    left_out: dict[str, str]
    baseline: list[float]  # the training rows' class shares, or their mean
    scores: dict[str, Scores] = field(default_factory=dict)
    pruning: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Trained:
    """A single tree is a forest of one."""

    schema: Schema
    trees: Sequence[Tree]
    report: Report

    @property
    def is_forest(self) -> bool:
        return bool(self.report.options["model"] == "forest")

    @cached_property
    def voters(self) -> Sequence[Tree]:
        return voting.voters(self.trees, self.report.options["voting"])

    @cached_property
    def used_features(self) -> list[int]:
        used = np.zeros(len(self.schema.features), bool)
        for tree in self.trees:
            used[tree.nodes["feature"][tree.is_split]] = True
            if used.all():
                break
        return [int(index) for index in np.flatnonzero(used)]

    def stats(self, number: int = 1) -> NodeStats:
        """Trees count from 1."""
        if not 1 <= number <= len(self.trees):
            raise UsageError(f"There is no tree {number}: the model has {counted(len(self.trees), 'tree')}.")
        return NodeStats(self.trees[number - 1], self.report.options["criterion"])

    def outputs(self, values: Floats, jobs: int | None = None) -> Floats:
        return voting.mean_output(self.voters, values, len(self.schema.classes), jobs)

    def require_classes(self, flag: str) -> None:
        if not self.schema.classes:
            raise UsageError(
                f"{flag} needs classes, but this model predicts the number {quoted(self.schema.target.name)}."
            )

    def decision(self, threshold: float | None = None, positive: str | None = None) -> Decision:
        classes = self.schema.classes
        if len(classes) != 2:
            if threshold is not None or positive is not None:
                raise UsageError(
                    f"{spell('threshold')} and {spell('positive')} need two classes, "
                    f"but this model has {len(classes) or 'none'}."
                )
            return Decision()
        if threshold is not None and not 0 <= threshold <= 1:
            raise UsageError(f"{spell('threshold')} is a probability, from 0 to 1.")
        if positive is None:
            return Decision(int(self.report.baseline[1] <= self.report.baseline[0]), threshold)
        if (index := self.schema.target.vocabulary.index(positive.strip())) < 0:
            raise UsageError(f"{spell('positive')} {quoted(positive)} is not a class. The classes are {some(classes)}.")
        return Decision(index, threshold)

    def score(
        self,
        targets: Floats,
        outputs: Floats,
        weights: Floats,
        new_labels: Sequence[str] = (),
        decision: Decision | None = None,
    ) -> Scores:
        """The scores of `outputs`, and under `baseline` that of always guessing the commonest class or the mean."""
        baseline, weights = self.report.baseline, weights if weights.max() < 1e100 else weights / weights.max()
        if not self.schema.classes:
            always = regression_scores(targets, np.full(len(targets), baseline[0]), weights)["rmse"]
            return regression_scores(targets, outputs[:, 0], weights) | {"baseline": always}
        truth, decision = targets.astype(np.intp), decision or self.decision()
        classes = [*self.schema.classes, *new_labels]
        scores = classification_scores(truth, decision.classes(outputs), outputs, weights, classes, decision.positive)
        return scores | {"baseline": float(np.average(truth == np.argmax(baseline), weights=weights))}
