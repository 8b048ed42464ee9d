"""Sums over all of a large table's rows, in the cells of an additive model's tables."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from treecli.common.arrays import Floats, Ints, sums_by
from treecli.data.large.holdout import Role
from treecli.kernel.boosting.units import plain_units
from treecli.kernel.common.dtypes import MAX_BINS
from treecli.learn.additive.draft import CellTotals, Draft
from treecli.learn.additive.tables import EffectTable
from treecli.learn.boosting.bins import BinLayout
from treecli.learn.out_of_core.block import BinnedTerm, RowBlock, Workspace
from treecli.learn.out_of_core.learner import SpilledRows


@dataclass(frozen=True)
class CellSummer:
    """Each list that it gives has the sums of all rows, as one cell, and then those of each table."""

    rows: SpilledRows
    last: Role  # of the roles that are summed
    class_factors: Floats | None
    usual_hessian: float  # which is 1 in a draft's units

    def derivatives(self, draft: Draft) -> list[Floats]:
        """Cells by gradient and hessian, in the draft's units."""
        scaled, tables = draft.rows, draft.tables
        pairs = zip(tables.tables, tables.parts(draft.effects), strict=True)
        effects = scaled.unit * np.concatenate([np.zeros(0), *(own[table.key.cells] for table, own in pairs)])
        # On a log scale the origin only undoes the class weights, which these scores are to keep.
        base = scaled.origin * (scaled.objective.link == "identity") + scaled.unit * draft.base
        self._begin(self.class_factors)
        self.rows.shards.then(RowBlock.set_effects, terms=list(self._terms(draft)), base=base, effects=effects)
        self.rows.shards.then(RowBlock.differentiate, objective=scaled.objective)
        return [own[:, :2] / [self.usual_hessian * scaled.unit, self.usual_hessian] for own in self._sums(draft)]

    def totals(self, draft: Draft) -> dict[EffectTable | None, CellTotals]:
        derivatives = self.derivatives(draft)
        self._begin(None)
        self.rows.shards.then(RowBlock.weigh)
        found = zip([None, *draft.tables.tables], derivatives, self._sums(draft), strict=True)
        return {table: CellTotals(own[:, 1], weights[:, 2], weights[:, 0]) for table, own, weights in found}

    def _begin(self, class_factors: Floats | None) -> None:
        self.rows.shards.begin(Workspace())
        self.rows.shards.then(RowBlock.begin, last=self.last, class_factors=class_factors, scores=[0.0])

    def _sums(self, draft: Draft) -> list[Floats]:
        """Cells by the two derivatives that the blocks now have, and the rows."""
        shards, terms = self.rows.shards, list(self._terms(draft))
        units = plain_units(*shards.magnitudes(), self.rows.count(self.last))
        shards.then(RowBlock.start_tree, units=units)
        end, bits = sum(term.size for term in terms), units["row_bits"]
        every_row = BinnedTerm(np.zeros(1, np.int32), np.zeros((1, MAX_BINS), np.int32), end, 1)
        gradients, packed = shards.sums((end + 1,), RowBlock.add_cell_sums, terms=[*terms, every_row]).T
        sums = gradients / units["gradient_scale"], (packed >> bits) / units["hessian_scale"], packed & (1 << bits) - 1
        found = [np.column_stack([one[end:] for one in sums])]
        for term, table in zip(terms, draft.tables.tables, strict=True):
            own = slice(term.start, term.start + term.size)
            found.append(np.column_stack([sums_by(table.key.cells, one[own], table.layout.cells) for one in sums]))
        return found

    def _terms(self, draft: Draft) -> Iterator[BinnedTerm]:
        start = 0
        for places, cells in (table.key for table in draft.tables.tables):
            by_column = dict(one for at, own in places.items() for one in _by_bin(self.rows.layout, at, own))
            columns, own = np.array(list(by_column), np.int32), np.array(list(by_column.values()), np.int32)
            yield BinnedTerm(columns, own, start, len(cells))
            start += len(cells)


def _by_bin(layout: BinLayout, feature: int, places: Ints) -> Iterator[tuple[int, Ints]]:
    """A feature's places, for each of its columns of bins.

    With several, the first gives the place of a rare category to all that it does not name, and the others correct it.
    """
    for number, column in enumerate(np.flatnonzero(layout.features == feature).tolist()):
        own, count = places, layout.columns["bins"][column]
        if layout.columns["categorical"][column]:
            own = places[np.r_[0, layout.meanings[column, 1 : count - 1].astype(np.intp) + 1, -1]]
            own = np.append(0, own[1:] - places[-1]) if number else own
        yield column, np.pad(own, (0, MAX_BINS - count))
