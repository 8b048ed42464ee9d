"""Deciding whether a column of text holds numbers, dates or categories, and saying so when it is not clear."""

import re
from copy import copy
from functools import cached_property

import numpy as np

from treecli.arrays import Floats, Mask
from treecli.data.schema import Column
from treecli.data.survey import Reading, Survey
from treecli.errors import TreecliError
from treecli.io.markers import Markers
from treecli.io.names import fold
from treecli.io.numerals import exact_value
from treecli.io.options import ReadOptions
from treecli.io.table import Cells, Table
from treecli.options import spell
from treecli.words import Note, percent, quoted

_WITH_UNIT = re.compile(r"[-+]?[0-9][0-9.,]* ?([^\W\d_]{1,6}|°[CF]?)")


class KindFinder:
    """Settles the text columns of one table. What one column leaves open, such as 1,250, another may settle."""

    def __init__(self, table: Table, markers: Markers, options: ReadOptions, note: Note) -> None:
        self._table, self._options, self._note = table, options, note
        self._surveys = {
            name: Survey(cells, markers, options) for name, cells in table.columns.items() if isinstance(cells, Cells)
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

    def parse(self, name: str, override: str, only_numbers: bool = False) -> tuple[Column, Floats] | None:
        """The column and each row's value, or None if it is text. `override` is the option that makes it text."""
        survey = self._surveys[name]
        if not survey.filled.any():
            return None
        may_be_date = not only_numbers and (self._options.date_format or survey.numbers.share <= 0.5)
        if may_be_date and survey.dates.share > 0.5:
            style = self._date_style(name)
            column, values = Column(name, "date", date_style=style), survey.dates.values.get(style, survey.dates.best)
        elif survey.numbers.share > 0.5:
            return None if self._is_code(name) else self._numbers(name, override)
        elif not only_numbers and survey.times.share > 0.5:
            column, values = Column(name, "time"), survey.times.best
        else:
            self._note_units(name)
            self._note_one_word(
                name, [survey.numbers] if only_numbers else [survey.numbers, survey.dates, survey.times]
            )
            return None
        return (column, values[survey.cells.codes]) if self._all_fit(name, values, column.kind, override) else None

    def numbers(self, name: str, override: str) -> tuple[Column, Floats]:
        """A column that is known to hold numbers, zero-padded or not."""
        found = self._numbers(name, override, known=True)
        assert found
        return found

    def ordered(self, name: str, override: str) -> tuple[Column, Floats]:
        """A column that is known to hold dates, times or numbers. Its notes are left to its reading as a feature."""
        survey, quiet = self._surveys[name], copy(self)
        quiet._note = lambda _: None
        if not survey.filled.any():
            return Column(name, "numeric"), np.full(self._table.rows, np.nan)
        if found := quiet.parse(name, override):
            return found
        best = max(survey.numbers, survey.dates, survey.times, key=lambda reading: reading.share).best
        if (misfits := survey.filled & np.isnan(best)).any():
            raise TreecliError(
                f"{self._example(name, misfits)} is no date or number, so the rows cannot be put in order. "
                f"Give its form with {spell('date_format')}, mark it as missing with {spell('na')}, or give {override}."
            )
        return quiet.numbers(name, override)

    def _numbers(self, name: str, override: str, known: bool = False) -> tuple[Column, Floats] | None:
        survey, decimal = self._surveys[name], self._decimal(name, override)
        values = survey.numbers.values.get(decimal, survey.numbers.best)
        if not self._all_fit(name, values, "number", override, known):
            return None
        if not known and survey.padded.any():
            self._note(
                f"{self._example(name, survey.padded)} is zero-padded, unlike most of the column, and is read as a "
                f"number. If these are codes, give {spell('categorical')}."
            )
        self._note_lost_digits(name, values, decimal)
        return Column(name, "numeric", decimal), values[survey.cells.codes]

    def _is_code(self, name: str) -> bool:
        survey = self._surveys[name]
        if survey.is_code:
            also = "" if survey.numbers.share == 1 else f", and {spell('na')} for any word that means missing"
            self._note(
                f"{self._example(name, survey.padded)} is zero-padded, so the column is read as text. "
                f"If these are amounts, give {spell('numeric')}{also}."
            )
        return survey.is_code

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

    def _all_fit(self, name: str, values: Floats, noun: str, override: str, known: bool = False) -> bool:
        survey = self._surveys[name]
        misfits = survey.filled & np.isnan(values)
        if not misfits.any():
            return True
        share = 1 - survey.cells.counts[misfits].sum() / survey.cells.counts[survey.filled].sum()
        fault = f"{self._example(name, misfits)} is not a {noun}"
        fault += f", though {percent(share)} of the column is." if share > 0.5 else "."
        if survey.cells.first_row(misfits) == 0:
            fault += " If that line holds units or a second header, remove it."
        # Times are let off, since minutes and seconds, or ratios, look the same.
        if known or (share >= 0.9 - 1e-12 and noun != "time"):
            raise TreecliError(f"{fault} Correct the cell, mark it as missing with {spell('na')}, or give {override}.")
        self._note(f"{fault} The column is read as text; {spell('na')} marks a word as missing.")
        return False

    def _note_one_word(self, name: str, readings: list[Reading]) -> None:
        """However common the word is, the rest may be what the column is for."""
        survey = self._surveys[name]
        for reading in readings:
            words = survey.filled & np.isnan(reading.best)
            if (
                reading.share
                and words.sum() < 5
                and len({fold(survey.cells.texts[at]) for at in np.flatnonzero(words)}) == 1
            ):
                word = survey.cells.texts[int(words.argmax())]
                self._note(
                    f"{self._example(name, words)} is the column's only word, and makes it text. "
                    f"If it means missing, give {spell('na', word)}."
                )
                return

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
