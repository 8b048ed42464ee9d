"""One block's cells as numbers and text. The kernel takes out plain numbers, and pandas parses all else."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from treecli.common.arrays import Floats, Ints, Mask
from treecli.io.cells.markers import Markers
from treecli.io.column_names import Header
from treecli.io.csv.blocks import Block, Joined
from treecli.io.csv.head import WHOLE
from treecli.io.table import Cells, ColumnRequest
from treecli.kernel.common.memory import mapped_bytes
from treecli.kernel.csv.numbers import SKIPPED, TEXT, take_numbers

_CELLS_IN_CACHE = 1 << 18
_MOST_ROWS_AT_A_TIME = 1 << 15  # one $5 makes text of so many numbers


@dataclass
class ParsedBlock:
    lines: Ints
    numbers: Floats  # a row for each column asked for as numbers
    spoiled: set[str]  # those that turned out to need their text
    texts: dict[str, Cells]
    forms: dict[str, set[str]]  # in the columns of numbers, of the cells that pandas left as text


@dataclass
class _Found:
    """A block's text columns, and what was learned of its columns of numbers."""

    texts: dict[str, list[np.ndarray]]  # each column, in parts
    spoiled: set[str]
    forms: dict[str, set[str]]


class BlockParser:
    def __init__(self, header: Header, mark: str) -> None:
        """`mark` parts the cells of a block."""
        self._positions, self._width, self._mark, self._met_markers = header.positions, len(header.names), mark, False

    def parse(self, block: Block, rows: Mask, request: ColumnRequest) -> ParsedBlock:
        names = list(request.numbers)
        texts = {name: self._positions[name] for name in request.columns if name not in request.numbers}
        if not names and not texts:
            return ParsedBlock(block.lines[rows], np.empty((0, rows.sum())), set(), {}, {})
        values = mapped_bytes(8 * len(names) * len(rows)).view(np.float64).reshape(len(names), len(rows))
        found = self._plain_cells(block, request, texts, values) or self._any_cells(block, request, texts, values)
        kept = slice(None) if rows.all() else rows
        cells = {name: distinct_cells(np.concatenate(found.texts[name])[kept]) for name in texts}
        # Leading zeros, and digits past float64, show only in the text.
        needs_text = block.padded[[self._positions[name] for name in names]]
        if np.fmax.reduce(values, None, initial=0) >= 2**53 or np.fmin.reduce(values, None, initial=0) <= -(2**53):
            needs_text |= (np.abs(values) >= 2**53).any(axis=1)
        spoiled = found.spoiled | {names[at] for at in np.flatnonzero(needs_text)}
        return ParsedBlock(block.lines[rows], values[:, kept], spoiled, cells, found.forms)

    def _plain_cells(
        self, block: Block, request: ColumnRequest, texts: dict[str, int], values: Floats
    ) -> _Found | None:
        """Fills in the values, if every number is plain or empty."""
        if not request.numbers or self._mark in {*"0123456789+-eE", *request.numbers.values()}:
            return None
        places, decimals = np.full(self._width, SKIPPED, np.int32), np.zeros(self._width, np.uint8)
        places[list(texts.values())] = TEXT
        for at, (name, decimal) in enumerate(request.numbers.items()):
            places[self._positions[name]], decimals[self._positions[name]] = at, ord(decimal or "\0")
        rest, row = [self._mark.join(["x"] * (len(texts) + 1)).encode() + b"\n"], 0
        for piece in block.data[1:]:
            if not (taken := take_numbers(piece, ord(self._mark), places, decimals, values, row)):
                return None
            rest.append(taken[0])
            row = taken[1]
        chunks = list(self._chunks(rest, len(texts) + 1, [], range(len(texts)), ".", [""])) if texts else []
        in_order = enumerate(sorted(texts, key=texts.__getitem__))
        return _Found({name: [chunk[at].to_numpy() for chunk in chunks] for at, name in in_order}, set(), {})

    def _any_cells(self, block: Block, request: ColumnRequest, texts: dict[str, int], values: Floats) -> _Found:
        names, found = list(request.numbers), _Found({name: [] for name in texts}, set(), {})
        numbers, decimal = [self._positions[name] for name in names], max(request.numbers.values(), default=WHOLE)
        # Missing markers for each column slow pandas by a quarter, so they are left out until one turns up.
        with_markers, end = self._met_markers, 0
        missing = _spellings(request.markers) if with_markers else [""]
        values[:] = 0
        for chunk in self._chunks(block.data, self._width, numbers, list(texts.values()), decimal or ".", missing):
            for name, position in texts.items():
                found.texts[name].append(chunk[position].to_numpy())
            chunk = chunk.drop(columns=list(texts.values())) if texts else chunk
            kinds = {position: dtype.kind for position, dtype in chunk.dtypes.items()}
            fits = np.array(
                [kinds[self._positions[name]] in ("if" if request.numbers[name] else "i") for name in names], bool
            )
            start, end = end, end + len(chunk)
            if fits.all() and list(kinds) == numbers:
                values[:, start:end] = chunk.to_numpy(np.float64).T
                continue
            values[fits, start:end] = chunk[np.array(numbers)[fits]].to_numpy(np.float64).T
            for at in [at for at in np.flatnonzero(~fits) if names[at] not in found.spoiled]:
                column = chunk[numbers[at]]
                if not with_markers and column.isin(_spellings(request.markers)).any():
                    self._met_markers = True
                    return self._any_cells(block, request, texts, values)
                if read := _dressed_numbers(column, request.numbers[names[at]], request.markers):
                    values[at, start:end] = read[0]
                    found.forms.setdefault(names[at], set()).update(read[1])
                else:
                    found.spoiled.add(names[at])
        return found

    def _chunks(
        self, data: list[bytes], width: int, numbers: list[int], texts: Sequence[int], decimal: str, missing: list[str]
    ) -> Iterator[pd.DataFrame]:
        """A few rows at a time, which stay in cache. pandas' `low_memory` would warn where their types differ."""
        reader = pd.read_csv(
            Joined(data),
            sep=self._mark,
            header=0,
            names=range(width),
            usecols=[*numbers, *texts],
            index_col=False,
            dtype=dict.fromkeys(texts, object) or None,
            decimal=decimal,
            keep_default_na=False,
            na_values=dict.fromkeys(numbers, missing) if texts and missing[1:] else missing,  # type: ignore[arg-type]
            skip_blank_lines=False,
            low_memory=False,
            chunksize=min(max(_CELLS_IN_CACHE // width, 4096), _MOST_ROWS_AT_A_TIME),
        )
        with reader:
            yield from reader


def _spellings(markers: Markers) -> list[str]:
    """The usual spellings of a missing number. Any other is slower, but reads the same."""
    usual = {spell(marker) for marker in markers.built_in for spell in (str, str.lower, str.upper)}
    return ["", *filter(markers.missing_among_numbers, usual)]


def _dressed_numbers(column: "pd.Series[Any]", decimal: str, markers: Markers) -> tuple[Floats, list[str]] | None:
    """The values and forms of what pandas left as text, such as $5. None unless each is surely a number or missing."""
    if pd.api.types.infer_dtype(column) != "string":
        return None
    cells = distinct_cells(column.to_numpy(object))
    missing, values = cells.missing_among_numbers(markers), cells.numbers(decimal or ".")
    if not (missing | (values == (values if decimal else cells.numbers(",")))).all():
        return None
    return np.where(missing, np.nan, values)[cells.codes], cells.forms.among(~missing)


def distinct_cells(cells: np.ndarray) -> Cells:
    codes, texts = pd.factorize(cells)
    if codes.min(initial=0) < 0:  # empty cells, which pandas read as NaN
        return Cells([*texts.tolist(), ""], codes % (len(texts) + 1))
    return Cells(texts.tolist(), codes)
