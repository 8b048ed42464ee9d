"""Predicting a count or an amount for each unit of exposure. The rows' targets are rates, weighted by exposure."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from treecli.common.arrays import Floats, Ints
from treecli.data.dataset import Dataset
from treecli.data.target import Target
from treecli.model.metrics.losses import poisson_deviances
from treecli.model.metrics.outcomes import Outcomes
from treecli.model.metrics.ranking import lift_bands
from treecli.model.metrics.scores import RateScores, RegressionScores
from treecli.model.objectives import Objective, RateObjective
from treecli.model.trained import Trained
from treecli.tasks.base import Baseline, Task
from treecli.tasks.rate_wording import RateWording

if TYPE_CHECKING:  # which a command that reads no table need not load
    from treecli.data.infer.features import ColumnReader


class Rate(Task[RateScores]):
    name = "rate"
    objectives = ("poisson",)
    min_samples_pruned_leaf = 5
    features_per_split_feature = 3
    wording = RateWording()

    @property
    def family(self) -> str:
        return RegressionScores.task

    def read_target(self, reader: "ColumnReader") -> Target:
        return self.as_target(reader, *reader.numbers(reader.roles.target, "With an exposure, the target"))

    def objective(self, data: Dataset, criterion: str | None = None) -> Objective:
        return RateObjective.of(data)

    def as_plain(self, data: Dataset) -> Dataset:
        """Each row's excess over its expected count. A rate over a short exposure would be mostly noise."""
        excess = (data.targets - data.mean_output()[0]) * data.weights
        return replace(data, task=self.family, targets=excess, weights=np.ones(data.rows))

    def revealing(self, data: Dataset) -> Iterator[Dataset]:
        """The counts, and whether there were any, as the amount paid out would tell."""
        counts = replace(self.as_plain(data), targets=data.targets * data.weights)
        yield from (counts, replace(counts, targets=np.sign(data.targets)))

    def strata(self, data: Dataset) -> Ints:
        has_some = data.targets > 0
        edges = np.quantile(data.targets[has_some], np.arange(1, 5) / 5) if has_some.any() else np.empty(0)
        return has_some + np.searchsorted(edges, data.targets)

    def guess(self, mean_output: Sequence[float]) -> float:
        return mean_output[0]

    def score(self, model: Trained, data: Dataset, outcomes: Outcomes, baseline: Baseline) -> RateScores:
        rates = outcomes.outputs[:, 0]
        return RateScores(
            rows=data.rows,
            deviance=_deviance(data, rates),
            baseline=_deviance(data, np.zeros(data.rows) + baseline.guesses),
            predicted=float(np.average(rates, weights=data.weights)),
            actual=data.mean_output()[0],
            lift=lift_bands(data.targets, rates, data.weights),
        )

    def permutation_loss(self, data: Dataset, outcomes: Outcomes) -> tuple[str, float]:
        return "deviance", _deviance(data, outcomes.outputs[:, 0])


def _deviance(data: Dataset, rates: Floats) -> float:
    return float(np.average(poisson_deviances(data.targets, rates), weights=data.weights))
