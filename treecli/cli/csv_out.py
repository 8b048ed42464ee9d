"""Cells as CSV that a spreadsheet will not run."""

import math
import re
from collections.abc import Iterable, Sequence

from treecli.io.numerals import parse_number
from treecli.words import Note, quoted

_NEEDS_QUOTES = re.compile(r'[",\n\r]')


def csv_lines(columns: Iterable[Sequence[str]]) -> str:
    """From columns of finished cells."""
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

    def column(self, texts: Sequence[str], codes: list[int]) -> list[str]:
        cells = {code: self.cell(texts[code]) for code in dict.fromkeys(codes)}
        return [cells[code] for code in codes]


def _is_formula(text: str) -> bool:
    return len(text) > 1 and text[0] in "=+-@" and all(math.isnan(parse_number(text, mark)) for mark in ".,")
