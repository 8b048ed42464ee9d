"""A column in bins, which are the cells of its table of effects. The edges between them are round numbers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from treecli.common.arrays import Floats, Ints
from treecli.data.dataset import Dataset
from treecli.kernel.common.dtypes import COLUMN_KINDS, MAX_BINS
from treecli.kernel.common.levels import write_bins
from treecli.kernel.common.threshold import date_threshold, number_threshold
from treecli.learn.boosting.bins import bin_starts

Codes = NDArray[np.uint16]  # each row's cell in a table

_MOST_CATEGORIES = 60_000  # so that a code fits in two bytes
_TAIL_SHARE = 0.05
_OUTLYING = 0.01  # the share of rows at each end to which a slope does not extend
_POWERS = [float(10**exponent) for exponent in range(23)]  # all exact
# A round number is a multiple of 1000, 500, 100, 50 or the like. Each unit is a fraction, so that 3 tenths are 0.3.
_UNITS = np.array(
    [(factor * power, 1.0) for power in _POWERS[15::-1] for factor in (5, 1)]
    + [(factor, power) for power in _POWERS[1:] for factor in (5, 1)]
)


@dataclass(frozen=True, eq=False)
class ColumnBins:
    """Bin 0 is for missing values. Of categories, the last is for the rare ones. A text has just one other bin."""

    feature: int
    codes: Codes
    examples: Floats  # a value of each bin: a category's index, or a number's upper edge
    roughness: Ints  # of each edge, in units of roundness that it trails the roundest by
    is_categorical: bool = False
    direction: int = 0

    @property
    def size(self) -> int:
        return len(self.examples)

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes, minlength=self.size)

    @cached_property
    def positions(self) -> Floats:
        """Each bin's middle in standard deviations, for fitting a slope. All are 0 if there can be none."""
        if self.is_categorical or self.size < 4:
            return np.zeros(self.size)
        edges = np.clip(self.examples[1:-1], -1e150, 1e150)
        edges = np.r_[2 * edges[0] - edges[1], edges, 2 * edges[-1] - edges[-2]]
        middles, shares = (edges[:-1] + edges[1:]) / 2, self.counts[1:] / self.counts[1:].sum()
        middles = np.clip(middles, *middles[shares.cumsum().searchsorted([_OUTLYING, 1 - _OUTLYING])])
        middles -= (shares * middles).sum()
        return np.append(0, middles / (np.sqrt((shares * middles**2).sum()) or np.inf))


def bin_column(data: Dataset, feature: int, direction: int, sample: Dataset | None = None) -> ColumnBins:
    """Its edges follow from the `sample`, if that is given."""
    values, kind = data.values[feature], data.kinds[feature]
    edges, roughness = np.zeros(0), np.zeros(0, np.intp)
    if kind == COLUMN_KINDS["categorical"]:
        named = min(int(data.frequent_counts[feature]), _MOST_CATEGORIES)
        codes = np.nan_to_num(np.minimum(values, named) + 1).astype(np.uint16)
        return ColumnBins(feature, codes, np.append(np.nan, np.arange(named + 1)), roughness, is_categorical=True)
    ordered, starts = bin_starts((sample or data).values[feature], MAX_BINS - 2, _TAIL_SHARE)
    if kind == COLUMN_KINDS["date"]:
        edges = np.array(list(map(date_threshold, ordered[starts - 1], ordered[starts])))
        roughness = np.zeros(len(edges), np.intp)
    elif kind == COLUMN_KINDS["numeric"] and len(starts):
        medians = ordered[(np.append(0, starts) + np.append(starts, len(ordered)) - 1) // 2]
        edges, roughness = _roundest(medians[:-1], medians[1:])
    examples, bins = np.r_[np.nan, edges, np.inf], np.empty(data.rows, np.uint8)
    write_bins(values, examples[1:], bins)
    return ColumnBins(feature, bins.astype(np.uint16), examples, roughness, direction=direction)


def _roundest(lows: Floats, highs: Floats) -> tuple[Floats, Ints]:
    """The roundest number from each low up to but not including its high, and its roughness."""
    numerators, denominators = _UNITS.T[:, :, None]
    with np.errstate(all="ignore"):
        nearest = np.rint((lows / 2 + highs / 2) * denominators / numerators - 1e-6)  # the lower on a tie
        multiples = nearest * numerators / denominators + 0.0
    fits = (lows <= multiples) & (multiples < highs) & np.isfinite(multiples)
    units = np.where(fits.any(axis=0), fits.argmax(axis=0), len(_UNITS) - 1)
    edges = multiples[units, np.arange(len(lows))]
    for at in np.flatnonzero(~fits.any(axis=0)):
        edges[at] = number_threshold(lows[at], highs[at])
    return edges, np.maximum(units - units[edges != 0].min(initial=len(_UNITS)), 0)
