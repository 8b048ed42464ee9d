"""How long rows were watched and whether that ended in the event, with the classic estimators for such rows.

A row that ended without the event is censored: all that is known is that it lasted so long. Given the rows' relative
hazards, an estimate is that for a row whose hazard is 1. Given none, it is that for all the rows together.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from treecli.common.arrays import Floats, Ints, Mask, sums_by
from treecli.kernel.common.concordance import concordant_pairs

_LEAST_LEFT = 1e-15  # as a share of those at risk, so that the hazard stays finite when the last rows all end
_LEAST_EXPOSURE = 1e-6  # as a share of the least. A row censored before any event has none, but must have a weight
_NEWTON_STEPS = 6


class HazardCurve(NamedTuple):
    """A cumulative hazard, which steps up at each of the `times`. The share left is exp(-hazard)."""

    times: Floats
    cumulative: Floats

    def at(self, times: Floats | float) -> Floats:
        return np.append(0.0, self.cumulative)[self.times.searchsorted(times, "right")]

    def known_left_at(self, time: float, last: float) -> float | None:
        """The share left by then. None if that is past the `last` time watched, and some were still left."""
        left = float(np.exp(-self.at(time)))
        return left if time <= last or left < 10 * _LEAST_LEFT else None

    def median(self) -> float | None:
        """The first time at which no more than half are left. None if that is never reached."""
        at = self.cumulative.searchsorted(np.log(2) * (1 - 1e-12))
        return float(self.times[at]) if at < len(self.times) else None


@dataclass(frozen=True, eq=False)
class FollowUp:
    durations: Floats
    events: Mask
    weights: Floats

    def take(self, rows: Ints | Mask) -> "FollowUp":
        return FollowUp(self.durations[rows], self.events[rows], self.weights[rows])

    @cached_property
    def _distinct(self) -> tuple[Floats, Ints]:
        return np.unique(self.durations, return_inverse=True)

    def _by_time(self, hazards: Floats | float) -> tuple[Floats, Floats, Floats]:
        """At each distinct time: the weight of its events, their total hazard, and that of the rows that outlast it."""
        places, amounts = self._distinct[1], self.weights * hazards
        ending, censored = sums_by(places, amounts * self.events), sums_by(places, amounts * ~self.events)
        later = np.append((ending + censored)[::-1].cumsum()[::-1], 0)[1:]
        return sums_by(places, self.weights * self.events), ending, later + censored

    def _curve(self, steps: Floats) -> HazardCurve:
        return HazardCurve(self._distinct[0][steps > 0], steps[steps > 0].cumsum())

    def nelson_aalen(self) -> HazardCurve:
        """Each step is the events over the rows at risk."""
        events, ending, lasting = self._by_time(1.0)
        return self._curve(events / (ending + lasting))

    def kaplan_meier(self, hazards: Floats | float = 1.0) -> HazardCurve:
        """Each step leaves the share of the rows at risk that outlasted it, which stays right when many end at once.

        With hazards, this is Kalbfleisch and Prentice's estimator.
        """
        return self._curve(self._product_limit_steps(hazards))

    def _product_limit_steps(self, hazards: Floats | float) -> Floats:
        events, ending, lasting = self._by_time(hazards)
        lasting = np.maximum(lasting, _LEAST_LEFT * ending)
        steps = np.divide(events * np.log1p(ending / lasting), ending, out=np.zeros(len(events)), where=events > 0)
        # That is exact where the rows that end together have one hazard. Elsewhere Newton's method finds the step at
        # which the events not spent by those rows are the ones expected of the rows that last.
        places, own = self._distinct[1][self.events], (np.ones(len(self.events)) * hazards)[self.events]
        is_tied = np.bincount(places)[places] > 1
        places, own, weights = places[is_tied], own[is_tied], self.weights[self.events][is_tied]
        tied, places = np.unique(places, return_inverse=True)
        for _ in range(_NEWTON_STEPS):
            unspent = _unspent(reach := own * steps[tied][places])
            totals, slopes = (sums_by(places, weights * one) for one in (unspent, unspent * (unspent + reach)))
            steps[tied] *= np.exp(np.clip(np.log(totals / (steps[tied] * lasting[tied])) * totals / slopes, -1, 1))
        return np.asarray(steps)

    def exposures(self, hazards: Floats | float = 1.0) -> Floats:
        """How many events a row of hazard 1 would be expected to have while each row was watched.

        An event came at some moment within its step, so it gets only the share that such rows are expected to last.
        """
        steps, places, events = self._product_limit_steps(hazards), self._distinct[1], self.events
        amounts, reach = self.weights * hazards, hazards * steps[places]
        spent = sums_by(places[events], self.weights[events] * (1 - _unspent(reach[events])), len(steps))
        exposures: Floats = self._outlasted(steps)
        exposures[events] += spent[places[events]] / sums_by(places, amounts * events)[places[events]]
        return exposures.clip(_LEAST_EXPOSURE * exposures.min(where=exposures > 0, initial=1))

    def _outlasted(self, steps: Floats) -> Floats:
        """For each row, the total of the steps that it came through."""
        return np.append(0.0, steps.cumsum())[self._distinct[1] + ~self.events]

    def log_likelihood(self, hazards: Floats) -> float:
        return -float((self.weights * self.log_losses(hazards)).sum())

    def log_losses(self, hazards: Floats) -> Floats:
        """Each row's negative log-likelihood with proportional hazards, under the curve that `kaplan_meier` gives."""
        steps, places, events = self._product_limit_steps(hazards), self._distinct[1], self.events
        losses = hazards * self._outlasted(steps)
        losses[events] -= np.log(-np.expm1(-hazards[events] * steps[places[events]]))
        return losses

    def concordance(self, hazards: Floats) -> float | None:
        """Harrell's: of the pairs in which it is known who had the event first, the share that are in that order.

        A tie in hazard counts half. Two events at one time are no such pair. None if there is none.
        """
        stages = 2 * self._distinct[1] + ~self.events  # a row censored at a time outlasted that time's events
        order, ranks = (-stages).argsort(kind="stable"), np.unique(hazards, return_inverse=True)[1]
        concordant, comparable = concordant_pairs(
            stages[order].astype(np.int64),
            ranks[order].astype(np.int64),
            self.weights[order],
            self.events[order].view(np.uint8),
        )
        return min(float(concordant / comparable), 1.0) if comparable else None

    def observed_risk(self, time: float) -> float | None:
        """The Kaplan-Meier chance of the event by then. None if some were left, and none was watched so long."""
        left = self.kaplan_meier().known_left_at(time, self.durations.max())
        return None if left is None else 1 - left


def _unspent(reach: Floats) -> Floats:
    """1 less the cumulative hazard that a row is expected to take, given that it ends before so much."""
    reach = np.clip(reach, 1e-300, 700)
    unspent: Floats = reach / np.expm1(reach)
    return unspent
