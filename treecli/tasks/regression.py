"""Predicting a number: reading such a target, and scoring the predictions."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from treecli.common.arrays import Floats, Ints, Mask
from treecli.common.messages import TreecliError, exact_number, spell
from treecli.data.checks.sentinels import check_no_sentinels
from treecli.data.dataset import Dataset
from treecli.data.schema import Schema
from treecli.data.target import Target
from treecli.model.decision import Decision
from treecli.model.metrics.curves import Curves, Spread
from treecli.model.metrics.losses import poisson_deviances
from treecli.model.metrics.outcomes import Outcomes
from treecli.model.metrics.ranking import BANDS
from treecli.model.metrics.scores import RegressionScores, finite_or_none
from treecli.model.trained import Trained
from treecli.tasks.base import Baseline, Task
from treecli.tasks.regression_wording import RegressionWording

if TYPE_CHECKING:  # which a command that reads no table need not load
    from treecli.data.infer.features import ColumnReader
    from treecli.data.training import TrainingData

_LEAST_ROWS_FOR_OUTLIERS = 100
_LEAST_VARIANCE_LEFT = 0.01  # as a share, once the farthest row is taken out
_LEAST_ROWS_A_BAND = 10


class Regression(Task[RegressionScores]):
    name = "regression"
    objectives = "squared_error", "poisson", "absolute_error"
    min_samples_pruned_leaf = 5  # a leaf of fewer would publish one person's figure
    features_per_split_feature = 2
    has_intervals = True
    wording = RegressionWording()

    def read_target(self, reader: "ColumnReader") -> Target:
        return self.as_target(reader, *reader.numbers(reader.roles.target, "The target of a regression"))

    def check_target(self, table: "TrainingData", criterion_given: bool) -> None:
        schema, is_sample = table.schema, table.stands_for is not None
        check_no_sentinels(table.places, schema.target, table.dataset.targets, schema.markers, is_sample)
        if not criterion_given:
            _check_outlier(table)

    def other_reading(self, schema: Schema, data: Dataset) -> str | None:
        return "classification" if (data.targets == np.floor(data.targets)).all() else None

    def strata(self, data: Dataset) -> Ints:
        return np.searchsorted(np.quantile(data.targets, np.arange(1, 10) / 10), data.targets)

    def guess(self, mean_output: Sequence[float]) -> float:
        return mean_output[0]

    def score(self, model: Trained, data: Dataset, outcomes: Outcomes, baseline: Baseline) -> RegressionScores:
        truth, guesses, by_median = data.targets, outcomes.outputs[:, 0], model.report.median is not None
        shares = data.scaled_weights / data.scaled_weights.sum()

        def mean(values: Floats) -> float:
            return float((shares * values).sum())

        errors, centred, missed = guesses - truth, truth - truth[0], baseline.guesses - truth
        if (spans := baseline.spans) is None:
            centred -= mean(centred)
        else:
            centred -= np.bincount(spans, shares * centred)[spans] / np.bincount(spans, shares)[spans]
        squared, spread = mean(errors**2), mean(centred**2)
        with np.errstate(all="ignore"):
            mape = finite_or_none(mean(np.abs(errors / truth)))
        return RegressionScores(
            rows=len(truth),
            rmse=squared**0.5,
            mae=mean(np.abs(errors)),
            r2=finite_or_none(1 - squared / spread) if spread > 1e-24 * mean((truth - truth[0]) ** 2) else None,
            baseline=mean(np.abs(missed)) if by_median else mean(missed**2) ** 0.5,
            mape=mape,
            bias=mean(errors),
            deviance=finite_or_none(mean(poisson_deviances(truth, guesses)))
            if model.objective.link == "log" and truth.min() >= 0
            else None,
            metric="mae" if by_median else "rmse",
        )

    def curves(self, data: Dataset, outcomes: Outcomes, decision: Decision) -> Curves:
        return Curves(spreads=_spreads(data.targets, outcomes.outputs[:, 0], data.scaled_weights))

    def permutation_loss(self, data: Dataset, outcomes: Outcomes) -> tuple[str, float]:
        return "RMSE", math.sqrt(np.average(outcomes.squared_losses, weights=data.weights))


def _spreads(truth: Floats, guesses: Floats, weights: Floats) -> list[Spread]:
    count = min(max(len(truth) // _LEAST_ROWS_A_BAND, 1), BANDS)
    bands = np.searchsorted(np.quantile(guesses, np.arange(1, count) / count), guesses)

    def spread(own: Mask) -> Spread:
        means = (np.average(values[own], weights=weights[own]) for values in (guesses, truth))
        ends = np.quantile(truth[own], [0.1, 0.9], weights=weights[own], method="inverted_cdf")
        return Spread(*map(float, [*means, *ends]))

    return [spread(bands == band) for band in np.flatnonzero(np.bincount(bands, weights))]


def _variance(values: Floats, counts: Floats | None) -> float:
    return float(np.average((values - np.average(values, weights=counts)) ** 2, weights=counts))


def _check_outlier(table: "TrainingData") -> None:
    targets, column = table.dataset.targets, table.schema.target
    if len(targets) < _LEAST_ROWS_FOR_OUTLIERS:
        return
    row, counts = int(np.abs(targets - targets.mean()).argmax()), table.stands_for
    others = np.delete(targets, row), None if counts is None else np.delete(counts, row)
    if _variance(*others) < _LEAST_VARIANCE_LEFT * _variance(targets, counts):
        text = exact_number(targets[row]).replace(".", column.decimal)
        raise TreecliError(
            f"{table.places.place(column.name, row)}: {text} holds over 99% of the target's variance, so it alone "
            f"would shape the model. Correct it, or mark it as missing with {spell('na', text)}. If it is real, give "
            f"{spell('criterion', 'absolute_error')} for medians, or {spell('criterion', 'squared_error')} for means."
        )
