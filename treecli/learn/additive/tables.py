"""A term's table of effects while it is learned: first with a cell for each bin, and at last with one for each step."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from treecli.common.arrays import Floats, Ints, sums_by
from treecli.kernel.additive.merging import best_cuts
from treecli.kernel.common.dtypes import MAX_BINS, TABLE_SHAPE
from treecli.learn.additive.bins import Codes, ColumnBins
from treecli.learn.additive.sketches import Sketch, among, at_most, chain, is_missing, leaves_of


class CellLayout(NamedTuple):
    """The kernel's `TableShape`, less its start."""

    height: int
    width: int = 1
    unordered: int = 0
    direction: int = 0

    @property
    def cells(self) -> int:
        return self.height * self.width


class CellKey(NamedTuple):
    """How to find a row's cell with no `codes`: sum the places of its bins, and look that up."""

    places: Mapping[int, Ints]  # by feature, then by bin
    cells: Ints


class StepRules(NamedTuple):
    """A price is the weighted squared error that a step must save."""

    price: float
    pair_price: float
    roughness_price: float  # a share of the term's variance, for each unit by which a threshold is not round
    most_steps: int  # 0 for any number


@dataclass(frozen=True, eq=False)
class EffectTable:
    codes: Codes
    layout: CellLayout
    key: CellKey

    @property
    def positions(self) -> Floats:
        return np.zeros(self.layout.cells)

    def spread(self, effects: Floats, by_row: Floats) -> float:
        """The sum of squares of these effects about their mean, with the rows weighted so."""
        weights = sums_by(self.codes, by_row, len(effects)) + 1e-300
        return float((weights * (effects - np.average(effects, weights=weights)) ** 2).sum())


@dataclass(frozen=True, eq=False)
class StepTable(EffectTable):
    """Its cells are the leaves of a tree."""

    sketch: Sketch

    def without_repeats(self, effects: Floats) -> tuple[Sketch, Ints]:
        """The sketch with neighbouring ranges of one effect joined, and each cell's leaf in it."""
        if self.layout.unordered == len(effects):
            return self.sketch, np.arange(len(effects))
        is_last = np.r_[True, effects[1:-1] != effects[2:]]
        splits = [split for split, stays in zip(self.sketch[:-1:2], is_last, strict=True) if split and stays]
        return chain(splits), np.append(0, is_last.cumsum())


class BinTable(EffectTable, ABC):
    """Its cells are bins."""

    @abstractmethod
    def sketched(self, totals: Floats, rules: StepRules) -> tuple[Sketch, Ints]:
        """Its steps, and the one that each cell is in. kernel/additive/merging.py describes `totals`."""

    def merged(self, totals: Floats, rules: StepRules) -> tuple[StepTable, Ints]:
        sketch, leaves = self.sketched(totals, rules)
        count, (_, width, unordered, direction) = sketch.count(None), self.layout
        layout = CellLayout(count, 1, 1 if width == unordered == 1 else count, direction)
        return StepTable(leaves.astype(np.uint16)[self.codes], layout, self.key._replace(cells=leaves), sketch), leaves


@dataclass(frozen=True, eq=False)
class ColumnTable(BinTable):
    bins: ColumnBins

    @staticmethod
    def of(bins: ColumnBins) -> "ColumnTable":
        unordered = bins.size if bins.is_categorical else 1
        key = CellKey({bins.feature: np.arange(bins.size)}, np.arange(bins.size))
        return ColumnTable(bins.codes, CellLayout(bins.size, 1, unordered, bins.direction), key, bins)

    @property
    def positions(self) -> Floats:
        return self.bins.positions

    def sketched(self, totals: Floats, rules: StepRules) -> tuple[Sketch, Ints]:
        sketch = self._groups(totals, rules) if self.bins.is_categorical else self._ranges(totals, rules)
        return sketch, leaves_of(sketch, {self.bins.feature: self.bins.examples})

    def _ranges(self, totals: Floats, rules: StepRules) -> Sketch:
        bins, variance = self.bins, (totals[:, 1] ** 2 / (totals[:, 0] + 1e-300)).sum()
        by_edge = rules.price + rules.roughness_price * variance * bins.roughness
        cuts = best_cuts(_running(totals[1:]), by_edge, min(rules.most_steps, bins.size))
        return chain([is_missing(bins.feature), *(at_most(bins.feature, bins.examples[cut]) for cut in cuts)])

    def _groups(self, totals: Floats, rules: StepRules) -> Sketch:
        """The last step takes any category that is not named, and missing values too if training had neither."""
        feature, named = self.bins.feature, totals[1:-1]
        seen = np.flatnonzero(named[:, 0])
        order = seen[(named[seen, 1] / named[seen, 0]).argsort(kind="stable")]
        ends = np.unique(np.arange(MAX_BINS + 1) * len(order) // MAX_BINS)  # which bounds the search's work
        has_unnamed = bool(totals[0, 0] or totals[-1, 0])
        most = min(rules.most_steps - has_unnamed, MAX_BINS) if rules.most_steps else 0
        cuts = best_cuts(_running(named[order])[ends], np.full(len(ends), rules.price), most and max(most, 2))
        groups = [sorted(group.tolist()) for group in np.split(order, ends[cuts]) if len(group)]
        groups = sorted(groups, key=lambda group: named[group, 0].sum())[:most] if most else groups
        return chain([is_missing(feature)] * has_unnamed + [among(feature, group) for group in sorted(groups)])


def _running(totals: Floats) -> Floats:
    return np.concatenate([np.zeros((1, totals.shape[1])), totals.cumsum(axis=0)])


class TableSet:
    """Some tables as the kernel takes them, with their cells end to end."""

    def __init__(self, tables: Sequence[EffectTable]) -> None:
        self.tables, self.codes = tables, [table.codes for table in tables]
        self._bounds = np.cumsum([0, *(table.layout.cells for table in tables)])
        self.shapes = np.array([(at, *one.layout) for at, one in zip(self._bounds, tables, strict=False)], TABLE_SHAPE)
        self.positions = np.concatenate([np.zeros(0), *(table.positions for table in tables)])

    def parts(self, effects: Floats) -> list[Floats]:
        """Each table's own."""
        return np.split(effects, self._bounds[1:])[:-1]
