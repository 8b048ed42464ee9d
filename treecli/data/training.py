"""From a source to a schema and the Dataset to train on."""

from dataclasses import dataclass, replace

import numpy as np

from treecli.data.dataset import Dataset
from treecli.data.date_parts import date_parts
from treecli.data.encode import Encoder, as_dataset, stacked
from treecli.data.features import FeatureReader
from treecli.data.grouping import Groups, Times, read_groups, read_times, with_duplicates
from treecli.data.identifiers import (
    counts_the_rows,
)
from treecli.data.kinds import KindFinder
from treecli.data.odd_rows import without_odd_rows
from treecli.data.options import ColumnOptions
from treecli.data.roles import Roles, assign_roles
from treecli.data.schema import Schema
from treecli.data.sentinels import note_sentinels
from treecli.data.spellings import note_spellings
from treecli.data.suspects import Suspect, find_suspects
from treecli.data.target import (
    check_weights,
    note_rows_without_target,
    read_numbers,
    read_target,
    typed_labels,
)
from treecli.data.written import how_written
from treecli.errors import TreecliError
from treecli.io.markers import Markers
from treecli.io.options import ReadOptions
from treecli.io.source import Data, open_source
from treecli.io.table import Needs, Request, Table
from treecli.options import spell
from treecli.words import Note, quoted, some


@dataclass(frozen=True)
class TrainingData:
    schema: Schema
    dataset: Dataset
    left_out: dict[str, str]  # column: reason, in file order
    roles: Roles
    parted_by: Groups | Times | None
    suspects: list[Suspect]
    places: Table  # with no columns, to say where a row was

    @property
    def has_whole_number_target(self) -> bool:
        """If so, it could be classes or a quantity."""
        if self.schema.classes:
            return self.schema.target.vocabulary.decimal is not None
        return bool((self.dataset.targets == np.floor(self.dataset.targets)).all())


def read_training_data(
    data: Data,
    reading: ReadOptions,
    options: ColumnOptions,
    task: str | None,
    jobs: int | None,
    note: Note,
    finds_suspects: bool = False,
    numbers_stay: bool = False,
) -> TrainingData:
    """To find suspects it also reads columns that the user left out, which takes time.

    If `numbers_stay`, none is taken for a category or a date, and no row for one of totals.
    """
    markers = Markers([text.strip() for text in options.na], [text.strip() for text in options.not_na])
    encoder = Encoder(markers, reading)
    with open_source(data, reading, Needs([options.target], training=True, every_row=numbers_stay), note) as source:
        header = source.header
        roles = assign_roles(header, options, finds_suspects)
        roles = (
            replace(roles, ordered=set(roles.candidates), never_dates=set(roles.candidates)) if numbers_stay else roles
        )
        if roles.target in roles.categorical:
            task = task or "classification"
        texts = roles.categorical | ({roles.target} if task == "classification" else set())
        request = Request([*roles.needed, *roles.watched], texts=texts, markers=markers, optional=roles.watched)
        table = source.read_for_training(request, roles.target, jobs)
    watched, table = table.only(roles.watched), table.only(roles.needed)
    if not table.rows:
        raise TreecliError(f"{table.source} has a header but no data rows.")
    table = table if numbers_stay else without_odd_rows(table, note)
    whole_table, kinds = table, KindFinder(table, markers, reading, note, roles.time)

    weight, weights = None, np.ones(table.rows)
    if roles.weight:
        weight, weights = read_numbers(table, roles.weight, kinds, encoder, "Weights")
        if not weights.any():
            raise TreecliError(f"{table.source}: every weight in {quoted(roles.weight)} is 0.")
        table, weights = table.take(weights != 0), weights[weights != 0]
        kinds = KindFinder(table, markers, reading, note, roles.time)
    target, targets = read_target(
        table, roles.target, task, roles.target in roles.numeric, kinds, encoder, options.case_sensitive
    )
    labels, kept = typed_labels(table.columns[roles.target], target), ~np.isnan(targets)
    note_rows_without_target(table, roles.target, target, ~kept, note)
    note_spellings(target, table, markers, note, is_target=True)
    if roles.weight:
        check_weights(table, roles.weight, weights, kept)
    if not kept.all():
        table, targets, weights = table.take(kept), targets[kept], weights[kept]
        kinds = KindFinder(table, markers, reading, note, roles.time)

    groups = read_groups(table, roles.group, kinds, encoder, options.case_sensitive, note) if roles.group else None
    times = read_times(table, roles.time, kinds, encoder, roles.time in roles.numeric, note) if roles.time else None

    features, columns, reasons, offsets = [], [], dict(roles.unfit), {}
    reader = FeatureReader(table, roles, kinds, encoder, options.case_sensitive)
    for name in roles.candidates:
        automatic = name not in roles.insisted and len(roles.candidates) > 1
        found = reader.read(name, automatic)
        if automatic and table is not whole_table and _counted_all_rows(whole_table, name):
            found = "it counts the rows"
        if isinstance(found, str):
            reasons[name] = found
        else:
            column, values = found
            if column.kind == "date":
                offsets[name] = encoder.offsets(table, name, column)
            column.written = how_written(column, table, values, markers, offsets.get(name))
            features.append(column)
            columns.append(values)
            note_spellings(column, table, markers, note)
    _note_left_out(reasons, note)
    if not features:
        raise TreecliError(f"{table.source} has no column left to learn from. Name one with {spell('include')}.")
    for part, values in list(date_parts(features, columns, offsets, roles.directions)) if options.date_parts else ():
        features.append(part)
        columns.append(values)
    reasons |= roles.declined
    left_out = {name: reasons[name] for name in header.names if name in reasons}
    schema = Schema(features, target, markers, labels, weight, reads_as_shown=True)
    dataset = as_dataset(schema, stacked(columns), targets, weights).learnable()
    dataset = replace(dataset, groups=groups.numbered() if groups else None, times=times.filled() if times else None)
    if options.group_duplicates:
        dataset = replace(dataset, groups=with_duplicates(dataset.groups, dataset.values, table.source))
    note_sentinels(schema, dataset, note)
    suspects = []
    if finds_suspects:
        watched = watched.take(np.isin(watched.lines, table.lines)) if watched.rows > table.rows else watched
        looked_at = replace(table, columns=table.only(roles.candidates).columns | watched.columns)
        suspects = find_suspects(looked_at, schema, dataset, encoder, options.case_sensitive)
    return TrainingData(schema, dataset, left_out, roles, groups or times, suspects, table.only([]))


def _counted_all_rows(table: Table, name: str) -> bool:
    """A counter has gaps once rows have been left out, so it is looked for before that."""
    values = table.columns[name]
    return isinstance(values, np.ndarray) and counts_the_rows(values)


def _note_left_out(reasons: dict[str, str], note: Note) -> None:
    for reason in dict.fromkeys(reasons.values()):
        names = [name for name in reasons if reasons[name] == reason]
        note(
            f"Left out {some(names)}{', each because' if len(names) > 1 else ':'} {reason}. "
            f"{spell('include')} keeps a column."
        )
