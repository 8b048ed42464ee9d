"""Noting how a feature's cells were written, for the exports that will meet the same cells through other loaders."""

import math
import re

import numpy as np

from treecli.arrays import Floats
from treecli.data.schema import PLAINLY, Column, Written
from treecli.io.markers import Markers
from treecli.io.numerals import PLAIN
from treecli.io.table import Cells, Values

_FORMS_KEPT = 5
_TO_NINES = str.maketrans("012345678", "9" * 9)
_ISO_FORM = re.compile(r"9999-99(?:-99(?:[T ]99:99(?::99(?:\.9+)?)?Z?)?)?")


def how_written(column: Column, cells: Values, values: Floats, markers: Markers) -> Written:
    if isinstance(cells, Cells) and column.kind == "categorical":
        return Written(padded=tuple(sorted({raw.strip(" ") for raw in cells.raw} - set(cells.texts))))
    odd_forms = _odd_forms(column, cells, markers) if isinstance(cells, Cells) else ()
    zero_one = column.kind == "numeric" and _is_zero_one(values)
    return Written(odd_forms, zero_one=zero_one) if odd_forms or zero_one else PLAINLY


def _odd_forms(column: Column, cells: Cells, markers: Markers) -> tuple[str, ...]:
    filled = "\0".join(text for text in cells.texts if not markers.missing_among_numbers(text))
    plain = _ISO_FORM if column.kind == "date" else PLAIN[column.decimal]
    forms = set(filled.translate(_TO_NINES).split("\0"))
    odd = [form for form in forms if not plain.fullmatch(form) and "inf" not in form.lower()]
    return tuple(sorted(odd)[:_FORMS_KEPT])


def _is_zero_one(values: Floats) -> bool:
    """A glance settles nearly every column, which matters on a wide table."""
    if values[0] not in (0, 1) and not math.isnan(values[0]):
        return False
    return all(((part == 0) | (part == 1) | np.isnan(part)).all() for part in (values[:256], values))
