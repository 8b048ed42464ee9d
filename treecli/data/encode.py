"""Turning a table's cells into the arrays that trees read, by a schema that is already decided."""

import zlib
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from unicodedata import normalize

import numpy as np

from treecli.common.arrays import Floats
from treecli.common.messages import TreecliError, quoted, spell
from treecli.data.dataset import Dataset
from treecli.data.derived.base import SourceValues
from treecli.data.feature_matrix import FeatureMatrix, Features
from treecli.data.infer.rare_dates import FOUND_STYLES, check_not_swapped
from treecli.data.schema import Column, Schema
from treecli.io.cells.dates import iso_text
from treecli.io.cells.markers import Markers
from treecli.io.column_names import BOOLEANS
from treecli.io.options import ReadOptions
from treecli.io.table import Cells, Table, Timestamps
from treecli.kernel.common.dtypes import COLUMN_KINDS

_UNSEEN_KEPT = 100  # enough to name a few, without growing with the input


@dataclass(frozen=True)
class Encoder:
    """Gives numbers, dates and times in microseconds, category indices and a text's checksum, with NaN for missing."""

    markers: Markers
    overrides: ReadOptions = field(default_factory=ReadOptions)
    unseen: dict[str, dict[str, None]] = field(default_factory=dict)  # for each column, its first new categories

    def encode(self, table: Table, name: str, column: Column) -> Floats:
        """The values of the table's column `name`. Rare and unseen categories share the index after the frequent."""
        values = table.columns[name]
        if isinstance(values, Cells):
            if column.kind == "categorical":
                return self.category_indices(values, column)
            if column.kind == "text":
                return self._checksums(values)[values.codes]
            return self._parse(table, name, values, column)[values.codes]
        if column.kind == ("date" if isinstance(values, Timestamps) else "numeric"):
            return values.microseconds if isinstance(values, Timestamps) else self.unmarked(values, column)
        held = values.microseconds if isinstance(values, Timestamps) else values
        if np.isnan(held).all():
            return held
        row = int((~np.isnan(held)).argmax())
        shown = iso_text(held[row]) if isinstance(values, Timestamps) else held[row]
        raise TreecliError(
            f"{table.place(name, row)}: {shown} does not fit a column that was {column.kind} in training."
        )

    def markers_of(self, column: Column) -> Markers:
        return column.markers or self.markers

    def category_indices(self, cells: Cells, column: Column) -> Floats:
        return np.minimum(self.categories(cells, column), column.vocabulary.frequent_count)[cells.codes]

    def source(self, table: Table, name: str, column: Column, values: Floats) -> SourceValues:
        """What a derivation needs of a column whose encoded `values` are known."""
        cells = table.columns[name]
        if isinstance(cells, Cells) and column.kind == "date":
            offsets = cells.forms.offsets(self.overrides.date_format or column.date_style)
            return SourceValues(values, cells, None if offsets is None else offsets[cells.codes])
        return SourceValues(values, cells, cells.offsets if isinstance(cells, Timestamps) else None)

    def unmarked(self, values: Floats, column: Column) -> Floats:
        if not self.markers.added or column.kind == "date":
            return values
        marked = self.markers.times if column.kind == "time" else self.markers.values(column.decimal)
        return np.where(np.isin(values, marked), np.nan, values) if marked else values

    def is_missing_category(self, text: str, column: Column) -> bool:
        vocabulary, markers = column.vocabulary, self.markers_of(column)
        if not vocabulary.decimal:
            return text in markers.anywhere
        return markers.missing_among_numbers(text) or (
            bool(markers.added) and vocabulary.key(text) in markers.values(vocabulary.decimal)
        )

    def categories(self, cells: Cells, column: Column) -> Floats:
        """For each distinct text its index in the vocabulary: NaN if missing, and infinity if unseen."""
        indices = np.full(len(cells.texts), np.nan)
        for at, text in enumerate(cells.spelled(column.vocabulary.decimal)):
            if self.is_missing_category(text, column):
                continue
            index = column.vocabulary.index(text)
            indices[at] = np.inf if index < 0 else index
            if index < 0 and len(unseen := self.unseen.setdefault(column.name, {})) < _UNSEEN_KEPT:
                unseen[text] = None
        return indices

    def _checksums(self, cells: Cells) -> Floats:
        """A text that is only `N/A`, `None` or `-` says nothing, and a loader may well make it a gap."""
        is_missing = self.markers.missing_among_numbers
        return np.array(
            [
                np.nan if is_missing(text) else zlib.crc32(normalize("NFC", text).encode(errors="replace"))
                for text in cells.texts
            ],
            float,
        )

    def _parse(self, table: Table, name: str, cells: Cells, column: Column) -> Floats:
        missing = cells.missing_among_numbers(self.markers_of(column))
        if column.kind == "date":
            values = cells.dates(self.overrides.date_format or column.date_style)
            if self.overrides.date_format and column.date_style in FOUND_STYLES:  # the format may be another column's
                values = np.where(np.isnan(values), cells.dates(column.date_style), values)
            check_not_swapped(table, name, values)
            fault = (
                f"is not a date as training had them. Correct the cell, or give its form with {spell('date_format')}"
            )
        elif column.kind == "time":
            values, fault = cells.times(), "is not a time of day, such as 09:30 or 9:30 PM. Correct or empty the cell"
        else:
            decimal = self.overrides.decimal or column.decimal
            values = cells.numbers(decimal, column.units)
            if column.cell_format and column.cell_format.zero_one:
                values = np.array(
                    [BOOLEANS.get(text.lower(), value) for text, value in zip(cells.texts, values, strict=True)], float
                )
            unit = f" and the unit {quoted(min(column.units, key=len))}" if column.units else ""
            fault = (
                f"is not a number with the decimal mark {decimal!r}{unit}. "
                f"Correct or empty the cell, give {spell('decimal')}, or train with {spell('na')} for it"
            )
        if (misfits := np.isnan(values) & ~missing).any():
            row = cells.first_row(misfits)
            raise TreecliError(f"{table.place(name, row)}: {quoted(cells.text_at(row))} {fault}.")
        return self.unmarked(np.where(missing, np.nan, values), column)


def as_dataset(
    schema: Schema, features: Features, targets: Floats, weights: Floats, new_labels: Sequence[str] = ()
) -> Dataset:
    """The rows as a `Dataset`. `new_labels` are classes that the schema lacks, and they follow its own."""
    dense, (values, terms) = schema.features[: schema.dense_count], FeatureMatrix.of(features)
    return Dataset(
        task=schema.task,
        values=values,
        terms=terms,
        kinds=np.array([COLUMN_KINDS[column.kind] for column in dense], np.int32),
        frequent_counts=np.array([column.vocabulary.frequent_count for column in dense], np.int32),
        targets=np.ascontiguousarray(targets),
        weights=weights,
        classes=[*schema.classes, *new_labels],
    )


def stacked(columns: list[Floats], unread: Container[int] = ()) -> Floats:
    """The columns as one matrix, with no copy if they already are its neighbouring rows.

    Those that will go `unread` need not be: whatever numbers lie in their places will do.
    """
    needed = [at for at in range(len(columns)) if at not in unread] or [0]
    whole, step = columns[needed[0]].base, columns[0].nbytes
    if isinstance(whole, np.ndarray) and whole.dtype == np.float64 and whole.flags.c_contiguous:
        first = columns[needed[0]].ctypes.data - needed[0] * step
        start = (first - whole.ctypes.data) // 8
        stop = start + len(columns) * len(columns[0])
        if 0 <= start <= stop <= whole.size and all(
            columns[at].base is whole
            and columns[at].flags.c_contiguous
            and columns[at].ctypes.data == first + at * step
            for at in needed
        ):
            return whole.reshape(-1)[start:stop].reshape(len(columns), -1)
    return np.array(columns)
