"""Reading rows that have a target, to score a model on."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from treecli.common.arrays import Floats
from treecli.common.messages import Note, TreecliError, counted, quoted, some
from treecli.data.companions import Companion, companion_kind
from treecli.data.dataset import Dataset
from treecli.data.encode import Encoder, as_dataset
from treecli.data.feature_matrix import FeatureMatrix
from treecli.data.grouping import Groups, Times
from treecli.data.new_rows import RowReader, open_rows
from treecli.data.schema import Column, Schema
from treecli.data.target import check_numeric_target, note_rows_without_target
from treecli.io.options import MAX_CLASSES, Data, ReadOptions
from treecli.io.source import open_source
from treecli.io.table import Cells, SourceHints, Table


def read_labelled(data: Data, schema: Schema, used: Sequence[int], options: ReadOptions, note: Note) -> Dataset:
    with open_rows(data, schema, used, options, note, every_row=False) as reader:
        return labelled_rows(reader, note)[0]


def labelled_rows(reader: RowReader, note: Note, texts: Sequence[str] = ()) -> tuple[Dataset, Table]:
    """The rows that can be scored, and a table of where each is in the file, with these columns as text."""
    rows, table, _ = _labelled(reader, reader.schema, note, texts=texts)
    return rows, table


class PreloadedRows:
    """Rows that are read with every feature that they have, before it is known which will be needed."""

    def __init__(
        self,
        data: Data,
        schema: Schema,
        grouping: Groups | Times | None,
        options: ReadOptions,
        note: Note,
        share: float = 1.0,
    ) -> None:
        """Only such a `share` of them is kept, at random."""
        with open_source(data, options, SourceHints([schema.target.name]), note) as source:
            self._reader = RowReader(source, schema, None, options)
            self._rows, _, keys = _labelled(self._reader, schema, note, grouping, share=share)
        self.schema = self._reader.schema
        self.faults = self._reader.faults  # by feature
        self.overlap = grouping and _overlap(grouping, keys)

    def require(self, used: Sequence[int]) -> None:
        self._reader.require(used)

    def note_faults(self, note: Note) -> None:
        if self.faults:
            note(f"{next(iter(self.faults.values()))} The fit will fail if the model turns out to use that column.")

    def dataset(self, used: Sequence[int], note: Note) -> Dataset:
        self.require(used)
        self._reader.note_mismatches(used, note)
        return self._rows


def _labelled(
    reader: RowReader,
    schema: Schema,
    note: Note,
    grouping: Groups | Times | None = None,
    texts: Sequence[str] = (),
    share: float = 1.0,
) -> tuple[Dataset, Table, Floats]:
    """The rows that have a target, and their groups or times. They are weighted if the file has the weight column."""
    new_labels: dict[object, str] = {}
    blocks, parts, random = [], [], np.random.default_rng(0)
    cells: dict[str, list[Cells]] = {text: [] for text in texts}
    name = reader.name_of(schema.target, "the model's target")
    companion = Companion()
    if column := schema.companion:
        companion = companion_kind(schema.task)(column, reader.name_of(column, "it goes with the model's target"))
    more = {name: schema.target} | reader.weight_column | companion.request
    key = {found: grouping.column} if grouping and (found := reader.header.find(grouping.column.name)) else {}
    for table, features in reader.blocks(texts, more=key | more):
        if share < 1:
            drawn = np.flatnonzero(random.random(table.rows) < share)
            table, features = table.take(drawn), features.take(drawn)
        targets = _targets(table, name, schema, reader.encoder, new_labels)
        beside = companion.read(table, reader.encoder, name, targets)
        weights = reader.weights(table, ~np.isnan(targets + beside))
        blocks.append(features)
        for text, own in cells.items():
            own.append(table.cells(text))
        parts.append((targets, beside, weights, _keys(table, key, reader.encoder), table.lines))
    targets, beside, weights, keys, lines = (np.concatenate(part) for part in zip(*parts, strict=True))
    features = FeatureMatrix.joined(blocks)
    reader.rebuild_categories(features.values)
    whole = replace(table, columns={name: targets}, lines=lines)
    note_rows_without_target(whole, name, schema.target, np.isnan(targets), note)
    kept = companion.usable(whole, targets, beside, note) & (weights != 0)
    if not kept.any():
        raise TreecliError(f"{table.source}: every weight is 0.")
    if schema.classes and not (targets[kept] < len(schema.classes)).any():
        raise TreecliError(
            f"The model knows none of the labels in {table.source}: it has {some(list(new_labels.values()))}, "
            f"and the model has {some(schema.classes)}."
        )
    if new_labels:
        note(
            f"Labels that the model never saw count as wrong: {some(list(new_labels.values()))}. "
            f"It has {some(schema.classes)}."
        )
    rows = as_dataset(
        reader.schema, features.take(np.flatnonzero(kept)), targets[kept], weights[kept], list(new_labels.values())
    )
    whole = replace(whole, columns={text: Cells.joined(own) for text, own in cells.items()})
    return companion.applied(rows, beside[kept]), whole.take(kept), keys[kept]


def _keys(table: Table, key: dict[str, Column], encoder: Encoder) -> Floats:
    """Each row's group or time. NaN if the column is absent or unreadable, since only a warning needs it."""
    for name, column in key.items():
        with suppress(TreecliError):
            return replace(encoder, unseen={}).encode(table, name, column)  # a new group is no unseen category
    return np.full(table.rows, np.nan)


def _overlap(grouping: Groups | Times, keys: Floats) -> str | None:
    """In words, how many of the rows are of a group or a time that training has."""
    rows, how = grouping.overlap(keys)
    name = quoted(grouping.column.name)
    return f"In {rows:,} of {counted(len(keys), 'row')} given to test on, {name} {how}." if rows else None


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
