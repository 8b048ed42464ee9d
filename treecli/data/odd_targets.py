"""Refusing a numeric target whose mean would be decided by cells that may be no real values."""

import numpy as np

from treecli.data.sentinels import sentinels_in
from treecli.data.training import TrainingData
from treecli.errors import TreecliError
from treecli.options import spell
from treecli.words import counted, exact_number, quoted

_LEAST_ROWS = 100
_LEAST_VARIANCE_LEFT = 0.01  # as a share, once the farthest row is taken out


def check_odd_targets(table: TrainingData, criterion_given: bool) -> None:
    if not table.schema.classes:
        _check_sentinels(table)
        if not criterion_given:
            _check_outlier(table)


def _check_sentinels(table: TrainingData) -> None:
    targets, schema = table.dataset.targets, table.schema
    for column, text in sentinels_in(targets[None], [schema.target], schema.markers):
        rows = np.flatnonzero(targets == float(text.replace(",", ".")))
        raise TreecliError(
            f"{table.places.source}: the target {quoted(column.name)} is {text} in {counted(len(rows), 'row')}, from "
            f"{table.places.line(int(rows[0]))}, far outside all its other values. If that means missing, give "
            f"{spell('na', text)}. If it is a real value, give {spell('not_na', text)}."
        )


def _check_outlier(table: TrainingData) -> None:
    targets, column = table.dataset.targets, table.schema.target
    row = int(np.abs(targets - targets.mean()).argmax())
    if len(targets) >= _LEAST_ROWS and np.delete(targets, row).var() < _LEAST_VARIANCE_LEFT * targets.var():
        text = exact_number(targets[row]).replace(".", column.decimal)
        raise TreecliError(
            f"{table.places.place(column.name, row)}: {text} holds over 99% of the target's variance, so it alone "
            f"would shape the model. Correct it, or mark it as missing with {spell('na', text)}. If it is real, give "
            f"{spell('criterion', 'absolute_error')} for medians, or {spell('criterion', 'squared_error')} for means."
        )
