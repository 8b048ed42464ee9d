"""Learning from a panel's past, and then giving the candidate forecasts from any origin.

One booster serves all series and steps ahead. It learns the baseline's errors from many past origins, at each of which
the baseline saw only a window that ends there.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from treecli.common.arrays import Floats, Ints, Mask, row_slices
from treecli.common.threads import map_in_order
from treecli.data.dataset import Dataset
from treecli.data.series.panel import Panel
from treecli.kernel.common.dtypes import COLUMN_KINDS
from treecli.learn.boosting.learner import BoostLearner
from treecli.learn.boosting.presets import FixedParams
from treecli.learn.forecast.baseline import fit_baseline
from treecli.learn.forecast.drivers import DriverEffects, fit_effects
from treecli.learn.forecast.features import calendar_features, history_features, same_phase
from treecli.learn.forecast.gaps import at_lags, ratio
from treecli.learn.forecast.seasons import CYCLES
from treecli.learn.monitor import Monitor
from treecli.model.ensemble import Ensemble
from treecli.model.objectives import OBJECTIVES

_LEAST_WIDTH, _USUAL_WIDTH = 40, 1500  # of a window, in periods. Only three long cycles make it wider than usual
_CELLS_AT_A_TIME = 200_000
# The booster's rows, the windows' cells and their fewest number, and the fewest steps taken from each
_ROWS, _CELLS, _LEAST_ORIGINS, _LEAST_STEPS = 60_000, 1_200_000, 200, 8
_ROWS_A_SERIES, _MOST_ROWS = 30, 500_000  # with so many series that the usual rows would leave some out
_ROWS_A_VALUE, _LEAST_VALUES = 20, 200  # more rows only repeat it, and fewer values would only be memorised
_ROUNDS = 100
_PARAMS = {"learning_rate": 0.07, "max_leaf_nodes": 24, "min_samples_leaf": 40, "subsample": 0.7, "cuts": 8}
_INTERMITTENT = 1 / 3  # the share of values that are 0 although the one a season earlier was not


@dataclass(frozen=True, eq=False, kw_only=True)
class Candidates:
    """Forecasts that are yet to be blended. Each array has one entry for each origin and step ahead."""

    slots: Ints  # that they are for
    steps: Ints
    baseline: Floats
    correction: Floats  # the booster's, to add to the baseline
    naive: Floats  # the last season repeated
    error: Floats  # the usual size of an error one step ahead
    alpha: Floats  # how fast the baseline's level follows the values
    seasonal: Floats  # its index
    is_intermittent: Mask  # mostly 0, at random
    floors: Floats

    def take(self, rows: Mask | Ints) -> Self:
        return type(self)(**{name: values[rows] for name, values in vars(self).items()})

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(**{one.name: np.concatenate([getattr(part, one.name) for part in parts]) for one in fields(cls)})


@dataclass(frozen=True, eq=False, kw_only=True)
class Forecaster:
    panel: Panel
    seasons: list[float]
    effects: DriverEffects
    jobs: int | None
    monitor: Monitor
    booster: Ensemble | None = None

    @classmethod
    def fit(cls, panel: Panel, cutoff: int, seasons: list[float], jobs: int | None, monitor: Monitor) -> Self:
        """Learn from the periods up to the cutoff. It can then forecast from later origins too."""
        past = panel.until(cutoff)
        effects = fit_effects(past, round(seasons[0]) if seasons else 1)
        learner = cls(panel=past, seasons=seasons, effects=effects, jobs=jobs, monitor=monitor)
        return replace(learner, panel=panel, booster=learner._boosted(cutoff))

    @property
    def season(self) -> int:
        """The one that the naive forecast repeats."""
        return round(self.seasons[0]) if self.seasons else 1

    @property
    def width(self) -> int:
        return window_width(self.panel, self.seasons)

    def candidates(self, origins: Ints) -> Candidates:
        """For every step of the horizon from each origin, which must have a value."""
        steps = np.broadcast_to(np.arange(1, self.panel.horizon + 1), (len(origins), self.panel.horizon))
        return Candidates.joined([found for found, _ in self._described(origins, steps)])

    def _described(self, origins: Ints, steps: Ints) -> Iterator[tuple[Candidates, Floats]]:
        """The candidates and the booster's features, for a few origins at a time."""
        plain = (
            replace(self.panel, values=self.effects.removed(self.panel.values)) if self.panel.drivers else self.panel
        )
        pieces = row_slices(len(origins), self.width + 10 * steps.shape[1], _CELLS_AT_A_TIME)
        return map_in_order(
            lambda rows: self._describe(plain, origins[rows], steps[rows]), pieces, self.jobs, self.monitor.stop
        )

    def _describe(self, plain: Panel, origins: Ints, steps: Ints) -> tuple[Candidates, Floats]:
        panel, slots, windows = self.panel, origins[:, None] + steps, self.panel.windows(origins, self.width)
        base = fit_baseline(plain.windows(origins, self.width) if panel.drivers else windows, self.seasons, steps)
        baseline = self.effects.restored(base.restored(base.forecast), slots)
        error = base.error * base.unit * self.effects.factors[slots]
        features = [*history_features(base, self.seasons, steps), *calendar_features(panel, self.seasons, slots)]
        if panel.drivers:
            features += [
                baseline / error,
                (baseline - base.restored(base.forecast)) / error,
                *panel.driver_values[:, slots],
            ]
        values = np.array([np.broadcast_to(one, slots.shape).ravel() for one in features], float)
        naive = same_phase(windows, self.season, steps)[..., 0]
        was_sold = (at_lags(windows, np.arange(self.width)[None] + self.season) > 0) & ~np.isnan(windows)
        zero_share = ratio((was_sold & (windows == 0)).sum(axis=1), was_sold.sum(axis=1), 0)[:, None]
        found = {
            "slots": slots,
            "steps": steps,
            "baseline": baseline,
            "correction": error * self.booster.predict(values, 1).reshape(slots.shape) if self.booster else 0.0,
            "naive": np.where(np.isnan(naive), windows[:, :1], naive),
            "error": error,
            "alpha": base.alpha,
            "seasonal": base.factors,
            "is_intermittent": (zero_share > _INTERMITTENT) & (self.effects.factors[slots] > 0.2),
            "floors": np.where(np.nanmin(windows, axis=1, keepdims=True) < 0, -np.inf, 0),
        }
        return Candidates(**{name: np.broadcast_to(one, slots.shape).ravel() for name, one in found.items()}), values

    def _boosted(self, cutoff: int) -> Ensemble | None:
        origins, steps = self._examples(cutoff)
        if steps.size < _LEAST_VALUES:
            return None
        parts, features = zip(*self._described(origins, steps), strict=True)
        found = Candidates.joined(parts)
        targets = (self.panel.values[found.slots] - found.baseline) / found.error
        rows = np.flatnonzero(~np.isnan(targets) & ~found.is_intermittent)
        if len(np.unique(found.slots[rows])) < _LEAST_VALUES:
            return None
        values, drivers = np.hstack(features).take(rows, axis=1), self.panel.drivers
        own = len(values) - len(drivers)
        data = Dataset(
            task="regression",
            values=values,
            kinds=np.array(
                [COLUMN_KINDS[kind] for kind in ["numeric"] * own + [one.kind for one in drivers]], np.int32
            ),
            frequent_counts=np.array([0] * own + [one.vocabulary.frequent_count for one in drivers], np.int32),
            targets=targets[rows],
            weights=np.ones(len(rows)),
        )
        fixed = FixedParams(_PARAMS | {"max_features": len(values) // 2}, _ROUNDS)
        return BoostLearner(
            objective=OBJECTIVES["absolute_error"], fixed=fixed, jobs=self.jobs, monitor=self.monitor
        ).fit(data)

    def _examples(self, cutoff: int) -> tuple[Ints, Ints]:
        """Origins to learn from, drawn with a leaning to recent ones, and steps ahead spread over the horizon."""
        panel, random, horizon = self.panel, np.random.default_rng(0), self.panel.horizon
        origins = panel.known()
        # Windows with under a season are poor examples, unless some series has no more than that to forecast from.
        least = np.minimum(min(max(self.season + 1, 3), panel.lengths.min() - 1), panel.lengths // 3)
        origins = origins[(panel.ages(origins) >= least[panel.series[origins]]) & (panel.periods(origins) < cutoff)]
        origins = origins[origins < panel.ends[panel.series[origins]]]
        rows = min(max(_ROWS, _ROWS_A_SERIES * panel.count), _MOST_ROWS)
        rows = min(rows, _ROWS_A_VALUE * len(origins))
        most = min(
            rows // min(horizon, _LEAST_STEPS), max(_CELLS * max(rows // _ROWS, 1) // self.width, _LEAST_ORIGINS)
        )
        if len(origins) > most:
            keys = random.exponential(size=len(origins)) * np.sqrt(cutoff - panel.periods(origins) + 3 * horizon)
            origins = origins[np.sort(np.argsort(keys)[:most])]
        count = min(horizon, rows // max(len(origins), 1))
        return origins, (np.arange(count) * horizon + random.integers(horizon, size=(len(origins), 1))) // count + 1


def window_width(panel: Panel, seasons: list[float]) -> int:
    longest = max(seasons, default=1)
    wanted = max(min((CYCLES + 0.5) * longest, max(_USUAL_WIDTH, 3 * longest)), 4 * panel.horizon, _LEAST_WIDTH)
    return int(min(wanted, panel.lengths.max()))
