"""A delimited file as a source of rows: pandas parses the cells of each block."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from treecli.arrays import Floats, Ints, Mask
from treecli.io.blocks import Block, BlockReader, Joined
from treecli.io.head import WHOLE, Needs, plain_number_columns
from treecli.io.markers import MISSING_AMONG_NUMBERS, Markers
from treecli.io.options import ReadOptions
from treecli.io.stream import TextSource
from treecli.io.table import Cells, Request, Table, Values
from treecli.threads import map_in_order
from treecli.words import Note

TRAINING_BLOCK_BYTES = 12 << 20
STREAMING_BLOCK_BYTES = 1 << 21
_CELLS_IN_CACHE = 1 << 18


@dataclass
class _Parsed:
    lines: Ints
    numbers: Floats  # a row for each column asked for as numbers
    spoiled: set[str]  # those that turned out to need their text
    texts: dict[str, Cells]


class CsvFile:
    def __init__(self, source: TextSource, options: ReadOptions, needed: Needs, note: Note, files: ExitStack):
        self._reader, self._options = BlockReader(source, options, needed, note, files), options
        self._head, self.header = self._reader.head, self._reader.head.header
        self._met_words = False

    def _blocks(self, size: int) -> Iterator[Block]:
        """Each call of pandas has a cost for each column, so a wide table gets larger blocks."""
        return self._reader.blocks(max(size, 2000 * (len(self.header.names) - 1000)))

    def read_for_training(self, request: Request, target: str, jobs: int | None) -> Table:
        numbers = plain_number_columns(
            self._head, set(request.columns) - set(request.texts), self._options, request.markers
        )
        position = self.header.positions[target]
        if len({cells[position].strip() for cells in self._head.sample if len(cells) > position}) <= 25:
            numbers.pop(target, None)
        request = _with_one_mark(replace(request, numbers=numbers))
        lines, columns, spoiled = self._read_all(request, jobs)
        if spoiled:
            columns |= self._read_all(Request(spoiled), jobs)[1]
        marks = {mark for name, mark in request.numbers.items() if name not in spoiled} - {WHOLE}
        columns = {name: columns[name] for name in request.columns}
        return Table(self.header.source, columns, lines, self._head.separator, next(iter(marks), None))

    def _read_all(self, request: Request, jobs: int | None) -> tuple[Ints, dict[str, Values], set[str]]:
        blocks = self._blocks(TRAINING_BLOCK_BYTES)
        parts = list(map_in_order(lambda block: self._parse(block, block.is_filled, request), blocks, jobs))
        lines = np.concatenate([part.lines for part in parts])
        spoiled = set().union(*(part.spoiled for part in parts))
        columns: dict[str, Values] = {name: _joined([part.texts[name] for part in parts]) for name in parts[0].texts}
        numbers = np.empty((len(request.numbers), len(lines)))
        end = len(lines)
        while parts:  # each block is freed as it is copied
            block = parts.pop().numbers
            numbers[:, end - block.shape[1] : end] = block
            end -= block.shape[1]
        return lines, columns | dict(zip(request.numbers, numbers, strict=True)), spoiled

    def blocks(self, request: Request) -> Iterator[Table]:
        request = _with_one_mark(request)
        for block in self._blocks(STREAMING_BLOCK_BYTES):
            parsed = self._parse(block, block.is_row, request)
            columns: dict[str, Values] = {**dict(zip(request.numbers, parsed.numbers, strict=True)), **parsed.texts}
            if parsed.spoiled:
                columns |= self._parse(block, block.is_row, Request(parsed.spoiled)).texts
            yield Table(self.header.source, columns, parsed.lines, self._head.separator)

    def _parse(self, block: Block, rows: Mask, request: Request) -> _Parsed:
        positions = self.header.positions
        numbers = [positions[name] for name in request.numbers]
        texts = {name: positions[name] for name in request.columns if name not in request.numbers}
        if not numbers and not texts:
            return _Parsed(block.lines[rows], np.empty((0, rows.sum())), set(), {})
        # Missing markers for each column slow pandas by a quarter, so they are left out until a word turns up.
        with_markers = self._met_words
        values, clean, end = np.zeros((len(numbers), len(rows))), np.ones(len(numbers), bool), 0
        parts: dict[str, list[np.ndarray]] = {name: [] for name in texts}
        for chunk in self._chunks(block, request, numbers, list(texts.values()), with_markers):
            for name, position in texts.items():
                parts[name].append(chunk.pop(position).to_numpy())  # type: ignore[arg-type]
            kinds = {position: dtype.kind for position, dtype in chunk.dtypes.items()}
            if not with_markers and not set(kinds.values()) <= set("if"):
                self._met_words = True
                return self._parse(block, rows, request)
            fits = [kinds[positions[name]] in ("if" if mark else "i") for name, mark in request.numbers.items()]
            clean &= np.array(fits, bool)
            start, end = end, end + len(chunk)
            if clean.all() and list(kinds) == numbers:
                values[:, start:end] = chunk.to_numpy(np.float64).T
            else:
                values[clean, start:end] = chunk[np.array(numbers)[clean]].to_numpy(np.float64).T
        kept = slice(None) if rows.all() else rows
        values, cells = values[:, kept], {name: _distinct(np.concatenate(parts[name])[kept]) for name in texts}
        # Leading zeros, and digits past float64, show only in the text.
        clean &= ~block.padded[numbers]
        if np.fmax.reduce(values, None, initial=0) >= 2**53 or np.fmin.reduce(values, None, initial=0) <= -(2**53):
            clean &= ~(np.abs(values) >= 2**53).any(axis=1)
        spoiled = {name for name, is_clean in zip(request.numbers, clean, strict=True) if not is_clean}
        return _Parsed(block.lines[rows], values, spoiled, cells)

    def _chunks(
        self, block: Block, request: Request, numbers: list[int], texts: list[int], with_markers: bool
    ) -> Iterator[pd.DataFrame]:
        """A few rows at a time, which stay in cache. pandas' `low_memory` would warn where their types differ."""
        missing = _spellings(request.markers) if with_markers else [""]
        reader = pd.read_csv(
            Joined(block.data),
            sep=self._head.separator,
            header=0,
            names=range(len(self.header.names)),
            usecols=[*numbers, *texts],
            index_col=False,
            dtype=dict.fromkeys(texts, object) or None,
            decimal=max(request.numbers.values(), default=WHOLE) or ".",
            keep_default_na=False,
            na_values=dict.fromkeys(numbers, missing) if texts and with_markers else missing,  # type: ignore[arg-type]
            skip_blank_lines=False,
            low_memory=False,
            chunksize=max(_CELLS_IN_CACHE // len(self.header.names), 4096),
            skipinitialspace=any(b'"' in data and b' "' in data for data in block.data),
        )
        with reader:
            yield from reader


def _with_one_mark(request: Request) -> Request:
    """pandas takes one decimal mark, so columns with the rarer one are read as text."""
    counts = Counter(request.numbers.values())
    rarer = "," if counts["."] >= counts[","] else "."
    return replace(request, numbers={name: mark for name, mark in request.numbers.items() if mark != rarer})


def _spellings(markers: Markers) -> list[str]:
    """The usual spellings of a missing number. Any other makes its column text, which is slower but reads the same."""
    usual = {spell(marker) for marker in MISSING_AMONG_NUMBERS for spell in (str, str.lower, str.upper)}
    return ["", *filter(markers.missing_among_numbers, usual)]


def _distinct(cells: np.ndarray) -> Cells:
    codes, texts = pd.factorize(cells)
    if codes.min(initial=0) < 0:  # empty cells, which pandas read as NaN
        return Cells([*texts.tolist(), ""], codes % (len(texts) + 1))
    return Cells(texts.tolist(), codes)


def _joined(parts: list[Cells]) -> Cells:
    if len(parts) == 1:
        return parts[0]
    merged = _distinct(np.array([text for part in parts for text in part.raw], object))
    starts = np.cumsum([0, *(len(part.raw) for part in parts)])
    return Cells(
        merged.raw,
        np.concatenate([merged.codes[start + part.codes] for start, part in zip(starts, parts, strict=False)]),
    )
