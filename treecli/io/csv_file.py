"""A delimited file as a source of rows: the kernel takes out plain numbers, and pandas parses all else."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from treecli.arrays import Floats, Ints, Mask
from treecli.io.blocks import Block, BlockReader, Joined
from treecli.io.head import WHOLE, plain_number_columns
from treecli.io.layout import Needs
from treecli.io.markers import Markers
from treecli.io.table import Cells, Request, Table, Values
from treecli.io.table_file import Opened, TableFile
from treecli.kernel.layout import passing_bytes
from treecli.kernel.numbers import SKIPPED, TEXT, take_numbers
from treecli.threads import map_in_order
from treecli.words import Note

TRAINING_BLOCK_BYTES = 12 << 20
STREAMING_BLOCK_BYTES = 1 << 21
_CELLS_IN_CACHE = 1 << 18
_MOST_ROWS_AT_A_TIME = 1 << 15  # one $5 makes text of so many numbers
_Texts = dict[str, list[np.ndarray]]  # each column of text, in parts


@dataclass
class _Parsed:
    lines: Ints
    numbers: Floats  # a row for each column asked for as numbers
    spoiled: set[str]  # those that turned out to need their text
    texts: dict[str, Cells]
    forms: dict[str, set[str]]  # in the columns of numbers, of the cells that pandas left as text


class CsvFile:
    def __init__(self, file: TableFile, opened: Opened, needed: Needs, note: Note, files: ExitStack):
        self._reader = BlockReader(file, opened, needed, note, files)
        self._head, self.header = self._reader.head, self._reader.header
        self._separator, self._met_markers = self._head.dialect.separator, False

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
        parts = list(map_in_order(lambda block: self._parse(block, block.is_filled, request), blocks, jobs))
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
            parsed = self._parse(block, block.is_row, request)
            columns: dict[str, Values] = {**dict(zip(request.numbers, parsed.numbers, strict=True)), **parsed.texts}
            if parsed.spoiled:
                columns |= self._parse(block, block.is_row, Request(parsed.spoiled)).texts
            yield Table(self.header.source, columns, parsed.lines, self._separator, forms=parsed.forms)

    def _parse(self, block: Block, rows: Mask, request: Request) -> _Parsed:
        numbers = [self.header.positions[name] for name in request.numbers]
        texts = {name: self.header.positions[name] for name in request.columns if name not in request.numbers}
        if not numbers and not texts:
            return _Parsed(block.lines[rows], np.empty((0, rows.sum())), set(), {}, {})
        values = passing_bytes(8 * len(numbers) * len(rows)).view(np.float64).reshape(len(numbers), len(rows))
        clean, forms = np.ones(len(numbers), bool), dict[str, set[str]]()
        parts = self._plain_cells(block, request, texts, values) if numbers else None
        while parts is None:
            parts = self._any_cells(block, request, texts, values, clean, forms)
        kept = slice(None) if rows.all() else rows
        values, cells = values[:, kept], {name: _distinct(np.concatenate(parts[name])[kept]) for name in texts}
        # Leading zeros, and digits past float64, show only in the text.
        clean &= ~block.padded[numbers]
        if np.fmax.reduce(values, None, initial=0) >= 2**53 or np.fmin.reduce(values, None, initial=0) <= -(2**53):
            clean &= ~(np.abs(values) >= 2**53).any(axis=1)
        spoiled = {name for name, is_clean in zip(request.numbers, clean, strict=True) if not is_clean}
        return _Parsed(block.lines[rows], values, spoiled, cells, forms)

    def _plain_cells(self, block: Block, request: Request, texts: dict[str, int], values: Floats) -> _Texts | None:
        """Fill in the numbers and return the texts, if every number is plain or empty."""
        width, mark = len(self.header.names), self._head.dialect.mark
        places, decimals = np.full(width, SKIPPED, np.int32), np.zeros(width, np.uint8)
        places[list(texts.values())] = TEXT
        for at, (name, decimal) in enumerate(request.numbers.items()):
            places[self.header.positions[name]], decimals[self.header.positions[name]] = at, ord(decimal or "\0")
        rest, row = [mark.join(["x"] * (len(texts) + 1)).encode() + b"\n"], 0
        for piece in block.data[1:]:
            if mark in request.numbers.values() or not (
                taken := take_numbers(piece, ord(mark), places, decimals, values, row)
            ):
                return None
            rest.append(taken[0])
            row = taken[1]
        chunks = (
            list(self._chunks(rest, len(texts) + 1, Request(texts), [], list(range(len(texts))), False))
            if texts
            else []
        )
        return {
            name: [chunk[at].to_numpy() for chunk in chunks]
            for at, name in enumerate(sorted(texts, key=texts.__getitem__))
        }

    def _any_cells(
        self,
        block: Block,
        request: Request,
        texts: dict[str, int],
        values: Floats,
        clean: Mask,
        forms: dict[str, set[str]],
    ) -> _Texts | None:
        """The same by pandas, noting which columns are not `clean` numbers. None if it must be tried again."""
        positions, names = self.header.positions, list(request.numbers)
        numbers = [positions[name] for name in names]
        # Missing markers for each column slow pandas by a quarter, so they are left out until one turns up.
        with_markers, end = self._met_markers, 0
        parts: _Texts = {name: [] for name in texts}
        values[:], clean[:] = 0, True
        forms.clear()
        for chunk in self._chunks(
            block.data, len(self.header.names), request, numbers, list(texts.values()), with_markers
        ):
            for name, position in texts.items():
                parts[name].append(chunk.pop(position).to_numpy())  # type: ignore[arg-type]
            kinds = {position: dtype.kind for position, dtype in chunk.dtypes.items()}
            fits = np.array(
                [kinds[positions[name]] in ("if" if request.numbers[name] else "i") for name in names], bool
            )
            start, end = end, end + len(chunk)
            if fits.all() and list(kinds) == numbers:
                values[:, start:end] = chunk.to_numpy(np.float64).T
                continue
            values[fits, start:end] = chunk[np.array(numbers)[fits]].to_numpy(np.float64).T
            for at in np.flatnonzero(clean & ~fits):
                column = chunk[numbers[at]]
                if not with_markers and column.isin(_spellings(request.markers)).any():
                    self._met_markers = True
                    return None
                read = _dressed_numbers(column, request.numbers[names[at]], request.markers)
                clean[at] = read is not None
                if read:
                    values[at, start:end] = read[0]
                    forms.setdefault(names[at], set()).update(read[1])
        return parts

    def _chunks(
        self, data: list[bytes], width: int, request: Request, numbers: list[int], texts: list[int], with_markers: bool
    ) -> Iterator[pd.DataFrame]:
        """A few rows at a time, which stay in cache. pandas' `low_memory` would warn where their types differ."""
        missing = _spellings(request.markers) if with_markers else [""]
        reader = pd.read_csv(
            Joined(data),
            sep=self._head.dialect.mark,
            header=0,
            names=range(width),
            usecols=[*numbers, *texts],
            index_col=False,
            dtype=dict.fromkeys(texts, object) or None,
            decimal=max(request.numbers.values(), default=WHOLE) or ".",
            keep_default_na=False,
            na_values=dict.fromkeys(numbers, missing) if texts and with_markers else missing,  # type: ignore[arg-type]
            skip_blank_lines=False,
            low_memory=False,
            chunksize=min(max(_CELLS_IN_CACHE // width, 4096), _MOST_ROWS_AT_A_TIME),
        )
        with reader:
            yield from reader


def _with_one_mark(request: Request) -> Request:
    """pandas takes one decimal mark, so columns with the rarer one are read as text."""
    counts = Counter(request.numbers.values())
    rarer = "," if counts["."] >= counts[","] else "."
    return replace(request, numbers={name: mark for name, mark in request.numbers.items() if mark != rarer})


def _spellings(markers: Markers) -> list[str]:
    """The usual spellings of a missing number. Any other is slower, but reads the same."""
    usual = {spell(marker) for marker in markers.built_in for spell in (str, str.lower, str.upper)}
    return ["", *filter(markers.missing_among_numbers, usual)]


def _dressed_numbers(column: "pd.Series[Any]", decimal: str, markers: Markers) -> tuple[Floats, list[str]] | None:
    """The values and forms of what pandas left as text, such as $5. None unless each is surely a number or missing."""
    if pd.api.types.infer_dtype(column) != "string":
        return None
    cells = _distinct(column.to_numpy(object))
    missing, values = cells.missing_among_numbers(markers), cells.numbers(decimal or ".")
    if not (missing | (values == (values if decimal else cells.numbers(",")))).all():
        return None
    return np.where(missing, np.nan, values)[cells.codes], cells.forms.among(~missing)


def _with_forms(parts: list[_Parsed]) -> set[str]:
    return {name for part in parts for name in part.forms}


def _distinct(cells: np.ndarray) -> Cells:
    codes, texts = pd.factorize(cells)
    if codes.min(initial=0) < 0:  # empty cells, which pandas read as NaN
        return Cells([*texts.tolist(), ""], codes % (len(texts) + 1))
    return Cells(texts.tolist(), codes)


def _joined(parts: list[Cells]) -> Cells:
    if len(parts) == 1:
        return parts[0]
    merged = _distinct(np.fromiter(chain.from_iterable(part.raw for part in parts), object))
    starts = np.cumsum([0, *(len(part.raw) for part in parts)])
    return Cells(
        merged.raw,
        np.concatenate([merged.codes[start + part.codes] for start, part in zip(starts, parts, strict=False)]),
    )
