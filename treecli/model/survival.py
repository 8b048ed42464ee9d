"""What turns a relative hazard into the chance of the event by some time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from treecli.common.arrays import Floats, row_slices
from treecli.common.messages import TreecliError, exact_number, spell
from treecli.common.option_checks import NOT_NEGATIVE
from treecli.data.follow_up import FollowUp, HazardCurve
from treecli.model.trees.node_stats import NodeStats

_MOST_STEPS = 1000


@dataclass(frozen=True, kw_only=True)
class Survival:
    """The baseline: the cumulative hazard of a row whose prediction is 1. Any other row's is a multiple of it."""

    times: Sequence[float]
    cumulative: Sequence[float]
    last: float  # the longest time watched
    horizon: float  # the time at which shares left are told
    events: int  # in training
    leaf_events: Sequence[int] = ()  # of a single tree

    @staticmethod
    def of(follow_up: FollowUp, hazards: Floats) -> "Survival":
        """A long curve keeps evenly spaced steps, so that a model's size does not grow with its rows."""
        times, cumulative = follow_up.kaplan_meier(hazards)
        kept = np.unique(np.linspace(0, len(times) - 1, _MOST_STEPS).round().astype(np.intp))
        return Survival(
            times=times[kept].tolist(),
            cumulative=cumulative[kept].tolist(),
            last=float(follow_up.durations.max()),
            horizon=_horizon(follow_up),
            events=int(follow_up.events.sum()),
        )

    @cached_property
    def curve(self) -> HazardCurve:
        return HazardCurve(np.array(self.times), np.array(self.cumulative))

    @cached_property
    def horizon_hazard(self) -> float:
        return self.hazard_by(self.horizon)

    def events_in(self, stats: NodeStats, node: int) -> int | None:
        return sum(self.leaf_events[stats.leaves_of(node)]) if self.leaf_events else None

    def curve_of(self, stats: NodeStats, node: int) -> HazardCurve:
        """The curve of a tree's node."""
        times, baselines = self.curve
        parts = row_slices(len(times), int(stats.last_leaves[node] - stats.first_leaves[node]))
        left = np.concatenate([share_left(stats, node, baselines[part]) for part in parts])
        return HazardCurve(times, -np.log(np.maximum(left, 1e-300)))

    def hazard_by(self, time: float) -> float:
        if time > self.last:
            raise TreecliError(
                f"{spell('within', exact_number(time))} is past the longest time that training watched, "
                f"{exact_number(self.last)}, so the model knows nothing of it. Times are in the target's units."
            )
        return float(self.curve.at(time))


@dataclass(frozen=True, kw_only=True)
class RiskOptions:
    within: float | Sequence[float] | None = None

    @property
    def times(self) -> list[float]:
        given = self.within if isinstance(self.within, Iterable) else [] if self.within is None else [self.within]
        return list(dict.fromkeys(NOT_NEGATIVE("within", time) + 0.0 for time in given))


def risk_name(time: float) -> str:
    return f"risk_{exact_number(time)}"


def risks(hazards: Floats, baseline: float) -> Floats:
    """Each row's chance of the event by the time at which the baseline's cumulative hazard is this."""
    chances: Floats = -np.expm1(-baseline * hazards)
    return chances


def share_left(stats: NodeStats, node: int, baselines: Floats) -> Floats:
    """Of a node's rows, at each of these cumulative hazards. The riskier leaves go first, so no one hazard will do."""
    leaves, own = stats.tree.leaves, stats.leaves_of(node)
    left: Floats = np.average(np.exp(-np.outer(baselines, leaves.output(0)[own])), axis=1, weights=leaves.rows[own])
    return left


def _horizon(follow_up: FollowUp) -> float:
    """The median time watched, or the median time of an event if that is later, rounded down."""
    durations, events = follow_up.durations, follow_up.events
    middle = max(
        float(np.quantile(durations[rows], 0.5, weights=follow_up.weights[rows], method="inverted_cdf"))
        for rows in (events, slice(None))
    )
    digits, _, power = f"{middle:.15e}".partition("e")
    rounded = float(f"{'1.5' if '1.5' <= digits < '2' else digits[0]}e{power}")
    return rounded if rounded >= durations[events].min() else middle
