"""The later passes: any run of a large table's rows as arrays, by a schema that is settled."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from treecli.common.arrays import Floats, Ints, Mask
from treecli.common.messages import Note, TreecliError, quoted, spell
from treecli.data.companions import companion_kind
from treecli.data.dataset import LEAST_WEIGHT, MOST_WEIGHT, Dataset
from treecli.data.encode import Encoder, as_dataset
from treecli.data.large.holdout import Holdout
from treecli.data.large.table import LargeTable, LeaveOut, numbers_of, unheeded
from treecli.data.new_rows import RowReader
from treecli.data.schema import Schema
from treecli.data.target import check_numeric_target
from treecli.io.table import ColumnRequest, Table

_MOST_CELLS = 1 << 21


class EncodedRows(NamedTuple):
    numbers: Ints
    lines: Ints
    keys: Floats  # by which they are held out
    roles: NDArray[np.uint8]
    targets: Floats
    weights: Floats
    values: Floats  # features by rows

    def take(self, rows: Ints | Mask | slice) -> "EncodedRows":
        return EncodedRows._make(np.ascontiguousarray(part[..., rows]) for part in self)

    @staticmethod
    def joined(parts: Sequence["EncodedRows"]) -> "EncodedRows":
        return EncodedRows._make(np.concatenate(own, axis=-1) for own in zip(*parts, strict=True))


@dataclass(frozen=True)
class RowEncoding:
    table: LargeTable
    schema: Schema
    holdout: Holdout

    def blocks(
        self,
        rows: range,
        advance: Callable[[int], None],
        note: Note,
        leave_out: LeaveOut = unheeded,
        used: Sequence[int] | None = None,
    ) -> Iterator[EncodedRows]:
        """Those of these rows that can be learned from. If only some features are `used`, the others may be 0."""
        used = range(len(self.schema.features)) if used is None or self.holdout.by == "duplicates" else used
        with self.table.open(note) as source:
            reader = RowReader(source, self.schema, used, self.table.reading)
            for table in self.table.blocks(source, self.request(reader), rows, advance, leave_out):
                # A block of a few columns is long, and every feature takes room, whether or not it is read.
                parts = np.array_split(np.arange(table.rows), table.rows * len(self.schema.features) // _MOST_CELLS + 1)
                tables = map(table.take, filter(len, parts)) if len(parts) > 1 else [table]
                yield from filter(None, (self.encoded(one, reader, leave_out) for one in tables))

    def request(self, reader: RowReader) -> ColumnRequest:
        more = {column.name: column for column in (self.holdout.column, self.schema.target) if column}
        return reader.request(more=more | reader.weight_column | reader.exposure_column)

    def encoded(self, table: Table, reader: RowReader, leave_out: LeaveOut = unheeded) -> EncodedRows | None:
        schema, encoder, name = self.schema, reader.encoder, self.schema.target.name
        targets = _targets(table, schema, encoder)
        companion = companion_kind(schema.task)(schema.companion, schema.companion.name if schema.companion else "")
        beside = companion.read(table, encoder, name, targets)
        weights = reader.weights(table, kept := ~np.isnan(targets + beside))
        leave_out(table, np.isnan(targets) & (weights != 0), f"no {quoted(name)}")
        leave_out(table, ~kept & ~np.isnan(targets) & (weights != 0), f"no {quoted(companion.name)}")
        if not (kept := kept & (weights != 0)).any():
            return None
        table, numbers = table.take(kept), numbers_of(table)[kept]
        data = companion.applied(as_dataset(schema, reader.features(table), targets[kept], weights[kept]), beside[kept])
        _check_weights(table, data.weights)
        keys = self.holdout.keys(table, encoder, numbers, data.values)
        roles = self.holdout.roles(keys, numbers)
        return EncodedRows(numbers, table.lines, keys, roles, data.targets, data.weights, data.values)

    def dataset(self, rows: EncodedRows) -> Dataset:
        """With the groups or times that they are held out by."""
        data = as_dataset(self.schema, rows.values, rows.targets, rows.weights)
        if self.holdout.by == "time":
            return replace(data, times=np.maximum(rows.keys, rows.keys[rows.keys > -np.inf].min(initial=0)))
        return (
            data if self.holdout.by == "random" else replace(data, groups=np.unique(rows.keys, return_inverse=True)[1])
        )


def _targets(table: Table, schema: Schema, encoder: Encoder) -> Floats:
    name = schema.target.name
    targets = encoder.encode(table, name, schema.target)
    check_numeric_target(table, name, targets)
    if schema.classes and (is_new := targets >= len(schema.classes)).any():
        row = int(is_new.argmax())
        raise TreecliError(
            f"{table.place(name, row)}: {quoted(table.cells(name).text_at(row))} is none of the classes that a sample "
            f"of the table has. Give {spell('task')}, to say whether the target is a class or a number."
        )
    return targets


def _check_weights(table: Table, weights: Floats) -> None:
    if (bad := (weights < LEAST_WEIGHT) | (weights > MOST_WEIGHT)).any():
        row = int(bad.argmax())
        raise TreecliError(
            f"{table.source}, {table.line(row)}: a weight of {weights[row]:g} is out of range for a table that does "
            "not fit in memory. Scale the weights to be nearer 1."
        )
