"""Which of a table's first records are its header and its rows, in a text file or on a sheet."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, dropwhile, takewhile

from treecli.common.messages import Note, TreecliError, counted, quoted, spell
from treecli.io.column_names import Header, fold, unnamed
from treecli.io.options import ReadOptions
from treecli.io.structure.row_profile import RowProfile, filled_cells, filled_width, is_number, is_value
from treecli.io.table import SourceHints

HEAD_LINES = 100
_MOST_HEADER_ROWS = 4
_MOST_WIDE_PREAMBLE = 5  # lines, if any has more than a key and a value


@dataclass(frozen=True)
class TableLayout:
    records: list[list[str]]  # none is blank
    ends: list[int]  # the number of each record's last line
    options: ReadOptions
    needed: SourceHints
    unit: str = "line"
    spaced: bool = False  # blanks part the cells
    columns: range | None = None  # those in use, if all the rows are known

    @cached_property
    def start(self) -> int:
        """How many titles, comments and lines of key and value come before the table."""
        if self.options.skip_rows is not None:
            return 0
        first = next((at for at in range(len(self.records)) if not self._is_above_table(at)), 0)
        return first if self.options.no_header else self._after_preamble(first)

    @cached_property
    def _first_row(self) -> int:
        """The record that the data starts at, below any units or second header."""
        if self.options.no_header:
            return self.start
        top = self.start + 1
        width, below = filled_width(self._cells(self.start)), self.records[top : top + _MOST_HEADER_ROWS - 1]
        wordy = takewhile(lambda cells: len(cells) >= width and _has_no_value(cells), below)
        for first in range(min(top + len(list(wordy)), len(self.records) - 2), top, -1):
            if all(map(RowProfile(self.records[first:]).is_second_header, self.records[top:first])):
                return first
        return top

    @cached_property
    def may_have_footer(self) -> bool:
        """Whether a blank line can end the table: not if rows are double-spaced, or of one column."""
        rows = range(self._first_row + 1, len(self.records))
        is_double_spaced = len(rows) > 2 and all(map(self._follows_blank, rows[:3]))
        return len(self._cells(self.start)) > 1 and not is_double_spaced

    @cached_property
    def sample(self) -> list[list[str]]:
        """The rows of data, down to any footer."""
        first, records = self._first_row, self.records
        for at in filter(self._follows_blank, range(first + 1, len(records) * self.may_have_footer)):
            if RowProfile(records[first:at]).ends_table(records[at:]) is not False:
                return records[first:at]
        return records[first:]

    @property
    def rows(self) -> int:
        """How many records there are in the header and the sample."""
        return len(self.sample) + (not self.options.no_header)

    @property
    def lines_above_data(self) -> int:
        return self.ends[self._first_row - 1] if self._first_row else 0

    @cached_property
    def has_row_names(self) -> bool:
        width = len(self._cells(self.start))
        return (
            width > 1
            and not self.options.no_header
            and all(len(cells) == width + 1 for cells in self.sample)
            and any(cells[-1].strip() for cells in self.sample)
            and any("\n" not in "".join(cells) for cells in self.sample)  # or a stray quote may be the cause
            and len({cells[0] for cells in self.sample}) == len(self.sample)
        )

    @cached_property
    def titles(self) -> list[str]:
        """The header's cells."""
        upper = self._cells(self.start)
        if self._first_row > self.start + 1 and not self.has_row_names:
            lower = self.records[self.start + 1]
            return _joined_names(upper, lower, self._has_needed)
        return [""] * self.has_row_names + upper

    @cached_property
    def agreeing(self) -> int:
        """How many records fit the header, itself included."""
        least, most = max(filled_width(self.titles), 1), len(self.titles)
        rows = self.sample[self.options.no_header :]
        return 1 + sum(len(cells) >= least and filled_width(cells) <= most for cells in rows)

    @property
    def has_needed(self) -> bool:
        return self._has_needed(self._names)

    @cached_property
    def _names(self) -> list[str]:
        width = max(filled_width(self.titles), min(len(self.titles), max(map(filled_width, self.sample), default=0)))
        titles = [self.titles[at] for at in self.columns] if self.columns else self.titles[:width]
        return [str(number) for number in range(1, len(titles) + 1)] if self.options.no_header else titles

    def header(self, source: str, note: Note) -> Header:
        """The header, with a note on each guess that it rests on."""
        if self.start:
            self._note_skipped(source, note)
        if self._first_row > self.start + 1:
            note(
                f"{source}: the data starts after {self.unit} {self.lines_above_data}, which holds units or a second "
                "header."
            )
        if self.has_row_names and not self.needed.training:
            note(f"{source}: the header is one cell short, so each row's first cell is taken for its name.")
        left_out = {unnamed(0): "it holds row names, as the header is one cell short"} if self.has_row_names else {}
        return Header(source, self._names, "" if self.options.no_header else self._advice(), left_out)

    def _cells(self, at: int) -> list[str]:
        """A record's cells, without the mark in the `# x y` that NumPy writes."""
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
            heads_numbers = (
                cells[0].strip() and not is_number(cells[0]) and all(is_number(row[0]) for row in below[-3:])
            )
            return len(filled) == 1 and len(self.records[-1]) > 1 and (len(cells) == 1 or bool(below and heads_numbers))
        if len(filled) > 1:
            return _is_comment(cells) and not self._heads_data(at)
        index_and_one_column = len(cells) == 2 and not cells[0].strip()
        is_only_column = len(self.needed.names) == 1 and not self.needed.training and self._has_needed(filled)
        return not index_and_one_column and not is_only_column

    def _follows_blank(self, at: int) -> bool:
        return self.ends[at] - self.ends[at - 1] > 1 + "".join(self.records[at]).count("\n")

    def _after_preamble(self, first: int) -> int:
        """The header's record, if the one at `first` only starts lines of key and value, as a bank writes them."""
        widest = 0
        for at in range(first + 1, len(self.records) - 1):
            widest = max(widest, len(filled_cells(self.records[at - 1])))
            if widest > 2 and at - first > _MOST_WIDE_PREAMBLE:
                break
            if self._ends_preamble(first, at, widest):
                return self._after_preamble(at)
        return first

    def _ends_preamble(self, first: int, at: int, widest: int) -> bool:
        """Whether the record `at` is a likelier header than `first`. Those above it fill at most `widest` cells."""
        rows, names = self.records[at:], list(filled_cells(self.records[at]).values())
        is_wider, is_apart = len(names) > widest, self._follows_blank(at)
        if not is_apart and (len(set(names)) < len(names) or not (is_wider or widest <= 2)):
            return False
        has_names = bool(self.needed.names) and self._has_needed(rows[0])
        if self._has_needed(self._cells(first)):  # as a key may, if it is a column's name too
            heads_a_table = at - first > 2 and _starts_with_header(self.records[first:at])
            could_be = is_wider and widest <= 2 and not heads_a_table and (has_names or not self.needed.names)
            return could_be and _starts_with_header(rows)
        if has_names and (is_wider or is_apart):
            return not _repeats_below(rows)
        return (has_names or (is_wider and is_apart)) and _starts_with_header(rows)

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
        has_no_names = not self.options.no_header and (self.rows < 2 or is_number(self.titles[0]))
        if not comments and (has_no_names or 2 * self.agreeing <= self.rows):
            raise TreecliError(
                f"{source}, {unit} {line} has more cells than the {unit}s above it, so it is not clear where the "
                f"header is. Give {spell('skip_rows', line - 1)} if this {unit} is the header"
                + (f"; otherwise check {spell('sep')}." if unit == "line" else ".")
            )
        skipped = counted(self.start, "comment line") if comments else "the title"
        if not comments and any(len(filled_cells(cells)) > 1 for cells in self.records[: self.start]):
            skipped = counted(self.start, unit)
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
        if any(map(is_number, self.titles[:5])):
            return f" If the file has no header line, give {spell('no_header', True)}."
        if len(self.titles) == 1 and self.unit == "line":
            return f" It was read as the one column {quoted(self.titles[0])}: check {spell('sep')}."
        return ""


def prefixed(names: list[str], groups: dict[int, str]) -> list[str]:
    """A name that repeats, or is a number, gets that of its column's group in front."""
    counts = Counter(names)
    return [
        f"{groups[at]} {name}"
        if name and groups.get(at, name) != name and (counts[name] > 1 or is_number(name))
        else name
        for at, name in enumerate(names)
    ]


def _joined_names(upper: list[str], lower: list[str], has_needed: Callable[[list[str]], bool]) -> list[str]:
    """The upper row names a column, unless its name spans several, or the wanted names are in the lower one."""
    upper, lower = [cell.strip() for cell in upper], [*map(str.strip, lower), *[""] * len(upper)][: len(upper)]
    groups, counts = dict(enumerate(accumulate(upper, _later_if_any))), Counter(upper)
    owners = Counter(group for at, group in groups.items() if upper[at] or lower[at])
    names = [
        f"{one} {other}".strip() if counts[one] > 1 or not one else other if other and owners[one] > 1 else one
        for one, other in zip(upper, lower, strict=True)
    ]
    below = [other or one for one, other in zip(upper, lower, strict=True)]
    options = [prefixed(choice, groups) for choice in (names, below)]
    return next(filter(has_needed, options), options[0])


def _later_if_any(earlier: str, later: str) -> str:
    return later or earlier


def _has_no_value(cells: list[str]) -> bool:
    return not any(map(is_value, filled_cells(cells).values()))


def _repeats_below(rows: list[list[str]]) -> bool:
    return any(one == other != "" for row in rows[1:] for one, other in zip(rows[0], row, strict=False))


def _starts_with_data(rows: list[list[str]]) -> bool:
    return any(map(is_number, rows[0])) or _repeats_below(rows)


def _starts_with_header(rows: list[list[str]]) -> bool:
    """Whether the first row is words, with numbers under them."""
    names = rows[0][: filled_width(rows[0])]
    return all(names) and not _starts_with_data(rows) and any(is_number(cell) for row in rows[1:3] for cell in row)


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("#")
