"""Deciding whether a column of text holds numbers, dates or categories, and saying so when it is not clear."""

from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np

from treecli.common.arrays import Floats, Mask
from treecli.common.messages import Note, TreecliError, spell
from treecli.data.infer.column_profile import ColumnProfile
from treecli.data.infer.identifiers import may_name_groups
from treecli.data.infer.rare_dates import check_not_swapped, text_style
from treecli.data.infer.text_column import TextColumn
from treecli.data.schema import Column
from treecli.io.cells.markers import Markers
from treecli.io.cells.quantities import CLOCK
from treecli.io.options import ReadOptions
from treecli.io.table import Cells, Table

Parsed = tuple[Column, Floats]  # and each row's value


class KindFinder:
    """Settles the text columns of one table. What one column leaves open, such as 1,250, another may settle.

    An `override` is the option that makes a column text, for messages.
    """

    def __init__(
        self, table: Table, markers: Markers, options: ReadOptions, note: Note, time: str | None = None
    ) -> None:
        """The `time` column is known to have an order, however few its values."""
        self._table, self._options, self._note, self._time = table, options, note, time
        self._profiles = {
            name: ColumnProfile(cells, markers, options)
            for name, cells in table.columns.items()
            if isinstance(cells, Cells)
        }

    @cached_property
    def file_decimal(self) -> str | None:
        if self._options.decimal or self._table.separator in (",", None):
            return self._options.decimal or "."
        readings = [profile.numbers for profile in self._profiles.values()]
        marks = {reading.settled for reading in readings if reading.share >= 0.9 and len(reading.values) > 1}
        return _only(marks | {self._table.decimal})

    @cached_property
    def _file_date_order(self) -> str | None:
        readings = [profile.dates for profile in self._profiles.values() if profile.numbers.share <= 0.5]
        return _only({reading.settled or None for reading in readings if reading.share >= 0.9})

    def decimal_of(self, name: str) -> str:
        """The decimal mark to go by where a column is known to hold labels, which are never ambiguous."""
        return self._likeliest_decimal(self._profiles[name])

    def parse(self, name: str, override: str, is_numeric: bool = False) -> Parsed | None:
        """The column as numbers, dates or times; or None if it is text, which it cannot be if it `is_numeric`."""
        read, profile = self._as_numbers if is_numeric else self._as_any_kind, self._profiles[name]
        words = [] if may_name_groups(name) and not is_numeric else profile.only_word
        if not words:
            return read(self._column(name, profile, override))
        markers = profile.markers.with_words(words)
        column = self._column(name, replace(profile, markers=markers), override)
        if found := read(column):
            found[0].markers = markers
            self._note(
                f"{column.example(profile.filled & ~column.profile.filled)} is the column's only word, and is read as "
                f"missing. To keep it, give {override}."
            )
        return found

    def parse_target(self, name: str, override: str) -> Parsed | None:
        """The target as numbers, or None if it is text. No word is taken for missing, which would drop rows."""
        profile = self._profiles[name]
        words = profile.only_word
        rest = replace(profile, markers=profile.markers.with_words(words)) if words else profile
        found = self._as_any_kind(column := self._column(name, rest, override), only_numbers=True)
        if found and words:
            raise TreecliError(
                f"{column.example(profile.filled & ~rest.filled)} is the target's only word, among many numbers. "
                f"If it means missing, give {spell('na', words[0])}. If they are all classes, give {override}."
            )
        return found

    def numbers(self, name: str, override: str) -> Parsed:
        """A column that is known to hold numbers, zero-padded or not."""
        return self._as_numbers(self._column(name, self._profiles[name], override))

    def ordered(self, name: str, override: str) -> Parsed:
        """A column that is known to hold dates, times or numbers. Its notes are left to its reading as a feature."""
        profile, quiet = self._profiles[name], copy(self)
        quiet._note = lambda _: None
        if not profile.filled.any():
            return Column(name, "numeric"), np.full(self._table.rows, np.nan)
        if found := quiet.parse(name, override):
            return found
        best = max(profile.numbers, profile.dates, profile.times, key=lambda reading: reading.share).best
        if (misfits := profile.filled & np.isnan(best)).any():
            raise TreecliError(
                f"{self._column(name, profile, override).example(misfits)} is no date or number, so the rows cannot be "
                f"put in order. Give its form with {spell('date_format')}, mark it as missing with {spell('na')}, or "
                f"give {override}."
            )
        return quiet.numbers(name, override)

    def _column(self, name: str, profile: ColumnProfile, override: str) -> TextColumn:
        return TextColumn(self._table, name, profile, override, self._note)

    def _as_numbers(self, column: TextColumn) -> Parsed:
        found = self._numbers(replace(column, profile=column.profile.with_units()), known=True)
        assert found
        return found

    def _as_any_kind(self, column: TextColumn, only_numbers: bool = False) -> Parsed | None:
        if not column.profile.filled.any():
            return None
        column = replace(column, profile=self._in_rarer_form(column.name, column.profile, only_numbers))
        name, profile = column.name, column.profile
        may_be_date = not only_numbers and (self._options.date_format or profile.numbers.share <= 0.5)
        if may_be_date and profile.dates.share > 0.5:
            style = self._date_style(column)
            found, values = Column(name, "date", date_style=style), profile.dates.values.get(style, profile.dates.best)
            check_not_swapped(self._table, name, values)
        elif profile.numbers.share > 0.5:
            return None if column.is_padded_code() else self._numbers(column)
        elif not only_numbers and profile.times.share > 0.5:
            found, values = Column(name, "time"), profile.times.best
        else:
            column.check_text(may_be_dates=not only_numbers)
            return None
        return (found, values[profile.cells.codes]) if column.all_fit(values, found.kind) else None

    def _in_rarer_form(self, name: str, profile: ColumnProfile, only_numbers: bool) -> ColumnProfile:
        """The profile with any units, or a style such as quarters. A few such values stay categories."""
        if not (profile.has_many_values or name == self._time) or profile.numbers.share == 1:
            return profile
        if not only_numbers and (profile.dates.share == 1 or profile.times.share == 1):
            return profile
        if not only_numbers and profile.dates.share <= 0.5 and (style := text_style(profile.sample_texts)):
            return replace(profile, date_style=style)
        return profile if may_name_groups(name) else profile.with_units()

    def _numbers(self, column: TextColumn, known: bool = False) -> Parsed | None:
        profile, decimal = column.profile, self._decimal(column)
        values = profile.numbers.values.get(decimal, profile.numbers.best)
        if not column.all_fit(values, "number", known):
            return None
        if not known and profile.padded.any():
            self._note(
                f"{column.example(profile.padded)} is zero-padded, unlike most of the column, and is read as a "
                f"number. If these are codes, give {spell('categorical')}."
            )
        # A sheet's durations have their values already, but a later file may have them as text.
        is_clock = profile.cells.typed is not None and ":9" in "".join(profile.cells.forms.among(profile.filled))
        units = {CLOCK: 0} if is_clock else profile.units
        return Column(column.name, "numeric", decimal, units=units), values[profile.cells.codes]

    def _likeliest_decimal(self, profile: ColumnProfile) -> str:
        free = self._table.separator not in (",", None) and len(profile.numbers.values) > 1
        return (free and profile.numbers.settled) or self.file_decimal or "."

    def _decimal(self, column: TextColumn) -> str:
        reading, texts = column.profile.numbers, column.profile.cells.texts
        if self._table.separator in (",", None) and reading.settled == "," and not self._options.decimal:
            commas: Mask = np.array(["," in text for text in texts]) & np.isnan(reading.values["."])
            commas &= ~np.isnan(reading.values[","])
            if commas.any() and reading.share >= 0.9:
                raise TreecliError(
                    f"{column.example(commas)} has a decimal comma. "
                    f"Give {spell('decimal', ',')} to read it so, or {column.override}."
                )
        if not (reading.settled or self.file_decimal) and reading.ambiguous.any():
            unclear = reading.ambiguous & np.array(["," in text or self._table.separator == ";" for text in texts])
            if unclear.any() and reading.share >= 0.9:
                raise TreecliError(
                    f"{column.example(unclear)} could have a decimal mark or a thousands mark. "
                    f"Say which is the decimal mark: {spell('decimal', ',')} or {spell('decimal', '.')}"
                )
        return self._likeliest_decimal(column.profile)

    def _date_style(self, column: TextColumn) -> str:
        reading = column.profile.dates
        if reading.settled is not None:
            return reading.settled
        if self._file_date_order:
            return self._file_date_order
        if reading.ambiguous.any() and reading.share >= 0.9:
            raise TreecliError(
                f"{column.example(reading.ambiguous)} could have the day or the month first. "
                f"Say which, such as {spell('date_format', '%d/%m/%Y')} or {spell('date_format', '%m/%d/%Y')}."
            )
        return ""


def _only(found: set[str | None]) -> str | None:
    found -= {None}
    return found.pop() if len(found) == 1 else None
