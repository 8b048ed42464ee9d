"""New rows, with what is needed to speak of them: their numbers, and some of their cells as they were written."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from treecli.common.arrays import Floats, Ints
from treecli.data.feature_matrix import FeatureMatrix
from treecli.data.new_rows import RowReader
from treecli.data.schema import Schema
from treecli.io.table import Cells


@dataclass(frozen=True)
class NumberedRows:
    numbers: Ints  # from 1
    features: FeatureMatrix
    kept: Mapping[str, Cells]  # by the file's column
    spelled: Mapping[int, Cells]  # by feature: texts, and categories, since rare and unseen ones share a value
    exposures: Floats  # NaN where a row has none

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, rows: Ints) -> "NumberedRows":
        return NumberedRows(
            self.numbers[rows],
            self.features.take(rows),
            {name: cells[rows] for name, cells in self.kept.items()},
            {feature: cells[rows] for feature, cells in self.spelled.items()},
            self.exposures[rows],
        )

    @staticmethod
    def joined(parts: Sequence["NumberedRows"]) -> "NumberedRows":
        return NumberedRows(
            np.concatenate([part.numbers for part in parts]),
            FeatureMatrix.joined([part.features for part in parts]),
            {name: Cells.joined([part.kept[name] for part in parts]) for name in parts[0].kept},
            {at: Cells.joined([part.spelled[at] for part in parts]) for at in parts[0].spelled},
            np.concatenate([part.exposures for part in parts]),
        )

    def text(self, schema: Schema, feature: int, row: int) -> str | None:
        """A row's value of a dense feature, as text. None if it is missing."""
        if np.isnan(value := self.features.values[feature, row]):
            return None
        cells = self.spelled.get(feature)
        return cells.text_at(row) if cells else schema.features[feature].text(value)


def blocks_of_rows(reader: RowReader, schema: Schema, kept: Sequence[str] = ()) -> Iterator[NumberedRows]:
    spelled = {at: name for at, name in reader.names.items() if schema.features[at].needs_spelling}
    passed = 0
    for table, features in reader.blocks(texts=kept, more=reader.exposure_column):
        cells = {name: column for name, column in table.columns.items() if isinstance(column, Cells)}
        yield NumberedRows(
            np.arange(passed + 1, passed + table.rows + 1),
            features,
            {name: cells[name] for name in kept},
            {at: cells[name] for at, name in spelled.items()},
            reader.exposures(table),
        )
        passed += table.rows
