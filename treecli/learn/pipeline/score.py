"""The fourth step of a fit: score the model on rows that it did not train on, and look for what would flatter it."""

from dataclasses import replace

import numpy as np

from treecli.common.arrays import Ints
from treecli.common.messages import Note
from treecli.data.dataset import Dataset
from treecli.kernel.common.median import median
from treecli.learn.diagnostics.intervals import learn_intervals
from treecli.learn.diagnostics.leak import find_leaks
from treecli.learn.diagnostics.overlaps import copies_across_groups, overlaps
from treecli.learn.diagnostics.profile import learn_profile
from treecli.learn.learner import FitResult
from treecli.learn.pipeline.learn import Training
from treecli.learn.pipeline.request import FitRequest
from treecli.learn.pipeline.split import SplitRows
from treecli.learn.validation.nested_split import HeldOut
from treecli.model.metrics.scores import finite_or_none
from treecli.model.report import Lookahead, ScoredRows
from treecli.model.trained import Trained
from treecli.tasks import task_of
from treecli.tasks.base import Baseline
from treecli.tasks.scoring import score_model


def score(request: FitRequest, rows: SplitRows, training: Training, note: Note) -> Trained:
    model, validated, test = training.model, training.validated, rows.test
    warnings = [] if request.as_given else list(find_leaks(rows.train, model.ensemble, model.schema))
    warnings += copies_across_groups(rows.train, model.report.options)
    rows.drop_ranks()
    train, jobs = rows.train, request.options.jobs
    if rows.test_file:
        test = rows.test_file.dataset(model.used_features, note)
        warnings += overlaps(rows.test_file, train, test, model.report.options)
    outcomes = model.outcomes(train, jobs) if request.options.cv or request.has_test else None
    model = model.reporting(warnings=warnings, profile=learn_profile(model, train, outcomes, jobs))
    if outcomes:
        model = model.reporting(scores={"train": score_model(model, train, outcomes)})
        del outcomes  # which makes room for the held-out ones
        with_intervals = task_of(train).has_intervals and not request.as_given
        model = _with_held_out_scores(model, train, validated.result.held_out, test, jobs, with_intervals)
    if validated.shuffled:
        model = _with_shuffled_score(model, train, validated.shuffled)
    if training.rival:
        model = _with_rival(model, validated.result.optimal, training.rival, rows, test)
    return model


def _with_held_out_scores(
    model: Trained,
    train: Dataset,
    held_out: HeldOut | None,
    test: Dataset | None,
    jobs: int | None,
    with_intervals: bool,
) -> Trained:
    """With the scores, curves and intervals of any rows that were held out."""
    method: ScoredRows
    baseline = intervals = None
    train = (held_out and held_out.data) or train
    if test is not None:
        method, data, rows, outcomes = "test", test, np.arange(test.rows), model.outcomes(test, jobs)
    elif held_out is not None and len((found := held_out.outcomes(train, model.decision))[0]):
        method, data, (rows, outcomes) = held_out.method, train, found
        baseline = None if train.times is None else _baseline_of_earlier_rows(model, train, held_out, rows)
    else:
        return model
    scored = data.take(rows, columns=slice(0))  # a score reads no features
    if with_intervals:
        never_negative = bool(min(train.targets.min(), data.targets.min()) >= 0)
        intervals = learn_intervals(model, data, rows, outcomes.outputs[:, 0], never_negative, jobs)
    scores = {**model.report.scores, method: score_model(model, scored, outcomes, baseline)}
    curves = task_of(data).curves(scored, outcomes, model.decision)
    return replace(model.reporting(scores=scores, curves=curves), intervals=intervals)


def _baseline_of_earlier_rows(model: Trained, data: Dataset, held_out: HeldOut, rows: Ints) -> Baseline:
    """The baseline of these rows, if it may know no more than each fold's model did."""
    guesses, spans = np.zeros(data.rows), np.zeros(data.rows, np.intp)
    for at, fold in enumerate(held_out.folds):
        earlier, spans[fold.held_out] = data.take(np.flatnonzero(fold.train), columns=slice(0)), at
        by_median = model.objective.predicts_median
        guess = median(earlier.targets, earlier.weights) if by_median else task_of(data).guess(earlier.mean_output())
        guesses[fold.held_out] = guess
    return Baseline(guesses[rows], spans[rows])


def _with_shuffled_score(model: Trained, train: Dataset, shuffled: HeldOut) -> Trained:
    rows, outcomes = shuffled.outcomes(train, model.decision)
    if not len(rows):
        return model
    scores = score_model(model, train.take(rows, columns=slice(0)), outcomes)
    return model.reporting(scores={**model.report.scores, "shuffled": scores})


def _with_rival(model: Trained, optimal: bool, rival: FitResult, rows: SplitRows, test: Dataset | None) -> Trained:
    """With what the look-ahead gained over the greedy tree."""
    other, scores = replace(model, ensemble=rival.ensemble, survival=rival.survival), None
    if model.report.held_out and not (rows.test_file and rows.test_file.faults.keys() & other.used_columns):
        other = _with_held_out_scores(other.reporting(scores={}), rows.train, rival.held_out, test, 1, False)
        scores = held_out[1] if (held_out := other.report.held_out) else None
    impurities = model.ensemble.stats().leaf_impurity, rival.ensemble.stats().leaf_impurity
    found = Lookahead(
        optimal, *impurities, finite_or_none(scores.headline) if scores else None, getattr(scores, "auc", None)
    )
    return model.reporting(lookahead=found)
