"""New rows, with what is needed to speak of them: their numbers, and some of their cells as they were written."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from treecli.common.arrays import Floats, Ints
from treecli.data.new_rows import RowReader
from treecli.data.schema import Schema
from treecli.io.table import Cells


@dataclass(frozen=True)
class NumberedRows:
    numbers: Ints  # from 1
    values: Floats  # features by rows
    kept: Mapping[str, Cells]  # by the file's column
    categories: Mapping[int, Cells]  # by feature, since `values` does not tell the rare and the unseen apart

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, rows: Ints) -> "NumberedRows":
        return NumberedRows(
            self.numbers[rows],
            self.values.take(rows, axis=1),
            {name: cells[rows] for name, cells in self.kept.items()},
            {feature: cells[rows] for feature, cells in self.categories.items()},
        )

    @staticmethod
    def joined(parts: Sequence["NumberedRows"]) -> "NumberedRows":
        return NumberedRows(
            np.concatenate([part.numbers for part in parts]),
            np.hstack([part.values for part in parts]),
            {name: Cells.joined([part.kept[name] for part in parts]) for name in parts[0].kept},
            {at: Cells.joined([part.categories[at] for part in parts]) for at in parts[0].categories},
        )

    def text(self, schema: Schema, feature: int, row: int) -> str | None:
        """A row's value of a feature, as text. None if it is missing."""
        if np.isnan(value := self.values[feature, row]):
            return None
        cells = self.categories.get(feature)
        return cells.text_at(row) if cells else schema.features[feature].text(value)


def blocks_of_rows(reader: RowReader, schema: Schema, kept: Sequence[str] = ()) -> Iterator[NumberedRows]:
    categorical = {at: name for at, name in reader.names.items() if schema.features[at].kind == "categorical"}
    passed = 0
    for table, values in reader.blocks(texts=kept):
        cells = {name: column for name, column in table.columns.items() if isinstance(column, Cells)}
        yield NumberedRows(
            np.arange(passed + 1, passed + table.rows + 1),
            values,
            {name: cells[name] for name in kept},
            {at: cells[name] for at, name in categorical.items()},
        )
        passed += table.rows
