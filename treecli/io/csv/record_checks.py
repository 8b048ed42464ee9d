"""Refusing records that would be misread: of the wrong width, or with quotes that are not what they seem."""

from functools import cached_property

import numpy as np

from treecli.common.messages import Note, TreecliError, counted, quoted, spell
from treecli.io.cells.markers import Markers
from treecli.io.column_names import Header, with_line_feeds
from treecli.io.csv.head import Head
from treecli.io.csv.records import Records
from treecli.io.options import NO_QUOTE, WHITESPACE
from treecli.io.structure.row_profile import is_number


def _if_stray() -> str:
    return f"If quotes are ordinary characters in this file, give {spell('quote', NO_QUOTE)}."


def _if_escaped() -> str:
    backslash = spell("escape", "\\")
    return f"If a backslash escapes quotes in this file, give {backslash}."


def unclosed_quote(source: str, line: int, text: bytes) -> TreecliError:
    advice = _if_escaped() if b'\\"' in text else f"Close it. {_if_stray()}"
    return TreecliError(f"{source}, line {line}: a quote opens and is never closed. {advice}")


class RecordChecker:
    def __init__(self, head: Head, header: Header, note: Note) -> None:
        self._head, self._header, self._note = head, header, note
        self._width, self._has_noted = len(header.names), False

    def check(self, records: Records, are_first: bool) -> None:
        shapes = records.shapes
        misfits = (shapes["filled"] > self._width) | ((shapes["cells"] < self._width) & (shapes["filled"] > 0))
        suspects = (shapes["lines"] > 1) | (shapes["escaped_quote"] & shapes["loose_quote"]).view(bool)
        for at in np.flatnonzero(misfits | suspects).tolist():
            shape, place = shapes[at], f"{self._header.source}, line {records.first_lines[at]}"
            if shape["escaped_quote"] and (shape["loose_quote"] or misfits[at]):
                raise TreecliError(f'{place} has \\" inside a quoted cell, and is not standard CSV. {_if_escaped()}')
            if misfits[at]:
                raise self._wrong_width(place, records, at, are_first and not shapes["filled"][:at].any())
            self._check_lines(place, records, at)

    def _wrong_width(self, place: str, records: Records, at: int, is_first: bool) -> TreecliError:
        cells, separator = int(records.shapes["cells"][at]), self._head.dialect.separator
        held = "a blank" if separator == WHITESPACE else repr(separator)
        fix = "Fill in the row" if cells < self._width else f"Put quotes round any cell that holds {held}"
        advice = self._header.advice or f" Or check {spell('sep')} and {spell('skip_rows')}." if is_first else ""
        if records.shapes["lines"][at] > 1:
            advice += f" A quote there runs on to line {records.last_lines[at]}. {_if_stray()}"
        elif records.shapes["loose_quote"][at]:
            advice += f" {_if_stray()}"
        return TreecliError(
            f"{place} has {counted(cells, 'cell')}, but the header has {self._width:,}. {fix}, or remove it.{advice}"
        )

    def _check_lines(self, place: str, records: Records, at: int) -> None:
        """A cell of several lines may be rows that a stray quote has run together."""
        cells, shape = records.cells(at), records.shapes[at]
        # A user may vouch for the standard quotes. And in a file of one column, any line looks like a row.
        is_excused = self._head.dialect.options.quote == '"' or (self._width == 1 and not shape["loose_quote"])
        for column, cell in enumerate(cells):
            lines = [self._pieces(line) for line in with_line_feeds(cell).split("\n")]
            if len(lines) == 1:
                continue
            rows = [cells[:column] + lines[0], *lines[1:-1], (lines[-1] or [""]) + cells[column + 1 :]]
            rows = [row for row in rows if any(map(str.strip, row))]
            runs = f"{place}: a quote runs on to line {records.last_lines[at]}"
            if not is_excused and len(rows) > 1 and all(map(self._is_whole_row, rows)):
                trusting = spell("quote", '"')
                raise TreecliError(
                    f"{runs}, over lines that each look like a row. "
                    f"{_if_escaped() if shape['escaped_quote'] else _if_stray()} If they are one cell, give {trusting}."
                )
            separators = sum(map(len, lines)) - len(lines)
            could_be_rows = separators >= (self._width - 1) * (len(lines) - 1) or any(map(self._is_whole_row, lines))
            if (could_be_rows or shape["loose_quote"]) and not self._has_noted:
                self._note(f"{runs}, so {quoted(cell)} is one cell. Check for a stray quote. {_if_stray()}")
                self._has_noted = True

    def _pieces(self, line: str) -> list[str]:
        separator = self._head.dialect.separator
        return line.split(None if separator == WHITESPACE else separator)

    def _is_whole_row(self, cells: list[str]) -> bool:
        if len(cells) < self._width or any(map(str.strip, cells[self._width :])):
            return False
        return all(_could_be_number(cells[column]) for column in self._number_columns)

    @cached_property
    def _number_columns(self) -> list[int]:
        rows = [cells for cells in self._head.layout.sample if len(cells) >= self._width]
        columns = zip(range(self._width), zip(*rows, strict=False), strict=False)
        return [at for at, cells in columns if any(map(is_number, cells)) and all(map(_could_be_number, cells))]


def _could_be_number(cell: str) -> bool:
    return is_number(cell) or Markers().missing_among_numbers(cell.strip())
