"""Learning from a panel's past, and then giving the candidate forecasts from any origin.

One booster serves all series and steps ahead. It learns the baseline's errors from many past origins, at each of which
the baseline saw only a window that ends there.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from treecli.common.arrays import Floats, Ints, row_slices
from treecli.common.threads import map_in_order
from treecli.data.series.panel import Panel
from treecli.learn.forecast.baseline import fit_baseline
from treecli.learn.forecast.booster import LEAST_VALUES, draw_examples, fit_booster
from treecli.learn.forecast.candidates import Candidates
from treecli.learn.forecast.drivers import driver_effects
from treecli.learn.forecast.effects import Effects
from treecli.learn.forecast.features import calendar_features, history_features, same_phase
from treecli.learn.forecast.gaps import at_lags, ratio
from treecli.learn.forecast.oddities import since_launch, without_freak
from treecli.learn.forecast.season_lengths import shortest
from treecli.learn.forecast.seasons import CYCLES
from treecli.learn.forecast.shared_season import shared_season
from treecli.learn.forecast.special_days import special_day_effects
from treecli.learn.monitor import Monitor
from treecli.model.ensemble import Ensemble

_LEAST_WIDTH, _USUAL_WIDTH = 40, 1500  # of a window, in periods. Only three long cycles make it wider than usual
_CELLS_AT_A_TIME = 200_000
_WORST_MISS = 100  # in usual errors. A jump in a smooth series is far more, which must not be passed on to rough ones
_INTERMITTENT = 1 / 3  # the share of values that are 0 although the one a season earlier was not


@dataclass(frozen=True, eq=False, kw_only=True)
class Forecaster:
    panel: Panel
    seasons: list[float]
    effects: Effects
    jobs: int | None
    monitor: Monitor
    booster: Ensemble | None = None

    @classmethod
    def fit(cls, panel: Panel, cutoff: int, seasons: list[float], jobs: int | None, monitor: Monitor) -> Self:
        """Learn from the periods up to the cutoff. It can then forecast from later origins too."""
        past = panel.until(cutoff)
        effects, plain = Effects.none(past), past
        for find in (driver_effects, special_day_effects, shared_season):
            if found := find(plain, seasons):
                effects = effects.then(found)
                plain = effects.removed(past)
        learner = cls(panel=past, seasons=seasons, effects=effects, jobs=jobs, monitor=monitor)
        return replace(learner, panel=panel, booster=learner._boosted(cutoff))

    @property
    def season(self) -> int:
        return shortest(self.seasons)

    @property
    def width(self) -> int:
        return window_width(self.panel, self.seasons)

    @property
    def least_age(self) -> int:
        """The booster neither learns from nor corrects shorter windows, whose errors are of another kind."""
        return min(max(self.season + 1, 3), int(self.panel.lengths.max()) // 3)

    def candidates(self, origins: Ints) -> Candidates:
        """For every step of the horizon from each origin, which must have a value."""
        steps = np.broadcast_to(np.arange(1, self.panel.horizon + 1), (len(origins), self.panel.horizon))
        return Candidates.joined([found for found, _ in self._described(origins, steps)])

    def _described(self, origins: Ints, steps: Ints) -> Iterator[tuple[Candidates, Floats]]:
        """The candidates and the booster's features, for a few origins at a time."""
        plain = self.effects.removed(self.panel)
        pieces = row_slices(len(origins), self.width + 10 * steps.shape[1], _CELLS_AT_A_TIME)
        return map_in_order(
            lambda rows: self._describe(plain, origins[rows], steps[rows]), pieces, self.jobs, self.monitor.stop
        )

    def _describe(self, plain: Panel, origins: Ints, steps: Ints) -> tuple[Candidates, Floats]:
        panel, slots = self.panel, origins[:, None] + steps
        windows, plain_windows = (without_freak(one.windows(origins, self.width)) for one in (panel, plain))
        base = fit_baseline(since_launch(plain_windows, self.seasons), self.seasons, steps, panel.horizon)
        baseline = self.effects.restored(bare := base.restored(base.forecast), slots)
        error = base.error * base.unit * self.effects.factors[slots]
        features = [*history_features(base, self.seasons, steps), *calendar_features(panel, self.seasons, slots)]
        if panel.drivers:
            features += [baseline / error, (baseline - bare) / error, *panel.driver_values[:, slots]]
        values = np.array([np.broadcast_to(one, slots.shape).ravel() for one in features], float)
        naive = same_phase(windows, self.season, steps)[..., 0]
        lows = np.nanmin(windows, axis=1)
        was_sold = (at_lags(windows, np.arange(self.width)[None] + self.season) > 0) & ~np.isnan(windows)
        zero_share = ratio((was_sold & (windows == 0)).sum(axis=1), was_sold.sum(axis=1), 0)[:, None]
        corrections = self.booster.predict(values, 1).reshape(slots.shape) if self.booster else 0.0
        has_errors = (panel.ages(origins) >= self.least_age) & (np.nanmax(windows, axis=1) > lows)
        is_corrected = has_errors[:, None] & (base.factors > 0)
        found = {
            "slots": slots,
            "steps": steps,
            "baseline": baseline,
            "correction": error * corrections * is_corrected,
            "is_corrected": is_corrected,
            "naive": np.where(np.isnan(naive), self.effects.restored(plain.values[origins, None], slots), naive),
            "error": error,
            "alpha": base.alpha,
            "seasonal": base.factors,
            "is_intermittent": (zero_share > _INTERMITTENT),
            "floors": np.where(lows[:, None] < 0, -np.inf, 0),
        }
        return Candidates(**{name: np.broadcast_to(one, slots.shape).ravel() for name, one in found.items()}), values

    def _boosted(self, cutoff: int) -> Ensemble | None:
        origins, steps = draw_examples(self.panel, cutoff, self.least_age, self.width)
        if steps.size < LEAST_VALUES:
            return None
        parts, features = zip(*self._described(origins, steps), strict=True)
        found = Candidates.joined(parts)
        targets = np.clip((self.panel.values[found.slots] - found.baseline) / found.error, -_WORST_MISS, _WORST_MISS)
        rows = np.flatnonzero(~np.isnan(targets) & found.is_corrected & ~found.is_intermittent)
        if len(np.unique(found.slots[rows])) < LEAST_VALUES:
            return None
        values = np.hstack(features).take(rows, axis=1)
        return fit_booster(values, self.panel.drivers, targets[rows], self.jobs, self.monitor)


def window_width(panel: Panel, seasons: list[float]) -> int:
    longest = max(seasons, default=1)
    wanted = max(min((CYCLES + 0.5) * longest, max(_USUAL_WIDTH, 3 * longest)), 4 * panel.horizon, _LEAST_WIDTH)
    return int(min(wanted, panel.lengths.max()))
