"""Finding the pairs of columns that interact, and their tables.

Pairs are ranked by what one cut on each column removes from the residuals (Lou, Caruana, Gehrke and Hooker 2013,
"Accurate intelligible models with pairwise interactions").
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from treecli.common.arrays import Floats, Ints, sampled_rows
from treecli.kernel.additive.cycles import pair_gains
from treecli.kernel.additive.merging import BoxSearch
from treecli.learn.additive.bins import Codes, ColumnBins
from treecli.learn.additive.sketches import LEAF, Sketch, SketchedSplit, among, at_most, is_missing, leaves_of
from treecli.learn.additive.tables import BinTable, CellKey, CellLayout, ColumnTable, StepRules
from treecli.learn.boosting.bins import even_cuts

_MOST_COLUMNS, _MOST_ROWS = 50, 40_000  # for the ranking
_COARSE_BINS, _FINE_BINS = 15, 63
_LUCK = 0.3  # what the best of many cuts gains by chance, for each e-fold of their number and in units of noise


@dataclass(frozen=True, eq=False)
class PairAxis:
    """A column in fewer bins. Bin 0 is for missing values and rare categories."""

    bins: ColumnBins
    places: Ints  # of each of the column's own bins

    @staticmethod
    def of(bins: ColumnBins, effects: Floats, most: int) -> "PairAxis":
        """Categories go in the order of their own effects."""
        order = 1 + (effects[1:-1].argsort(kind="stable") if bins.is_categorical else np.arange(bins.size - 1))
        cuts = np.arange(len(order) - 1)
        if len(order) > most:
            cuts = even_cuts(np.maximum(bins.counts[order], 1), most)
            cuts = cuts if bins.is_categorical else _roundest_near(cuts, bins.roughness)
        places = np.zeros(bins.size, np.intp)
        places[order] = 1 + cuts.searchsorted(np.arange(len(order)))
        return PairAxis(bins, places)

    @cached_property
    def size(self) -> int:
        return int(self.places.max()) + 1

    @cached_property
    def examples(self) -> Floats:
        last = np.zeros(self.size, np.intp)
        np.maximum.at(last, self.places, np.arange(self.bins.size))
        return self.bins.examples[last]

    def codes(self, rows: Ints | slice = slice(None)) -> Codes:
        return self.places.astype(np.uint16)[self.bins.codes[rows]]

    def split(self, first: int, end: int) -> SketchedSplit:
        """Whether a row that is in bin `first` or later is in one before `end`."""
        if self.bins.is_categorical:
            own = np.flatnonzero((self.places >= first) & (self.places < end))
            return among(self.bins.feature, (own - 1).tolist())
        return at_most(self.bins.feature, self.examples[end - 1])

    def guarded(self, known: Sketch, unknown: Sketch) -> Sketch:
        """A tree that sends bin 0 its own way."""
        if self.bins.is_categorical:
            return [self.split(1, self.size), *known, *unknown]
        return [is_missing(self.bins.feature), *unknown, *known]


def _roundest_near(cuts: Ints, roughness: Ints) -> Ints:
    """Each cut moved to the roundest of the edges that are nearer to it than to any other."""
    edges = np.arange(len(roughness))
    owners = ((cuts[:-1] + cuts[1:]) / 2).searchsorted(edges)
    order = np.lexsort((abs(edges - cuts[owners]), roughness, owners))
    return order[owners.searchsorted(np.arange(len(cuts)))]


@dataclass(frozen=True, eq=False)
class PairTable(BinTable):
    axes: tuple[PairAxis, PairAxis]

    @staticmethod
    def of(first: PairAxis, second: PairAxis) -> "PairTable":
        codes = first.codes() * np.uint16(second.size) + second.codes()
        places = {first.bins.feature: first.places * second.size, second.bins.feature: second.places}
        layout = CellLayout(first.size, second.size)
        return PairTable(codes, layout, CellKey(places, np.arange(layout.cells)), (first, second))

    def sketched(self, totals: Floats, rules: StepRules) -> tuple[Sketch, Ints]:
        (first, second), (height, width, *_) = self.axes, self.layout
        running = np.zeros((height + 1, width + 1, 3))
        running[1:, 1:] = totals.reshape(height, width, 3).cumsum(axis=0).cumsum(axis=1)

        def sketch_of(top: int, bottom: int, left: int, right: int) -> Sketch:
            price, most = rules.pair_price, max(rules.most_steps, 4) if rules.most_steps else math.inf
            while (cuts := BoxSearch(running, price).cuts(top, bottom, left, right)).count(None) > most:
                price *= 1.5
            return self._sketch(iter(cuts), (top, left))

        known, no_second, no_first = (
            sketch_of(1, height, 1, width),
            sketch_of(1, height, 0, 1),
            sketch_of(0, 1, 1, width),
        )
        no_first = LEAF if no_first == LEAF else second.guarded(no_first, LEAF)
        sketch = first.guarded(second.guarded(known, no_second), no_first)
        cells = {
            first.bins.feature: first.examples.repeat(width),
            second.bins.feature: np.tile(second.examples, height),
        }
        return sketch, leaves_of(sketch, cells)

    def _sketch(self, cuts: Iterator[tuple[int, int] | None], corner: tuple[int, int]) -> Sketch:
        if (cut := next(cuts)) is None:
            return LEAF
        axis, place = cut
        beyond = (corner[0], place) if axis else (place, corner[1])
        return [self.axes[axis].split(corner[axis], place), *self._sketch(cuts, corner), *self._sketch(cuts, beyond)]


def best_pairs(
    tables: Sequence[ColumnTable], effects: Sequence[Floats], derivatives: Floats, noise: float, l2: float, most: int
) -> list[PairTable]:
    """The likeliest pairs among the leading columns. One with a direction is in none, since a pair could undo that."""
    columns = [table.bins for table in tables]
    free = [at for at, bins in enumerate(columns) if bins.size > 2 + bins.is_categorical and not bins.direction]
    rows = np.flatnonzero(hessians := derivatives[:, 1])
    if len(free) < 2 or not len(rows):
        return []
    leading = sorted(sorted(free, key=lambda at: -tables[at].spread(effects[at], hessians))[:_MOST_COLUMNS])
    fine_bins = min(max(math.isqrt(len(rows)), _COARSE_BINS), _FINE_BINS)
    rows = rows[sampled_rows(len(rows), _MOST_ROWS)]
    axes = [PairAxis.of(columns[at], effects[at], _COARSE_BINS) for at in leading]
    sizes = np.array([axis.size for axis in axes], np.int32)
    gains = pair_gains(np.array([axis.codes(rows) for axis in axes]), sizes, derivatives[rows], l2) / noise
    luck = _LUCK * np.array([math.log(max(size - 2, 1)) for size in sizes])
    gains -= np.add.outer(luck, luck)
    best = [divmod(at, len(axes)) for at in (-gains).argsort(None, "stable")[:most].tolist() if gains.flat[at] > 0]
    fine = {at: PairAxis.of(axes[at].bins, effects[leading[at]], fine_bins) for pair in best for at in pair}
    return [PairTable.of(fine[one], fine[other]) for one, other in best]
