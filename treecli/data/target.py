"""Checks on the target and the weights that hold for every task, and the rows that they leave to train on."""

from typing import NamedTuple

import numpy as np

from treecli.common.arrays import Floats, Label, Mask
from treecli.common.messages import Note, TreecliError, counted, quoted, spell
from treecli.data.schema import Column
from treecli.io.table import Cells, Table

_LARGEST_TARGET = 1e140  # its square, summed, must stay finite
LARGEST_RATE = 1e25  # and the largest exposure, and one over the least, so that none has to be scaled


class Target(NamedTuple):
    task: str
    column: Column
    values: Floats  # each row's number or class index; NaN where it has none


def check_weights(table: Table, name: str, weights: Floats, used: Mask) -> None:
    if (bad := used & ~(np.isfinite(weights) & (weights >= 0))).any():
        row = int(bad.argmax())
        found = "missing" if np.isnan(weights[row]) else f"{weights[row]:g}"
        raise TreecliError(f"{table.place(name, row)}: the weight is {found}. Weights must be finite and not negative.")


def checked_exposures(table: Table, name: str, exposures: Floats) -> Floats:
    if (bad := (exposures > LARGEST_RATE) | ((exposures != 0) & (exposures < 1 / LARGEST_RATE))).any():
        row = int(bad.argmax())
        fault = "cannot be negative" if exposures[row] < 0 else "is out of range"
        raise TreecliError(f"{table.place(name, row)}: an exposure {fault}, at {exposures[row]:g}.")
    return exposures


def check_numeric_target(table: Table, name: str, targets: Floats) -> None:
    if (bad := np.abs(targets) > _LARGEST_TARGET).any():
        row = int(bad.argmax())
        raise TreecliError(
            f"{table.place(name, row)}: the target {targets[row]:g} is too large to average. "
            f"Correct the cell, or mark it as missing with {spell('na')}."
        )


def typed_labels(cells: object, column: Column) -> list[Label]:
    """The classes as the DataFrame held them; as text if they came from a file."""
    originals = {}
    if isinstance(cells, Cells) and cells.originals:
        originals = {
            text: label for text, label in zip(cells.texts, cells.originals, strict=True) if type(label) is not str
        }
    return [originals.get(name, name) for name in column.vocabulary.names]


def note_rows_without_target(table: Table, name: str, column: Column, missing: Mask, note: Note) -> None:
    if missing.all():
        raise TreecliError(f"{table.source} has no rows with a value for the target {quoted(name)}.")
    if missing.any():
        cells = table.columns[name]
        is_text = column.kind == "categorical" and not column.vocabulary.decimal
        has_na = is_text and isinstance(cells, Cells) and "NA" in cells.texts and "NA" not in column.vocabulary.names
        fix = f" If NA is a real label, give {spell('not_na', 'NA')}." if has_na else ""
        note(
            f"{table.source}: left out {counted(int(missing.sum()), 'row')} with no {quoted(name)}, from "
            f"{table.line(int(missing.argmax()))}.{fix}"
        )
