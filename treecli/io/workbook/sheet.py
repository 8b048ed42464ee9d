"""A sheet as each workbook format gives it: only its filled cells, so that a stray far one costs nothing."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from openpyxl.utils import get_column_letter

from treecli.common.messages import exact_number

ERRORS = {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#SPILL!", "#CALC!"}
ERROR = "#VALUE!"  # stands for any of them
LAST_ROW, LAST_COLUMN = 1 << 20, 1 << 14

SheetRow = dict[int, Any]  # by column, from 1
SheetRows = dict[int, SheetRow]  # by row, from 1, in order


class Area(NamedTuple):
    """A rectangle of cells. Its edges count from 1, and are part of it."""

    left: int
    top: int
    right: int
    bottom: int

    def __str__(self) -> str:
        first, last = f"{get_column_letter(self.left)}{self.top}", f"{get_column_letter(self.right)}{self.bottom}"
        return first if first == last else f"{first}:{last}"

    @staticmethod
    def around(rows: SheetRows) -> "Area":
        return Area(min(map(min, rows.values())), min(rows), max(map(max, rows.values())), max(rows))

    def inside(self, rows: SheetRows) -> SheetRows:
        return self._cells(rows, True)

    def outside(self, rows: SheetRows) -> SheetRows:
        return self._cells(rows, False)

    def _cells(self, rows: SheetRows, is_inside: bool) -> SheetRows:
        columns, kept = range(self.left, self.right + 1), {}
        for number, row in rows.items():
            if not self.top <= number <= self.bottom:
                part = {} if is_inside else row
            elif min(row) in columns and max(row) in columns:
                part = row if is_inside else {}
            else:
                part = {column: cell for column, cell in row.items() if (column in columns) == is_inside}
            if part:
                kept[number] = part
        return kept


class DeclaredTable(NamedTuple):
    name: str
    area: Area
    has_totals: bool  # in its last row


class Percent(Decimal):
    """A number that is shown with a % sign, as it is shown: 12 for 0.12. As a float, pandas would drop the sign."""

    @staticmethod
    def of(share: float) -> "Percent":
        return Percent(Decimal(f"{share:.15g}").scaleb(2))  # a spreadsheet keeps 15 digits

    def __str__(self) -> str:
        return f"{exact_number(float(self))}%"


class Duration(Decimal):
    """Seconds, which are shown as -36:15:00."""

    @staticmethod
    def of(span: timedelta) -> "Duration":
        return Duration(repr(span.total_seconds()))

    def __str__(self) -> str:
        minutes, seconds = divmod(abs(self), 60)
        return "-" * (self < 0) + f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}".rstrip("0").rstrip(".")


@dataclass
class Sheet:
    """`rows` can be read once, and only before the next sheet's. The last two fields are known after that."""

    name: str
    is_visible: bool
    rows: Iterator[tuple[int, SheetRow]] = field(default_factory=lambda: iter(()))
    tables: list[DeclaredTable] = field(default_factory=list)
    merges: list[Area] = field(default_factory=list)
    is_uncomputed: bool = False  # a program wrote its formulas, with no results or with 0
