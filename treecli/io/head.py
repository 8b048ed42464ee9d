"""What a file's first lines say: its separator, its header, and which columns look like plain numbers."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.util import find_spec, module_from_spec
from types import ModuleType

from treecli.errors import TreecliError
from treecli.io.dates import parse_date
from treecli.io.markers import Markers
from treecli.io.names import Header, fold
from treecli.io.numerals import OTHER_MARK, PLAIN, parse_number
from treecli.io.options import ReadOptions
from treecli.options import spell
from treecli.words import Note, counted, quoted

HEAD_LINES = 100
WHOLE = ""  # in place of a decimal mark: a column of whole numbers, in a file whose mark is still open

_SEPARATORS = "\t;|,"  # a comma turns up inside cells most often, so it loses a tie
_SEPARATOR_LINE = re.compile(r'"?sep=([\t -!#-~])"?[,;\t ]*\n', re.IGNORECASE)


@dataclass(frozen=True)
class Needs:
    """The columns that the caller cannot do without."""

    names: list[str]
    may_stand_alone: bool  # whether a file of nothing else would do


@dataclass(frozen=True)
class Head:
    header: Header
    separator: str
    lines_above_data: int
    sample: list[list[str]]


@dataclass(frozen=True)
class _Reading:
    """The first lines, as one separator would split them. Blank lines are left out."""

    separator: str
    records: list[list[str]]
    ends: list[int]  # the number of each record's last line
    titles: int  # how many records come before the header

    @property
    def rows(self) -> int:
        """How many records there are from the header on."""
        return len(self.records) - self.titles

    @cached_property
    def agreeing(self) -> int:
        """How many records fit the header, itself included."""
        header = self.records[self.titles]
        least = max(_filled_width(header), 1)
        return sum(len(cells) >= least and _filled_width(cells) <= len(header) for cells in self.records[self.titles :])


def read_head(source: str, lines: list[str], options: ReadOptions, needed: Needs, note: Note) -> Head:
    """`lines` follow those that `skip_rows` drops."""
    skipped = options.skip_rows or 0
    separators = options.sep or _SEPARATORS
    declared = _SEPARATOR_LINE.fullmatch(lines[0]) if lines else None
    if declared:
        separators, lines, skipped = options.sep or declared[1], lines[1:], skipped + 1
    reading = _best_reading(lines, separators, options, needed)
    if reading is None:
        raise TreecliError(f"{source} is empty" + (f" after its first {counted(skipped, 'line')}." if skipped else "."))
    cells, *sample = reading.records[reading.titles :]
    above = skipped + reading.ends[reading.titles]
    if reading.titles:
        _check_titles(source, reading, skipped)
        note(
            f"{source}: skipped the title above line {above}, which is the header. {spell('skip_rows')} overrides this."
        )
    width = max(_filled_width(cells), min(len(cells), max(map(_filled_width, sample), default=0)))
    if options.no_header:
        names = [str(number) for number in range(1, width + 1)]
        return Head(Header(source, names), reading.separator, skipped, [cells, *sample])
    return Head(Header(source, cells[:width], _advice(reading, skipped, needed)), reading.separator, above, sample)


def _filled_width(cells: list[str]) -> int:
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width


def _best_reading(lines: list[str], separators: str, options: ReadOptions, needed: Needs) -> _Reading | None:
    present = [mark for mark in separators if any(mark in line for line in lines)] or [separators[-1]]
    readings = [reading for mark in present if (reading := _split(lines, mark, options, needed))]
    tables = [reading for reading in readings if len(reading.records[reading.titles]) > 1 and reading.agreeing]
    if options.no_header and options.decimal == "," and len(separators) > 1:
        tables = [reading for reading in tables if reading.separator != ","]
    if tables:
        return max(tables, key=lambda reading: (reading.agreeing, reading.agreeing - reading.rows, -reading.titles))
    # One column. Its separator must only not cut a cell, such as 1,5, in two.
    readings = [reading for mark in reversed(separators) if (reading := _split(lines, mark, options, needed))]
    whole = [reading for reading in readings if max(map(_filled_width, reading.records)) <= 1]
    return next(iter(whole or readings), None)


@cache
def _private_csv() -> ModuleType:
    """Our own instance of the csv module's core, whose limit on a cell's length we can lift for ourselves alone."""
    spec = find_spec("_csv")
    assert spec and spec.loader
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(2**31 - 1)
    return module


def _split(lines: list[str], separator: str, options: ReadOptions, needed: Needs) -> _Reading | None:
    reader = _private_csv().reader(lines, delimiter=separator, skipinitialspace=True)
    numbered = [(cells, reader.line_num) for cells in reader if _filled_width(cells)]
    if not numbered:
        return None
    records, ends = (list(part) for part in zip(*numbered, strict=True))
    titles = 0
    if options.skip_rows is None and not options.no_header:
        only_column = [fold(needed.names[0])] if len(needed.names) == 1 and needed.may_stand_alone else []
        titles = next((at for at, cells in enumerate(records) if not _could_be_title(cells, only_column)), 0)
    return _Reading(separator, records, ends, titles)


def _could_be_title(cells: list[str], only_column: list[str]) -> bool:
    filled = [cell.strip() for cell in cells if cell.strip()]
    index_and_one_column = len(cells) == 2 and not cells[0].strip()
    return len(filled) == 1 and not index_and_one_column and [fold(filled[0])] != only_column


def _is_value(cell: str) -> bool:
    return not all(math.isnan(parse_number(cell.strip(), mark)) for mark in ".,")


def _check_titles(source: str, reading: _Reading, skipped: int) -> None:
    if reading.rows < 2 or 2 * reading.agreeing <= reading.rows or _is_value(reading.records[reading.titles][0]):
        line = skipped + reading.ends[reading.titles]
        raise TreecliError(
            f"{source}, line {line} has more cells than the lines above it, so it is not clear where the header is. "
            f"Give {spell('skip_rows', line - 1)} if this line is the header; otherwise check {spell('sep')}."
        )


def _advice(reading: _Reading, skipped: int, needed: Needs) -> str:
    """Why a column may seem to be absent."""
    wanted = {fold(name) for name in needed.names[:5]}
    for at in range(reading.titles + 1, min(len(reading.records), reading.titles + 20)):
        if wanted and wanted <= {fold(cell.strip()) for cell in reading.records[at][:1000]}:
            line = skipped + reading.ends[at]
            return f" Line {line} looks like the header: try {spell('skip_rows', line - 1)}."
    header = reading.records[reading.titles]
    if any(map(_is_value, header[:5])):
        return f" If the file has no header line, give {spell('no_header', True)}."
    return f" It was read as the one column {quoted(header[0])}: check {spell('sep')}." if len(header) == 1 else ""


def plain_number_columns(head: Head, names: Collection[str], options: ReadOptions, markers: Markers) -> dict[str, str]:
    """The columns that start with plain numbers alone, each with its decimal mark, or WHOLE."""
    width = len(head.header.names)
    rows = [cells for cells in head.sample[: 5 + 100_000 // width] if len(cells) >= width]
    known = options.decimal or ("." if head.separator == "," else None)
    found = {}
    for name, column in zip(head.header.names, zip(*rows, strict=False), strict=False):
        texts = [text for cell in column if not markers.missing_among_numbers(text := cell.strip())]
        if name not in names or (
            options.date_format and texts and not math.isnan(parse_date(texts[0], options.date_format))
        ):
            continue
        marks = [mark for mark in known or ".," if all(map(PLAIN[mark].fullmatch, texts))]
        if len(marks) == 2:
            found[name] = WHOLE
        elif marks and (known or any(math.isnan(parse_number(text, OTHER_MARK[marks[0]])) for text in texts)):
            found[name] = marks[0]
    return found
