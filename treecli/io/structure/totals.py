"""Telling a row of totals at either end of a table from a row of data."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from treecli.common.arrays import Floats
from treecli.common.messages import Note, TreecliError, quoted
from treecli.io.cells.quantities import parse_quantity
from treecli.io.structure.row_profile import filled_cells
from treecli.io.table import Cells, Table

MOST_AT_THE_END = 3  # such as a total, an average and a count

_WORDS = (
    r"totals?|subtotals?|sum|summe|summa|gesamt\w*|insgesamt|total[ei]|totales|totaal|totalt|totaux|somme|suma|soma"
    r"|razem|celkem|toplam|yhteensä|összesen|i alt|итого|всего|разом|合計|合计|总计|總計|総計|計|합계|총계"
)
_LABEL = re.compile(
    rf"(?:(?:grand|overall|sub)[- ])?(?:{_WORDS})(?: (?:g[eé]n[eé]ral|geral|complessivo|result)| ?\(.*\))? ?:?",
    re.IGNORECASE,
)
# These may be names too, so they count only where the numbers bear them out.
_LOOSE_LABEL = re.compile(rf"(?:.*\b(?:{_WORDS})\b|(?:all|overall|average|avg|mean)\b).*", re.IGNORECASE)
_UNIT = re.compile(r"(?<=[\d ])[^\W\d_]\D{0,11}$")
_FAR = 3  # times the largest of the other rows


def label_of(cells: Sequence[str]) -> int | None:
    """The position of a cell like Total."""
    texts = filled_cells(cells).items()
    return next((at for at, text in texts if len(text) < 50 and _LOOSE_LABEL.fullmatch(text)), None)


@dataclass
class _Figure:
    """A number in a labelled row, beside the rest of its column. Both are read with one decimal mark."""

    position: int
    text: str
    decimal: str
    units: dict[str, int]
    total: float = 0.0
    count: int = 0
    largest: float = 0.0

    @property
    def value(self) -> float:
        return parse_quantity(self.text, self.decimal, self.units)

    def add(self, others: Floats) -> None:
        others = others[np.isfinite(others)]
        with np.errstate(over="ignore"):
            self.total, self.count = self.total + float(others.sum()), self.count + len(others)
        self.largest = max(self.largest, float(np.abs(others).max(initial=0)))

    def equals(self, figure: float, rounded_terms: int) -> bool:
        """Whether its value is this figure, allowing for the rounding of it and of so many terms."""
        last_place = 10.0 ** -len(re.split(r"\D", self.text.partition(self.decimal)[2])[0])
        leeway = min(last_place * (0.5 + math.sqrt(rounded_terms)), 0.002 * abs(self.value))
        return self.count > 1 and self.value != 0 and abs(self.value - figure) <= leeway + 1e-9 * abs(figure)

    @property
    def is_sum(self) -> bool:
        return self.equals(self.total, self.count) and abs(self.total) != self.largest

    @property
    def is_mean(self) -> bool:
        return self.equals(self.total / max(self.count, 1), 0) and abs(self.value) != self.largest

    @property
    def is_far(self) -> bool:
        """Whether it is far above the other rows, or half their sum, as subtotals among them would make it."""
        return 0 < _FAR * self.largest < abs(self.value) or (self.count > 3 and self.equals(self.total / 2, self.count))


def lines_of_totals(
    ends: Mapping[int, Sequence[str]],
    names: Sequence[str],
    read: Callable[[list[str]], Iterable[Table]],
    place: str,
    note: Note,
) -> list[int]:
    """Of the rows at a table's `ends`, given by line, those to leave out. `read` gives some columns of all rows.

    It is called only if one of them has a label, so other tables pay nothing. `place` goes before a line's number.
    """
    labels = {line: at for line, cells in ends.items() if (at := label_of(cells[: len(names)])) is not None}
    figures = {line: _figures(ends[line][: len(names)]) for line in labels}
    if not any(figures.values()):
        return []
    positions = sorted({*labels.values(), *(one.position for row in figures.values() for one in row)})
    repeats = dict.fromkeys(labels, 0)
    for table in read([names[at] for at in positions]):
        others = ~np.isin(table.lines, list(labels))
        for line, at in labels.items():
            if isinstance(cells := table.columns[names[at]], Cells):
                repeats[line] += int(cells.counts[np.array(cells.texts, object) == ends[line][at].strip()].sum())
            for figure in figures[line]:
                values = table.columns[names[figure.position]]
                values = (
                    values.numbers(figure.decimal, figure.units)[values.codes] if isinstance(values, Cells) else values
                )
                if isinstance(values, np.ndarray):
                    figure.add(values[others])
    unique = [line for line, count in repeats.items() if count == 1]
    return [
        line for line in unique if _is_total(ends[line][labels[line]].strip(), figures[line], f"{place}{line}", note)
    ]


def _figures(cells: Sequence[str]) -> list[_Figure]:
    texts = filled_cells(cells).items()
    found = (_Figure(at, text, mark, dict.fromkeys(_UNIT.findall(text), 0)) for at, text in texts for mark in ".,")
    return [figure for figure in found if math.isfinite(figure.value)]


def _is_total(label: str, figures: list[_Figure], place: str, note: Note) -> bool:
    ranked = sorted(figures, key=lambda one: (one.count, one.decimal))
    most_read = {one.position: one for one in ranked if one.count}.values()  # by the mark that suits each column
    if any(one.is_sum for one in figures) or (most_read and all(one.is_mean for one in most_read)):
        note(f"{place} is left out: it is labelled {quoted(label)}, and sums up the other rows.")
        return True
    if _LABEL.fullmatch(label) and any(one.is_far for one in most_read):
        raise TreecliError(
            f"{place} is labelled {quoted(label)} and is far above the other rows, but is not their sum. "
            "Remove it and any subtotals, or change its label if it is data."
        )
    return False
