"""A tree's leaves as groups of rows to act on."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from msgspec import UNSET, Struct, UnsetType

from treecli.analysis.listing import Listing
from treecli.common.arrays import Floats, Ints, sums_by
from treecli.data.dataset import Dataset
from treecli.kernel.common.median import median


class Segment(Struct, frozen=True):
    """The rate is the positive class's; or among several classes with none named, that of the segment's answer."""

    node: int
    rule: str
    rows: int
    share: float
    rate: float | UnsetType | None = UNSET  # these are None for a segment with no rows
    lift: float | UnsetType | None = UNSET
    mean: float | UnsetType | None = UNSET
    median: float | UnsetType | None = UNSET  # in place of the mean, for a tree of medians
    prediction: str | float = ""

    @property
    def figure(self) -> float | None:
        return next(value for value in (self.rate, self.mean, self.median) if not isinstance(value, UnsetType))


class _Trained:
    """Each node's totals as the tree keeps them."""

    def __init__(self, listing: Listing) -> None:
        self.rows, self.weights, self._listing = listing.stats.rows, listing.true_weights, listing

    def means(self, label: int | None) -> Floats:
        return self._listing.stats.predictions.astype(np.float64) if label is None else self._listing.true_shares(label)

    def median(self, node: int) -> float:
        return float(self._listing.stats.predictions[node])


class _Counted:
    """Each node's totals on some labelled rows."""

    def __init__(self, listing: Listing, data: Dataset) -> None:
        self._tree, self._stats, self._data = listing.tree, listing.stats, data
        self._leaves: Ints = self._tree.find_leaves(data.features)
        self.rows, self.weights = self._summed(np.ones(data.rows)), self._summed(data.scaled_weights)

    def means(self, label: int | None) -> Floats:
        targets = self._data.truth(label or 0)
        with np.errstate(invalid="ignore"):
            return self._summed(self._data.scaled_weights * targets) / self.weights

    def median(self, node: int) -> float:
        order, starts = self._by_leaf
        rows = order[starts[self._stats.first_leaves[node]] : starts[self._stats.last_leaves[node]]]
        return median(self._data.targets[rows], self._data.weights[rows])

    @cached_property
    def _by_leaf(self) -> tuple[Ints, Ints]:
        order = self._leaves.argsort(kind="stable")
        return order, self._leaves[order].searchsorted(np.arange(self._tree.leaf_count + 1))

    def _summed(self, amounts: Floats) -> Floats:
        return self._tree.sum_up(sums_by(self._leaves, amounts, self._tree.leaf_count))


def segments(listing: Listing, data: Dataset | None = None) -> list[Segment]:
    """The segments by falling figure, with ties to the larger. With `data`, they are counted on those rows."""
    found = _segments(listing, _Trained(listing) if data is None else _Counted(listing, data))
    return sorted(found, key=lambda one: (one.figure is None, -(one.figure or 0), -one.share))


def _segments(listing: Listing, totals: _Trained | _Counted) -> Iterator[Segment]:
    means: dict[int | None, Floats] = {}
    by_medians = listing.model.ensemble.objective.predicts_median
    for node, conditions in listing.rules():
        if (label := listing.rated_class(node)) not in means:
            means[label] = totals.means(label)
        own, overall = float(means[label][node]) if totals.rows[node] else None, float(means[label][0])
        if by_medians and own is not None:
            own = totals.median(node)
        lift = own / overall if own is not None and overall else None
        yield Segment(
            node=node,
            rule=" and ".join(condition.text(exact=True) for condition in conditions) or "all rows",
            rows=int(totals.rows[node]),
            share=float(totals.weights[node] / totals.weights[0]),
            rate=UNSET if label is None else own,
            lift=UNSET if label is None else lift,
            mean=own if label is None and not by_medians else UNSET,
            median=own if by_medians else UNSET,
            prediction=listing.prediction(node),
        )
