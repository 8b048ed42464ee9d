"""What one column's cells could be: how many of them read as numbers, dates or times, in each style."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from treecli.arrays import Floats, Mask
from treecli.io.dates import DAY_FIRST, MONTH_FIRST
from treecli.io.markers import Markers
from treecli.io.numerals import is_zero_padded
from treecli.io.options import ReadOptions
from treecli.io.table import Cells

_GLANCED_AT = 200


@dataclass(frozen=True)
class Reading:
    """A column's distinct texts read in each of two styles: with either decimal mark, or with day or month first."""

    values: dict[str, Floats]
    shares: dict[str, float]  # of the filled rows, how many each style can read

    @property
    def share(self) -> float:
        return max(self.shares.values())

    @property
    def best(self) -> Floats:
        return self.values[max(self.shares, key=self.shares.__getitem__)]

    @property
    def settled(self) -> str | None:
        """The style that reads more rows than the other."""
        best = [style for style, share in self.shares.items() if share == self.share]
        return best[0] if len(best) == 1 else None

    @property
    def ambiguous(self) -> Mask:
        """The texts whose value depends on the style."""
        one, other = next(iter(self.values.values())), next(reversed(self.values.values()))
        differs: Mask = (one != other) & ~np.isnan(one) & ~np.isnan(other)
        return differs


@dataclass(frozen=True)
class Survey:
    cells: Cells
    markers: Markers
    options: ReadOptions

    @cached_property
    def filled(self) -> Mask:
        return ~self.cells.missing_among_numbers(self.markers)

    @cached_property
    def numbers(self) -> Reading:
        joined = "".join(self.cells.texts)
        marks = self.options.decimal or (".," if "," in joined or "." in joined else ".")
        return self._read(list(marks), Cells.numbers)

    @cached_property
    def dates(self) -> Reading:
        if self.options.date_format:
            return self._read([self.options.date_format], Cells.dates)
        plain = self._read([""], Cells.dates)
        return plain if plain.share == 1 else self._read([DAY_FIRST, MONTH_FIRST], Cells.dates)

    @cached_property
    def times(self) -> Reading:
        return self._read([""], lambda cells, _: cells.times())

    @cached_property
    def padded(self) -> Mask:
        """The texts like 007."""
        padded = self.filled & self.cells.forms.where(str.isdigit)
        padded[padded] = [is_zero_padded(self.cells.texts[at]) for at in np.flatnonzero(padded).tolist()]
        return padded

    @property
    def is_code(self) -> bool:
        """Padding is common in a column of codes, or brings them all to one width."""
        if not self.padded.any():
            return False
        is_number = ~np.isnan(self.numbers.best)
        widths = {len(form) for form in self.cells.forms.among(is_number)}
        return len(widths) == 1 or 10 * self.cells.counts[self.padded].sum() >= self.cells.counts[is_number].sum()

    def _read(self, styles: list[str], parse: Callable[[Cells, str], Floats]) -> Reading:
        counts = self.cells.counts * self.filled
        values = {style: np.full(len(counts), np.nan) for style in styles}
        for style in styles:
            if self._glance is None or np.isnan(parse(self._glance, style)[self._glance.codes]).mean() < 0.9:
                values[style][self.filled] = parse(self.cells, style)[self.filled]
        total = max(counts.sum(), 1)
        return Reading(values, {style: counts[~np.isnan(read)].sum() / total for style, read in values.items()})

    @cached_property
    def _glance(self) -> Cells | None:
        """Some rows and some distinct texts, which spare a million names from being parsed in every style."""
        if len(self.cells.raw) <= 10 * _GLANCED_AT:
            return None
        random, counts = np.random.default_rng(0), self.cells.counts * self.filled
        drawn = [random.choice(len(counts), _GLANCED_AT, p=shares) for shares in (counts / counts.sum(), None)]
        return self.cells.with_codes(np.concatenate(drawn))
