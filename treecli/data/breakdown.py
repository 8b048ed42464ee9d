"""Parting labelled rows by one of their columns: by its values, or by the months of a date."""

from typing import NamedTuple

import numpy as np

from treecli.common.arrays import Ints
from treecli.common.messages import Note, TreecliError, quoted, spell
from treecli.data.encode import Encoder
from treecli.data.grouping import Groups
from treecli.data.infer.column_profile import ColumnProfile
from treecli.data.infer.kinds import KindFinder
from treecli.data.infer.rare_dates import numbers_as_dates, text_style
from treecli.data.infer.vocabulary import categorical_column
from treecli.data.schema import Column, Schema
from treecli.io.options import ReadOptions
from treecli.io.table import Table

MOST_VALUES = 1000


class Breakdown(NamedTuple):
    values: list[str | None]  # in order, and last None if any cell is missing
    codes: Ints  # each row's index into those


def groups_in(table: Table, name: str, schema: Schema, reading: ReadOptions) -> Groups:
    """The cells match as categories do: as the model's own, if it has some for this column."""
    cells, encoder, own = table.cells(name), Encoder(schema.markers, reading), _known(name, schema)
    decimal = KindFinder(table, schema.markers, reading, lambda _: None).decimal_of(name)
    if own and own.markers and not own.markers.any_word:
        encoder = Encoder(own.markers, reading)
    column = categorical_column(name, cells, decimal, encoder, bool(own and own.vocabulary.case_sensitive), False)
    return Groups(column, encoder.encode(table, name, column))


def by_value_or_month(table: Table, name: str, schema: Schema, reading: ReadOptions, note: Note) -> Breakdown:
    if column := _as_dates(table, name, schema, reading, note):
        found = _by_month(table, name, column, Encoder(schema.markers, reading))
    else:
        found = _by_value(groups_in(table, name, schema, reading))
    if len(found.values) > MOST_VALUES:
        raise TreecliError(
            f"{table.source}: {quoted(name)} has {len(found.values):,} values, and {spell('by')} takes up to "
            f"{MOST_VALUES:,}. Give a column of categories or dates."
        )
    return found


def _by_value(groups: Groups) -> Breakdown:
    indices, codes = np.unique(groups.values, return_inverse=True)
    return Breakdown([None if np.isnan(at) else groups.column.text(at) for at in indices], codes)


def _by_month(table: Table, name: str, column: Column, encoder: Encoder) -> Breakdown:
    local = encoder.source(table, name, column, encoder.encode(table, name, column)).local_dates
    months, codes = np.unique(local.astype("datetime64[us]").astype("datetime64[M]"), return_inverse=True)
    return Breakdown([None if np.isnat(month) else str(month) for month in months], codes)


def _as_dates(table: Table, name: str, schema: Schema, reading: ReadOptions, note: Note) -> Column | None:
    """How to read the column, if it holds dates. Training has settled that for its own columns."""
    if own := _known(name, schema):
        return own if own.kind == "date" else None
    profile = ColumnProfile(table.cells(name), schema.markers, reading)
    if profile.numbers.share == 1 and profile.dates.share < 1:
        column = numbers_as_dates(table, Column(name, "numeric"), profile.numbers.best[profile.cells.codes], False)[0]
    elif profile.dates.share > 0.5 or (profile.has_many_values and text_style(profile.sample_texts)):
        found = KindFinder(table, schema.markers, reading, note).parse(name, f"another column as {spell('by')}")
        column = found[0] if found else Column(name, "categorical")
    else:
        return None
    return column if column.kind == "date" else None


def _known(name: str, schema: Schema) -> Column | None:
    return next((column for column in (*schema.columns, schema.target) if column.name == name), None)
