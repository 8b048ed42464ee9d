"""Predicting how soon an event comes, from rows of which some are still waiting for it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from treecli.common.arrays import Floats, Ints
from treecli.data.checks.sentinels import check_no_sentinels
from treecli.data.dataset import Dataset
from treecli.data.target import Target
from treecli.model.metrics.outcomes import Outcomes
from treecli.model.metrics.scores import RegressionScores, RiskGroup, SurvivalScores
from treecli.model.objectives import HazardObjective, Objective
from treecli.model.survival import risks
from treecli.model.trained import Trained
from treecli.tasks.base import Baseline, RowLosses, Task
from treecli.tasks.survival_wording import SurvivalWording

if TYPE_CHECKING:  # which a command that reads no table need not load
    from treecli.data.infer.features import ColumnReader
    from treecli.data.training import TrainingData

_GROUPS = 5


class TimeToEvent(Task[SurvivalScores]):
    name = "survival"
    objectives = ("poisson",)
    min_samples_pruned_leaf = 5
    forest_leaf_sizes = (10, 30)  # a few rows tell almost nothing of a hazard
    features_per_split_feature = 3
    averages_logs = True  # a few very high hazards would swamp their plain mean
    wording = SurvivalWording()

    def read_target(self, reader: "ColumnReader") -> Target:
        return self.as_target(
            reader, *reader.numbers(reader.roles.target, "The times watched, such as days since joining,")
        )

    def check_target(self, table: "TrainingData", criterion_given: bool) -> None:
        check_no_sentinels(table.places, table.schema.target, table.dataset.observed, table.schema.markers)

    def objective(self, data: Dataset, criterion: str | None = None) -> Objective:
        return HazardObjective.of(data)

    def as_plain(self, data: Dataset) -> Dataset:
        """The martingale residuals: each row's event, less the events expected in so long."""
        own = data.watched
        return _with_targets(data, own.events - own.nelson_aalen().at(own.durations))

    def revealing(self, data: Dataset) -> Iterator[Dataset]:
        """The event, and its time. How long the others were watched follows from when they began, and is no leak."""
        own = data.watched
        yield _with_targets(data, own.events.astype(np.float64))
        yield _with_targets(data, own.durations).take(np.flatnonzero(own.events))

    def strata(self, data: Dataset) -> Ints:
        own = data.watched
        return _GROUPS * own.events + _fifths(own.durations, own.weights)

    def guess(self, mean_output: Sequence[float]) -> float:
        return 1.0

    def score(self, model: Trained, data: Dataset, outcomes: Outcomes, baseline: Baseline) -> SurvivalScores:
        own, hazards, survival = data.watched, outcomes.outputs[:, 0], model.survival
        assert survival
        chances, fifths = risks(hazards, survival.horizon_hazard), _fifths(hazards, own.weights)

        def group(rows: Ints) -> RiskGroup:
            predicted, actual = np.average(chances[rows], weights=own.weights[rows]), own.take(rows)
            return RiskGroup(
                len(rows), int(actual.events.sum()), float(predicted), actual.observed_risk(survival.horizon)
            )

        return SurvivalScores(
            rows=data.rows,
            events=int(own.events.sum()),
            concordance=own.concordance(hazards),
            within=survival.horizon,
            calibration=[group(np.flatnonzero(fifths == fifth)) for fifth in np.unique(fifths)[::-1]],
        )

    def row_losses(self, data: Dataset, outcomes: Outcomes, objective: Objective) -> RowLosses:
        """Concordance is no mean over rows, so it could not be paired by them."""
        return RowLosses("log loss", data.watched.log_losses(outcomes.outputs[:, 0]), data.row_weights)

    def permutation_loss(self, data: Dataset, outcomes: Outcomes) -> tuple[str, float]:
        concordance = data.watched.concordance(outcomes.outputs[:, 0])
        return "pairs out of order (1 - concordance)", 0.5 if concordance is None else 1 - concordance


def _with_targets(data: Dataset, targets: Floats) -> Dataset:
    return replace(data, task=RegressionScores.task, targets=targets, weights=data.row_weights, follow_up=None)


def _fifths(values: Floats, weights: Floats) -> Ints:
    """Each value's fifth of the weight. Equal values stay together, in the fifth where their middle is."""
    places = np.unique(values, return_inverse=True)[1]
    shares = np.bincount(places, weights) / weights.sum()
    fifths: Ints = np.minimum(_GROUPS * (shares.cumsum() - shares / 2), _GROUPS - 1).astype(np.intp)[places]
    return fifths
