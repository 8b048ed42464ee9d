"""Deciding whether a column of text holds numbers, dates or categories, and saying so when it is not clear."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from treecli.arrays import Floats, Mask
from treecli.data.schema import Column, Kind
from treecli.errors import TreecliError
from treecli.io.dates import DAY_FIRST, MONTH_FIRST, parse_date
from treecli.io.markers import Markers
from treecli.io.numerals import exact_value, is_zero_padded, parse_numbers
from treecli.io.options import ReadOptions
from treecli.io.table import Cells, Table
from treecli.options import spell
from treecli.words import Note, percent, quoted

_WITH_UNIT = re.compile(r"[-+]?[0-9][0-9.,]* ?([^\W\d_]{1,6}|°[CF]?)")


@dataclass(frozen=True)
class _Reading:
    """A column's distinct texts read in each of two styles: with either decimal mark, or with day or month first."""

    values: dict[str, Floats]
    shares: dict[str, float]  # of the filled rows, how many each style can read

    @property
    def share(self) -> float:
        return max(self.shares.values())

    @property
    def settled(self) -> str | None:
        """The style that reads more rows than the other."""
        best = [style for style, share in self.shares.items() if share == self.share]
        return best[0] if len(best) == 1 else None

    @property
    def ambiguous(self) -> Mask:
        """The texts whose value depends on the style."""
        one, other = next(iter(self.values.values())), next(reversed(self.values.values()))
        differs: Mask = (one != other) & ~np.isnan(one) & ~np.isnan(other)
        return differs


@dataclass(frozen=True)
class _Survey:
    """What one column's cells could be."""

    cells: Cells
    markers: Markers
    options: ReadOptions

    @cached_property
    def filled(self) -> Mask:
        return ~np.array([self.markers.missing_among_numbers(text) for text in self.cells.texts], bool)

    @cached_property
    def numbers(self) -> _Reading:
        joined = "".join(self.cells.texts)
        marks = self.options.decimal or (".," if "," in joined or "." in joined else ".")
        return self._read(list(marks), parse_numbers)

    @cached_property
    def dates(self) -> _Reading:
        def parse(texts: list[str], style: str) -> Floats:
            return np.array([parse_date(text, style) for text in texts])

        if self.options.date_format:
            return self._read([self.options.date_format], parse)
        plain = self._read([""], parse)
        return plain if plain.share == 1 else self._read([DAY_FIRST, MONTH_FIRST], parse)

    @property
    def is_padded(self) -> bool:
        return any(is_zero_padded(text) for text in self.cells.texts if text not in self.markers.anywhere)

    def _read(self, styles: list[str], parse: Callable[[list[str], str], Floats]) -> _Reading:
        texts, counts = self.cells.texts, self.cells.counts * self.filled
        values = {style: np.full(len(texts), np.nan) for style in styles}
        # A glance at some rows spares a column of a million names from being parsed in every style.
        glance = (
            np.random.default_rng(0).choice(len(texts), 200, p=counts / counts.sum()) if len(texts) > 2000 else None
        )
        for style in styles:
            if glance is None or np.isnan(parse([texts[at] for at in glance], style)).mean() < 0.8:
                values[style][self.filled] = parse([texts[at] for at in np.flatnonzero(self.filled)], style)
        total = max(counts.sum(), 1)
        return _Reading(values, {style: counts[~np.isnan(read)].sum() / total for style, read in values.items()})


class KindFinder:
    """Settles the text columns of one table. What one column leaves open, such as 1,250, another may settle."""

    def __init__(self, table: Table, markers: Markers, options: ReadOptions, note: Note) -> None:
        self._table, self._options, self._note = table, options, note
        self._surveys = {
            name: _Survey(cells, markers, options) for name, cells in table.columns.items() if isinstance(cells, Cells)
        }

    @cached_property
    def file_decimal(self) -> str | None:
        if self._options.decimal or self._table.separator in (",", None):
            return self._options.decimal or "."
        readings = [survey.numbers for survey in self._surveys.values()]
        marks = {reading.settled for reading in readings if reading.share >= 0.9 and len(reading.values) > 1}
        return _only(marks | {self._table.decimal})

    @cached_property
    def _file_date_order(self) -> str | None:
        readings = [survey.dates for survey in self._surveys.values() if survey.numbers.share <= 0.5]
        return _only({reading.settled or None for reading in readings if reading.share >= 0.9})

    def decimal_of(self, name: str) -> str:
        """The decimal mark to go by where a column is known to hold labels, which are never ambiguous."""
        reading = self._surveys[name].numbers
        free = self._table.separator not in (",", None) and len(reading.values) > 1
        return (free and reading.settled) or self.file_decimal or "."

    def parse(self, name: str, override: str, dates: bool = True) -> tuple[Column, Floats] | None:
        """The column and each row's value, or None if it is text. `override` is the option that makes it text."""
        survey = self._surveys[name]
        if not survey.filled.any():
            return None
        kind: Kind
        if dates and (self._options.date_format or survey.numbers.share <= 0.5) and survey.dates.share > 0.5:
            kind, reading, style = "date", survey.dates, self._date_style(name)
        elif survey.numbers.share > 0.5 and not survey.is_padded:
            kind, reading, style = "numeric", survey.numbers, self._decimal(name, override)
        else:
            self._note_units(name)
            return None
        values = reading.values.get(style, next(iter(reading.values.values())))
        if not self._all_fit(name, values, "number" if kind == "numeric" else "date", override):
            return None
        if kind == "date":
            return Column(name, kind, date_style=style), values[survey.cells.codes]
        self._note_lost_digits(name, values, style)
        return Column(name, kind, decimal=style), values[survey.cells.codes]

    def _example(self, name: str, among: Mask) -> str:
        cells = self._surveys[name].cells
        row = cells.first_row(among)
        return f"{self._table.place(name, row)}: {quoted(cells.text_at(row))}"

    def _decimal(self, name: str, override: str) -> str:
        reading, texts = self._surveys[name].numbers, self._surveys[name].cells.texts
        if self._table.separator in (",", None) and reading.settled == "," and not self._options.decimal:
            commas = np.array(["," in text for text in texts]) & np.isnan(reading.values["."])
            commas &= ~np.isnan(reading.values[","])
            if commas.any() and reading.share >= 0.9:
                raise TreecliError(
                    f"{self._example(name, commas)} has a decimal comma. "
                    f"Give {spell('decimal', ',')} to read it so, or {override}."
                )
        if not (reading.settled or self.file_decimal) and reading.ambiguous.any():
            unclear = reading.ambiguous & np.array(["," in text or self._table.separator == ";" for text in texts])
            if unclear.any() and reading.share >= 0.9:
                raise TreecliError(
                    f"{self._example(name, unclear)} could have a decimal mark or a thousands mark. "
                    f"Say which is the decimal mark: {spell('decimal', ',')} or {spell('decimal', '.')}"
                )
        return self.decimal_of(name)

    def _date_style(self, name: str) -> str:
        reading = self._surveys[name].dates
        if reading.settled is not None:
            return reading.settled
        if self._file_date_order:
            return self._file_date_order
        if reading.ambiguous.any() and reading.share >= 0.9:
            raise TreecliError(
                f"{self._example(name, reading.ambiguous)} could have the day or the month first. "
                f"Say which, such as {spell('date_format', '%d/%m/%Y')} or {spell('date_format', '%m/%d/%Y')}."
            )
        return ""

    def _all_fit(self, name: str, values: Floats, noun: str, override: str) -> bool:
        survey = self._surveys[name]
        misfits = survey.filled & np.isnan(values)
        if not misfits.any():
            return True
        share = 1 - survey.cells.counts[misfits].sum() / survey.cells.counts[survey.filled].sum()
        fault = f"{self._example(name, misfits)} is not a {noun}, though {percent(share)} of the column is."
        if survey.cells.first_row(misfits) == 0:
            fault += " If that line holds units or a second header, remove it."
        if share >= 0.9 - 1e-12:
            raise TreecliError(f"{fault} Correct the cell, mark it as missing with {spell('na')}, or give {override}.")
        self._note(f"{fault} The column is read as text; {spell('na')} marks a word as missing.")
        return False

    def _note_units(self, name: str) -> None:
        survey = self._surveys[name]
        if survey.filled.sum() > 8:
            texts = [survey.cells.texts[at] for at in np.flatnonzero(survey.filled)[:100]]
            if sum(bool(_WITH_UNIT.fullmatch(text)) for text in texts) >= 0.9 * len(texts):
                self._note(
                    f"{self._example(name, survey.filled)} looks like a number with a unit, and the column is read "
                    "as text. Remove the units to have it ordered."
                )

    def _note_lost_digits(self, name: str, values: Floats, decimal: str) -> None:
        texts = self._surveys[name].cells.texts
        lost = np.abs(values) >= 2**53
        lost[lost] = [isinstance(exact_value(texts[at], decimal), int) for at in np.flatnonzero(lost)]
        if lost.any():
            self._note(
                f"{self._example(name, lost)} is too long to hold exactly, so its last digits are lost. "
                f"If these are codes, give {spell('categorical')}."
            )


def _only(found: set[str | None]) -> str | None:
    found -= {None}
    return found.pop() if len(found) == 1 else None
