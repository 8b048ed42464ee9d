"""Noting how a feature's cells were written, for the exports that will meet the same cells through other loaders."""

import math
import re
from itertools import compress

import numpy as np

from treecli.arrays import Floats
from treecli.data.schema import PLAINLY, Column, Written
from treecli.io.markers import Markers
from treecli.io.numerals import PLAIN
from treecli.io.table import Cells, Values

_FORMS_KEPT = 5
_TO_NINES = str.maketrans("012345678", "9" * 9)
_ISO_FORM = re.compile(r"9999-99(?:-99(?:[T ]99:99(?::99(?:\.9+)?)?(?:Z|[-+]99(?::?99)?)?)?)?")
_ZONED_FORM = re.compile(r":99.*(?:Z|[-+]99)")
_OFFSET_FROM_UTC = re.compile(r":[^-+:\0]*[-+][0:]*[1-9]")


def how_written(column: Column, cells: Values, values: Floats, markers: Markers) -> Written:
    zero_one = column.kind == "numeric" and _is_zero_one(values)
    marker_as_date = column.kind == "date" and bool(np.isin(values, markers.moments(column.date_style)).any())
    if not isinstance(cells, Cells):
        return Written(zero_one=zero_one, marker_as_date=marker_as_date) if zero_one or marker_as_date else PLAINLY
    if column.kind == "categorical":
        return Written(padded=tuple(sorted({raw.strip(" ") for raw in cells.raw} - set(cells.texts))))
    is_filled = np.bincount(cells.codes[~np.isnan(values)], minlength=len(cells.texts)) > 0
    joined = "\0".join(compress(cells.texts, is_filled.tolist()))
    forms = sorted(set(joined.translate(_TO_NINES).split("\0")))
    plain = _ISO_FORM if column.kind == "date" else PLAIN[column.decimal]
    odd = [form for form in forms if form and not plain.fullmatch(form) and "inf" not in form.lower()]
    zoned = {_ZONED_FORM.search(form) is not None for form in forms}
    return Written(
        odd_forms=tuple(odd[:_FORMS_KEPT]),
        zero_one=zero_one,
        offsets=True in zoned and _OFFSET_FROM_UTC.search(joined) is not None,
        partly_zoned=len(zoned) > 1,
        marker_as_date=marker_as_date,
    )


def _is_zero_one(values: Floats) -> bool:
    """A glance settles nearly every column, which matters on a wide table."""
    if values[0] not in (0, 1) and not math.isnan(values[0]):
        return False
    return all(((part == 0) | (part == 1) | np.isnan(part)).all() for part in (values[:256], values))
