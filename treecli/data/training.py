"""From a source to a schema and the Dataset to train on."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from treecli.common.arrays import Floats
from treecli.common.messages import Note, TreecliError, quoted, some, spell
from treecli.data.checks.odd_rows import without_odd_rows
from treecli.data.checks.sentinels import note_sentinels
from treecli.data.checks.spellings import note_spellings
from treecli.data.checks.suspects import SuspectedScheme, find_suspects
from treecli.data.companions import companion_kind
from treecli.data.dataset import Dataset
from treecli.data.derived.registry import derive_features
from treecli.data.derived.terms import Term
from treecli.data.encode import Encoder, as_dataset, stacked
from treecli.data.feature_matrix import FeatureMatrix
from treecli.data.grouping import Groups, Times, read_groups, read_times, with_duplicates
from treecli.data.infer.cell_format import cell_format_of
from treecli.data.infer.features import ColumnReader
from treecli.data.infer.identifiers import counts_the_rows
from treecli.data.infer.kinds import KindFinder
from treecli.data.options import ColumnOptions
from treecli.data.roles import Roles, assign_roles
from treecli.data.schema import Column, Schema
from treecli.data.target import Target, check_weights, note_rows_without_target, typed_labels
from treecli.data.term_matrix import TermMatrix
from treecli.data.text.matching import TermMatcher
from treecli.data.text.vocabulary import choose_terms
from treecli.io.column_names import Header
from treecli.io.options import Data, ReadOptions
from treecli.io.source import open_source
from treecli.io.table import Cells, ColumnRequest, SourceHints, Table

TargetReader = Callable[[ColumnReader, str | None], Target]  # given the name of any task that was asked for


@dataclass(frozen=True)
class TrainingData:
    schema: Schema
    dataset: Dataset
    left_out: dict[str, str]  # column: reason, in file order
    roles: Roles
    grouping: Groups | Times | None
    suspects: list[SuspectedScheme]
    places: Table  # with no columns, to say where a row was
    stands_for: Floats | None = None  # if it is a sample: about how many rows each does


@dataclass(frozen=True)
class TrainingPlan:
    """What a table's header and the options settle, before any row is read.

    To find suspects it also reads columns that the user left out, which takes time. If the table is taken `as_given`,
    no column of numbers becomes categories or dates, and no row is left out for being a total.
    """

    names: list[str]  # of all the columns
    roles: Roles
    task: str | None
    request: ColumnRequest
    reading: ReadOptions
    options: ColumnOptions
    finds_suspects: bool
    as_given: bool

    @staticmethod
    def of(
        header: Header,
        reading: ReadOptions,
        options: ColumnOptions,
        task: str | None,
        finds_suspects: bool,
        as_given: bool = False,
    ) -> "TrainingPlan":
        roles = assign_roles(header, options, finds_suspects)
        if as_given:
            roles = replace(roles, ordered=set(roles.candidates), never_dates=set(roles.candidates))
        if roles.target in roles.categorical:
            task = task or "classification"
        texts = roles.categorical | roles.text | ({roles.target} if task == "classification" else set())
        texts |= {roles.companion} if roles.companion and options.event is not None else set()
        columns = [*roles.needed, *roles.watched]
        request = ColumnRequest(columns, texts=texts, markers=options.markers, optional=roles.watched)
        return TrainingPlan(header.names, roles, task, request, reading, options, finds_suspects, as_given)


def read_training_data(
    data: Data,
    reading: ReadOptions,
    options: ColumnOptions,
    task: str | None,
    read_target: TargetReader,
    jobs: int | None,
    note: Note,
    finds_suspects: bool = False,
    as_given: bool = False,
) -> TrainingData:
    with open_source(data, reading, SourceHints([options.target], training=True, every_row=as_given), note) as source:
        plan = TrainingPlan.of(source.header, reading, options, task, finds_suspects, as_given)
        table = source.read_for_training(plan.request, plan.roles.target, jobs)
    return training_data(
        table if as_given else without_odd_rows(table, plan.roles.needed, note), plan, read_target, note
    )


def training_data(
    table: Table, plan: TrainingPlan, read_target: TargetReader, note: Note, note_rows: Note | None = None
) -> TrainingData:
    """Settle the target and the rows to keep, and then turn the other columns into features.

    Notes that count rows go to `note_rows`, if that is given.
    """
    roles, reading, options, markers = plan.roles, plan.reading, plan.options, plan.options.markers
    encoder, note_rows = Encoder(markers, reading), note_rows or note
    watched, table = table.only(roles.watched), table.only(roles.needed)
    if not table.rows:
        raise TreecliError(f"{table.source} has a header but no data rows.")
    whole_table = table

    def reader_of(rows: Table) -> ColumnReader:
        kinds = KindFinder(rows, markers, reading, note, roles.time)
        return ColumnReader(rows, roles, kinds, encoder, options.case_sensitive)

    reader, weight, weights = reader_of(table), None, np.ones(table.rows)
    if roles.weight:
        weight, weights = reader.numbers(roles.weight, "Weights")
        if not weights.any():
            raise TreecliError(f"{table.source}: every weight in {quoted(roles.weight)} is 0.")
        reader, weights = reader_of(table := table.take(weights != 0)), weights[weights != 0]
    task, target, targets = read_target(reader, plan.task)
    labels = typed_labels(table.tallies.get(roles.target, table.columns[roles.target]), target)
    note_rows_without_target(table, roles.target, target, np.isnan(targets), note_rows)
    note_spellings(target, table, markers, note, is_target=True)
    companion = companion_kind(task).learned(reader, options.positive)
    beside = companion.read(table, encoder, roles.target, targets)
    kept = companion.usable(table, targets, beside, note_rows)
    companion.check_learnable(table, roles.target, targets, beside)
    if roles.weight:
        check_weights(table, roles.weight, weights, kept)
    if not kept.all():
        reader, targets, weights = reader_of(table := table.take(kept)), targets[kept], weights[kept]

    kinds = reader.kinds
    groups = read_groups(table, roles.group, kinds, encoder, options.case_sensitive, note_rows) if roles.group else None
    times = (
        read_times(table, roles.time, kinds, encoder, roles.time in roles.numeric, note_rows) if roles.time else None
    )
    features, values, reasons = _read_features(reader, whole_table, options, note)
    terms, matrix = _read_terms(table, features, values)
    schema = Schema(
        [*features, *terms], target, markers, labels, task, weight, reads_as_shown=True, companion=companion.column
    )
    dataset = as_dataset(schema, FeatureMatrix(stacked(values), matrix), targets, weights)
    dataset = companion.applied(dataset, beside[kept]).with_safe_weights()
    dataset = replace(dataset, groups=groups.numbered() if groups else None, times=times.filled() if times else None)
    if options.group_duplicates:
        dataset = replace(dataset, groups=with_duplicates(dataset.groups, dataset.values, table.source))
    note_sentinels(schema, dataset, note)
    suspects = []
    if plan.finds_suspects:
        watched = watched.take(np.isin(watched.lines, table.lines)) if watched.rows > table.rows else watched
        looked_at = replace(table, columns=table.only(roles.candidates).columns | watched.columns)
        suspects = find_suspects(looked_at, schema, dataset, encoder, options.case_sensitive)
    left_out = {name: reasons[name] for name in plan.names if name in reasons}
    return TrainingData(schema, dataset, left_out, roles, groups or times, suspects, table.only([]))


def _read_features(
    reader: ColumnReader, whole_table: Table, options: ColumnOptions, note: Note
) -> tuple[list[Column], list[Floats], dict[str, str]]:
    """The dense features with derived ones last, their values, and the reason for each column that is left out."""
    table, roles, markers = reader.table, reader.roles, reader.encoder.markers
    features: list[Column] = []
    values, reasons, sources = [], dict(roles.unfit), {}
    for name in roles.candidates:
        automatic = name not in roles.insisted and len(roles.candidates) > 1
        found = reader.as_text(name) or reader.read(name, automatic)
        if automatic and table is not whole_table and _counted_all_rows(whole_table, name):
            found = "it counts the rows"
        if isinstance(found, str):
            reasons[name] = found
            continue
        column, source = found[0], reader.encoder.source(table, name, *found)
        column.cell_format = cell_format_of(column, table, source, markers)
        if name not in roles.directions:  # through a derived feature, a prediction could go up and down as it rises
            sources[len(features)] = source
        features.append(column)
        values.append(source.values)
        note_spellings(column, table, markers, note)
    _note_left_out(reasons, note)
    if not features:
        raise TreecliError(f"{table.source} has no column left to learn from. Name one with {spell('include')}.")
    for column, derived in list(derive_features(features, sources, options.derivations)):
        features.append(column)
        values.append(derived)
    if options.date_parts and not any(column.kind == "date" for column in features):
        note(
            f"No feature was read as a date, so {spell('date_parts')} adds nothing. "
            f"If one is a date, give its form with {spell('date_format')}."
        )
    return features, values, reasons | roles.declined


def _read_terms(table: Table, features: list[Column], values: list[Floats]) -> tuple[list[Column], TermMatrix]:
    """A feature for each term of each text column, and which rows have them."""
    texts = {
        at: cells
        for at, column in enumerate(features)
        if column.kind == "text" and isinstance(cells := table.columns[column.name], Cells)
    }
    terms = [Term(at, text) for at, cells in texts.items() for text in choose_terms(cells, ~np.isnan(values[at]))]
    columns = [Column.derived(term.feature_name(features[term.source].name), term) for term in terms]
    return columns, TermMatcher(terms).matrix(texts, values)


def _counted_all_rows(table: Table, name: str) -> bool:
    """Whether a column was a row counter before rows were left out, which gave it gaps."""
    values = table.columns[name]
    return isinstance(values, np.ndarray) and counts_the_rows(values)


def _note_left_out(reasons: dict[str, str], note: Note) -> None:
    for reason in dict.fromkeys(reasons.values()):
        names = [name for name in reasons if reasons[name] == reason]
        note(
            f"Left out {some(names)}{', each because' if len(names) > 1 else ':'} {reason}. "
            f"{spell('include')} keeps a column."
        )
