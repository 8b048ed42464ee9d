"""Noting how a feature's cells were written, for the exports that will meet the same cells through other loaders."""

import math
import re
from collections.abc import Iterable
from itertools import compress

import numpy as np

from treecli.arrays import Floats
from treecli.data.schema import PLAINLY, Column, Written
from treecli.io.markers import Markers
from treecli.io.names import with_line_feeds
from treecli.io.numerals import PLAIN
from treecli.io.table import Cells, Moments, Table

_FORMS_KEPT = 5
_ISO_FORM = re.compile(r"9999-99(?:-99(?:[T ]99:99(?::99(?:\.9+)?)?(?:Z|[-+]99(?::?99)?)?)?)?")
_ZONED_FORM = re.compile(r":99.*(?:Z|[-+]99)")
_OFFSET_FROM_UTC = re.compile(r":[^-+:\0]*[-+][0:]*[1-9]")


def how_written(column: Column, table: Table, values: Floats, markers: Markers) -> Written:
    cells = table.columns[column.name]
    zero_one = column.kind == "numeric" and _is_zero_one(values)
    marker_as_date = column.kind == "date" and bool(np.isin(values, markers.moments(column.date_style)).any())
    if isinstance(cells, Moments):
        return Written(offsets=cells.offsets, marker_as_date=marker_as_date)
    if not isinstance(cells, Cells):
        if not (zero_one or column.name in table.forms):
            return PLAINLY
        return Written(_odd(table.forms.get(column.name, ()), column), zero_one=zero_one)
    if column.kind == "categorical":
        raws = map(with_line_feeds, cells.raw) if cells.from_file else cells.raw
        return Written(padded=tuple(sorted({raw.strip(" ") for raw in raws} - set(cells.texts))))
    is_filled = np.bincount(cells.codes[~np.isnan(values)], minlength=len(cells.texts)) > 0
    forms = cells.forms.among(is_filled)
    zoned = {_ZONED_FORM.search(form) is not None for form in forms}
    return Written(
        odd_forms=_odd(forms, column),
        zero_one=zero_one,
        offsets=True in zoned and _OFFSET_FROM_UTC.search("\0".join(compress(cells.texts, is_filled))) is not None,
        partly_zoned=len(zoned) > 1,
        marker_as_date=marker_as_date,
    )


def _odd(forms: Iterable[str], column: Column) -> tuple[str, ...]:
    if column.kind == "time":
        return ()
    plain = _ISO_FORM if column.kind == "date" else PLAIN[column.decimal]
    return tuple(
        sorted(form for form in forms if not plain.fullmatch(form) and "inf" not in form.lower())[:_FORMS_KEPT]
    )


def _is_zero_one(values: Floats) -> bool:
    """A glance settles nearly every column, which matters on a wide table."""
    if values[0] not in (0, 1) and not math.isnan(values[0]):
        return False
    return all(((part == 0) | (part == 1) | np.isnan(part)).all() for part in (values[:256], values))
