"""Cells as CSV that a spreadsheet will not run."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from treecli.cli.terminal import Terminal
from treecli.common.messages import Note, quoted
from treecli.common.output_files import Output, atomic_write
from treecli.io.cells.numerals import parse_number
from treecli.io.table import Cells, Results
from treecli.io.typed_writers import Writer

_NEEDS_QUOTES = re.compile(r'[",\n\r]')


def csv_lines(columns: Iterable[Sequence[str]]) -> str:
    """CSV text from columns of cells that are already quoted."""
    return "".join([",".join(row) + "\n" for row in zip(*columns, strict=True)])


class CellWriter:
    def __init__(self, raw: bool, note: Note) -> None:
        self._raw, self._note, self._noted = raw, note, False

    def cell(self, text: str) -> str:
        if not self._raw and _is_formula(text.strip()):
            if not self._noted:
                self._note(f"A spreadsheet would run {quoted(text)}, so such cells start with '. --raw turns this off.")
                self._noted = True
            text = "'" + text
        return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text

    def column(self, column: Results) -> list[str]:
        """NaN is an empty cell."""
        if not isinstance(column, Cells):
            numbers = list(map(repr, column.tolist()))
            return ["" if text == "nan" else text for text in numbers] if np.isnan(column).any() else numbers
        codes = column.codes.tolist()
        cells = {code: self.cell(column.raw[code]) for code in dict.fromkeys(codes)}
        return [cells[code] for code in codes]


def write_table(
    terminal: Terminal,
    file: Output | None,
    write_typed: Writer | None,
    raw: bool,
    titles: Sequence[str],
    blocks: Iterable[Sequence[Results]],
) -> None:
    """Write blocks of columns as CSV, unless the file has a writer of its own."""
    if file and write_typed:
        with atomic_write(file) as stream:
            write_typed(stream, titles, blocks)
        return
    writer = CellWriter(raw, terminal.note)
    with terminal.writing(file) as write:
        header = csv_lines([writer.cell(title)] for title in titles)
        for columns in blocks:
            write(header + csv_lines(map(writer.column, columns)))
            header = ""


def print_records(terminal: Terminal, records: Sequence[Mapping[str, object]], raw: bool) -> None:
    """Print records as CSV with a header. None is an empty cell."""
    cell = CellWriter(raw, terminal.note).cell
    columns = ([cell(key), *("" if one[key] is None else cell(str(one[key])) for one in records)] for key in records[0])
    with terminal.writing(None) as write:
        write(csv_lines(columns))


def _is_formula(text: str) -> bool:
    return len(text) > 1 and text[0] in "=+-@" and all(math.isnan(parse_number(text, mark)) for mark in ".,")
