"""A delimited file as a source of rows."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import cache

import numpy as np

from treecli.common.arrays import Mask
from treecli.common.messages import Note
from treecli.common.threads import map_in_order
from treecli.io.csv.block_cells import BlockParser, ParsedBlock
from treecli.io.csv.blocks import Block, BlockReader
from treecli.io.csv.head import WHOLE, plain_number_columns
from treecli.io.structure.totals import MOST_AT_THE_END, label_of, lines_of_totals
from treecli.io.table import Cells, ColumnRequest, RowSpan, SourceHints, Table, Values
from treecli.io.table_file import Opened, TableFile

TRAINING_BLOCK_BYTES = 12 << 20
STREAMING_BLOCK_BYTES = 1 << 21


class CsvFile:
    def __init__(self, file: TableFile, opened: Opened, needed: SourceHints, note: Note, files: ExitStack):
        self._note, self._is_rereadable = cache(note), file.is_rereadable  # each note once, however often it is read
        self._finds_totals = needed.as_shown
        self._reader = BlockReader(file, opened, needed, self._note, files)
        self._head, self.header = self._reader.head, self._reader.header
        self._separator, self._parser = self._head.dialect.separator, BlockParser(self.header, self._head.dialect.mark)
        self._skips_empty_rows = needed.skips_empty_rows(self.header)

    def _blocks(self, size: int) -> Iterator[Block]:
        """The file's blocks, without rows of totals. A wide table gets larger ones, as pandas costs by the column."""
        blocks = self._reader.blocks(max(size, 2000 * (len(self.header.names) - 1000)))
        block, is_first = next(blocks, None), True
        while block:
            if not self._finds_totals or all(label_of(cells) is None for cells in block.ends.values()):
                yield block
                block, is_first = next(blocks, None), False
                continue
            following = next(blocks, None)  # only now, since looking ahead would hold up a pipe
            yield self._without_totals(block, is_first, not following)
            block, is_first = following, False

    def _without_totals(self, block: Block, is_first: bool, is_last: bool) -> Block:
        """The block less any totals. To check their sums a long file is read again, which a pipe cannot be."""

        def read(names: list[str]) -> Iterator[Table]:
            for one in [block] if is_first and is_last else self._reader.blocks(STREAMING_BLOCK_BYTES):
                parsed = self._parser.parse(one, one.is_filled, ColumnRequest(names))
                yield Table(self.header.source, {**parsed.texts}, parsed.lines)

        if not (self._is_rereadable or (is_first and is_last)):
            return block
        lines = block.lines[block.is_filled].tolist()
        wanted = {*lines[:is_first], *lines[-MOST_AT_THE_END:] * is_last}
        ends = {line: cells for line, cells in block.ends.items() if line in wanted}
        place = f"{self.header.source}, line "
        kept = ~np.isin(block.lines, lines_of_totals(ends, self.header.names, read, place, self._note))
        return replace(block, is_row=block.is_row & kept, is_filled=block.is_filled & kept)

    def for_training(self, request: ColumnRequest, target: str | None) -> ColumnRequest:
        numbers = plain_number_columns(
            self._head, self.header.names, set(request.columns) - set(request.texts), request.markers
        )
        if target in numbers:
            position = self.header.positions[target]
            if len({cells[position].strip() for cells in self._head.layout.sample if len(cells) > position}) <= 25:
                del numbers[target]
        return _with_one_mark(replace(request, numbers=numbers))

    def read_for_training(self, request: ColumnRequest, target: str | None, jobs: int | None) -> Table:
        request = self.for_training(request, target)
        table, spoiled = self._read_all(request, jobs)
        columns = table.columns | (self._read_all(ColumnRequest(spoiled), jobs)[0].columns if spoiled else {})
        marks = {mark for name, mark in request.numbers.items() if name not in spoiled} - {WHOLE}
        columns = {name: columns[name] for name in request.columns}
        return replace(table, columns=columns, decimal=next(iter(marks), None))

    def _read_all(self, request: ColumnRequest, jobs: int | None) -> tuple[Table, set[str]]:
        blocks = self._blocks(TRAINING_BLOCK_BYTES)
        parts = list(map_in_order(lambda block: self._parser.parse(block, block.is_filled, request), blocks, jobs))
        lines = np.concatenate([part.lines for part in parts])
        spoiled = set().union(*(part.spoiled for part in parts))
        columns: dict[str, Values] = {
            name: Cells.joined([part.texts[name] for part in parts]) for name in parts[0].texts
        }
        forms = {name: set().union(*(part.forms.get(name, ()) for part in parts)) for name in _with_forms(parts)}
        numbers = np.empty((len(request.numbers), len(lines)))
        end = len(lines)
        while parts:  # each block is freed as it is copied
            block = parts.pop().numbers
            numbers[:, end - block.shape[1] : end] = block
            end -= block.shape[1]
        columns |= dict(zip(request.numbers, numbers, strict=True))
        return Table(self.header.source, columns, lines, self._separator, forms=forms), spoiled

    def blocks(self, request: ColumnRequest) -> Iterator[Table]:
        request = _with_one_mark(request)
        for block, rows in self._rows_in(request.span):
            parsed = self._parser.parse(block, rows, request)
            columns: dict[str, Values] = {**dict(zip(request.numbers, parsed.numbers, strict=True)), **parsed.texts}
            if parsed.spoiled:
                columns |= self._parser.parse(block, rows, ColumnRequest(parsed.spoiled)).texts
            marks = (mark for name, mark in request.numbers.items() if mark != WHOLE and name not in parsed.spoiled)
            yield Table(self.header.source, columns, parsed.lines, self._separator, next(marks, None), parsed.forms)

    def _rows_in(self, span: RowSpan | None) -> Iterator[tuple[Block, Mask]]:
        """Each block with its rows. Those before a span must be scanned too, since a quoted cell may hold line ends."""
        first = 0
        for block in self._blocks(STREAMING_BLOCK_BYTES):
            rows = block.is_filled if self._skips_empty_rows else block.is_row
            if not span:
                yield block, rows
                continue
            places = np.flatnonzero(rows)
            if len(wanted := places[span.within(first, len(places))]):
                yield block, np.bincount(wanted, minlength=len(rows)) > 0
            if (first := first + len(places)) >= span.rows.stop:
                return


def _with_one_mark(request: ColumnRequest) -> ColumnRequest:
    """pandas takes one decimal mark, so columns with the rarer one are read as text."""
    counts = Counter(request.numbers.values())
    rarer = "," if counts["."] >= counts[","] else "."
    return replace(request, numbers={name: mark for name, mark in request.numbers.items() if mark != rarer})


def _with_forms(parts: list[ParsedBlock]) -> set[str]:
    return {name for part in parts for name in part.forms}
