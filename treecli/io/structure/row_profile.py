"""What a table's first rows look like, and so which other lines are no rows: units, a footer, another table."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise, zip_longest

from treecli.io.cells.dates import DAY_FIRST, MONTH_FIRST, parse_date
from treecli.io.cells.markers import Markers
from treecli.io.cells.numerals import parse_number
from treecli.io.cells.times import parse_time

LONGEST_FOOTER = 1000  # lines. More than this that look like no rows are still not skipped
COLUMNS_LOOKED_AT = 200

_MARKERS = Markers()
_IN_BRACKETS = re.compile(r"[(\[].*[)\]]")
_SURVEY_HEADING = re.compile(r'.*\?|(?:open-ended )?response|\{"importid".*', re.IGNORECASE | re.DOTALL)
_YEAR = re.compile(r"(?:19|20)\d\d", re.ASCII)
_NO_ANSWER = re.compile(r"unk(?:nown)?|missing|refused|error|pending|tbd|n\.?[ad]\.?|not .*|[<>].*", re.IGNORECASE)


def filled_width(cells: Sequence[str]) -> int:
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width


def filled_cells(cells: Sequence[str]) -> dict[int, str]:
    """The stripped text of each cell that has any, by position."""
    return {at: text for at, cell in enumerate(cells[:COLUMNS_LOOKED_AT]) if (text := cell.strip())}


def is_number(cell: str) -> bool:
    return len(cell) < 100 and not all(math.isnan(parse_number(cell.strip(), mark)) for mark in ".,")


def is_value(text: str) -> bool:
    """A number, a date or a time."""
    if len(text) >= 100 or not any(map(str.isdigit, text)):
        return False
    dates = (parse_date(text, order) for order in (DAY_FIRST, MONTH_FIRST))
    return is_number(text) or not all(map(math.isnan, dates)) or not math.isnan(parse_time(text))


class RowProfile:
    def __init__(self, sample: Sequence[Sequence[str]]) -> None:
        self._sample = sample

    @cached_property
    def _columns(self) -> list[list[str]]:
        rows = ([cell.strip() for cell in cells[:COLUMNS_LOOKED_AT]] for cells in self._sample)
        return [[text for text in column if text] for column in zip_longest(*rows, fillvalue="")]

    @cached_property
    def _known(self) -> set[tuple[int, str]]:
        return {(at, text) for at, column in enumerate(self._columns) for text in column}

    @cached_property
    def _value_columns(self) -> set[int]:
        present = ([text for text in column if not _MARKERS.missing_among_numbers(text)] for column in self._columns)
        return {at for at, texts in enumerate(present) if 2 * sum(map(is_value, texts[:20])) > len(texts[:20])}

    @cached_property
    def _fewest_filled(self) -> int:
        return min((len(filled_cells(cells)) for cells in self._sample), default=0)

    @cached_property
    def _width(self) -> int:
        return max(map(filled_width, self._sample))

    def _misfits(self, filled: dict[int, str]) -> list[int]:
        """The positions of words where the sample has values."""
        return [
            at
            for at, text in filled.items()
            if at in self._value_columns and not _MARKERS.missing_among_numbers(text) and not is_value(text)
        ]

    def is_row(self, cells: Sequence[str]) -> bool:
        """Whether a line is data. In doubt it is: an error on a bad row loses nothing, and skipping a good one does."""
        filled = filled_cells(cells)
        misfits, values = self._misfits(filled), filled.keys() & self._value_columns
        labels = [(at, text) for at, text in filled.items() if at not in values or at in misfits]
        if not filled or not self._known.isdisjoint(labels):
            return True
        first, text = next(iter(filled.items()))
        is_key = not is_value(text) and not _MARKERS.missing_among_numbers(text)
        is_sparse = len(filled) < self._fewest_filled and (len(filled) <= 1 + is_key or first in misfits)
        is_overlong = filled_width(cells) > self._width
        is_prose = (is_overlong or ":" in text) and is_key and (bool(misfits) or (is_overlong and not values))
        return not (is_sparse or is_prose or 0 < len(misfits) == len(values))

    def _is_all_new_words(self, filled: dict[int, str]) -> bool:
        return self._known.isdisjoint(filled.items()) and not any(map(is_value, filled.values()))

    def is_second_header(self, cells: Sequence[str]) -> bool:
        """Whether a line is units or a survey's questions. It takes two signs, as one may be a typo."""
        filled = filled_cells(cells)
        if not self._is_all_new_words(filled):
            return False
        words = [filled[at] for at in self._misfits(filled) if not _NO_ANSWER.fullmatch(filled[at])]
        gaps = sum(at not in filled and len(column) == len(self._sample) for at, column in enumerate(self._columns))
        over_categories = [
            (filled[at], column)
            for at, column in enumerate(self._columns)
            if at in filled and at not in self._value_columns and 0 < 3 * len(set(column)) <= len(column)
        ]
        if words:
            return len(words) + gaps + len(over_categories) > 1 or any(map(_IN_BRACKETS.fullmatch, words))
        sentences = sum(text.count(" ") > 1 and len(text) > max(map(len, column)) for text, column in over_categories)
        return sentences > 1 or (bool(over_categories) and any(map(_SURVEY_HEADING.fullmatch, filled.values())))

    def _heads_another_table(self, cells: Sequence[str], below: Sequence[str]) -> bool:
        filled, under = filled_cells(cells), filled_cells(below)
        years = [int(text) for text in filled.values() if _YEAR.fullmatch(text)]
        if len(years) > 1 and {later - year for year, later in pairwise(years)} == {1}:
            filled |= {
                at: "year" for at, text in filled.items() if _YEAR.fullmatch(text) and (at, text) not in self._known
            }
        if len(filled) < max(2, len(under) - (0 not in filled)) or not self._is_all_new_words(filled):
            return False
        numbered = {at for at in filled if is_value(under.get(at, ""))}
        return bool(numbered - self._value_columns) or (bool(self._misfits(filled)) and len(under) > 1)

    def ends_table(self, below: Iterable[Sequence[str]]) -> bool | None:
        """Whether the lines after a blank one are a footer or another table. None if none of them is a row so far."""
        lines = iter(below)
        cells = next(lines, None)
        while cells is not None:
            following = next(lines, None)
            if following and self._heads_another_table(cells, following):
                return True
            if self.is_row(cells):
                return False
            cells = following
        return None
