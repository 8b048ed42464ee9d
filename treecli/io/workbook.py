"""A sheet of an Excel or OpenDocument workbook as a source of rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, datetime
from itertools import islice
from typing import IO, Any

import numpy as np
import pandas as pd
from python_calamine import CalamineSheet, CalamineWorkbook, PasswordError, SheetVisibleEnum

from treecli.errors import TreecliError
from treecli.io.frame import FileFrame, cell_text
from treecli.io.layout import HEAD_LINES, Layout, Needs, is_value
from treecli.io.names import fold, with_line_feeds
from treecli.io.sheet_source import ERRORS, unseen_cells
from treecli.io.table_file import TableFile
from treecli.options import spell
from treecli.words import Note, counted, quoted, some

Row = list[Any]  # with "" for an empty cell
Merge = tuple[tuple[int, int], tuple[int, int]]  # its first and last cell, as row and column from 0


def read_sheet(file: TableFile, stream: IO[bytes], needed: Needs, note: Note) -> FileFrame:
    with _explained(file.name):
        book = CalamineWorkbook.from_filelike(stream)
        sheet = _chosen_sheet(book, file, note)
        rows, merges, (top, left) = sheet.to_python(), sheet.merged_cell_ranges or [], sheet.start or (0, 0)
        unseen = unseen_cells(stream, book.sheet_names.index(sheet.name))
    skipped = max((file.options.skip_rows or 0) - top, 0)
    numbered = ((number, row) for number, row in enumerate(rows[skipped:], top + skipped + 1) if _is_filled(row))
    head = dict(islice(numbered, HEAD_LINES))
    if not head:
        raise TreecliError(
            f"{file.name}: the sheet {quoted(sheet.name)} is empty" + " after the skipped rows" * bool(skipped) + "."
        )
    records = [[with_line_feeds(cell_text(cell)) for cell in row] for row in head.values()]
    layout = _with_one_header_row(
        Layout(records, list(head), file.options, needed, unit="row"), merges, left, file.name, note
    )
    above = max(layout.lines_above_data, top + skipped)
    data = rows[above - top :]
    while data and not _is_filled(data[-1]):
        data.pop()
    if not data:
        raise TreecliError(f"{file.name} has a header but no data rows.")

    # A sheet's rows are all as long as its longest, which may be a title's.
    columns = list(zip(*data, strict=True))
    titles = [""] * len(columns) if file.options.no_header else layout.titles
    used = [at for at, cells in enumerate(columns) if titles[at].strip() or _is_filled(cells)]
    first, last = used[0], used[-1] + 1
    header = replace(layout, columns=range(first, last)).header(file.name, note)
    typed = [_typed(cells) for cells in columns[first:last]]
    if errors := unseen.errors + sum(count for _, count in typed):
        note(f"{file.name}: {counted(errors, 'cell')} with an error, such as #DIV/0! or #N/A, will count as missing.")
    if unseen.uncomputed:
        note(
            f"{file.name}: its formulas seem never to have been computed, so their cells are read as empty or as 0. "
            "Open and save it in a spreadsheet program."
        )
    if merged := [start[0] + 1 for start, _ in merges if above <= start[0] < above + len(data)]:
        note(
            f"{file.name}, row {min(merged)} has merged cells. Only the first of them holds the value, and the rest "
            "are missing. Unmerge and fill them if that is not meant."
        )
    frame = pd.DataFrame({at: column for at, (column, _) in enumerate(typed)})
    return FileFrame(frame, header, np.arange(above + 1, above + 1 + len(data)), file.options.date_format)


@contextmanager
def _explained(source: str) -> Iterator[None]:
    try:
        yield
    except PasswordError:
        raise TreecliError(f"{source} is a workbook with a password. Save a copy without one.") from None
    except (TreecliError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in calamine is no Exception
        if "Cell limit" in str(error):
            raise TreecliError(
                f"{source} has a sheet that spans over 100 million cells. Clear any stray cell far from the table."
            ) from None
        raise TreecliError(f"{source} is a damaged workbook, or another kind of document: {error}") from None


def _chosen_sheet(book: CalamineWorkbook, file: TableFile, note: Note) -> CalamineSheet:
    if (wanted := file.options.sheet) is not None:
        alike = [name for name in book.sheet_names if fold(name.strip()) == fold(wanted.strip())]
        if not alike:
            raise TreecliError(f"{file.name} has no sheet {quoted(wanted)}. It has {some(book.sheet_names, 20)}.")
        return book.get_sheet_by_name(wanted if wanted in alike else alike[0])
    shown_first = sorted(book.sheets_metadata, key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)
    filled = (sheet for one in shown_first if (sheet := book.get_sheet_by_name(one.name)).height)
    if (first := next(filled, None)) is None:
        raise TreecliError(f"{file.name} is empty.")
    if others := [sheet.name for sheet in filled]:
        note(f"{file.name}: read the sheet {quoted(first.name)}. It also has {some(others, 20)}; see {spell('sheet')}.")
    return first


def _is_filled(cells: Sequence[Any]) -> bool:
    return any(not isinstance(cell, str) or cell.strip() for cell in cells)


def _with_one_header_row(layout: Layout, merges: list[Merge], left: int, source: str, note: Note) -> Layout:
    """Merged cells may make a header of two rows: groups above, and their columns' own names below."""
    at, line = layout.start, layout.ends[layout.start]
    if layout.options.no_header or layout.options.skip_rows is not None or layout.rows < 3:
        return layout
    upper, lower = layout.records[at], layout.records[at + 1]
    merges = [(start, end) for start, end in merges if start[0] == line - 1 and start[1] >= left]
    spans = [range(start[1] - left, min(end[1] - left + 1, len(upper))) for start, end in merges if end[1] > start[1]]
    reaches_down = any(end[0] >= line for _, end in merges)
    names_below = not any(map(is_value, lower)) and any(map(is_value, layout.records[at + 2]))
    if layout.ends[at + 1] != line + 1 or not spans or not (reaches_down or names_below):
        if spans:
            note(f"{source}: the header in row {line} has merged cells, which name only the first of their columns.")
        return layout
    groups = {column: upper[span.start] for span in spans for column in span}
    names = [own.strip() or group for group, own in zip(upper, lower, strict=True)]
    counts = Counter(names)
    names = [
        f"{groups[column]} {name}" if name and column in groups and (counts[name] > 1 or is_value(name)) else name
        for column, name in enumerate(names)
    ]
    note(f"{source}: rows {line} and {line + 1} are one header. {spell('skip_rows')} overrides this.")
    return replace(
        layout,
        records=[*layout.records[:at], names, *layout.records[at + 2 :]],
        ends=[*layout.ends[:at], *layout.ends[at + 1 :]],
    )


def _typed(cells: Sequence[Any]) -> tuple["pd.Series[Any]", int]:
    """A column in its cells' one type if they have one, and how many held the name of an error as text."""
    values = [None if cell == "" or cell in ERRORS else cell for cell in cells]
    types = set(map(type, values)) - {type(None)}
    dtype = "float64" if types <= {float, int} else "datetime64[us]" if types <= {date, datetime} else "object"
    return pd.Series(np.array(values, dtype), dtype=dtype), values.count(None) - cells.count("")
