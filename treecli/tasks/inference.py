"""Telling from a target's values whether they are classes or a quantity, where no option says."""

import numpy as np

from treecli.common.arrays import Floats
from treecli.common.messages import spell
from treecli.data.infer.features import ColumnReader
from treecli.data.infer.kinds import Parsed
from treecli.data.target import Target
from treecli.io.cells.numerals import look_alikes
from treecli.io.table import Cells
from treecli.tasks import CLASSIFICATION, REGRESSION, task_named

_LEAST_COUNTS, _WIDEST_COUNTS = 4, 30  # consecutive values, and the range of them all
_THIN_TOP = 0.02  # the share of the rows that the highest value must stay under


def read_target(reader: ColumnReader, task: str | None) -> Target:
    """The target as the given task reads it, or else as the one that its values suggest."""
    name, override = reader.roles.target, spell("task", CLASSIFICATION.name)
    if task or not isinstance(cells := reader.table.columns[name], Cells):
        return task_named(task or REGRESSION.name).read_target(reader)
    if name in reader.roles.numeric:
        parsed: Parsed | None = reader.kinds.numbers(name, override)
    else:
        parsed = None if cells.declared_categorical else reader.kinds.parse_target(name, override)
    if parsed:
        column, values = parsed[0], reader.encoder.unmarked(parsed[1], parsed[0])
        if not _are_classes(values[~np.isnan(values)], cells, column.decimal):
            return REGRESSION.as_target(reader, column, values)
    return CLASSIFICATION.read_target(reader, unpadded=bool(parsed))


def _are_classes(values: Floats, cells: Cells, decimal: str) -> bool:
    distinct = np.unique(values)
    if len(distinct) == 1 and look_alikes(set(cells.texts), decimal):
        return True
    whole = bool((np.isfinite(distinct) & (distinct == np.floor(distinct))).all())
    return len(distinct) == 2 or (whole and len(distinct) <= min(10, len(values) / 2) and not _are_counts(values))


def _are_counts(whole: Floats) -> bool:
    """Whether they are counts or grades: consecutive values that fall away from one peak to a thin top end."""
    if not len(whole) or np.ptp(whole) > _WIDEST_COUNTS:
        return False
    rows = np.bincount((whole - whole.min()).astype(np.intp))
    if np.convolve(rows > 0, np.ones(_LEAST_COUNTS)).max() < _LEAST_COUNTS or rows[-1] >= _THIN_TOP * len(whole):
        return False
    for side in (rows[rows.argmax() :], rows[rows.argmax() :: -1]):
        lowest = np.minimum.accumulate(side)
        if (side - lowest > 2 * np.sqrt(side + lowest)).any():  # a rise of over two standard errors
            return False
    return True
