"""What a model keeps of how it fared: its scores, their curves and, for a number, its intervals."""

from dataclasses import replace

import numpy as np

from treecli.data.dataset import Dataset
from treecli.learn.intervals import learn_intervals
from treecli.learn.learner import HeldOut, Learned
from treecli.model.curves import curves_of
from treecli.model.model import Trained
from treecli.model.report import Lookahead, ScoredRows


def assessed(
    model: Trained,
    train: Dataset,
    held_out: HeldOut | None,
    test: Dataset | None,
    jobs: int | None,
    with_intervals: bool,
) -> Trained:
    report = replace(model.report, scores={"train": model.score(train, model.outcomes(train, jobs))})
    method: ScoredRows
    if test is not None:
        method, data, rows, outcomes = "test", test, np.arange(test.rows), model.outcomes(test, jobs)
    elif held_out is not None and len((found := held_out.outcomes(train))[0]):
        method, data, (rows, outcomes) = held_out.method, train, found
    else:
        return replace(model, report=report)
    scored, intervals = data.take(rows, columns=slice(0)), None  # a score reads no features
    if with_intervals and not data.classes:
        never_negative = bool(min(train.targets.min(), data.targets.min()) >= 0)
        intervals = learn_intervals(model, data, rows, outcomes.outputs[:, 0], never_negative, jobs)
    scores = {**report.scores, method: model.score(scored, outcomes)}
    report = replace(report, scores=scores, curves=curves_of(scored, outcomes, model.decision))
    return replace(model, report=report, intervals=intervals)


def beside_greedy(
    model: Trained, optimal: bool, greedy: Learned, train: Dataset, test: Dataset | None, can_score: bool
) -> Trained:
    """With what the look-ahead gained."""
    rival = replace(model, ensemble=greedy.ensemble)
    held_out = can_score and assessed(rival, train, greedy.held_out, test, 1, with_intervals=False).report.held_out
    impurities = model.ensemble.stats().leaf_impurity, greedy.ensemble.stats().leaf_impurity
    scores = held_out[1] if held_out else None
    found = Lookahead(optimal, *impurities, scores.headline if scores else None, getattr(scores, "auc", None))
    return replace(model, report=replace(model.report, lookahead=found))
