"""Which sheet of a workbook to read, and which part of it the user asked for."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from openpyxl.utils import column_index_from_string

from treecli.common.messages import NoRows, Note, TreecliError, UsageError, quoted, some, spell
from treecli.io.column_names import fold
from treecli.io.options import ReadOptions
from treecli.io.workbook.sheet import LAST_ROW, Area, Sheet, SheetRows

_RANGE = re.compile(r"(?:'?(.+?)'?!)?([a-z]{1,3})([1-9]\d{0,8})?:([a-z]{1,3})([1-9]\d{0,8})?", re.IGNORECASE | re.ASCII)


class Chosen(NamedTuple):
    sheet: Sheet
    rows: SheetRows
    area: Area | None  # if one was asked for


def chosen_sheet(sheets: Callable[[], Iterator[Sheet]], source: str, options: ReadOptions, note: Note) -> Chosen:
    """The sheet to read. Only it is read past its first row, so another may be huge or damaged."""
    name, area = options.sheet, None
    if options.range and (found := _RANGE.fullmatch(options.range.replace("$", "").strip())):
        left, right = sorted(column_index_from_string(found[at].upper()) for at in (2, 4))
        top, bottom = sorted([int(found[3] or 1), int(found[5] or LAST_ROW)])
        name, area = found[1] or name, Area(left, top, right, bottom)
    elif options.range is not None:
        name, area = _declared(options.range, sheets(), source)
    return Chosen(*(_first_filled(sheets, source, note) if name is None else _named(name, sheets(), source)), area)


def _is_named(name: str, wanted: str) -> bool:
    return fold(name.strip()) == fold(wanted.strip())


def _has_cells(sheet: Sheet) -> bool:
    with suppress(Exception):  # a damaged sheet is worth naming, and fails only if it is asked for
        return next(sheet.rows, None) is not None
    return True


def _declared(wanted: str, sheets: Iterator[Sheet], source: str) -> tuple[str, Area]:
    names = []
    for sheet in filter(_has_cells, sheets):
        for table in sheet.tables:
            if _is_named(table.name, wanted):
                return sheet.name, table.area
            names.append(table.name)
    raise UsageError(
        f"{spell('range')} takes cells such as A1:F200, or a table's name, and not {quoted(wanted)}. "
        f"{source} declares {some(names, 20) or 'no table'}."
    )


def _named(wanted: str, sheets: Iterator[Sheet], source: str) -> tuple[Sheet, SheetRows]:
    names = []
    for sheet in sheets:
        if _is_named(sheet.name, wanted):
            return sheet, dict(sheet.rows)
        names.append(sheet.name)
    raise TreecliError(f"{source} has no sheet {quoted(wanted)}. It has {some(names, 20)}.")


def _first_filled(sheets: Callable[[], Iterator[Sheet]], source: str, note: Note) -> tuple[Sheet, SheetRows]:
    """A visible one, if there is any."""
    found, others, listed = None, [], sheets()
    for sheet in listed:
        if sheet.is_visible and (rows := dict(sheet.rows)):
            found = sheet, rows
            break
        if not sheet.is_visible and _has_cells(sheet):
            others.append(sheet.name)
    with suppress(Exception):  # an .ods file has all its sheets in one part, which may be damaged further on
        others.extend(sheet.name for sheet in listed if _has_cells(sheet))
    if not (found or others):
        raise NoRows(f"{source} is empty.")
    found = found or _named(others.pop(0), sheets(), source)
    if others:
        note(f"{source}: read the sheet {quoted(found[0].name)}. It also has {some(others, 20)}; see {spell('sheet')}.")
    return found
