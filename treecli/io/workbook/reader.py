"""The table on a workbook's sheet as a source of rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from itertools import islice
from typing import IO, Any

import numpy as np
import pandas as pd

from treecli.common.arrays import Ints
from treecli.common.messages import NoRows, Note, TreecliError, counted, either, quoted, spell
from treecli.io.frames.reader import FileFrame
from treecli.io.structure.header_search import HEAD_LINES, TableLayout
from treecli.io.table import SourceHints
from treecli.io.table_file import TableFile
from treecli.io.workbook import bounds
from treecli.io.workbook.archive import Archive
from treecli.io.workbook.choice import Chosen, chosen_sheet
from treecli.io.workbook.merges import fill_merged, with_one_header_row
from treecli.io.workbook.ods import Ods
from treecli.io.workbook.sheet import ERRORS, LAST_COLUMN, LAST_ROW, Area, Duration, Sheet, SheetRows
from treecli.io.workbook.xls import Xls
from treecli.io.workbook.xlsx import Xlsx

_MOST_EMPTY_CELLS = 20_000_000  # beyond a hundred for each filled one


def read_sheet(file: TableFile, stream: IO[bytes], needed: SourceHints, note: Note) -> FileFrame:
    with _explained(file.name):
        chosen = chosen_sheet(_opened(file.name, stream, needed.as_shown).sheets, file.name, file.options, note)
    layout, columns, data = _table_on(chosen, file, needed, note)
    if not data:
        raise NoRows(f"{file.name} has a header but no data rows.")
    if needed.as_shown:
        fill_merged(data, chosen.sheet.merges, file.name, note)
    if chosen.sheet.is_uncomputed:
        note(
            f"{file.name}: its formulas seem never to have been computed, so their cells are read as empty or as 0. "
            "Open and save it in a spreadsheet program."
        )
    # The sheet's columns may reach further than the table's, as a title's does.
    titles = [] if file.options.no_header else layout.titles
    used = {columns[at] for at, title in enumerate(titles) if title.strip()}.union(*data.values())
    first, last = min(used), max(used)
    header = replace(layout, columns=range(first - columns.start, last + 1 - columns.start)).header(file.name, note)
    lines = np.array([*data]) if needed.skips_empty_rows(header) else _lines(data, layout.lines_above_data)
    if len(lines) * len(header.names) > _MOST_EMPTY_CELLS + 100 * sum(map(len, data.values())):
        area = Area(first, min(data), last, max(data))
        raise TreecliError(
            f"{file.name}: {area} is too large, and almost all empty. Name the table's {spell('range')}."
        )
    rows = [data.get(line, {}) for line in lines.tolist()]
    typed = [_typed([row.get(column) for row in rows]) for column in range(first, last + 1)]
    if errors := sum(count for _, count in typed):
        note(f"{file.name}: {counted(errors, 'cell')} with an error, such as #DIV/0! or #N/A, will count as missing.")
    frame = pd.DataFrame({at: column for at, (column, _) in enumerate(typed)})
    return FileFrame(frame, header, lines, file.options.date_format)


def _opened(source: str, stream: IO[bytes], as_shown: bool) -> Xls | Xlsx | Ods:
    is_zip = stream.read(2) == b"PK"
    stream.seek(0)
    if not is_zip:
        return Xls(source, stream.read(), as_shown)
    archive = Archive(source, stream)
    return Ods(archive, as_shown) if "content.xml" in archive else Xlsx(archive, as_shown)


@contextmanager
def _explained(source: str) -> Iterator[None]:
    try:
        yield
    except (TreecliError, MemoryError):
        raise
    except Exception as error:  # zip, XML and the libraries each have their own
        raise TreecliError(f"{source} is a damaged workbook, or another kind of document: {error}") from None


def _table_on(chosen: Chosen, file: TableFile, needed: SourceHints, note: Note) -> tuple[TableLayout, range, SheetRows]:
    """The table's layout, its columns on the sheet, and its rows of data."""
    sheet, options, names = chosen.sheet, file.options, [] if file.options.no_header else needed.names
    whole = Area(1, (options.skip_rows or 0) + 1, LAST_COLUMN, LAST_ROW)
    cells = whole.inside(chosen.rows)
    cells = _without_declared_totals(cells, chosen, file.name, note) if needed.as_shown else cells
    rows = chosen.area.inside(cells) if chosen.area else bounds.without_other_tables(cells, sheet.tables, names)
    if not rows:
        where = f" in {chosen.area}" if chosen.area else " after the skipped rows" * bool(options.skip_rows)
        raise NoRows(f"{file.name}: the sheet {quoted(sheet.name)} is empty{where}.")
    area = Area.around(rows)
    columns = range(area.left, area.right + 1) if chosen.area else bounds.table_columns(rows, names)
    rows = area._replace(left=columns.start, right=columns.stop - 1).inside(rows)
    head = {number: bounds.texts_of(row, columns) for number, row in islice(rows.items(), HEAD_LINES)}
    head = {number: texts for number, texts in head.items() if any(texts)} or head
    layout = TableLayout(list(head.values()), list(head), options, needed, unit="row")
    layout = with_one_header_row(layout, sheet.merges, columns.start, file.name, note)
    last = area.bottom if chosen.area else bounds.last_row(rows, columns, layout)
    data = {number: row for number, row in rows.items() if layout.lines_above_data < number <= last}
    if data and not chosen.area:
        table = Area(columns.start, layout.ends[layout.start], columns.stop - 1, last)
        rest = table.outside(
            {number: row for number, row in cells.items() if number >= table.top or number not in rows}
        )
        _note_the_rest(Area.around(table.inside(rows)), rest, sheet, file.name, note)
    return layout, columns, data


def _without_declared_totals(rows: SheetRows, chosen: Chosen, source: str, note: Note) -> SheetRows:
    for table in chosen.sheet.tables:
        totals = table.area._replace(top=table.area.bottom)
        if table.has_totals and totals.inside(chosen.area.inside(rows) if chosen.area else rows):
            note(f"{source}, row {totals.top} is left out: it holds the totals of the table {quoted(table.name)}.")
            rows = totals.outside(rows)
    return rows


def _note_the_rest(table: Area, rest: SheetRows, sheet: Sheet, source: str, note: Note) -> None:
    names = {(one.area.left, one.area.top): f" ({one.name})" for one in sheet.tables}
    areas = [f"{area}{names.get((area.left, area.top), '')}" for area in islice(bounds.areas_of(rest), 7)]
    if areas:
        listed = either([*areas[:6], *["more"] * (len(areas) > 6)], "and")
        note(f"{source}: read the table in {table}, and skipped the cells in {listed}. {spell('range')} picks others.")


def _lines(data: SheetRows, above: int) -> Ints:
    """An empty row among the data is a row, as a line of commas is. A long run of them is not."""
    numbers = np.array([above, *data])
    gaps = np.diff(numbers)
    counts = np.where(gaps > bounds.LONGEST_GAP, 1, gaps)
    lines: Ints = np.repeat(numbers[1:] - counts.cumsum(), counts) + np.arange(1, counts.sum() + 1)
    return lines


def _typed(cells: list[Any]) -> tuple["pd.Series[Any]", int]:
    """A column in its cells' one type if they have one, and how many were errors."""
    types = set(map(type, cells))
    values = [None if cell in ERRORS else cell for cell in cells] if str in types else cells
    if timedelta in types:
        values = list(map(_as_duration, values))
    types = set(map(type, values)) - {type(None)}
    dtype = "float64" if types <= {float} else "datetime64[us]" if types <= {date, datetime} else "object"
    return pd.Series(np.array(values, dtype), dtype=dtype), values.count(None) - cells.count(None)


def _as_duration(cell: object) -> object:
    """One of under a day may come as a time."""
    span = datetime.combine(date.min, cell) - datetime.min if isinstance(cell, time) else cell
    return Duration.of(span) if isinstance(span, timedelta) else cell
