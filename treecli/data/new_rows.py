"""Reading rows for a model that is already trained."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from treecli.common.arrays import Floats, Mask
from treecli.common.messages import Note, TreecliError, counted, quoted, some
from treecli.data.encode import Encoder, stacked
from treecli.data.feature_matrix import FeatureMatrix
from treecli.data.infer.vocabulary import categorical_column
from treecli.data.schema import Column, Schema
from treecli.data.target import check_weights, checked_exposures
from treecli.data.text.matching import TermMatcher
from treecli.io.options import Data, ReadOptions
from treecli.io.source import open_source
from treecli.io.table import Cells, ColumnRequest, Source, SourceHints, Table


class RowReader:
    """Encodes a source's rows by a schema. Only the columns that the `used` features need have to be there.

    If it is not known yet which those are, it reads all that it can, and keeps the `faults` of the rest.
    """

    def __init__(self, source: Source, schema: Schema, used: Sequence[int] | None, options: ReadOptions) -> None:
        self.header, self.encoder = source.header, Encoder(schema.markers, options)
        self._source, self.schema, self._options, self._used = source, schema, options, used
        self.names: dict[int, str] = {}
        self._in_other_units: set[int] = set()
        self._later: Counter[int] = Counter()  # by feature, how many rows are past training's latest
        self._dropped_cells: dict[int, list[Cells]] = defaultdict(list)  # by feature, its cells in each block
        self.faults: dict[int, TreecliError] = {}
        wanted = range(len(schema.features)) if used is None else used
        self._derivations = schema.derivations(wanted)
        self._matcher = TermMatcher([*schema.terms.values()])
        for index in schema.sources(wanted):
            try:
                self.names[index] = self.name_of(schema.features[index], "the model needs it")
            except TreecliError as fault:
                self._defer(index, fault)

    def _defer(self, index: int, fault: TreecliError) -> None:
        if self._used is not None:
            raise fault
        self.faults.setdefault(index, fault)

    def name_of(self, column: Column, purpose: str) -> str:
        name = self.header.require(column.name, purpose)
        if name != column.name and any(other.name == name for other in [*self.schema.features, self.schema.target]):
            raise self.header.absent(column.name, purpose)  # the near match is another of the model's columns
        return name

    def blocks(
        self, texts: Sequence[str] = (), more: dict[str, Column] | None = None, only_walked: bool = False
    ) -> Iterator[tuple[Table, FeatureMatrix]]:
        """Each block of rows with its features. The table also has `more` columns, and `texts` unparsed.

        An unused feature is 0, or any number if the rows are `only_walked` down the trees, which can spare a copy.
        """
        unread = set(range(self.schema.dense_count)).difference(self.names, self._derivations) if only_walked else ()
        for table in self._source.blocks(self.request(texts, more)):
            yield table, self.features(table, unread)

    def request(self, texts: Sequence[str] = (), more: dict[str, Column] | None = None) -> ColumnRequest:
        features, more = {name: self.schema.features[index] for index, name in self.names.items()}, more or {}
        columns = features | {name: column for name, column in more.items() if name not in features}
        as_text = {name for name, column in [*features.items(), *more.items()] if column.needs_spelling}
        as_text |= set(texts)
        numbers = {
            name: self._options.decimal or column.decimal
            for name, column in columns.items()
            if column.kind == "numeric" and name not in as_text
        }
        return ColumnRequest(list(dict.fromkeys([*columns, *texts])), numbers, as_text, self.schema.markers)

    def features(self, table: Table, unread: Container[int] = ()) -> FeatureMatrix:
        values = [np.zeros(table.rows)] * self.schema.dense_count
        for index, name in self.names.items():
            try:
                values[index] = self.encoder.encode(table, name, self.schema.features[index])
            except TreecliError as fault:
                self._defer(index, fault)
            if self.schema.features[index].has_dropped_categories and isinstance(cells := table.columns[name], Cells):
                self._dropped_cells[index].append(cells)
            if (latest := self.schema.features[index].latest) is not None:
                self._later[index] += int((values[index] > latest).sum())
            if _may_be_in_other_units(table, name, self.schema.features[index]):
                self._in_other_units.add(index)
        sources = {
            at: self.encoder.source(table, self.names[at], self.schema.features[at], values[at])
            for at in {derivation.source for derivation in self._derivations.values()} - self.faults.keys()
        }
        for index, derivation in self._derivations.items():
            if derivation.source in sources:
                values[index] = derivation.values(sources[derivation.source])
        cells_of = {at: own for at, name in self.names.items() if isinstance(own := table.columns[name], Cells)}
        return FeatureMatrix(stacked(values, unread), self._matcher.matrix(cells_of, values))

    def count(self) -> int:
        return sum(table.rows for table in self._source.blocks(ColumnRequest([], markers=self.schema.markers)))

    def rebuild_categories(self, values: Floats) -> None:
        """A model keeps no categories of a column that it never asks about. Take them from all the rows just read.

        This fills in their `values`, and gives the reader a `schema` that has them.
        """
        features = list(self.schema.features)
        for index, parts in self._dropped_cells.items():
            name, cells = features[index].name, Cells.joined(parts)
            features[index] = categorical_column(name, cells, ".", self.encoder, case_sensitive=False, group_rare=True)
            values[index] = self.encoder.category_indices(cells, features[index])
            self.encoder.unseen.pop(name, None)
        self.schema = replace(self.schema, features=features)

    @property
    def weight_column(self) -> dict[str, Column]:
        return self._if_present(self.schema.weight)

    @property
    def exposure_column(self) -> dict[str, Column]:
        return self._if_present(self.schema.exposure)

    def _if_present(self, column: Column | None) -> dict[str, Column]:
        """The model's column under the file's name for it, or nothing if either lacks one."""
        return {name: column} if column and (name := self.header.find(column.name)) else {}

    def exposures(self, table: Table) -> Floats:
        """Each row's exposure, or NaN."""
        for name, column in self.exposure_column.items():
            return checked_exposures(table, name, self.encoder.encode(table, name, column))
        return np.full(table.rows, np.nan)

    def weights(self, table: Table, among: Mask) -> Floats:
        """Each row's weight, or 1. Only the rows `among` must have a valid one."""
        for name, column in self.weight_column.items():
            weights = self.encoder.encode(table, name, column)
            check_weights(table, name, weights, among)
            return weights
        return np.ones(table.rows)

    def all_weighted(self) -> tuple[FeatureMatrix, Floats]:
        """The features and the weights of all rows that have any. A rate's rows are weighted by any exposure too."""

        def weights_of(table: Table) -> Floats:
            exposures = np.nan_to_num(self.exposures(table)) if self.exposure_column else 1.0
            return self.weights(table, np.ones(table.rows, bool)) * exposures

        blocks = self.blocks(more=self.weight_column | self.exposure_column)
        parts = [(features, weights_of(table)) for table, features in blocks]
        features, weights = FeatureMatrix.joined([one for one, _ in parts]), np.concatenate([one for _, one in parts])
        if not weights.any():
            raise TreecliError(f"{self.header.source}{': every weight is 0' if len(weights) else ' has no rows'}.")
        self.rebuild_categories(features.values)
        return features.take(np.flatnonzero(weights > 0)), weights[weights > 0]

    def require(self, used: Sequence[int]) -> None:
        for index in self.schema.sources(used):
            if index in self.faults:
                raise self.faults[index]

    def note_later_rows(self, note: Note) -> None:
        for index, rows in (+self._later).items():
            column = self.schema.features[index]
            note(
                f"{quoted(column.name)} is later than any in training ({column.text(column.latest or 0)}) in "
                f"{counted(rows, 'row')}. A tree cannot continue a trend, so it answers as if things had levelled off. "
                "To continue one, use `treecli forecast`."
            )

    def note_mismatches(self, used: Sequence[int], note: Note) -> None:
        for index in used:
            name = self.schema.features[index].name
            if index in self._in_other_units:
                note(
                    f"{quoted(name)} has % signs in only one of training and these rows. 12% is read as 12, where "
                    "a file with no sign may hold 0.12: check that the scales agree."
                )
            if texts := self.encoder.unseen.get(name):
                seen = "seldom or never" if self.schema.features[index].vocabulary.has_unlisted else "never"
                note(f"{quoted(name)} has categories that training {seen} saw, which answer No: {some(list(texts))}.")


def _may_be_in_other_units(table: Table, name: str, column: Column) -> bool:
    if column.kind != "numeric" or column.cell_format is None:
        return False
    cells = table.columns[name]
    has_percent = "%" in "".join(cells.raw if isinstance(cells, Cells) else table.forms.get(name, ()))
    had_percent = "%" in "".join(column.cell_format.odd_forms)
    return has_percent != had_percent and (has_percent or table.separator is None)


def count_rows(data: Data, schema: Schema, used: Sequence[int], options: ReadOptions) -> int:
    """How many rows `open_rows` will give. Its notes are left to that."""
    with open_rows(data, schema, used, options, lambda _: None) as reader:
        return reader.count()


@contextmanager
def open_rows(
    data: Data, schema: Schema, used: Sequence[int], options: ReadOptions, note: Note, every_row: bool = True
) -> Iterator[RowReader]:
    names = [schema.features[index].name for index in schema.sources(used)]
    with open_source(
        data, options, SourceHints(names, every_row=every_row, as_shown=schema.reads_as_shown), note
    ) as source:
        reader = RowReader(source, schema, used, options)
        yield reader
        reader.note_mismatches(used, note)
