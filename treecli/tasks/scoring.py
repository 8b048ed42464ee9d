"""Scoring a trained model on labelled rows, whatever its task, and telling whether it trained on them."""

from collections.abc import Sequence

import numpy as np

from treecli.data.dataset import Dataset
from treecli.model.metrics.outcomes import Outcomes
from treecli.model.metrics.scores import Scores
from treecli.model.trained import Trained
from treecli.tasks import task_of
from treecli.tasks.base import Baseline


def score_model(model: Trained, data: Dataset, outcomes: Outcomes, baseline: Baseline | None = None) -> Scores:
    """By default the baseline guesses what was usual in training."""
    task, median = task_of(data), model.report.median
    baseline = baseline or Baseline(task.guess(model.report.baseline) if median is None else median)
    scores: Scores = task.score(model, data, outcomes, baseline)
    return scores


def share_seen(model: Trained, data: Dataset) -> float | None:
    """About what share of these rows the model trained on. None if it keeps no fingerprints."""
    if not model.report.fingerprints:
        return None
    return model.report.fingerprints.share_seen(data) or float(are_training_rows(model, data))


def share_seen_or_all(model: Trained, data: Dataset) -> float | None:
    """The same, but a model with no fingerprints still knows its whole training table."""
    seen = share_seen(model, data)
    return 1.0 if seen is None and are_training_rows(model, data) else seen


def are_training_rows(model: Trained, data: Dataset) -> bool:
    """Whether the rows are as many as training's, with the very same mean and, if that is kept, loss."""

    def same(found: Sequence[float], own: Sequence[float]) -> bool:
        return len(found) == len(own) and np.allclose(found, own, rtol=1e-9, atol=0)

    if data.rows != model.report.rows or not same(data.mean_output(), model.report.baseline):
        return False
    if model.report.fingerprints and not model.report.fingerprints.may_all_be_seen(data):
        return False
    train = model.report.scores.get("train")
    return not train or same([score_model(model, data, model.outcomes(data)).loss], [train.loss])
