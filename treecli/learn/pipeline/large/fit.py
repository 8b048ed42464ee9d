"""A whole fit of a table that does not fit in memory: survey, spill, learn, score and assemble.

The last two are the usual steps, on the rows that were kept in memory.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np

from treecli.common.arrays import Floats
from treecli.common.memory import trim_heap
from treecli.common.messages import Note, spell
from treecli.common.sizes import size_text
from treecli.data.encode import as_dataset
from treecli.data.large.encoding import RowEncoding
from treecli.data.large.holdout import Role
from treecli.data.large.table import LargeTable
from treecli.learn.cluster import Cluster
from treecli.learn.diagnostics.importance import HeldOutGains
from treecli.learn.diagnostics.refits import Validated
from treecli.learn.monitor import Monitor
from treecli.learn.out_of_core.hosts import Hosts, ThisMachine
from treecli.learn.out_of_core.learner import ALL_ROLES, BlockLearner, SpilledRows
from treecli.learn.out_of_core.remote import Workers
from treecli.learn.pipeline.assemble import FitOutcome, assemble
from treecli.learn.pipeline.large.limits import check_can_spill, table_of
from treecli.learn.pipeline.large.spill import spill
from treecli.learn.pipeline.large.survey import survey
from treecli.learn.pipeline.learn import Training, context_of
from treecli.learn.pipeline.record import unscored_model
from treecli.learn.pipeline.request import FitRequest
from treecli.learn.pipeline.score import score
from treecli.learn.validation.nested_split import Fold, HeldOut
from treecli.model.ensemble import Ensemble
from treecli.model.fingerprints import Fingerprints
from treecli.model.report import OutOfCore
from treecli.model.settings import DEFAULT_FOLDS

_LEAST_MEMORY = 400e6  # that such a fit is known to keep within


def fit_out_of_core(request: FitRequest, cluster: Cluster | None, monitor: Monitor, note: Note) -> FitOutcome:
    check_can_spill(request)
    note = cache(note)  # each pass meets the same things
    if request.memory < _LEAST_MEMORY:
        note(f"A fit may take up to {size_text(_LEAST_MEMORY)} however little of the table it holds.")
    if request.options.cv not in (0, DEFAULT_FOLDS):
        note(f"The table does not fit in memory, so one set of rows is held out, whatever {spell('cv')} says.")
    table, hosts = _placed(request, cluster, monitor, note)
    surveyed = survey(request, table, hosts, monitor, note)
    context = context_of(request, surveyed.sample, surveyed.sample.dataset, cluster, monitor)
    config = request.config.resolved(context)
    context.objective.check(context.data)
    spilled = spill(request, surveyed, learner := config.block_learner(context), context, hosts, note)
    rows, split, encoding = spilled.rows, spilled.split, spilled.encoding
    context = replace(context, data=split.train, decision=rows.decision)
    del surveyed
    trim_heap()
    validated, on_disk = _learn(learner, rows)
    count, baseline = rows.count(ALL_ROLES), rows.stand_in(ALL_ROLES).mean_output()
    model = unscored_model(request, split, config, context, validated)
    training = Training(model.reporting(rows=count, baseline=baseline, out_of_core=on_disk), validated, None)
    with monitor.stage("Scoring"):
        model = score(request, split, training, note)

    def fingerprints_by(features: list[int]) -> Fingerprints:
        with monitor.stage("Taking the rows' fingerprints", encoding.table.rows):
            hashes = hosts.read(partial(_hashes, encoding, features, count), range(encoding.table.rows))
        return Fingerprints.of_hashes(hashes, features, count)

    return assemble(request, split, training, model, fingerprints_by)


def _placed(request: FitRequest, cluster: Cluster | None, monitor: Monitor, note: Note) -> tuple[LargeTable, Hosts]:
    table = table_of(request)
    if cluster and Workers.can_read(cluster, paths := table.paths):
        return replace(table, data=paths), Workers(cluster, monitor, note)
    if cluster:
        note("The workers cannot all open the table's files, so it is read and kept on this machine.")
    return table, ThisMachine(request.options.jobs, request.memory, monitor, note)


def _learn(learner: BlockLearner, rows: SpilledRows) -> tuple[Validated, OutOfCore]:
    trial, finish, rows_a_tree = learner.attempt(rows)
    held_out = _held_out(trial, rows) if trial and (rows.roles == Role.SCORE).any() else None
    gains = None
    if trial and not trial.is_single_tree:
        unseen = rows.pool.take(np.flatnonzero(rows.roles))
        (gains := HeldOutGains(unseen, by_medians=False)).add(trial, np.ones(unseen.rows, bool))
        del unseen
    del trial
    result = finish()
    used = result.ensemble.trees.used_features(rows.pool.feature_count)
    importances = gains.shares(used) if gains else None
    return Validated(replace(result, held_out=held_out), importances=importances), OutOfCore(rows_a_tree)


def _held_out(trial: Ensemble, rows: SpilledRows) -> HeldOut:
    fold, pool = Fold(rows.roles == Role.TRAIN, rows.roles == Role.SCORE), rows.pool
    scored = np.concatenate([part for _, part in trial.predict_in_slices(pool.features.take(fold.rows))])

    def outputs_of(wanted: slice) -> Floats:
        outputs = np.full((wanted.stop - wanted.start, pool.output_count), np.nan)
        outputs[fold.held_out[wanted]] = scored[slice(*fold.rows.searchsorted([wanted.start, wanted.stop]))]
        return outputs

    return HeldOut("cv", outputs_of, [fold], pool)


def _hashes(
    encoding: RowEncoding, features: list[int], count: int, rows: range, advance: Callable[[int], None], note: Note
) -> Counter[int]:
    found = Counter[int]()
    for block in encoding.blocks(rows, advance, note, used=features):
        learned = block if block.roles.max() <= ALL_ROLES else block.take(block.roles <= ALL_ROLES)
        data = as_dataset(encoding.schema, learned.values, learned.targets, learned.weights)
        found.update(Fingerprints.hashes_in(data, features, count))
    return found
