"""Reading the rows of a delimited file: the kernel checks each block's shape, and pandas parses its cells."""

import io
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pandas as pd

from treecli.arrays import Floats, Ints, Mask
from treecli.data.head import HEAD_LINES, WHOLE, Needs, plain_number_columns, read_head
from treecli.data.options import ReadOptions
from treecli.data.schema import MISSING_AMONG_NUMBERS, Markers
from treecli.data.stream import TextSource
from treecli.data.table import Cells, Request, Table, Values
from treecli.errors import TreecliError
from treecli.kernel.records import scan_records
from treecli.threads import map_in_order
from treecli.words import Note, counted

BLOCK_CHARACTERS = 1 << 21
_LONGEST_RECORD = 1 << 26


@dataclass(frozen=True)
class _Block:
    """Whole records, already checked against the header's width."""

    data: bytes
    lines: Ints
    is_row: Mask  # not a blank line
    is_filled: Mask
    padded: Mask  # for each column, whether a cell starts like 007


@dataclass
class _Parsed:
    lines: Ints
    numbers: Floats  # a row for each column asked for as numbers
    spoiled: set[str]  # those that turned out to need their text
    texts: dict[str, Cells]


class CsvFile:
    def __init__(self, source: TextSource, options: ReadOptions, needed: Needs, note: Note, files: ExitStack):
        self._source, self._options, self._files = source, options, files
        with source.explained():
            self._stream, lines = self._open()
        self._head = read_head(source.name, lines, options, needed, note)
        self._unread: list[str] | None = lines
        self.header = self._head.header

    def _open(self) -> tuple[io.TextIOWrapper, list[str]]:
        stream = self._source.open(self._files)
        skipped = self._options.skip_rows or 0
        lines = [line.removesuffix("\n") + "\n" for line in islice(stream, skipped, skipped + HEAD_LINES)]
        self._source.to_utf8("".join(lines), skipped + 1)
        if lines:
            lines[0] = lines[0].lstrip("\ufeff")
        return stream, lines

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
        parts = list(map_in_order(lambda block: self._parse(block, block.is_filled, request), self._blocks(), jobs))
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
        for block in self._blocks():
            parsed = self._parse(block, block.is_row, request)
            columns: dict[str, Values] = {**dict(zip(request.numbers, parsed.numbers, strict=True)), **parsed.texts}
            if parsed.spoiled:
                columns |= self._parse(block, block.is_row, Request(parsed.spoiled)).texts
            yield Table(self.header.source, columns, parsed.lines, self._head.separator)

    def _blocks(self) -> Iterator[_Block]:
        source, width = self._source, len(self.header.names)
        with source.explained():
            stream, lines = (self._stream, self._unread) if self._unread is not None else self._open()
            self._unread = None
            line = self._head.lines_above_data + 1
            pending = source.to_utf8("".join(lines[line - 1 - (self._options.skip_rows or 0) :]), line)
            any_rows, ended = False, False
            while not ended:
                size = max(BLOCK_CHARACTERS * (1 + width // 1000), len(pending))
                text = stream.read(size)
                ended = len(text) < size
                data = pending + source.to_utf8(text + "\n" * ended, line + pending.count(b"\n"))
                # Blank lines at the end wait for the next block: in one column they are rows only if a row follows.
                end = data.find(b"\n", len(data.rstrip(b" \n"))) + 1 if width == 1 else 0
                padded = np.zeros(width, np.uint8)
                used, line_count, shapes = scan_records(data[:end] if end else data, ord(self._head.separator), padded)
                starts, cells, filled = line + shapes[:, 0].astype(np.int64), shapes[:, 1], shapes[:, 2]
                self._check_widths(starts, cells, filled, any_rows)
                is_row = (cells > 0) | (width == 1 and bool(cells.any()))
                if is_row.any():
                    any_rows = True
                    yield _Block(data[:used], starts, is_row, filled > 0, padded.view(bool))
                elif width == 1:
                    used = line_count = 0
                pending, line = data[used:], line + line_count
                if pending.strip() and (ended or len(pending) > _LONGEST_RECORD):
                    raise TreecliError(f"{source.name}, line {line}: a quote opens and is never closed.")
        if not any_rows:
            raise TreecliError(f"{source.name} has a header but no data rows.")

    def _check_widths(self, lines: Ints, cells: Ints, filled: Ints, any_rows: bool) -> None:
        width = len(self.header.names)
        wrong = (filled > width) | ((cells < width) & (filled > 0))
        if wrong.any():
            at = int(wrong.argmax())
            fix = (
                "Fill in the row"
                if cells[at] < width
                else f"Put quotes round any cell that holds {self._head.separator!r}"
            )
            advice = "" if any_rows or filled[:at].any() else self.header.advice or " Or check --sep and --skip-rows."
            raise TreecliError(
                f"{self._source.name}, line {lines[at]} has {counted(int(cells[at]), 'cell')}, "
                f"but the header has {width:,}. {fix}, or remove it.{advice}"
            )

    def _parse(self, block: _Block, rows: Mask, request: Request) -> _Parsed:
        positions, separator = self.header.positions, self._head.separator
        numbers = [positions[name] for name in request.numbers]
        texts = {name: positions[name] for name in request.columns if name not in request.numbers}
        if not numbers and not texts:
            return _Parsed(block.lines[rows], np.empty((0, rows.sum())), set(), {})
        # Under a full-width first line pandas gives one row for each record, whatever its length.
        first_line = separator.join(map(str, range(len(positions)))).encode() + b"\n"
        missing = _spellings(request.markers)
        frame = pd.read_csv(
            io.BytesIO(first_line + block.data),
            sep=separator,
            header=0,
            names=range(len(positions)),
            usecols=[*numbers, *texts.values()],
            index_col=False,
            dtype=dict.fromkeys(texts.values(), object),
            decimal=max(request.numbers.values(), default=WHOLE) or ".",
            keep_default_na=False,
            na_values=dict.fromkeys(numbers, missing) if texts else missing,  # type: ignore[arg-type]
            skip_blank_lines=False,
            skipinitialspace=b'"' in block.data and b' "' in block.data,
            low_memory=False,
        )
        kinds = {position: dtype.kind for position, dtype in frame.dtypes.items()}
        clean = np.array(
            [kinds[positions[name]] in ("if" if mark else "i") for name, mark in request.numbers.items()], bool
        )
        if clean.all():
            values = frame[numbers].to_numpy(np.float64).T
        else:
            values = np.zeros((len(numbers), len(frame)))
            values[clean] = frame[np.array(numbers)[clean]].to_numpy(np.float64).T
        if not rows.all():
            values = values[:, rows]
        # Leading zeros, and digits past float64, show only in the text.
        clean &= ~block.padded[numbers] & (np.fmax.reduce(np.abs(values), axis=1, initial=0) < 2**53)
        spoiled = {name for name, is_clean in zip(request.numbers, clean, strict=True) if not is_clean}
        cells = {name: _distinct(frame[position].to_numpy()[rows]) for name, position in texts.items()}
        return _Parsed(block.lines[rows], values, spoiled, cells)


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
