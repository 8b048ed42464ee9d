"""An additive model in the making, on one set of training rows."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple

import numpy as np

from treecli.common.arrays import Floats, Mask, sums_by
from treecli.common.threads import map_in_order
from treecli.data.dataset import Dataset
from treecli.kernel.additive.cycles import Cycler
from treecli.learn.additive.bins import bin_column
from treecli.learn.additive.pairs import best_pairs
from treecli.learn.additive.tables import ColumnTable, EffectTable, TableSet
from treecli.learn.additive.words import NO_WORDS, WordRows
from treecli.learn.monitor import Monitor
from treecli.model.objectives import Objective

_CELLS_AT_A_TIME = 30_000_000  # about a twentieth of a second between chances to report or stop
_CANDIDATES, _PROBE = 2, range(40, 55)  # for each pair that is wanted; and their rounds, late ones for a high rate
_ROWS_A_COLUMN = 3  # with fewer, doubt grows, or the columns' many small steps on noise would add up
_CELLS_FOR_THREADS = 500_000


@dataclass(frozen=True, kw_only=True)
class CycleParams:
    """An `l2` shrinks a step as so many rows with no error would.

    A step that gains `doubt` times what noise does is taken at half the rate, and a clearer one at up to all of it.
    """

    rate: float = 0.25
    l2: float = 4.0  # for cuts and slopes
    doubt: float = 12.0
    cell_l2: float = 10.0  # for a category, or for missing values
    cell_doubt: float = 8.0
    word_l2: float = 20.0
    word_doubt: float = 2.0
    max_step: float = math.inf  # the most that one turn may add to a score
    sharpens: bool = False  # a column's cuts are weighted by their gains, and not equally
    takes_jumps: bool = False  # where one cut fits clearly better than a smooth step


@dataclass(frozen=True, eq=False)
class ScaledRows:
    """What every draft shares. A usual row has a hessian of 1, and a number's target a usual deviation of 1."""

    data: Dataset  # with the true targets and weights
    objective: Objective
    targets: Floats
    weights: Floats  # with any class weights
    origin: float  # a raw output is this, plus `unit` times the score
    unit: float
    columns: Sequence[ColumnTable]
    words: WordRows

    @staticmethod
    def of(
        data: Dataset,
        weighted: Dataset,
        objective: Objective,
        directions: Sequence[int],
        jobs: int | None,
        sample: Dataset | None = None,
    ) -> "ScaledRows":
        """The bins follow from the `sample`, if that is given."""
        targets, origin, unit = data.targets, objective.start(data)[0], 1.0
        if objective.link == "identity":
            deviations = abs(targets - origin)
            usual = np.median(deviations[deviations > 0]) if deviations.any() else 1.0
            unit = float(max(usual, deviations.max() * 1e-100))
            targets = (targets - origin) / unit
        else:
            origin -= objective.start(weighted)[0]

        def binned(feature: int) -> ColumnTable:
            return ColumnTable.of(bin_column(data, feature, directions[feature] if directions else 0, sample))

        columns = list(
            map_in_order(binned, range(data.dense_count), jobs if data.values.size > _CELLS_FOR_THREADS else 1)
        )
        weights = weighted.weights / objective.usual_hessian(weighted)
        return ScaledRows(data, objective, targets, weights, origin, unit, columns, WordRows.of(data))


class CellTotals(NamedTuple):
    """Of the training rows in each of some cells."""

    hessians: Floats
    rows: Floats
    weights: Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class Draft:
    rows: ScaledRows
    train: Mask
    params: CycleParams
    base: float
    scores: Floats  # of every row, whether it trains or not
    tables: TableSet
    effects: Floats
    words: WordRows
    word_effects: Floats
    # If the rows stand for a larger table: its totals in each table's cells, and under None in all.
    whole: Mapping[EffectTable | None, CellTotals] | None = None

    @staticmethod
    def first(rows: ScaledRows, train: Mask, takes_jumps: bool) -> "Draft":
        """With a table of zeros for each column."""
        (base,) = rows.objective.start(replace(rows.data, targets=rows.targets, weights=rows.weights * train))
        if rows.objective.link != "identity":  # a logarithm's last bit varies with the processor, and can break a tie
            base = round(base, 6)
        tables, usual = TableSet(rows.columns), CycleParams()
        width = max(_ROWS_A_COLUMN * len(rows.columns) / len(train), 1)
        return Draft(
            rows=rows,
            train=train,
            params=replace(
                usual,
                doubt=usual.doubt * width,
                cell_doubt=usual.cell_doubt * width,
                max_step=math.inf if rows.objective.link == "identity" else 1,
                takes_jumps=takes_jumps,
            ),
            base=base,
            scores=np.full(len(train), base),
            tables=tables,
            effects=np.zeros_like(tables.positions),
            words=NO_WORDS,
            word_effects=np.zeros(0),
        )

    def cycler(self, scores: Floats) -> Cycler:
        rows = self.rows
        return Cycler(
            rows.objective.derivatives(), asdict(self.params), rows.targets, rows.weights * self.train, scores
        )

    def totals(self, hessians: Floats) -> Callable[[EffectTable | None], CellTotals]:
        """What gives the totals in a table's cells, or for None those of all the rows, as one cell."""
        if self.whole:
            return self.whole.__getitem__
        by_row = hessians, self.train.astype(np.float64), self.rows.data.weights * self.train

        def of_table(table: EffectTable | None) -> CellTotals:
            if table is None:
                return CellTotals._make(one.sum(keepdims=True) for one in by_row)
            return CellTotals._make(sums_by(table.codes, one, table.layout.cells) for one in by_row)

        return of_table

    @property
    def row_count(self) -> int:
        return int(self.whole[None].rows[0] if self.whole else self.train.sum())

    def boosted(self, rounds: range, monitor: Monitor) -> "Draft":
        scores, effects, word_effects = self.scores.copy(), self.effects.copy(), self.word_effects.copy()
        cycler, tables, words = self.cycler(scores), self.tables, self.words
        batch = max(_CELLS_AT_A_TIME // (len(scores) * (len(tables.codes) + 1) + len(words.rows)), 1)
        for first in range(0, len(rounds), batch):
            own = rounds[first : first + batch]
            cycler.run(
                own, tables.codes, tables.shapes, tables.positions, effects, words.starts, words.rows, word_effects
            )
            monitor.advance(len(own))
        return replace(self, base=self.base + cycler.shift, scores=scores, effects=effects, word_effects=word_effects)

    def sharpening(self) -> "Draft":
        return replace(self, params=replace(self.params, sharpens=True))

    def with_words(self) -> "Draft":
        return replace(self, words=self.rows.words, word_effects=np.zeros(len(self.rows.words.features)))

    def keeping_words(self, is_kept: Mask) -> "Draft":
        """Its scores are left as they were."""
        return replace(self, words=self.words.keeping(is_kept), word_effects=self.word_effects[is_kept])

    def with_pairs(self, most: int) -> "Draft":
        """One cut tells a pair's worth only roughly. So more are boosted for a while, and those that grow most stay."""
        now, parts = self.cycler(self.scores), self.tables.parts(self.effects)
        pairs = best_pairs(self.rows.columns, parts, now.derivatives, now.noise, self.params.l2, _CANDIDATES * most)
        if len(pairs) > most:
            tried = replace(self._with(pairs), words=NO_WORDS, word_effects=np.zeros(0)).boosted(_PROBE, Monitor())
            grown = dict(zip(pairs, tried.tables.parts(tried.effects)[len(parts) :], strict=True))
            pairs = sorted(pairs, key=lambda pair: -pair.spread(grown[pair], now.derivatives[:, 1]))[:most]
        return self._with(pairs)

    def _with(self, more: Sequence[EffectTable]) -> "Draft":
        tables = TableSet([*self.tables.tables, *more])
        return replace(
            self, tables=tables, effects=np.pad(self.effects, (0, len(tables.positions) - len(self.effects)))
        )
