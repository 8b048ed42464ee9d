"""The second pass of a large fit: every row to disk as bins, and a few to memory for choosing and scoring."""

from dataclasses import dataclass, replace

import numpy as np

from treecli.common.messages import Note, TreecliError, counted, spell
from treecli.data.dataset import Dataset
from treecli.data.labelled import PreloadedRows
from treecli.data.large.encoding import EncodedRows, RowEncoding
from treecli.data.large.holdout import Role
from treecli.data.large.totals import Totals
from treecli.data.new_rows import count_rows
from treecli.io.source import rereadable
from treecli.learn.config import FitContext
from treecli.learn.out_of_core.hosts import Hosts
from treecli.learn.out_of_core.learner import ALL_ROLES, BlockLearner, SpilledRows
from treecli.learn.out_of_core.shard import ShardPlan
from treecli.learn.out_of_core.shards import Shards
from treecli.learn.pipeline.large.hold_out import hold_out, roles_needed
from treecli.learn.pipeline.large.survey import Surveyed
from treecli.learn.pipeline.learn import decision_of
from treecli.learn.pipeline.request import FitRequest
from treecli.learn.pipeline.split import SplitRows
from treecli.tasks import task_of

_LEAST_HELD_OUT = 10
_TEST_CELLS = 6_000_000  # of a test file, that are kept to score on


@dataclass(frozen=True)
class Spilled:
    encoding: RowEncoding
    rows: SpilledRows
    split: SplitRows  # whose training rows are a sample


def spill(
    request: FitRequest, surveyed: Surveyed, learner: BlockLearner, context: FitContext, hosts: Hosts, note: Note
) -> Spilled:
    table, schema = surveyed.table, surveyed.sample.schema
    test_file = _test_file(request, surveyed, note)
    encoding, picking = hold_out(request, surveyed, roles := roles_needed(request, learner.chooses))
    layout = learner.layout(surveyed.sample.dataset, request.options.jobs)
    with context.monitor.stage("Writing the rows to disk", table.rows):
        shards = Shards(ShardPlan(encoding, layout, picking, range(table.rows)), hosts)
    totals = shards.totals
    totals.note_left_out(surveyed.cells.source, note)
    picked, totals.picked = EncodedRows.joined(totals.picked), []
    if np.bincount(picked.roles, minlength=len(Role))[roles].min() < _LEAST_HELD_OUT:
        raise TreecliError(
            f"{surveyed.cells.source} leaves too few rows to hold out, or to learn from once they are. "
            f"Allow more with {spell('memory_limit')}, so that it fits in memory."
        )
    is_pooled = picked.roles <= ALL_ROLES
    sample = picked.take(is_pooled & picking.in_sample(picked))
    least = _checked_least_target(request, surveyed, encoding, sample, totals, context)
    picked = picking.weighted(picked)
    pooled, test = picked if is_pooled.all() else picked.take(is_pooled), picked.take(~is_pooled)
    pool, train = encoding.dataset(pooled), _with_true_ends(encoding.dataset(sample), totals)
    if surveyed.detected:  # which changes only the scores
        pool = replace(pool, groups=None)
    decision = decision_of(request, totals.stand_in(pool, ALL_ROLES), schema)
    layout = replace(layout, rows=totals.row_count(ALL_ROLES))
    split = SplitRows(
        replace(surveyed.sample, dataset=train),
        train,
        surveyed.detected,
        encoding.dataset(test) if request.options.test_size else None,
        test_file,
        schema,
        np.arange(len(schema.features)),
    )
    return Spilled(encoding, SpilledRows(shards, layout, pool, pooled.roles, least, decision, request.memory), split)


def _test_file(request: FitRequest, surveyed: Surveyed, note: Note) -> PreloadedRows | None:
    if request.test is None:
        return None
    schema, data = surveyed.sample.schema, rereadable(request.test, request.reading)
    rows, most = count_rows(data, schema, [], request.reading), _TEST_CELLS // len(schema.features)
    if rows > most:
        note(f"The score is on about {most:,} of the {counted(rows, 'row')} given to test on, drawn at random.")
    test = PreloadedRows(data, schema, surveyed.sample.grouping, request.reading, note, most / max(rows, most))
    test.note_faults(note)
    return test


def _checked_least_target(
    request: FitRequest,
    surveyed: Surveyed,
    encoding: RowEncoding,
    sample: EncodedRows,
    totals: Totals,
    context: FitContext,
) -> float:
    """The checks on a target are of its ends, so they see the whole table's beside the sample."""
    if not totals.extremes:
        return 0.0
    (ends,) = totals.extremes
    others = np.flatnonzero(~np.isin(sample.numbers, ends.numbers))
    rows = EncodedRows.joined([one._replace(values=one.values[:0]) for one in (ends, sample.take(others))])
    stands_for = np.r_[np.ones(len(ends.numbers)), np.full(len(others), 1 / surveyed.share)]
    order = rows.numbers.argsort()
    data = encoding.dataset(rows := rows.take(order))
    table = replace(surveyed.sample, dataset=data, places=replace(surveyed.sample.places, lines=rows.lines))
    task_of(data).check_target(replace(table, stands_for=stands_for[order]), request.options.criterion is not None)
    context.objective.check(data)
    return float(ends.targets.min())


def _with_true_ends(sample: Dataset, totals: Totals) -> Dataset:
    """Each number's lowest and highest value made the whole table's, which a model records as its range."""
    for at in np.flatnonzero((sample.frequent_counts == 0) & ((~np.isnan(sample.values)).sum(axis=1) > 1)):
        values = sample.values[at]
        values[np.nanargmin(values)] = totals.lows[at]
        values[np.nanargmax(values)] = totals.highs[at]
    return sample
