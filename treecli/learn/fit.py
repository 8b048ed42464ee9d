"""The whole recipe: read the table, set any test rows aside, learn, and score.

`given` are the options as the user gave them, and `options` the same with their defaults filled in.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from treecli.data.dataset import Dataset
from treecli.data.date_parts import note_if_no_dates
from treecli.data.labelled import LabelledInAdvance
from treecli.data.options import ColumnOptions
from treecli.data.roles import DIRECTION_NAMES
from treecli.data.schema import Schema
from treecli.data.training import TrainingData, read_training_data
from treecli.errors import UsageError
from treecli.io.options import ReadOptions
from treecli.io.source import Data, check_readable
from treecli.learn.assess import assessed, beside_greedy
from treecli.learn.cluster import connect
from treecli.learn.cross_validator import CrossValidator, Sampling
from treecli.learn.factory import learner_for
from treecli.learn.leak import note_leak
from treecli.learn.learner import HeldOut, Learned, Learner
from treecli.learn.lookahead.learner import LookaheadLearner
from treecli.learn.monitor import Monitor, Progress
from treecli.learn.monotonic import monotonic_cst
from treecli.learn.options import Options
from treecli.learn.ranked import rank
from treecli.learn.repeats import note_copies_of_training, note_repeats
from treecli.model.decision import Decision, DecisionOptions
from treecli.model.model import Trained
from treecli.model.report import Report
from treecli.model.scores import Scores
from treecli.options import spell
from treecli.words import Note, counted


@dataclass(frozen=True)
class Fitted:
    """The model, and what a summary should say was decided for the user."""

    model: Trained
    chose_settings: bool  # they came from the data
    guessed_task: bool  # it was inferred from whole numbers, and so might be the other
    held_out: HeldOut | None


def fit(
    source: Data,
    reading: ReadOptions,
    columns: ColumnOptions,
    given: Options,
    deciding: DecisionOptions,
    test: Data | None,
    note: Note,
    progress: Progress | None = None,
    sampling: Sampling | None = None,
    own_cv: bool = False,
) -> Fitted:
    """A caller with its `own_cv` gets no advice on holding rows out, and no intervals."""
    _check_test(test, given, reading)
    monitor, sampling = Monitor(progress), sampling or Sampling()
    asked_for_parts, columns = columns.date_parts, replace(columns, date_parts=given.date_parts)
    may_advise = bool(given.cv or given.test_size) and not own_cv
    with connect(given.scheduler) as cluster:  # first, so that a wrong address costs no wait for the table
        with monitor.stage("Reading the table"):
            table = read_training_data(source, reading, columns, given.task, given.jobs, note, may_advise)
            ranked, test_rows = _set_test_rows_aside(_ranked_if_needed(table.dataset, given), given)
            test_file = None if test is None else LabelledInAdvance(test, table.schema, table.parted_by, reading, note)
            table = replace(table, parted_by=None)  # every group's name would stay in memory through training
        usual = Decision.usual(ranked.mean_output())
        decision = usual.overridden(deciding, table.schema, reweighted=given.class_weight is not None)
        directions = monotonic_cst(table.roles.directions, table.schema, deciding)
        if asked_for_parts:
            note_if_no_dates(table.schema.features, note)
        has_test = test is not None or test_rows is not None
        options = _resolved(given, table.schema.task, ranked, has_test, note)
        advises = may_advise and options.holds_rows_out(has_test)
        ids = note_repeats(table.repeated_ids, ranked, note) if advises else ()
        learner = learner_for(options, ranked, monitor, cluster, sampling, directions)
        if test_file and test_file.faults:
            _try_faulty_columns(test_file, learner, ranked, note)
        validate = options.cv > 0 and not has_test
        learned = learner.learn(ranked, validate)
        greedy = learner.greedy.learn(ranked, validate) if isinstance(learner, LookaheadLearner) else None

    with monitor.stage("Scoring"):
        note_leak(ranked, learned.ensemble, table.schema, ids, note)
        train_rows = ranked.unranked()
        del ranked  # the ranks make room for scoring and saving
        report = _report(table, train_rows, options, learned, decision)
        model = Trained(_with_latest(table, train_rows), learned.ensemble, report, decision)
        if test_file:
            test_rows = test_file.dataset(model.used_features, note)
            if options.group_duplicates:
                note_copies_of_training(train_rows, test_rows, note)
        if given.cv > 0 or has_test:
            model = assessed(model, train_rows, learned.held_out, test_rows, given.jobs, with_intervals=not own_cv)
        if greedy:
            asked = greedy.ensemble.trees.used_features(train_rows.feature_count)
            can_score = bool(model.report.held_out) and not (test_file and test_file.faults.keys() & asked)
            model = beside_greedy(model, learned.optimal, greedy, train_rows, test_rows, can_score)
    guessed_task = given.task is None and table.has_whole_number_target
    return Fitted(model, chose_settings=learned.chose_settings, guessed_task=guessed_task, held_out=learned.held_out)


def _check_test(test: Data | None, options: Options, reading: ReadOptions) -> None:
    if test is not None:
        if options.test_size:
            raise UsageError(f"Give {spell('test')} or {spell('test_size')}, not both.")
        check_readable(test, reading)


def _try_faulty_columns(test: LabelledInAdvance, learner: Learner, data: Dataset, note: Note) -> None:
    """Test rows may lack a column that no question asks about. Fail at once if a question is sure to."""
    test.require(learner.sure_features(data))
    note(f"{next(iter(test.faults.values()))} The fit will fail if the model turns out to use that column.")


def _ranked_if_needed(data: Dataset, options: Options) -> Dataset:
    """A booster has bins of its own, and wants ranks only to deal the rows."""
    return data if options.model == "boost" and not (options.cv or options.test_size) else rank(data, options.jobs)


def _set_test_rows_aside(data: Dataset, options: Options) -> tuple[Dataset, Dataset | None]:
    if not options.test_size:
        return data, None
    train, test = CrossValidator(seed=options.seed).hold_out(data, options.test_size)
    return data.take(np.flatnonzero(train)), data.unranked().take(np.flatnonzero(test))


def _resolved(given: Options, task: str, data: Dataset, has_test: bool, note: Note) -> Options:
    """With no more folds than the rows allow, and nothing left to choose if none can be held out."""
    cv = CrossValidator()
    most = cv.most_folds(data)
    options = given.resolved(task, data.rows if most else 0, data.feature_count)
    if options.cv <= most:
        return options
    units = cv.units(data)
    if options.prune or not (has_test or (options.model == "forest" and cv.trusts_out_of_bag(data))):
        note(f"With {units}, cross-validation has {counted(most, 'fold') if most else 'no folds'}, not {options.cv}.")
        return options.with_folds(most)
    if options.group is not None or options.group_duplicates or options.time is not None:
        note(f"With only {units} to train on, the held-out score is a rough one.")
    return options


def _with_latest(table: TrainingData, data: Dataset) -> Schema:
    """Where each date ends, and the time column if it is a number, in the rows that were trained on."""
    features = list(table.schema.features)
    for at, column in enumerate(features):
        is_time = column.kind == "date" or (column.kind == "numeric" and column.name == table.roles.time)
        if is_time and np.isfinite(latest := np.fmax.reduce(data.values[at])):
            features[at] = replace(column, latest=float(latest))
    return replace(table.schema, features=features)


def _report(
    table: TrainingData, data: Dataset, options: Options, learned: Learned, decision: Decision
) -> Report[Scores]:
    roles = table.roles
    settings = replace(options.settings(), weight=roles.weight, group=roles.group, time=roles.time)
    for sign, option in DIRECTION_NAMES.items():
        columns: Any = [name for name, own in roles.directions.items() if own == sign] or None
        settings = replace(settings, **{option: columns})
    if roles.directions and decision.positive is not None:
        settings = replace(settings, monotonic_class=table.schema.classes[decision.positive])
    settings = replace(settings, **learned.settings, cv=(learned.held_out and learned.held_out.folds) or settings.cv)
    return Report(
        data.rows, settings, table.left_out, data.mean_output(), pruning=learned.pruning, candidates=learned.candidates
    )
