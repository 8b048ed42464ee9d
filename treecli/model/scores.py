"""How well outputs fit labelled rows. A score that is undefined is None."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from treecli.arrays import Floats, Mask
from treecli.data.dataset import Dataset
from treecli.model.decision import Decision
from treecli.model.outcomes import Outcomes


class RegressionScores(Struct, frozen=True):
    rows: int
    rmse: float
    mae: float
    r2: float | None
    baseline: float  # the RMSE of always guessing training's mean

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

    def __post_init__(self) -> None:
        lengths = {len(self.precision), len(self.recall), len(self.confusion), *map(len, self.confusion)}
        if lengths != {len(self.classes)}:
            raise ValueError("a list does not fit the classes")

    @property
    def beats_baseline(self) -> bool:
        return self.accuracy > self.baseline + 1e-12


Scores = RegressionScores | ClassificationScores


def score(data: Dataset, outcomes: Outcomes, mean_output: Sequence[float], decision: Decision) -> Scores:
    """`mean_output` is the training rows', from which the baseline guesses."""
    weights = data.weights if data.weights.max() < 1e100 else data.weights / data.weights.max()
    if data.classes:
        return _classification_scores(data, outcomes, weights, int(np.argmax(mean_output)), decision)
    return _regression_scores(data.targets, outcomes.outputs[:, 0], weights / weights.sum(), mean_output[0])


def _regression_scores(truth: Floats, guesses: Floats, shares: Floats, mean: float) -> RegressionScores:
    def mean_square(errors: Floats) -> float:
        return float((shares * errors**2).sum())

    errors, centred = guesses - truth, truth - truth[0]
    squared, spread = mean_square(errors), mean_square(centred - (shares * centred).sum())
    return RegressionScores(
        rows=len(truth),
        rmse=squared**0.5,
        mae=float((shares * np.abs(errors)).sum()),
        r2=_finite(1 - squared / spread) if spread else None,
        baseline=mean_square(mean - truth) ** 0.5,
    )


def _classification_scores(
    data: Dataset, outcomes: Outcomes, weights: Floats, commonest: int, decision: Decision
) -> ClassificationScores:
    truth, count, positive = data.labels, len(data.classes), decision.positive
    confusion = np.bincount(truth * count + outcomes.answers(decision), weights, count * count).reshape(count, count)
    right, actual, answered = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    with np.errstate(invalid="ignore"):
        precision, recall, f1 = right / answered, right / actual, 2 * right / (actual + answered)
    epsilon = np.finfo(float).eps
    surprise = -np.log(np.clip(outcomes.true_shares, epsilon, 1 - epsilon))
    auc, average_precision = (
        (None, None) if positive is None else _ranking(truth == positive, outcomes.outputs[:, positive], weights)
    )
    is_whole = bool((confusion == np.floor(confusion)).all()) and confusion.max() < 2**53
    return ClassificationScores(
        rows=data.rows,
        accuracy=float(right.sum() / actual.sum()),
        balanced_accuracy=float(np.nanmean(recall)),
        macro_f1=float(np.nanmean(f1)),
        log_loss=float(np.average(surprise, weights=weights)),
        auc=auc,
        average_precision=average_precision,
        positive=None if positive is None else data.classes[positive],
        classes=list(data.classes),
        confusion=(confusion.astype(np.int64) if is_whole else confusion).tolist(),
        precision=[_finite(share) for share in precision],
        recall=[_finite(share) for share in recall],
        baseline=float(np.average(truth == commonest, weights=weights)),
    )


def _ranking(is_positive: Mask, scores: Floats, weights: Floats) -> tuple[float | None, float | None]:
    """The area under the ROC curve, and average precision."""
    level = np.unique(-scores, return_inverse=True)[1]
    hits, misses = np.bincount(level, weights * is_positive), np.bincount(level, weights * ~is_positive)
    if not hits.any():
        return None, None
    found = hits.cumsum()
    average_precision = float((hits / found[-1] * found / (found + misses.cumsum())).sum())
    if not misses.any():
        return None, average_precision
    return float((misses / misses.sum() * (found - hits / 2) / found[-1]).sum()), average_precision


def _finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
