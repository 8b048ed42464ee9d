"""What a model keeps of how it fared: its scores, their curves and, for a number, its intervals."""

from dataclasses import replace

import numpy as np

from treecli.arrays import Ints
from treecli.data.dataset import Dataset
from treecli.learn.intervals import learn_intervals
from treecli.learn.learner import HeldOut, Learned
from treecli.model.curves import curves_of
from treecli.model.model import Trained
from treecli.model.report import Lookahead, ScoredRows
from treecli.model.scores import Baseline, Scores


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
        baseline = model.baseline
    elif held_out is not None and len((found := held_out.outcomes(train, model.decision))[0]):
        method, data, (rows, outcomes) = held_out.method, train, found
        baseline = model.baseline if train.times is None else _from_earlier_rows(model, train, held_out, rows)
    else:
        return replace(model, report=report)
    scored, intervals = data.take(rows, columns=slice(0)), None  # a score reads no features
    if with_intervals and not data.classes:
        never_negative = bool(min(train.targets.min(), data.targets.min()) >= 0)
        intervals = learn_intervals(model, data, rows, outcomes.outputs[:, 0], never_negative, jobs)
    scores = {**report.scores, method: model.score(scored, outcomes, baseline)}
    report = replace(report, scores=scores, curves=curves_of(scored, outcomes, model.decision))
    return replace(model, report=report, intervals=intervals)


def _from_earlier_rows(model: Trained, data: Dataset, held_out: HeldOut, rows: Ints) -> Baseline:
    """The baseline of these rows, if it may know no more than each fold's model did."""
    by_median, guesses, spans = model.baseline.by_median, np.zeros(data.rows), np.zeros(data.rows, np.intp)
    for at, fold in enumerate(held_out.folds):
        earlier = data.take(np.flatnonzero(fold.train), columns=slice(0))
        guesses[fold.held_out], spans[fold.held_out] = Baseline.guess_from(earlier, by_median), at
    return Baseline(guesses[rows], by_median, spans[rows])


def beside_shuffled(model: Trained, train: Dataset, shuffled: HeldOut) -> Trained:
    """With the score that rows held out at random give."""
    rows, outcomes = shuffled.outcomes(train, model.decision)
    if not len(rows):
        return model
    scores: dict[ScoredRows, Scores] = {
        **model.report.scores,
        "shuffled": model.score(train.take(rows, columns=slice(0)), outcomes),
    }
    return replace(model, report=replace(model.report, scores=scores))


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
