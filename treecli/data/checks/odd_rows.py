"""Rows of a training table that are no data, though no label says so: a repeated header, or a last row of sums."""

from collections.abc import Collection
from itertools import islice

import numpy as np

from treecli.common.arrays import Floats, Mask
from treecli.common.messages import Note, counted
from treecli.io.cells.numerals import parse_numbers
from treecli.io.column_names import fold
from treecli.io.table import Cells, Table, Timestamps

_COLUMNS_LOOKED_AT = 50
_LEAST_TERMS = 4  # in a sum. Fewer can add up by chance


def without_odd_rows(table: Table, names: Collection[str], note: Note) -> Table:
    """Only these columns are looked at."""
    if table.rows < 3:
        return table
    own = table.only(names)
    if (repeats := repeat_the_header(own)).any():
        rows, first = counted(int(repeats.sum()), "row"), table.line(int(repeats.argmax()))
        note(f"{table.source}: left out {rows} with the header's text again, from {first}.")
    elif _starts_oddly(_all_text(own), table.rows):
        note(f"{table.source}, {table.line(0)} looks like a second header. If it is, remove it.")
    kept = ~repeats
    if _last_row_is_a_sum(own):
        kept[-1] = False
        note(f"{table.source}, {table.line(table.rows - 1)} is left out: it holds the totals of the rows above.")
    return table.take(kept) if kept.any() else table


def _all_text(table: Table) -> dict[str, Cells]:
    """Its first columns, or none unless they are all text, as a header among the rows makes them."""
    texts = dict(islice(((name, c) for name, c in table.columns.items() if isinstance(c, Cells)), _COLUMNS_LOOKED_AT))
    return texts if len(texts) >= max(2, min(len(table.columns), _COLUMNS_LOOKED_AT)) else {}


def repeat_the_header(table: Table) -> Mask:
    repeats = np.full(table.rows, bool(texts := _all_text(table)))
    for name, cells in sorted(texts.items(), key=lambda item: len(item[1].raw)):
        folded = fold(name)
        repeats &= np.array([len(text) == len(name) and fold(text) == folded for text in cells.texts])[cells.codes]
        if not repeats.any():
            break
    return repeats


def _starts_oddly(texts: dict[str, Cells], rows: int) -> bool:
    few_valued = [cells for cells in texts.values() if len(cells.raw) * 5 <= rows]
    return len(few_valued) >= 2 and all(cells.counts[cells.codes[0]] == 1 for cells in few_valued)


def _last_row_is_a_sum(table: Table) -> bool:
    """Whether it is the sum of the rest in two columns, or in half of those that have a number there."""
    sums = filled = 0
    for column in islice(table.columns.values(), _COLUMNS_LOOKED_AT):
        if isinstance(column, Timestamps):
            continue
        values = _as_numbers(column) if isinstance(column, Cells) else column
        if values is not None and np.isfinite(values[-1]) and values[-1] != 0:
            filled += 1
            with np.errstate(all="ignore"):
                total = values[:-1].sum()
                total = np.nansum(values[:-1]) if np.isnan(total) else total  # nansum copies
                if np.isclose(total, values[-1], 1e-4, 0) and np.count_nonzero(values) > _LEAST_TERMS:
                    sums += bool(abs(total) > 3 * np.nanmax(np.abs(values[:-1])))  # and not a series that doubles
    return sums >= 2 or sums >= max(filled / 2, 1)


def _as_numbers(cells: Cells) -> Floats | None:
    """The column's numbers, but only if its last cell is a number that no other row has."""
    for decimal in ".,":
        if cells.counts[cells.codes[-1]] == 1 and not np.isnan(parse_numbers([cells.text_at(-1)], decimal)[0]):
            return cells.numbers(decimal)[cells.codes]
    return None
