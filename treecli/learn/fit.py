"""The whole recipe: read, rank, hold out, grow, score."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from treecli.arrays import Floats
from treecli.data.new_rows import Labelled, read_labelled
from treecli.data.options import ColumnOptions
from treecli.data.training import TrainingData, read_training_data
from treecli.errors import UsageError
from treecli.io.options import ReadOptions
from treecli.io.source import Data, check_readable
from treecli.learn import cluster
from treecli.learn.folds import hold_out
from treecli.learn.forest import grow_forest, out_of_bag, tree_seeds
from treecli.learn.leak import leaking_feature
from treecli.learn.options import Options
from treecli.learn.ranked import Ranked, rank
from treecli.learn.tune import choose_settings
from treecli.learn.validate import grow_and_validate, training_weights
from treecli.learn.watch import Progress, Watch
from treecli.model.model import Report, Trained
from treecli.options import spell
from treecli.words import Note, counted, quoted


@dataclass(frozen=True)
class Fitted:
    model: Trained
    chose_settings: bool  # whether a forest's settings came from the data
    whole_number_target: bool  # whether the task was inferred from one, and so might be the other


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
    watch = Watch(progress)
    with cluster.connect(given.scheduler) if given.scheduler else nullcontext() as client:
        watch.begin("Reading the table")
        table = read_training_data(source, reading, columns, given.task, given.jobs, note)
        data, weights, test_rows = _training_rows(table, given)
        options = given.resolved(table.schema.task, data.rows, data.features)
        chooses = options.model == "forest" and None in (options.max_features, options.min_samples_leaf)
        wants_held_out = options.cv > 0 and test is None and test_rows is None
        if options.model == "forest":
            model, held_out = _fit_forest(table, data, weights, options, wants_held_out, client, watch)
        else:
            model, held_out = _fit_tree(table, data, weights, options, wants_held_out, note, watch)

    watch.begin("Scoring")
    if (leak := leaking_feature(data, model)) is not None:
        note(
            f"{quoted(model.schema.features[leak].name)} alone predicts the target almost perfectly, which usually "
            f"means a leak. If it is not known before the outcome, leave it out with {spell('ignore')}."
        )
    values, targets = data.values, data.targets
    del data  # the ranks make room for scoring and saving
    if test is not None:
        test_rows = read_labelled(test, model.schema, model.used_features, reading, note)
    scores = {}
    if held_out is not None and (asked := ~np.isnan(held_out[:, 0])).any():
        name = "oob" if options.model == "forest" else "cv"
        scores = {name: model.score(targets[asked], held_out[asked], weights[asked])}
    if test_rows is not None:
        outputs = model.outputs(test_rows.values, options.jobs)
        scores = {"test": model.score(test_rows.targets, outputs, test_rows.weights, test_rows.new_labels)}
    if options.cv or scores:
        scores = {"train": model.score(targets, model.outputs(values, options.jobs), weights), **scores}
    model = replace(model, report=replace(model.report, scores=scores))
    return Fitted(model, chooses, given.task is None and _has_whole_number_target(table))


def _training_rows(table: TrainingData, options: Options) -> tuple[Ranked, Floats, Labelled | None]:
    data, weights = rank(table.schema, table.values, table.targets, options.jobs), table.weights
    if not 1e-30 < weights.max() < 1e30 or weights.min() < 1e-60:  # products of weights must stay within float64
        weights = np.maximum(weights / weights.max(), 1e-60)
    if not options.test_size:
        return data, weights, None
    held = hold_out(data, options.test_size, options.seed)
    test_rows = Labelled(data.values.compress(held, axis=1), data.targets[held], weights[held])
    return data.take(np.flatnonzero(~held)), weights[~held], test_rows


def _report(table: TrainingData, data: Ranked, weights: Floats, options: Options) -> Report:
    if data.class_count:
        baseline = (np.bincount(data.targets.astype(np.intp), weights, data.class_count) / weights.sum()).tolist()
    else:
        baseline = [float(data.targets[0] + np.average(data.targets - data.targets[0], weights=weights))]
    weight = table.schema.weight
    return Report(data.rows, options.stored() | {"weight": weight and weight.name}, table.left_out, baseline)


def _fit_tree(
    table: TrainingData, data: Ranked, weights: Floats, options: Options, scored: bool, note: Note, watch: Watch
) -> tuple[Trained, Floats | None]:
    """The model, and if `scored`, each row's held-out output."""
    folds = options.cv if scored or options.prune else 0
    if folds > data.rows:
        folds = data.rows if data.rows > 1 else 0
        note(f"With {counted(data.rows, 'row')}, cross-validation has {folds or 'no'} folds, not {options.cv}.")
        options = replace(options, cv=folds, prune=bool(options.prune and folds))
    grown = grow_and_validate(data, weights, options, folds, watch)
    model = Trained(table.schema, [grown.tree], replace(_report(table, data, weights, options), pruning=grown.pruning))
    return model, grown.held_out if scored else None


def _fit_forest(
    table: TrainingData, data: Ranked, weights: Floats, options: Options, scored: bool, client: Any, watch: Watch
) -> tuple[Trained, Floats | None]:
    """Like `_fit_tree`. A row that every tree trained on has the output NaN."""
    growing_weights = training_weights(data, weights, options)
    if None in (options.max_features, options.min_samples_leaf):
        options = choose_settings(data, growing_weights, options, watch)
    seeds = tree_seeds(options.seed, options.n_trees or 1)
    watch.begin(f"Growing {counted(len(seeds), 'tree')}", len(seeds))
    if client is None:
        trees = grow_forest(data, growing_weights, options, seeds, watch)
    else:
        trees = cluster.grow_on_cluster(client, data, growing_weights, options, seeds, watch)
    model = Trained(table.schema, trees, _report(table, data, weights, options))
    if not scored:
        return model, None
    watch.begin("Scoring")
    outputs, votes = out_of_bag(data, model.voters, seeds, options.jobs)
    outputs[votes == 0] = np.nan
    return model, outputs


def _has_whole_number_target(table: TrainingData) -> bool:
    if table.schema.classes:
        return table.schema.target.vocabulary.decimal is not None
    return bool((table.targets == np.floor(table.targets)).all())
