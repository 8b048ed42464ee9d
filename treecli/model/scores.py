"""How well outputs fit labelled rows. A score that is undefined is None, as is one that a model's file lacks."""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

import numpy as np
from msgspec import Meta, Struct

from treecli.arrays import Floats, Ints
from treecli.data.dataset import Dataset
from treecli.kernel.median import median
from treecli.model.decision import Decision
from treecli.model.outcomes import Outcomes, poisson_deviances
from treecli.model.ranking import BANDS, Band


class Baseline(NamedTuple):
    """What could be said of the scored rows with no model."""

    guesses: float | Floats  # a number or a class's index: one for all rows, or one for each
    by_median: bool = False  # and then errors are absolute, not squared
    spans: Ints | None = None  # of time. R² is worked out within each, or a trend between them would count as skill

    @staticmethod
    def guess_from(data: Dataset, by_median: bool) -> float:
        """The commonest class, the median or the mean."""
        if data.classes:
            return float(np.argmax(data.mean_output()))
        return float(median(data.targets, data.weights)) if by_median else data.mean_output()[0]


class RegressionScores(Struct, frozen=True):
    rows: int
    rmse: float
    mae: float
    r2: float | None
    baseline: float  # the `metric` of always guessing training's mean, or for the MAE its median
    mape: float | None = None
    bias: float | None = None
    deviance: float | None = None  # Poisson's, for a model of counts
    metric: Literal["rmse", "mae"] = "rmse"

    @property
    def loss(self) -> float:
        return self.rmse

    @property
    def headline(self) -> float:
        return self.mae if self.metric == "mae" else self.rmse

    @property
    def headline_name(self) -> str:
        return self.metric.upper()

    @property
    def beats_baseline(self) -> bool:
        return self.headline < self.baseline * (1 - 1e-12)


class ClassificationScores(Struct, frozen=True):
    rows: int
    accuracy: float
    balanced_accuracy: float
    macro_f1: float
    log_loss: float
    auc: float | None
    average_precision: float | None
    positive: str | None
    classes: list[str]  # the model's, and then any that it never saw
    confusion: Sequence[Sequence[int | float]]  # a row for each true class
    precision: list[float | None]
    recall: list[float | None]
    baseline: float  # the accuracy of always guessing training's commonest class
    threshold: float | None = None  # at which the answers were given
    brier: float | None = None
    lift: Annotated[list[Band], Meta(min_length=BANDS, max_length=BANDS)] | None = None

    def __post_init__(self) -> None:
        lengths = {len(self.precision), len(self.recall), len(self.confusion), *map(len, self.confusion)}
        if lengths != {len(self.classes)}:
            raise ValueError("a list does not fit the classes")
        if self.positive not in (None, *self.classes):
            raise ValueError("the positive class is none of them")

    @property
    def loss(self) -> float:
        return self.log_loss

    @property
    def headline(self) -> float:
        return self.accuracy

    @property
    def headline_name(self) -> str:
        return "accuracy"

    @property
    def beats_baseline(self) -> bool:
        """A model may rank the rows well, and yet never find a rare class the likelier."""
        return self.accuracy > self.baseline + 1e-12 or self._ranks_better_than_chance

    @property
    def _ranks_better_than_chance(self) -> bool:
        """By two standard errors of the AUC of a random order."""
        totals = [sum(counts) for counts in self.confusion]
        if self.auc is None or not sum(totals):
            return False
        share = totals[0] / sum(totals)
        return self.auc > 0.5 and (self.auc - 0.5) ** 2 * 12 * self.rows * share * (1 - share) > 4


Scores = RegressionScores | ClassificationScores


def score(data: Dataset, outcomes: Outcomes, baseline: Baseline, decision: Decision, counts: bool = False) -> Scores:
    """A model of `counts` is given its deviance too."""
    weights = data.scaled_weights
    if data.classes:
        return _classification_scores(data, outcomes, weights, baseline.guesses, decision)
    return _regression_scores(data.targets, outcomes.outputs[:, 0], weights / weights.sum(), baseline, counts)


def _regression_scores(
    truth: Floats, guesses: Floats, shares: Floats, baseline: Baseline, counts: bool
) -> RegressionScores:
    def mean(values: Floats) -> float:
        return float((shares * values).sum())

    errors, centred, missed = guesses - truth, truth - truth[0], baseline.guesses - truth
    if (spans := baseline.spans) is None:
        centred -= mean(centred)
    else:
        centred -= np.bincount(spans, shares * centred)[spans] / np.bincount(spans, shares)[spans]
    squared, spread = mean(errors**2), mean(centred**2)
    with np.errstate(all="ignore"):
        mape = _finite(mean(np.abs(errors / truth)))
    return RegressionScores(
        rows=len(truth),
        rmse=squared**0.5,
        mae=mean(np.abs(errors)),
        r2=_finite(1 - squared / spread) if spread > 1e-24 * mean((truth - truth[0]) ** 2) else None,
        baseline=mean(np.abs(missed)) if baseline.by_median else mean(missed**2) ** 0.5,
        mape=mape,
        bias=mean(errors),
        deviance=_finite(mean(poisson_deviances(truth, guesses))) if counts and truth.min() >= 0 else None,
        metric="mae" if baseline.by_median else "rmse",
    )


def _classification_scores(
    data: Dataset, outcomes: Outcomes, weights: Floats, commonest: float | Floats, decision: Decision
) -> ClassificationScores:
    truth, count, ranking = data.labels, len(data.classes), outcomes.ranking(data, decision)
    positive = decision.positive if ranking else None
    confusion = np.bincount(truth * count + outcomes.answers, weights, count * count).reshape(count, count)
    right, actual, answered = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    with np.errstate(invalid="ignore"):
        precision, recall, f1 = right / answered, right / actual, 2 * right / (actual + answered)
    epsilon = np.finfo(float).eps
    surprise = -np.log(np.clip(outcomes.true_shares, epsilon, 1 - epsilon))
    brier = None
    if positive is not None:
        brier = float(np.average((outcomes.outputs[:, positive] - (truth == positive)) ** 2, weights=weights))
    is_whole = bool((confusion == np.floor(confusion)).all()) and confusion.max() < 2**53
    return ClassificationScores(
        rows=data.rows,
        accuracy=float(right.sum() / actual.sum()),
        balanced_accuracy=float(np.nanmean(recall)),
        macro_f1=float(np.nanmean(f1)),
        log_loss=float(np.average(surprise, weights=weights)),
        auc=ranking.auc if ranking else None,
        average_precision=ranking.average_precision if ranking else None,
        positive=None if positive is None else data.classes[positive],
        classes=list(data.classes),
        confusion=(confusion.astype(np.int64) if is_whole else confusion).tolist(),
        precision=[_finite(share) for share in precision],
        recall=[_finite(share) for share in recall],
        baseline=float(np.average(truth == commonest, weights=weights)),
        threshold=decision.threshold,
        brier=brier,
        lift=ranking.bands() if ranking else None,
    )


def _finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
