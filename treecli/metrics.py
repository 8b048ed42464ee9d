"""Scores of plain arrays. A score that is undefined is None."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from treecli.arrays import Floats, Ints, Mask

Scores = dict[str, Any]


def regression_scores(truth: Floats, guesses: Floats, weights: Floats) -> Scores:
    shares, errors = weights / weights.sum(), guesses - truth
    squared = float((shares * errors**2).sum())
    centred = truth - truth[0]
    spread = float((shares * (centred - (shares * centred).sum()) ** 2).sum())
    return {
        "rows": len(truth),
        "rmse": squared**0.5,
        "mae": float((shares * np.abs(errors)).sum()),
        "r2": _finite(1 - squared / spread) if spread else None,
    }


def classification_scores(
    truth: Ints, guesses: Ints, proba: Floats, weights: Floats, classes: Sequence[str], positive: int | None
) -> Scores:
    """`classes` may run on past the columns of `proba`, with labels that the model never saw."""
    count = len(classes)
    confusion = np.bincount(truth * count + guesses, weights, count * count).reshape(count, count)
    right, actual, answered = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    with np.errstate(invalid="ignore"):
        precision, recall, f1 = right / answered, right / actual, 2 * right / (actual + answered)
    epsilon = np.finfo(float).eps
    surprise = -np.log(np.clip(true_class_shares(truth, proba), epsilon, 1 - epsilon))
    auc, average_precision = (
        (None, None) if positive is None else _ranking(truth == positive, proba[:, positive], weights)
    )
    is_whole = bool((confusion == np.floor(confusion)).all()) and confusion.max() < 2**53
    return {
        "rows": len(truth),
        "accuracy": float(right.sum() / actual.sum()),
        "balanced_accuracy": float(np.nanmean(recall)),
        "macro_f1": float(np.nanmean(f1)),
        "log_loss": float(np.average(surprise, weights=weights)),
        "auc": auc,
        "average_precision": average_precision,
        "positive": None if positive is None else classes[positive],
        "classes": list(classes),
        "confusion": (confusion.astype(np.int64) if is_whole else confusion).tolist(),
        "precision": [_finite(share) for share in precision],
        "recall": [_finite(share) for share in recall],
    }


def true_class_shares(truth: Ints, proba: Floats) -> Floats:
    known = truth < proba.shape[1]
    return np.where(known, proba[np.arange(len(truth)), np.where(known, truth, 0)], 0.0)


def squared_losses(targets: Floats, outputs: Floats, classifying: bool) -> Floats:
    """Each row's squared error; with classes that is the Brier loss, summed over them."""
    if not classifying:
        return (outputs[:, 0] - targets) ** 2
    losses: Floats = (
        1 - 2 * true_class_shares(targets.astype(np.intp), outputs) + np.einsum("ij,ij->i", outputs, outputs)
    )
    return losses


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
