"""A delimited file as a source of rows."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain

import numpy as np

from treecli.io.block_cells import BlockParser, Parsed, distinct_cells
from treecli.io.blocks import Block, BlockReader
from treecli.io.head import WHOLE, plain_number_columns
from treecli.io.layout import Needs
from treecli.io.table import Cells, Request, Table, Values
from treecli.io.table_file import Opened, TableFile
from treecli.threads import map_in_order
from treecli.words import Note

TRAINING_BLOCK_BYTES = 12 << 20
STREAMING_BLOCK_BYTES = 1 << 21


class CsvFile:
    def __init__(self, file: TableFile, opened: Opened, needed: Needs, note: Note, files: ExitStack):
        self._reader = BlockReader(file, opened, needed, note, files)
        self._head, self.header = self._reader.head, self._reader.header
        self._separator, self._parser = self._head.dialect.separator, BlockParser(self.header, self._head.dialect.mark)

    def _blocks(self, size: int) -> Iterator[Block]:
        """Each call of pandas has a cost for each column, so a wide table gets larger blocks."""
        return self._reader.blocks(max(size, 2000 * (len(self.header.names) - 1000)))

    def read_for_training(self, request: Request, target: str, jobs: int | None) -> Table:
        numbers = plain_number_columns(
            self._head, self.header.names, set(request.columns) - set(request.texts), request.markers
        )
        position = self.header.positions[target]
        if len({cells[position].strip() for cells in self._head.layout.sample if len(cells) > position}) <= 25:
            numbers.pop(target, None)
        request = _with_one_mark(replace(request, numbers=numbers))
        table, spoiled = self._read_all(request, jobs)
        columns = table.columns | (self._read_all(Request(spoiled), jobs)[0].columns if spoiled else {})
        marks = {mark for name, mark in request.numbers.items() if name not in spoiled} - {WHOLE}
        columns = {name: columns[name] for name in request.columns}
        return replace(table, columns=columns, decimal=next(iter(marks), None))

    def _read_all(self, request: Request, jobs: int | None) -> tuple[Table, set[str]]:
        blocks = self._blocks(TRAINING_BLOCK_BYTES)
        parts = list(map_in_order(lambda block: self._parser.parse(block, block.is_filled, request), blocks, jobs))
        lines = np.concatenate([part.lines for part in parts])
        spoiled = set().union(*(part.spoiled for part in parts))
        columns: dict[str, Values] = {name: _joined([part.texts[name] for part in parts]) for name in parts[0].texts}
        forms = {name: set().union(*(part.forms.get(name, ()) for part in parts)) for name in _with_forms(parts)}
        numbers = np.empty((len(request.numbers), len(lines)))
        end = len(lines)
        while parts:  # each block is freed as it is copied
            block = parts.pop().numbers
            numbers[:, end - block.shape[1] : end] = block
            end -= block.shape[1]
        columns |= dict(zip(request.numbers, numbers, strict=True))
        return Table(self.header.source, columns, lines, self._separator, forms=forms), spoiled

    def blocks(self, request: Request) -> Iterator[Table]:
        request = _with_one_mark(request)
        for block in self._blocks(STREAMING_BLOCK_BYTES):
            parsed = self._parser.parse(block, block.is_row, request)
            columns: dict[str, Values] = {**dict(zip(request.numbers, parsed.numbers, strict=True)), **parsed.texts}
            if parsed.spoiled:
                columns |= self._parser.parse(block, block.is_row, Request(parsed.spoiled)).texts
            yield Table(self.header.source, columns, parsed.lines, self._separator, forms=parsed.forms)


def _with_one_mark(request: Request) -> Request:
    """pandas takes one decimal mark, so columns with the rarer one are read as text."""
    counts = Counter(request.numbers.values())
    rarer = "," if counts["."] >= counts[","] else "."
    return replace(request, numbers={name: mark for name, mark in request.numbers.items() if mark != rarer})


def _with_forms(parts: list[Parsed]) -> set[str]:
    return {name for part in parts for name in part.forms}


def _joined(parts: list[Cells]) -> Cells:
    if len(parts) == 1:
        return parts[0]
    merged = distinct_cells(np.fromiter(chain.from_iterable(part.raw for part in parts), object))
    starts = np.cumsum([0, *(len(part.raw) for part in parts)])
    return Cells(
        merged.raw,
        np.concatenate([merged.codes[start + part.codes] for start, part in zip(starts, parts, strict=False)]),
    )
