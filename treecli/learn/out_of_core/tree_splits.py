"""A single tree's splits, from histograms of weights for each class, or of weights and targets."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from treecli.common.arrays import Array, Floats, Ints, Mask
from treecli.kernel.blocks.tree_search import BinSearcher
from treecli.kernel.common.dtypes import MAX_BINS, NODE_RECORD, SUMS, SplitKind
from treecli.learn.boosting.bins import BinLayout
from treecli.learn.out_of_core.block import Units
from treecli.learn.out_of_core.grower import Proposal
from treecli.learn.tree.params import TreeParams
from treecli.model.objectives import GINI

_MOST_ORDERS = 8  # classes by whose shares categories are put in order
_CARDINALITY_PENALTY = 2 * 0.6366  # as kernel/tree/search/categories.py has it
_ANY_VALUE = {"low": -np.inf, "high": np.inf}


@dataclass(eq=False)
class GrownNode:
    totals: Floats  # its rows and weight; then each class's weight, or the weighted targets less the origin
    range: dict[str, float]
    record: Array | None = None  # of its best split
    sides: tuple["GrownNode", ...] = ()


class TreeSplits:
    def __init__(
        self, params: TreeParams, layout: BinLayout, units: Units, classes: int, origin: float, square_unit: float
    ) -> None:
        """A number's gradients are its weight times the `origin` less the target. Their squares are in that unit."""
        self._params, self._layout, self._origin, self._square_unit = params, layout, origin, square_unit
        self._is_squared, self._is_count = (
            params.objective.link == link and not classes for link in ("identity", "log")
        )
        self._weight_step = 0.0 if classes else 1 / units["hessian_scale"]
        directions = (
            layout.directions(params.monotonic_cst) if params.monotonic_cst else np.zeros(layout.width, np.int8)
        )
        # Gini scores a side by its squared totals over its weight, and so does squared error.
        criterion = GINI.criterion if self._is_squared else params.criterion
        self._searcher = BinSearcher(criterion, layout.columns, directions, units, classes)
        self.nodes: list[GrownNode] = []

    def _class_noise(self, shares: Floats) -> float:
        """Along the one direction in which a split parts the classes."""
        is_gini = self._params.criterion is GINI.criterion
        return float(min(1 - np.square(shares).sum(), 2 * shares.max())) if is_gini else 1 / np.log(4)

    def _limits(self, node: GrownNode, squares: int) -> dict[str, Any]:
        """The kernel's `NodeLimits`."""
        params, root_weight, (rows, weight, *amounts) = self._params, self.nodes[0].totals[1], node.totals.tolist()
        mean = amounts[-1] / weight
        unit = mean if self._is_count else 1.0
        # What a node of equal targets would seem to gain, from the floats and from weights that were rounded.
        rounding = 1e-12 * weight + 100 * self._weight_step**2 * rows / weight * (rows != weight)
        # About what a split at random gains.
        noise = max(squares * self._square_unit / weight - mean**2 * weight / rows, 0) / (
            2 * mean if self._is_count else 1
        )
        if not (self._is_squared or self._is_count):
            noise = self._class_noise(node.totals[2:] / weight) * weight / rows
        return {
            "least_rows": params.min_samples_leaf,
            "least_weight": params.min_weight_fraction_leaf * root_weight,
            "least_gain": max(
                params.min_impurity_decrease * root_weight / unit, rounding * (mean**2 if self._is_squared else 1)
            ),
            "group_penalty": params.cardinality_penalty * _CARDINALITY_PENALTY * noise / unit,
            "range": node.range,
            "origin": self._origin,
            "shift": mean * self._is_squared,
            "unit": unit,
        }

    def propose(self, at: int, histogram: Ints, seed: int) -> Proposal | None:
        sums = histogram.view(SUMS)[..., 0]
        if not self.nodes:
            self.nodes.append(GrownNode(self._searcher.totals_in(sums, 0).sum(axis=0), _ANY_VALUE))
        node = self.nodes[at]
        rows, amounts = node.totals[0], node.totals[2:]
        if rows < self._params.min_samples_split or (self._is_count and amounts[0] <= 0):
            return None
        leading = (-amounts).argsort(kind="stable")[: 1 if len(amounts) < 3 else _MOST_ORDERS].tolist()
        if not (
            found := self._searcher.search(
                sums, node.totals, leading, limits := self._limits(node, sums[0, -1]["gradient"].item())
            )
        ):
            return None
        gain, column, is_first, ranges = found
        bins = len(own := self._searcher.totals_in(sums, column))
        node.record, is_yes = self._record(column, is_first[:bins], own[:, 0])
        is_turned = not is_yes[is_first[:bins].argmax()]
        sides = zip((is_yes, ~is_yes), [ranges["yes"], ranges["no"]][:: -1 if is_turned else 1], strict=True)
        node.sides = tuple(GrownNode(own[side].sum(axis=0), allowed) for side, allowed in sides)
        counts = int(node.sides[0].totals[0]), int(node.sides[1].totals[0])
        return Proposal(gain * limits["unit"], column, np.append(is_yes, np.zeros(MAX_BINS - bins, np.uint8)), counts)

    def split(self, at: int) -> None:
        self.nodes += self.nodes[at].sides

    def _record(self, column: int, is_first: Mask, rows: Floats) -> tuple[Array, Mask]:
        """The question that parts these bins from the rest, and each bin's answer."""
        record, is_seen, places = np.zeros((), NODE_RECORD), rows > 0, np.arange(len(rows))
        sides = is_first & is_seen, ~is_first & is_seen
        if any(not side[1:].any() for side in sides):
            kind, is_yes = SplitKind.IS_MISSING, places == 0
        elif self._layout.columns["categorical"][column]:
            is_larger = rows[sides[0]].sum() > rows[sides[1]].sum()
            kind, is_yes = SplitKind.FEW_CATEGORIES, sides[int(is_first[-1] if is_seen[-1] else is_larger)].copy()
            record["yes_bins"] = np.packbits(
                np.pad(is_yes & (places > 0), (0, MAX_BINS - len(rows))), bitorder="little"
            )
        else:
            below, above = places[sides[0]].max(), places[1:][sides[1][1:]].min()
            record["cut"] = cut = (below + above - 1) // 2
            kind, is_yes = SplitKind.THRESHOLD, np.append(is_first[0], places[1:] <= cut)
        if not is_seen[0]:  # a gap then goes with the larger side
            is_yes[0] = 2 * rows[is_yes].sum() > rows.sum()
        record["node"] = np.nan, column, 0, 0, kind, is_yes[0], is_seen[0]
        return record, is_yes
