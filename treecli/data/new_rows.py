"""Reading rows for a model that is already trained."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from treecli.arrays import Floats
from treecli.data.dataset import Dataset
from treecli.data.encode import Encoder, as_dataset, stacked
from treecli.data.schema import Column, Schema
from treecli.data.target import check_numeric_target, check_weights, note_rows_without_target
from treecli.errors import TreecliError
from treecli.io.options import MAX_CLASSES, ReadOptions
from treecli.io.source import Data, open_source
from treecli.io.table import Cells, Request, Source, Table
from treecli.words import Note, quoted, some


class RowReader:
    """Encodes a source's rows by a schema. Only the `used` features have to be there."""

    def __init__(self, source: Source, schema: Schema, used: Sequence[int], options: ReadOptions) -> None:
        self.header, self.encoder = source.header, Encoder(schema.markers, options)
        self._source, self._schema, self._options = source, schema, options
        self.names = {index: self.name_of(schema.features[index], "the model needs it") for index in used}

    def name_of(self, column: Column, purpose: str) -> str:
        name = self.header.require(column.name, purpose)
        if name != column.name and any(other.name == name for other in [*self._schema.features, self._schema.target]):
            raise self.header.absent(column.name, purpose)  # the near match is another of the model's columns
        return name

    def blocks(
        self, texts: Sequence[str] = (), more: dict[str, Column] | None = None
    ) -> Iterator[tuple[Table, Floats]]:
        """Each block of rows with its features by rows. The table also has `more` columns, and `texts` unparsed."""
        columns = {name: self._schema.features[index] for index, name in self.names.items()} | (more or {})
        as_text = {name for name, column in columns.items() if column.kind == "categorical"} | set(texts)
        numbers = {
            name: self._options.decimal or column.decimal
            for name, column in columns.items()
            if column.kind == "numeric" and name not in as_text
        }
        request = Request(list(dict.fromkeys([*columns, *texts])), numbers, as_text, self._schema.markers)
        for table in self._source.blocks(request):
            values = [np.zeros(table.rows)] * len(self._schema.features)
            for index, name in self.names.items():
                values[index] = self.encoder.encode(table, name, self._schema.features[index])
            yield table, stacked(values)

    def note_unseen(self, note: Note) -> None:
        for name, texts in self.encoder.unseen.items():
            if name != self._schema.target.name:
                note(f"{quoted(name)} has categories that training never saw, which answer No: {some(list(texts))}.")


@contextmanager
def open_rows(data: Data, schema: Schema, used: Sequence[int], options: ReadOptions, note: Note) -> Iterator[RowReader]:
    with open_source(data, options, [schema.features[index].name for index in used], note) as source:
        reader = RowReader(source, schema, used, options)
        yield reader
        reader.note_unseen(note)


def read_labelled(data: Data, schema: Schema, used: Sequence[int], options: ReadOptions, note: Note) -> Dataset:
    """The rows that have a target. They are weighted if the file has the model's weight column."""
    new_labels: dict[object, str] = {}
    parts = []
    with open_rows(data, schema, used, options, note) as reader:
        name = reader.name_of(schema.target, "the model's target")
        weight = schema.weight and reader.header.find(schema.weight.name)
        more = {name: schema.target} | ({weight: schema.weight} if weight and schema.weight else {})
        for table, values in reader.blocks(more=more):
            targets, weights = _targets(table, name, schema, reader.encoder, new_labels), np.ones(table.rows)
            if weight:
                weights = reader.encoder.encode(table, weight, more[weight])
                check_weights(table, weight, weights, ~np.isnan(targets))
            parts.append((values, targets, weights, table.lines))
    values, targets, weights, lines = (np.concatenate(part, axis=-1) for part in zip(*parts, strict=True))
    whole = Table(table.source, {name: targets}, lines, table.separator)
    note_rows_without_target(whole, name, schema.target, np.isnan(targets), note)
    kept = ~np.isnan(targets) & (weights != 0)
    if not kept.any():
        raise TreecliError(f"{table.source}: every weight is 0.")
    if schema.classes and not (targets[kept] < len(schema.classes)).any():
        raise TreecliError(
            f"The model knows none of the labels in {table.source}: it has {some(list(new_labels.values()))}, "
            f"and the model has {some(schema.classes)}."
        )
    if new_labels:
        note(f"Labels that the model never saw count as wrong: {some(list(new_labels.values()))}.")
    return as_dataset(schema, values.compress(kept, axis=1), targets[kept], weights[kept], list(new_labels.values()))


def _targets(table: Table, name: str, schema: Schema, encoder: Encoder, new_labels: dict[object, str]) -> Floats:
    cells = table.columns[name]
    if not schema.classes or not isinstance(cells, Cells):
        targets = encoder.encode(table, name, schema.target)
        check_numeric_target(table, name, targets)
        return targets
    indices = encoder.categories(cells, schema.target)
    for at in np.flatnonzero(np.isinf(indices)):
        key = schema.target.vocabulary.key(cells.texts[at])
        new_labels.setdefault(key, cells.texts[at])
        indices[at] = len(schema.classes) + list(new_labels).index(key)
        if len(new_labels) > MAX_CLASSES:
            raise TreecliError(f"{table.source} has over {MAX_CLASSES:,} labels that the model never saw.")
    return indices[cells.codes]
