"""Which of a table's first records is its header, in a text file or on a sheet."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile

from treecli.errors import TreecliError
from treecli.io.names import Header, fold, unnamed
from treecli.io.numerals import parse_number
from treecli.io.options import ReadOptions
from treecli.options import spell
from treecli.words import Note, counted, quoted

HEAD_LINES = 100


@dataclass(frozen=True)
class Needs:
    """The columns that the caller cannot do without."""

    names: list[str]
    training: bool  # if so, a table of nothing else would not do


@dataclass(frozen=True)
class Layout:
    records: list[list[str]]  # none is blank
    ends: list[int]  # the number of each record's last line
    options: ReadOptions
    needed: Needs
    unit: str = "line"
    spaced: bool = False  # blanks part the cells
    columns: range | None = None  # those in use, if all the rows are known

    @cached_property
    def start(self) -> int:
        """How many titles and comments come before the table."""
        if self.options.skip_rows is not None:
            return 0
        return next((at for at in range(len(self.records)) if not self._is_above_table(at)), 0)

    @property
    def rows(self) -> int:
        """How many records there are from the header on."""
        return len(self.records) - self.start

    @property
    def sample(self) -> list[list[str]]:
        """The rows of data."""
        return self.records[self.start + (not self.options.no_header) :]

    @property
    def lines_above_data(self) -> int:
        if not self.options.no_header:
            return self.ends[self.start]
        return self.ends[self.start - 1] if self.start else 0

    @cached_property
    def has_row_names(self) -> bool:
        width = len(self._cells(self.start))
        return (
            width > 1
            and all(len(cells) == width + 1 for cells in self.sample)
            and any(cells[-1].strip() for cells in self.sample)
            and any("\n" not in "".join(cells) for cells in self.sample)  # or a stray quote may be the cause
            and len({cells[0] for cells in self.sample}) == len(self.sample)
        )

    @cached_property
    def titles(self) -> list[str]:
        """The header's cells."""
        return [""] * self.has_row_names + self._cells(self.start)

    @cached_property
    def agreeing(self) -> int:
        """How many records fit the header, itself included."""
        least, most = max(filled_width(self.titles), 1), len(self.titles)
        return 1 + sum(len(cells) >= least and filled_width(cells) <= most for cells in self.records[self.start + 1 :])

    @property
    def has_needed(self) -> bool:
        return self._has_needed(self._names)

    @cached_property
    def _names(self) -> list[str]:
        width = max(filled_width(self.titles), min(len(self.titles), max(map(filled_width, self.sample), default=0)))
        titles = [self.titles[at] for at in self.columns] if self.columns else self.titles[:width]
        return [str(number) for number in range(1, len(titles) + 1)] if self.options.no_header else titles

    def header(self, source: str, note: Note) -> Header:
        """With a note on each guess that it rests on."""
        if self.start:
            self._note_skipped(source, note)
        if self.has_row_names and not self.needed.training:
            note(f"{source}: the header is one cell short, so each row's first cell is taken for its name.")
        left_out = {unnamed(0): "it holds row names, as the header is one cell short"} if self.has_row_names else {}
        return Header(source, self._names, "" if self.options.no_header else self._advice(), left_out)

    def _cells(self, at: int) -> list[str]:
        """NumPy writes `# x y`, where the mark is no cell."""
        cells = self.records[at]
        is_marked = self.spaced and cells[0] == "#" and len(cells) == len(self.records[-1]) + 1
        return cells[1:] if is_marked else cells

    def _has_needed(self, cells: list[str]) -> bool:
        names = {fold(cell.strip()) for cell in [*cells, cells[0].removeprefix("# ")]}
        return names.issuperset(map(fold, self.needed.names))

    def _is_above_table(self, at: int) -> bool:
        cells, below = self.records[at], self.records[at + 1 :]
        filled = [cell.strip() for cell in cells if cell.strip()]
        if self.options.no_header:
            if _is_comment(cells):
                return cells[0].startswith("# ") or len(cells) != len(self.records[-1])
            heads_numbers = cells[0].strip() and not is_value(cells[0]) and all(is_value(row[0]) for row in below[-3:])
            return len(filled) == 1 and len(self.records[-1]) > 1 and (len(cells) == 1 or bool(below and heads_numbers))
        if len(filled) > 1:
            return _is_comment(cells) and not self._heads_data(at)
        index_and_one_column = len(cells) == 2 and not cells[0].strip()
        is_only_column = len(self.needed.names) == 1 and not self.needed.training and self._has_needed(filled)
        return not index_and_one_column and not is_only_column

    def _heads_data(self, at: int) -> bool:
        """Whether a line that starts with # is the header."""
        cells, below = self._cells(at), self.records[at + 1 :]
        if not below or not filled_width(cells) <= len(below[0]) or filled_width(below[0]) > len(cells):
            return False
        if not self.needed.names:
            return not _starts_with_header(list(dropwhile(_is_comment, below)) or below)
        rest = list(dropwhile(lambda row: _is_comment(row) and not self._has_needed(row), below))
        has_rival = bool(rest) and self._has_needed(rest[0])  # which may also be a row with the label y, under y
        if not self._has_needed(cells):
            return not has_rival and _starts_with_data(below)
        return not has_rival or not (
            _starts_with_header(rest) or (rest[0][1:] == cells[1:] and cells[0].endswith(rest[0][0] or "#"))
        )

    def _note_skipped(self, source: str, note: Note) -> None:
        line, unit = self.ends[self.start], self.unit
        comments = all(map(_is_comment, self.records[: self.start]))
        has_no_names = not self.options.no_header and (self.rows < 2 or is_value(self.titles[0]))
        if not comments and (has_no_names or 2 * self.agreeing <= self.rows):
            raise TreecliError(
                f"{source}, {unit} {line} has more cells than the {unit}s above it, so it is not clear where the "
                f"header is. Give {spell('skip_rows', line - 1)} if this {unit} is the header"
                + (f"; otherwise check {spell('sep')}." if unit == "line" else ".")
            )
        skipped = counted(self.start, "comment line") if comments else "the title"
        note(
            f"{source}: skipped {skipped} above {unit} {line}, which is the "
            f"{'first row' if self.options.no_header else 'header'}. {spell('skip_rows')} overrides this."
        )

    def _advice(self) -> str:
        """Why a column may seem to be absent."""
        wanted = {fold(name) for name in self.needed.names[:5]}
        for at in range(self.start + 1, min(len(self.records), self.start + 20)):
            if wanted and wanted <= {fold(cell.strip()) for cell in self.records[at][:1000]}:
                line = self.ends[at]
                return f" {self.unit.capitalize()} {line} looks like the header: try {spell('skip_rows', line - 1)}."
        if any(map(is_value, self.titles[:5])):
            return f" If the file has no header line, give {spell('no_header', True)}."
        if len(self.titles) == 1 and self.unit == "line":
            return f" It was read as the one column {quoted(self.titles[0])}: check {spell('sep')}."
        return ""


def filled_width(cells: list[str]) -> int:
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width


def is_value(cell: str) -> bool:
    return len(cell) < 100 and not all(math.isnan(parse_number(cell.strip(), mark)) for mark in ".,")


def _starts_with_data(rows: list[list[str]]) -> bool:
    comes_again = any(one == other != "" for row in rows[1:] for one, other in zip(rows[0], row, strict=False))
    return comes_again or any(map(is_value, rows[0]))


def _starts_with_header(rows: list[list[str]]) -> bool:
    """Words, with numbers under them."""
    return all(rows[0]) and not _starts_with_data(rows) and any(is_value(cell) for row in rows[1:2] for cell in row)


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("#")
