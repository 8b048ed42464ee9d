"""Notes on rows that are probably not data: totals, or a repeated header."""

import re
from itertools import islice

import numpy as np

from treecli.arrays import Floats
from treecli.io.names import fold
from treecli.io.numerals import parse_numbers
from treecli.io.table import Cells, Moments, Table
from treecli.words import Note

_TOTAL = re.compile(
    r"(?:grand |sub-?)?(?:totals?|sum|summe|gesamt|totale|totaal|итого|合計|合计|总计|計):?", re.IGNORECASE
)
_COLUMNS_LOOKED_AT = 50


def note_odd_rows(table: Table, note: Note) -> None:
    texts = dict(islice(((name, c) for name, c in table.columns.items() if isinstance(c, Cells)), _COLUMNS_LOOKED_AT))
    if table.rows < 3:
        return
    for row in {*_labelled_totals(texts), *([table.rows - 1] if _last_row_is_a_sum(table) else [])}:
        note(f"{table.source}, {table.line(row)} looks like a row of totals. If it is, remove it.")
    if (header := _second_header(table, texts)) is not None:
        note(f"{table.source}, {table.line(header)} looks like a second header or a row of units. If it is, remove it.")


def _labelled_totals(texts: dict[str, Cells]) -> list[int]:
    rows = []
    for cells in texts.values():
        for row in range(max(len(cells.codes) - 3, 0), len(cells.codes)):
            if _TOTAL.fullmatch(cells.text_at(row)) and cells.counts[cells.codes[row]] == 1:
                rows.append(row)
    return rows


def _last_row_is_a_sum(table: Table) -> bool:
    sums = filled = 0
    for column in islice(table.columns.values(), _COLUMNS_LOOKED_AT):
        if isinstance(column, Moments):
            continue
        values = _as_numbers(column) if isinstance(column, Cells) else column
        if values is not None and np.isfinite(values[-1]) and values[-1] != 0:
            filled += 1
            with np.errstate(all="ignore"):
                total = values[:-1].sum()
                total = np.nansum(values[:-1]) if np.isnan(total) else total  # nansum copies
                sums += bool(np.isclose(total, values[-1], 1e-4, 0)) and int(np.count_nonzero(values)) > 4
    return sums >= 2 or sums >= max(filled / 2, 1)


def _as_numbers(cells: Cells) -> Floats | None:
    """Only if the last cell is a number that no other row has."""
    for decimal in ".,":
        if cells.counts[cells.codes[-1]] == 1 and not np.isnan(parse_numbers([cells.text_at(-1)], decimal)[0]):
            return cells.numbers(decimal)[cells.codes]
    return None


def _second_header(table: Table, texts: dict[str, Cells]) -> int | None:
    if len(texts) < max(2, min(len(table.columns), _COLUMNS_LOOKED_AT)):
        return None  # a word among numbers is reported with its column
    repeats = np.ones(table.rows, bool)
    for name, cells in sorted(texts.items(), key=lambda item: len(item[1].raw)):
        folded = fold(name)
        repeats &= np.array([len(text) == len(name) and fold(text) == folded for text in cells.texts])[cells.codes]
        if not repeats.any():
            break
    else:
        return int(repeats.argmax())
    few_valued = [cells for cells in texts.values() if len(cells.raw) * 5 <= table.rows]
    return 0 if len(few_valued) >= 2 and all(cells.counts[cells.codes[0]] == 1 for cells in few_valued) else None
