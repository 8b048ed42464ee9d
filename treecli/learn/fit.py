"""The whole recipe: read the table, set any test rows aside, learn, and score."""

from dataclasses import dataclass, replace

import numpy as np

from treecli.data.dataset import Dataset
from treecli.data.new_rows import read_labelled
from treecli.data.options import ColumnOptions
from treecli.data.training import TrainingData, read_training_data
from treecli.errors import UsageError
from treecli.io.options import ReadOptions
from treecli.io.source import Data, check_readable
from treecli.learn.choice import learner_for
from treecli.learn.cluster import connect
from treecli.learn.cross_validator import CrossValidator
from treecli.learn.leak import leaking_feature
from treecli.learn.learner import HeldOut, Learned
from treecli.learn.monitor import Monitor, Progress
from treecli.learn.options import Options
from treecli.learn.ranked import RankedDataset, rank
from treecli.model.model import Trained
from treecli.model.report import Report, ScoredRows
from treecli.model.scores import Scores
from treecli.options import spell
from treecli.words import Note, counted, quoted


@dataclass(frozen=True)
class Fitted:
    """The model, and what a summary should say was decided for the user."""

    model: Trained
    chose_settings: bool  # a forest's came from the data
    guessed_task: bool  # it was inferred from whole numbers, and so might be the other


def fit(
    source: Data,
    reading: ReadOptions,
    columns: ColumnOptions,
    given: Options,
    test: Data | None,
    note: Note,
    progress: Progress | None = None,
) -> Fitted:
    if test is not None:
        if given.test_size:
            raise UsageError(f"Give {spell('test')} or {spell('test_size')}, not both.")
        check_readable(test, reading)
    validate = given.cv > 0 and test is None and not given.test_size  # test rows take the place of folds
    monitor = Monitor(progress)

    with connect(given.scheduler) as cluster:  # first, so that a wrong address costs no wait for the table
        with monitor.stage("Reading the table"):
            table = read_training_data(source, reading, columns, given.task, given.jobs, note)
            ranked, test_rows = _set_test_rows_aside(rank(table.dataset, given.jobs), given)
        options = given.resolved(table.schema.task, ranked.rows, ranked.feature_count)
        options = _with_possible_folds(options, ranked.rows, validate, note)
        learner = learner_for(options, ranked.feature_count, monitor, cluster)
        learned = learner.learn(ranked, validate and options.cv > 0)

    with monitor.stage("Scoring"):
        if (leak := leaking_feature(ranked, learned.ensemble)) is not None:
            note(
                f"{quoted(table.schema.features[leak].name)} alone predicts the target almost perfectly, which usually "
                f"means a leak. If it is not known before the outcome, leave it out with {spell('ignore')}."
            )
        train_rows = ranked.unranked()
        del ranked  # the ranks make room for scoring and saving
        model = Trained(table.schema, learned.ensemble, _report(table, train_rows, options, learned))
        if test is not None:
            test_rows = read_labelled(test, model.schema, model.used_features, reading, note)
        if given.cv or test_rows:
            scores = _scores(model, train_rows, learned.held_out, test_rows, options.jobs)
            model = replace(model, report=replace(model.report, scores=scores))
    return Fitted(model, learned.tuned is not None, given.task is None and table.has_whole_number_target)


def _set_test_rows_aside(data: RankedDataset, options: Options) -> tuple[RankedDataset, Dataset | None]:
    if not options.test_size:
        return data, None
    train, test = CrossValidator(seed=options.seed).hold_out(data, options.test_size)
    return data.take(np.flatnonzero(train)), data.unranked().take(np.flatnonzero(test))


def _with_possible_folds(options: Options, rows: int, validate: bool, note: Note) -> Options:
    """A tree's folds each need a row. A forest has none: it is scored out of bag."""
    if options.model != "tree" or not (validate or options.prune) or options.cv <= rows:
        return options
    folds = rows if rows > 1 else 0
    note(f"With {counted(rows, 'row')}, cross-validation has {folds or 'no'} folds, not {options.cv}.")
    return replace(options, cv=folds, prune=bool(options.prune and folds))


def _report(table: TrainingData, data: Dataset, options: Options, learned: Learned) -> Report[Scores]:
    settings = replace(options.settings(), weight=table.schema.weight.name if table.schema.weight else None)
    if tuned := learned.tuned:
        settings = replace(settings, max_features=tuned.max_features, min_samples_leaf=tuned.min_samples_leaf)
    return Report(data.rows, settings, table.left_out, data.mean_output(), pruning=learned.pruning)


def _scores(
    model: Trained, train: Dataset, held_out: HeldOut | None, test: Dataset | None, jobs: int | None
) -> dict[ScoredRows, Scores]:
    scores: dict[ScoredRows, Scores] = {"train": model.evaluate(train, jobs=jobs)}
    if test:
        scores["test"] = model.evaluate(test, jobs=jobs)
    elif held_out and held_out.has_output.any():
        rows = np.flatnonzero(held_out.has_output)
        scores[held_out.method] = model.score(train.take(rows, columns=slice(0)), held_out.outputs[rows])
    return scores
