"""Some thousands of a table's rows on disk, and all that a learner can have done to them or ask of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from treecli.common.arrays import Array, Floats, Ints
from treecli.data.large.encoding import EncodedRows
from treecli.data.large.holdout import Role
from treecli.data.large.table import draws
from treecli.kernel.blocks import cells, derivatives, nodes
from treecli.kernel.blocks.exact import add_by_group
from treecli.kernel.common.dtypes import SPAN, SUMS
from treecli.learn.boosting.bins import BinLayout
from treecli.model.objectives import Objective

Units = dict[str, float]  # the kernel's `FixedPoint`


class Workspace(NamedTuple):
    """What a learner needs for each block, besides its rows."""

    outputs: int = 1
    most_nodes: int = 1
    has_softmax: bool = False

    def arrays(self, rows: int) -> dict[str, Array]:
        return {
            "used_weights": np.zeros(rows),
            "scores": np.zeros((self.outputs, rows)),
            "earlier_scores": np.zeros((self.outputs, rows)),
            "softmax": np.zeros(2 * rows * self.has_softmax),
            "derivatives": np.zeros((rows, 2)),
            "order": np.zeros(rows, np.int32),
            "spans": np.zeros(self.most_nodes, SPAN),
        }


class BinnedTerm(NamedTuple):
    """An additive model's term. A row's cell is the sum of its bins' places in some columns."""

    columns: Ints
    places: Ints  # columns by bins
    start: int  # of its cells, among all the terms'
    size: int


class DrawnRows(NamedTuple):
    numbers: Ints
    targets: Floats
    weights: Floats
    by_row: NDArray[np.uint8]


class RowBlock:
    """Its steps change it. Its queries add to `sums`, which are whole numbers, and change nothing."""

    by_column: NDArray[np.uint8]
    by_row: NDArray[np.uint8]
    numbers: Ints
    roles: NDArray[np.uint8]
    targets: Floats
    weights: Floats
    # The rest are from a `Workspace`.
    used_weights: Floats  # 0 for a row that is held out
    scores: Floats  # outputs by rows
    earlier_scores: Floats  # at the start of the round
    softmax: Floats
    derivatives: Floats  # which become `amounts` in place
    order: Ints  # the rows that are used, with each node's together
    spans: Array  # where each node's are

    @staticmethod
    def stored(rows: EncodedRows, layout: BinLayout) -> dict[str, Array]:
        by_column, by_row = layout.binned(rows.values, 1)
        own: dict[str, Array] = {"roles": rows.roles, "targets": rows.targets, "weights": rows.weights}
        return {"by_column": by_column, "by_row": by_row, "numbers": rows.numbers.astype(np.int32), **own}

    @property
    def amounts(self) -> Array:
        return self.derivatives.view(SUMS)[:, 0]

    # Steps

    def begin(self, last: Role, class_factors: Floats | None, scores: Sequence[float]) -> None:
        """Learn from the roles up to the last, and start from these scores."""
        factors = 1.0 if class_factors is None else class_factors[self.targets.astype(np.intp)]
        self.used_weights[:] = self.weights * factors * (self.roles <= last)
        self.scores[:] = np.array(scores)[:, None]

    def start_round(self) -> None:
        self.earlier_scores[:] = self.scores

    def shorten_round(self, factor: float) -> None:
        self.scores[:] = self.earlier_scores + factor * (self.scores - self.earlier_scores)

    def differentiate(self, objective: Objective, output: int = 0) -> None:
        loss = objective.derivatives()
        derivatives.differentiate(
            loss, self.targets, self.used_weights, self.scores, output, self.softmax, self.derivatives
        )

    def weigh(self) -> None:
        """Take each row's weight for both its derivatives, so that sums of those count weights."""
        self.derivatives[:] = self.used_weights[:, None]

    def start_tree(self, units: Units, subsample: float = 1.0, seed: int = 0) -> None:
        """Turn the derivatives into amounts, and put every row in the root."""
        own = self.derivatives, self.used_weights, self.numbers
        self.spans[0] = 0, derivatives.quantise(*own, units, subsample, seed, self.amounts, self.order)

    def partition(self, splits: Ints, is_yes: NDArray[np.uint8]) -> None:
        nodes.partition(self.by_column, self.order, self.spans, splits, is_yes)

    def add_values(self, leaves: Ints, values: Floats, output: int) -> None:
        nodes.add_values(self.order, self.spans[leaves], values, self.scores[output])

    def set_effects(self, terms: Sequence[BinnedTerm], base: float, effects: Floats) -> None:
        self.scores[0], own = base, np.empty(len(self.targets), np.int32)
        for term in terms:
            cells.find_cells(self.by_column, term.columns, term.places, own)
            cells.add_effects(own, effects[term.start : term.start + term.size], self.scores[0])

    # Queries

    def add_magnitudes(self, sums: Ints) -> None:
        derivatives.add_magnitudes(self.derivatives, sums)

    def add_loss(self, sums: Ints, objective: Objective, earlier: bool) -> None:
        scores = self.earlier_scores if earlier else self.scores
        derivatives.add_loss(objective.derivatives(), self.targets, self.used_weights, scores, sums)

    def add_histograms(self, sums: Ints, wanted: Ints, columns: Array, square_scale: float) -> None:
        """`sums` are nodes by classes by bins by the two halves of the kernel's `Sums`."""
        own = self.by_row, columns, self.amounts, self.targets, self.order
        nodes.add_histograms(*own, self.spans[wanted], square_scale, sums.view(SUMS)[..., 0])

    def add_leaf_sums(
        self, sums: Ints, leaves: Ints, centres: Floats | None = None, objective: Objective | None = None
    ) -> None:
        """Exact sums for each leaf, of the rows that its tree learned from: their weights.

        Given `centres`, also the weighted targets less those, and the weighted loss of answering with them.
        """
        places, weights = np.zeros(len(self.targets)), self.used_weights * (self.amounts["hessian"] & 1)
        nodes.add_values(self.order, self.spans[leaves], np.arange(len(leaves), dtype=np.float64), places)
        add_by_group(sums[0], weights, own := places.astype(np.int32))
        if centres is not None and objective:
            add_by_group(sums[1], weights * (self.targets - centres[own]), own)
            add_by_group(sums[2], weights * objective.of_outputs(self.targets, centres[own, None]), own)

    def add_cell_sums(self, sums: Ints, terms: Sequence[BinnedTerm]) -> None:
        own = np.empty(len(self.targets), np.int32)
        for term in terms:
            cells.find_cells(self.by_column, term.columns, term.places, own)
            cells.add_amounts(own, self.amounts, sums[term.start : term.start + term.size].view(SUMS)[:, 0])

    def add_drawn(self, drawn: list[DrawnRows], last: Role, share: float, seed: Sequence[int]) -> None:
        rows = np.flatnonzero((draws(self.numbers, *seed) < share) & (self.roles <= last))
        drawn.append(DrawnRows(self.numbers[rows], self.targets[rows], self.weights[rows], self.by_row[rows]))
