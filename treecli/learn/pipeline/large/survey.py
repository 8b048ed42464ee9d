"""The first steps of a large fit: count the rows, and settle the schema and any groups or times on a sample."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from treecli.common.messages import Note, TreecliError, quoted
from treecli.data.checks.suspects import SuspectedScheme
from treecli.data.infer.identifiers import counts_the_rows
from treecli.data.large.size import bytes_on_disk
from treecli.data.large.survey import Survey, Surveyor
from treecli.data.large.table import MAX_ROWS, LargeTable, numbers_of, unheeded
from treecli.data.text.detection import is_free_text
from treecli.data.training import TrainingData, TrainingPlan, training_data
from treecli.io.table import Cells, Table
from treecli.learn.diagnostics.probe import detect_scheme
from treecli.learn.monitor import Monitor
from treecli.learn.out_of_core.hosts import Hosts
from treecli.learn.pipeline.large.limits import needs_memory
from treecli.learn.pipeline.request import FitRequest
from treecli.tasks.inference import read_target

MAX_CLASSES_ON_DISK = 100  # each has a histogram for every node
# The sample's size follows from the table alone, so that the model does not depend on the memory limit.
SAMPLE_ROWS, _LEAST_SAMPLE_ROWS, _SAMPLE_CELLS = 100_000, 5000, 3_000_000
_SAMPLE_BYTES = 80e6  # as the files have them


@dataclass(frozen=True)
class Surveyed:
    table: LargeTable
    cells: Table  # of the sample
    sample: TrainingData
    share: float  # of all rows
    detected: SuspectedScheme | None


def survey(request: FitRequest, table: LargeTable, hosts: Hosts, monitor: Monitor, note: Note) -> Surveyed:
    options = request.options
    with table.open(note) as source:
        plan = TrainingPlan.of(source.header, request.reading, request.columns, request.task, request.detects_scheme)
        wanted = source.for_training(plan.request, None if plan.task else plan.roles.target)
    with monitor.stage("Counting the rows", len(table.files)):
        table = replace(table, counts=hosts.read(partial(_count, table), table.files))
    if table.rows > MAX_ROWS:
        raise TreecliError(f"{source.header.source} has {table.rows:,} rows; the limit is {MAX_ROWS:,}.")
    share = min(_sample_rows(table, len(wanted.columns)) / table.rows, 1.0)
    with monitor.stage("Sampling the rows", table.rows):
        surveyor = Surveyor(table, wanted, plan.roles.target, bool(plan.task), share, options.seed, plan.finds_suspects)
        found: Survey = hosts.read(surveyor, range(table.rows))
        plan = _without_unfit(plan, cells := found.sampled_table())
        sample = training_data(cells, plan, read_target, note, note_rows=unheeded)
        if texts := sample.schema.text_columns:
            raise needs_memory(request, f"The free text in {quoted(sample.schema.features[texts[0]].name)}")
        if len(sample.schema.classes) > MAX_CLASSES_ON_DISK:
            raise needs_memory(request, f"A target of over {MAX_CLASSES_ON_DISK} classes")
        detected = detect_scheme(sample.dataset, sample.suspects, options.seed) if sample.suspects else None
        if share < 1 and not (detected and detected.is_named) and (people := found.people_table()):
            detected = _among_people(people, plan, options.seed) or detected
    return Surveyed(table, cells, replace(sample, suspects=[]), share, detected)


def _count(table: LargeTable, files: range, advance: Callable[[int], None], note: Note) -> list[int]:
    def rows_in(file: int) -> int:
        rows = 0
        for count in table.block_sizes(source, file):
            rows += count
            advance(0)
        advance(1)
        return rows

    with table.open(note) as source:
        return list(map(rows_in, files))


def _sample_rows(table: LargeTable, columns: int) -> float:
    """Long text cuts it by halves, so that a few bytes more or less in the files change nothing."""
    rows, a_row = min(SAMPLE_ROWS, max(_SAMPLE_CELLS / columns, _LEAST_SAMPLE_ROWS)), bytes_on_disk(table) / table.rows
    while rows * a_row > _SAMPLE_BYTES and rows >= 2 * _LEAST_SAMPLE_ROWS:
        rows /= 2
    return rows


def _without_unfit(plan: TrainingPlan, cells: Table) -> TrainingPlan:
    """Leave out free text, and any column that counts the rows, which a sample's gaps would hide."""
    roles, numbers, unfit = plan.roles, numbers_of(cells), dict[str, str]()
    for name in roles.candidates:
        column = cells.columns[name]
        if name in roles.insisted or len(roles.candidates) - len(unfit) == 1:
            continue
        if isinstance(column, np.ndarray) and counts_the_rows(column - numbers + np.arange(cells.rows)):
            unfit[name] = "it counts the rows"
        elif (
            isinstance(column, Cells)
            and name not in roles.categorical
            and is_free_text(name, column, plan.options.markers)
        ):
            unfit[name] = "it is free text, which needs the whole table in memory"
    candidates = [name for name in roles.candidates if name not in unfit]
    return replace(plan, roles=replace(roles, candidates=candidates, unfit=roles.unfit | unfit))


def _among_people(cells: Table, plan: TrainingPlan, seed: int) -> SuspectedScheme | None:
    """Groups that flatter a score, judged on all the rows of some people. A plain sample has few rows of anyone."""
    try:
        rows = training_data(cells, plan, read_target, unheeded)
    except TreecliError:  # so few rows need not make a table to learn from
        return None
    return detect_scheme(rows.dataset, [one for one in rows.suspects if one.is_named], seed)
