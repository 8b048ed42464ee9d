"""Noting how a feature's cells were written, for the exports that will meet the same cells through other loaders."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from treecli.common.arrays import Floats
from treecli.data.derived.base import SourceValues
from treecli.data.schema import PLAIN_FORMAT, CellFormat, Column
from treecli.io.cells.markers import Markers
from treecli.io.cells.numerals import PLAIN
from treecli.io.column_names import with_line_feeds
from treecli.io.table import Cells, Table, Timestamps

_DATE_FORMS_KEPT = 5
_ISO_FORM = re.compile(r"9999-99(?:-99(?:[T ]99:99(?::99(?:\.9+)?)?(?:Z|[-+]99(?::?99)?)?)?)?")
_ZONED_FORM = re.compile(r":99.*(?:Z|[-+]99)")
_NINES = str.maketrans("０１２３４５６７８", "９" * 9)


def cell_format_of(column: Column, table: Table, source: SourceValues, markers: Markers) -> CellFormat:
    if column.kind == "text":
        return PLAIN_FORMAT
    found = _spelling(column, table, source.values, markers)
    if not isinstance(source.offsets, np.ndarray) or not (own := source.offsets[~np.isnan(source.values)]).any():
        return found
    return replace(found, offsets=True, offset=None if np.ptp(own) else int(own[0]))


def _spelling(column: Column, table: Table, values: Floats, markers: Markers) -> CellFormat:
    cells = table.columns[column.name]
    zero_one = column.kind == "numeric" and _is_zero_one(values)
    marker_as_date = column.kind == "date" and bool(np.isin(values, markers.moments(column.date_style)).any())
    if isinstance(cells, Timestamps):
        return CellFormat(marker_as_date=marker_as_date)
    if not isinstance(cells, Cells):
        if column.kind == "categorical" or not (zero_one or column.name in table.forms):
            return PLAIN_FORMAT
        return CellFormat(_odd(table.forms.get(column.name, ()), column), zero_one=zero_one)
    if column.kind == "categorical":
        raws = map(with_line_feeds, cells.raw) if cells.from_file else cells.raw
        return CellFormat(padded=tuple(sorted({raw.strip(" ") for raw in raws} - set(cells.texts))))
    is_filled = np.bincount(cells.codes[~np.isnan(values)], minlength=len(cells.texts)) > 0
    forms = cells.without(column.units).forms.among(is_filled)
    zoned = {_ZONED_FORM.search(form) is not None for form in forms}
    return CellFormat(
        odd_forms=_odd(forms, column),
        zero_one=zero_one,
        partly_zoned=len(zoned) > 1,
        marker_as_date=marker_as_date,
    )


def _odd(forms: Iterable[str], column: Column) -> tuple[str, ...]:
    if column.kind == "time":
        return ()
    if column.kind == "date":
        return tuple(sorted(form for form in forms if not _ISO_FORM.fullmatch(form))[:_DATE_FORMS_KEPT])
    odd = (form.translate(_NINES) for form in forms if not PLAIN[column.decimal].fullmatch(form))
    sorts = {_without_length(form): form for form in sorted(odd, reverse=True) if "inf" not in form.lower()}
    return tuple(sorted(sorts.values()))


def _without_length(form: str) -> tuple[str, bool]:
    """What $9,999 and $99,999,999 have in common, and whether the groups are of two digits, as in lakhs."""
    return re.sub(r"(\d\D)\1+", r"\1", re.sub(r"\d+", "9", form)), ",99," in form


def _is_zero_one(values: Floats) -> bool:
    """Whether the only values are 0 and 1. The first few settle nearly every column of a wide table."""
    if values[0] not in (0, 1) and not math.isnan(values[0]):
        return False
    return all(((part == 0) | (part == 1) | np.isnan(part)).all() for part in (values[:256], values))
