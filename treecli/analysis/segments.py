"""A tree's leaves as groups of rows to act on."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from treecli.analysis.listing import Listing
from treecli.common.arrays import Floats, Ints, sums_by
from treecli.data.dataset import Dataset
from treecli.data.follow_up import HazardCurve
from treecli.kernel.common.median import median
from treecli.model.conditions import exact_rule
from treecli.model.survival import Survival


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
    exposure: float | UnsetType = UNSET  # which a rate is for one unit of
    hazard: float | UnsetType | None = UNSET  # this and the next four are for a time to an event
    events: int | UnsetType = UNSET
    within: float | UnsetType = UNSET
    left: float | UnsetType | None = UNSET  # the share with no event by then; None if none was watched so long
    median_time: float | UnsetType | None = UNSET  # None if over half are left at the end
    prediction: str | float = ""

    @property
    def figure(self) -> float | None:
        figures = self.rate, self.mean, self.median, self.hazard
        return next(value for value in figures if not isinstance(value, UnsetType))


class SegmentCurve(NamedTuple):
    curve: HazardCurve
    last: float  # the time up to which it is known
    events: int | None  # a forest's tree keeps none


class _Trained:
    """Each node's totals as the tree keeps them."""

    def __init__(self, listing: Listing) -> None:
        self.rows, self.weights, self._listing = listing.stats.rows, listing.true_weights, listing

    def means(self, label: int | None) -> Floats:
        return self._listing.stats.predictions.astype(np.float64) if label is None else self._listing.true_shares(label)

    def median(self, node: int) -> float:
        return float(self._listing.stats.predictions[node])

    def curve(self, node: int, survival: Survival) -> SegmentCurve:
        stats = self._listing.stats
        return SegmentCurve(survival.curve_of(stats, node), survival.last, survival.events_in(stats, node))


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
        rows = self._rows_in(node)
        return median(self._data.targets[rows], self._data.weights[rows])

    def curve(self, node: int, survival: Survival) -> SegmentCurve:
        own = self._data.watched.take(self._rows_in(node))
        return SegmentCurve(own.kaplan_meier(), float(own.durations.max(initial=-1)), int(own.events.sum()))

    def _rows_in(self, node: int) -> Ints:
        order, starts = self._by_leaf
        return order[starts[self._stats.first_leaves[node]] : starts[self._stats.last_leaves[node]]]

    @cached_property
    def _by_leaf(self) -> tuple[Ints, Ints]:
        order = self._leaves.argsort(kind="stable")
        return order, self._leaves[order].searchsorted(np.arange(self._tree.leaf_count + 1))

    def _summed(self, amounts: Floats) -> Floats:
        return self._tree.sum_up(sums_by(self._leaves, amounts, self._tree.leaf_count))


def _totals(listing: Listing, data: Dataset | None) -> _Trained | _Counted:
    return _Trained(listing) if data is None else _Counted(listing, data)


def segments(listing: Listing, data: Dataset | None = None) -> list[Segment]:
    """The segments by falling figure, with ties to the larger. With `data`, they are counted on those rows."""
    if data and data.follow_up:  # against the baseline that the model's hazards imply, so that the two can be compared
        data = data.as_rates(listing.model.ensemble.predict(data.features)[:, 0])
    found = _segments(listing, _totals(listing, data))
    return sorted(found, key=lambda one: (one.figure is None, -(one.figure or 0), -one.share))


def segment_curves(listing: Listing, found: list[Segment], data: Dataset | None) -> list[SegmentCurve]:
    """The survival curve of each segment that has rows. None, unless the target is a time to an event."""
    if not (survival := listing.model.survival) or not found:
        return []
    totals = _totals(listing, data)
    return [totals.curve(one.node, survival) for one in found if one.rows]


def _segments(listing: Listing, totals: _Trained | _Counted) -> Iterator[Segment]:
    model = listing.model
    means: dict[int | None, Floats] = {}
    for node, conditions in listing.rules():
        if (label := listing.rated_class(node)) not in means:
            means[label] = totals.means(label)
        own, overall = float(means[label][node]) if totals.rows[node] else None, float(means[label][0])
        lift = own / overall if own is not None and overall else None
        segment = Segment(
            node=node,
            rule=exact_rule(conditions),
            rows=int(totals.rows[node]),
            share=float(totals.weights[node] / totals.weights[0]),
            prediction=listing.prediction(node),
        )
        if survival := model.survival:
            curve, last, events = totals.curve(node, survival)
            yield replace(
                segment,
                share=float(totals.rows[node] / totals.rows[0]),
                hazard=own,
                events=UNSET if events is None else events,
                within=survival.horizon,
                left=curve.known_left_at(survival.horizon, last),
                median_time=curve.median(),
            )
        elif model.schema.exposure:
            yield replace(segment, rate=own, lift=lift, exposure=float(totals.weights[node]))
        elif label is not None:
            yield replace(segment, rate=own, lift=lift)
        elif model.ensemble.objective.predicts_median:
            yield replace(segment, median=None if own is None else totals.median(node))
        else:
            yield replace(segment, mean=own)
