"""What one column's cells could be: how many of them read as numbers, dates or times, in each style."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from treecli.common.arrays import Floats, Mask
from treecli.data.infer.measurements import units_of
from treecli.io.cells.dates import DAY_FIRST, MONTH_FIRST
from treecli.io.cells.markers import Markers
from treecli.io.cells.numerals import is_zero_padded
from treecli.io.column_names import fold
from treecli.io.options import ReadOptions
from treecli.io.table import Cells
from treecli.kernel.common.dtypes import MASK_BITS

_SAMPLE_SIZE = 200
_MOST_SPELLINGS = 4
_DIGIT = re.compile(r"^(?!#DIV/).*\d", re.DOTALL)
_ERROR = re.compile(r"#[A-Z/0]+[!?]")  # such as #DIV/0!, in a sheet that was saved as text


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
class ColumnProfile:
    cells: Cells
    markers: Markers
    options: ReadOptions
    units: dict[str, int] = field(default_factory=dict)
    date_style: str | None = None  # in place of that of the options

    @cached_property
    def has_many_values(self) -> bool:
        """Whether the distinct cells are too many to serve as categories, if they are numbers or dates."""
        return int(self.filled.sum()) > MASK_BITS and len(set(self.sample_texts)) > MASK_BITS

    @cached_property
    def sample_texts(self) -> list[str]:
        """Some distinct texts, from all over the column."""
        return self.some(self.filled)

    @cached_property
    def has_digit(self) -> Mask:
        return self.cells.forms.where(_DIGIT.search)

    def with_units(self) -> "ColumnProfile":
        """The profile with the units that make numbers of all its cells, if there are any such."""
        found, seen = self, list[str]()
        bare_share = (self.filled & ~np.isnan(self.numbers.best)).sum() / max(self.filled.sum(), 1)
        for _ in range(_MOST_SPELLINGS):
            if not (others := found.some(found.filled & np.isnan(found.numbers.best))):
                return found
            if not (units := units_of(seen := [*seen, *others], bare_share)):
                break
            found = replace(self, units=units)
        return self

    def some(self, among: Mask) -> list[str]:
        at = np.flatnonzero(among)
        return [self.cells.texts[one] for one in at[:: len(at) // _SAMPLE_SIZE + 1].tolist()]

    @cached_property
    def only_word(self) -> list[str]:
        """The spellings of the one word that recurs among many cells with digits, such as `unknown`; or none."""
        if not self.has_many_values or sum(not _DIGIT.search(text) for text in self.sample_texts) > _MOST_SPELLINGS:
            return []
        is_word = self.filled & ~self.has_digit & np.isnan(self.numbers.best)
        words = self.some(is_word)
        is_one = len(set(map(fold, words))) == 1 and self.cells.counts[is_word].sum() > 1
        is_one = is_one or all(map(_ERROR.fullmatch, words))
        return sorted(set(words)) if is_one and (self.filled & ~is_word).sum() > MASK_BITS else []

    @cached_property
    def filled(self) -> Mask:
        return ~self.cells.missing_among_numbers(self.markers)

    @cached_property
    def numbers(self) -> Reading:
        joined = "".join(self.cells.texts)
        marks = self.options.decimal or (".," if "," in joined or "." in joined else ".")
        return self._read(list(marks), partial(Cells.numbers, units=self.units))

    @cached_property
    def dates(self) -> Reading:
        if style := self.date_style or self.options.date_format:
            return self._read([style], Cells.dates)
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
        """Whether zero-padding marks the cells as codes: it is common, or it brings them all to one width."""
        if not self.padded.any():
            return False
        is_number = ~np.isnan(self.numbers.best)
        widths = {len(form) for form in self.cells.forms.among(is_number)}
        return len(widths) == 1 or 10 * self.cells.counts[self.padded].sum() >= self.cells.counts[is_number].sum()

    def _read(self, styles: list[str], parse: Callable[[Cells, str], Floats]) -> Reading:
        counts = self.cells.counts * self.filled
        values = {style: np.full(len(counts), np.nan) for style in styles}
        for style in styles:
            if self._sample is None or np.isnan(parse(self._sample, style)[self._sample.codes]).mean() < 0.9:
                values[style][self.filled] = parse(self.cells, style)[self.filled]
        total = max(counts.sum(), 1)
        return Reading(values, {style: counts[~np.isnan(read)].sum() / total for style, read in values.items()})

    @cached_property
    def _sample(self) -> Cells | None:
        """Some rows and some distinct texts, which spare a million names from being parsed in every style."""
        if len(self.cells.raw) <= 10 * _SAMPLE_SIZE:
            return None
        random, counts = np.random.default_rng(0), self.cells.counts * self.filled
        drawn = [random.choice(len(counts), _SAMPLE_SIZE, p=shares) for shares in (counts / counts.sum(), None)]
        return self.cells.with_codes(np.concatenate(drawn))
