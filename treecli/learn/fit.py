"""The whole recipe: read the table, set any test rows aside, learn, and score.

`given` are the options as the user gave them, and `options` the same with their defaults filled in.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from treecli.data.dataset import Dataset
from treecli.data.date_parts import note_if_no_dates
from treecli.data.labelled import LabelledInAdvance
from treecli.data.odd_targets import check_odd_targets
from treecli.data.options import ColumnOptions
from treecli.data.roles import DIRECTION_NAMES
from treecli.data.schema import Schema
from treecli.data.suspects import Suspect
from treecli.data.training import TrainingData, read_training_data
from treecli.errors import UsageError
from treecli.io.options import ReadOptions
from treecli.io.source import Data, check_readable
from treecli.learn.assess import assessed, beside_greedy, beside_shuffled
from treecli.learn.cluster import connect
from treecli.learn.cross_validator import CrossValidator, Sampling
from treecli.learn.factory import learner_for
from treecli.learn.leak import find_leaks
from treecli.learn.learner import HeldOut, Learner
from treecli.learn.lookahead.learner import LookaheadLearner
from treecli.learn.monitor import Monitor, Progress
from treecli.learn.monotonic import monotonic_cst
from treecli.learn.options import Options
from treecli.learn.overlaps import copies_across_groups, overlaps
from treecli.learn.probe import worst_suspect
from treecli.learn.ranked import rank
from treecli.learn.validation import Validated, validated
from treecli.model.decision import Decision, DecisionOptions
from treecli.model.fingerprints import MOST_FEATURES, Fingerprints
from treecli.model.model import Trained
from treecli.model.report import Doubt, Found, Report
from treecli.model.scores import Baseline, Scores
from treecli.options import spell
from treecli.words import Note, counted


@dataclass(frozen=True)
class Fitted:
    """The model, and what a summary should say was decided for the user."""

    model: Trained
    chosen: list[str]  # the settings that came from held-out loss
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
    as_given: bool = False,
) -> Fitted:
    """A scikit-learn estimator takes its table `as_given`: nothing in it is doubted, and it gets no intervals."""
    _check_test(test, given, reading)
    monitor, sampling = Monitor(progress), sampling or Sampling()
    asked_for_parts, columns = columns.date_parts, replace(columns, date_parts=given.date_parts)
    probes = given.leaves_scheme_open and test is None and not as_given
    with connect(given.scheduler) as cluster:  # first, so that a wrong address costs no wait for the table
        with monitor.stage("Reading the table"):
            table = read_training_data(source, reading, columns, given.task, given.jobs, note, probes, as_given)
            if not as_given:
                check_odd_targets(table, criterion_given=given.criterion is not None)
            suspect = worst_suspect(table.dataset, table.suspects, given.seed)
            parted, test_rows = _set_test_rows_aside(_ranked_if_needed(table.dataset, given), suspect, given)
            ranked = replace(parted, groups=None, times=None) if suspect else parted  # it changes only the scores
            test_file = None if test is None else LabelledInAdvance(test, table.schema, table.parted_by, reading, note)
            table = replace(table, parted_by=None, suspects=[])  # they would stay in memory through training
        decision = _decision(ranked, table.schema, given, deciding)
        directions = monotonic_cst(table.roles.directions, table.schema, deciding)
        if asked_for_parts:
            note_if_no_dates(table.schema.features, note)
        has_test = test is not None or test_rows is not None
        options = _resolved(given, table.schema.task, ranked, has_test, note)
        learner = learner_for(options, ranked, monitor, cluster, sampling, directions, decision)
        if test_file and test_file.faults:
            _try_faulty_columns(test_file, learner, ranked, note)
        validate, greedy = options.cv > 0 and not has_test, None
        checks = options.with_folds(0) if as_given else options
        result = validated(learner.learn(ranked, validate), parted, checks, bool(suspect), monitor)
        if isinstance(learner, LookaheadLearner):
            greedy = validated(learner.greedy.learn(ranked, validate), parted, checks, bool(suspect), monitor).learned

    with monitor.stage("Scoring"):
        learned = result.learned
        doubts = [] if as_given else list(find_leaks(parted, learned.ensemble, table.schema))
        doubts += copies_across_groups(parted, options)
        train_rows = parted.unranked()
        del ranked, parted  # the ranks make room for scoring and saving
        report = _report(table, train_rows, options, result, decision, suspect)
        model = Trained(_with_latest(table, train_rows), learned.ensemble, report, decision)
        if test_file:
            test_rows = test_file.dataset(model.used_features, note)
            doubts += overlaps(test_file, train_rows, test_rows, report.options)
        if given.cv > 0 or has_test:
            model = assessed(model, train_rows, learned.held_out, test_rows, given.jobs, with_intervals=not as_given)
        if result.shuffled:
            model = beside_shuffled(model, train_rows, result.shuffled)
        if greedy:
            asked = greedy.ensemble.trees.used_features(train_rows.feature_count)
            can_score = bool(model.report.held_out) and not (test_file and test_file.faults.keys() & asked)
            model = beside_greedy(model, learned.optimal, greedy, train_rows, test_rows, can_score)
        model = _finished(model, train_rows, doubts)
    chosen = [name for name in learned.settings if learned.chose_settings and getattr(given, name) is None]
    return Fitted(model, chosen, given.task is None and table.has_whole_number_target, learned.held_out)


def _decision(data: Dataset, schema: Schema, options: Options, given: DecisionOptions) -> Decision:
    usual, balances = Decision.usual(data.mean_output()), options.class_weight is not None
    if balances and options.voting != "hard":  # votes are cast with the weights already
        usual = replace(usual, class_weights=tuple(data.class_weights().tolist()))
    return usual.overridden(given, schema, reweighted=balances and not usual.class_weights)


def _finished(model: Trained, train: Dataset, doubts: list[Doubt]) -> Trained:
    """With its warnings and fingerprints, and without the cells that it has no use for."""
    splits = np.bincount(model.ensemble.trees[0].split_features, minlength=train.feature_count)
    telling = sorted(model.used_features, key=lambda at: -splits[at])[:MOST_FEATURES]
    report = replace(model.report, warnings=doubts, fingerprints=Fingerprints.of(train, sorted(telling)))
    return replace(model, report=report, schema=model.schema.keeping_only_needed(model.used_features))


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


def _set_test_rows_aside(data: Dataset, suspect: Suspect | None, options: Options) -> tuple[Dataset, Dataset | None]:
    data = suspect.applied(data) if suspect else data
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
    table: TrainingData, data: Dataset, options: Options, result: Validated, decision: Decision, suspect: Suspect | None
) -> Report[Scores]:
    roles, learned = table.roles, result.learned
    settings = replace(options.settings(), weight=roles.weight, group=roles.group, time=roles.time)
    for sign, option in DIRECTION_NAMES.items():
        columns: Any = [name for name, own in roles.directions.items() if own == sign] or None
        settings = replace(settings, **{option: columns})
    if roles.directions and decision.positive is not None:
        settings = replace(settings, monotonic_class=table.schema.classes[decision.positive])
    folds = len(learned.held_out.folds) if learned.held_out else 0
    own_folds = len(result.shuffled.folds) if result.shuffled and learned.held_out else folds
    return Report(
        data.rows,
        replace(settings, **learned.settings, cv=own_folds or settings.cv),
        table.left_out,
        data.mean_output(),
        pruning=learned.pruning,
        candidates=learned.candidates,
        median=Baseline.guess_from(data, by_median=True) if options.criterion == "absolute_error" else None,
        found=Found(suspect.by, suspect.column, folds) if suspect else None,
        importances=result.importances,
    )
