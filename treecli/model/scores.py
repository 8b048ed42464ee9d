"""How well outputs fit labelled rows. A score that is undefined is None, as is one that a model's file lacks."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from treecli.arrays import Floats
from treecli.data.dataset import Dataset
from treecli.model.decision import Decision
from treecli.model.outcomes import Outcomes
from treecli.model.ranking import BANDS, Band


class RegressionScores(Struct, frozen=True):
    rows: int
    rmse: float
    mae: float
    r2: float | None
    baseline: float  # the RMSE of always guessing training's mean
    mape: float | None = None
    bias: float | None = None

    @property
    def loss(self) -> float:
        return self.rmse

    @property
    def headline(self) -> float:
        return self.rmse

    @property
    def beats_baseline(self) -> bool:
        return self.rmse < self.baseline * (1 - 1e-12)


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


def score(data: Dataset, outcomes: Outcomes, mean_output: Sequence[float], decision: Decision) -> Scores:
    """`mean_output` is the training rows', from which the baseline guesses."""
    weights = data.scaled_weights
    if data.classes:
        return _classification_scores(data, outcomes, weights, int(np.argmax(mean_output)), decision)
    return _regression_scores(data.targets, outcomes.outputs[:, 0], weights / weights.sum(), mean_output[0])


def _regression_scores(truth: Floats, guesses: Floats, shares: Floats, mean: float) -> RegressionScores:
    def mean_square(errors: Floats) -> float:
        return float((shares * errors**2).sum())

    errors, centred = guesses - truth, truth - truth[0]
    squared, spread = mean_square(errors), mean_square(centred - (shares * centred).sum())
    with np.errstate(all="ignore"):
        mape = _finite((shares * np.abs(errors / truth)).sum())
    return RegressionScores(
        rows=len(truth),
        rmse=squared**0.5,
        mae=float((shares * np.abs(errors)).sum()),
        r2=_finite(1 - squared / spread) if spread else None,
        baseline=mean_square(mean - truth) ** 0.5,
        mape=mape,
        bias=float((shares * errors).sum()),
    )


def _classification_scores(
    data: Dataset, outcomes: Outcomes, weights: Floats, commonest: int, decision: Decision
) -> ClassificationScores:
    truth, count, ranking = data.labels, len(data.classes), outcomes.ranking(data, decision)
    positive = decision.positive if ranking else None
    confusion = np.bincount(truth * count + outcomes.answers(decision), weights, count * count).reshape(count, count)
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
