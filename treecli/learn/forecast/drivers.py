"""What drivers, such as a price, do to each series.

Changes in the target are regressed on changes in the drivers, which takes out level, trend and season. A ridge
regression finds what all series share, and another how each differs from that. Each series has its effects added or
multiplied, whichever is likelier. What such straight lines miss is left to the booster.
"""

from dataclasses import dataclass
from itertools import pairwise
from operator import add

import numpy as np

from treecli.common.arrays import Floats
from treecli.data.series.panel import Panel
from treecli.learn.forecast.effects import LOG_SHIFT, Effects
from treecli.learn.forecast.gaps import mean, ratio
from treecli.learn.forecast.season_lengths import shortest
from treecli.learn.forecast.seasons import is_sparse

_MOST_CATEGORIES = 20  # of one driver, that have effects of their own
_BY_CHANCE = 0.5  # the squared error, in a series' means, past which its zeros are not the drivers' doing
_PENALTIES = np.logspace(-3, 4, 15)[:, None]


@dataclass(frozen=True)
class _Regression:
    """A least-squares problem, as the sums that ridge regression needs."""

    gram: Floats
    moments: Floats
    squares: float
    rows: int

    def __add__(self, other: "_Regression") -> "_Regression":
        return _Regression(*(one + two for one, two in zip(vars(self).values(), vars(other).values(), strict=True)))

    def solved(self, prior: Floats) -> tuple[Floats, float]:
        """Coefficients shrunk towards the prior by generalised cross-validation, and their mean squared error."""
        squares = self.squares - prior @ (2 * self.moments - self.gram @ prior)
        spreads, axes = np.linalg.eigh(self.gram)
        moments, damped = (self.moments - self.gram @ prior) @ axes, np.maximum(spreads, 0) + _PENALTIES
        residuals = squares - (moments**2 * (damped + _PENALTIES) / damped**2).sum(axis=1)
        # Differences of noise are correlated, so each coefficient is charged twice.
        freedom = self.rows - 2 * (spreads / damped).sum(axis=1)
        errors = ratio(np.maximum(residuals, 0) * self.rows, np.maximum(freedom, 0) ** 2, np.inf)
        best = len(errors) - 1 - errors[::-1].argmin()
        return prior + axes @ (moments / damped[best]), float(errors[best])


def driver_effects(panel: Panel, seasons: list[float]) -> Effects | None:
    if not panel.drivers:
        return None
    factors, shifts, season = np.ones(len(panel.values)), np.zeros(len(panel.values)), shortest(seasons)
    spans = [slice(*ends) for ends in pairwise(panel.starts.tolist())]
    spans = [span for span in spans if np.nan_to_num(panel.values[span]).any()]
    codes = [_commonest(values) for values in panel.driver_values]
    gappy = [bool(np.isnan(values).any()) for values in panel.driver_values[:, panel.known()]]

    def problems(span: slice) -> tuple[Floats, float, Floats, list[_Regression]]:
        design, size = _design(panel, span, codes, gappy), float(np.nanmean(np.abs(panel.values[span])))
        values = panel.values[span] / size
        logs = np.log(values + LOG_SHIFT) if np.nanmin(values) >= 0 else np.full(len(values), np.nan)
        return design, size, logs, [_of_changes(design, targets, season) for targets in (values, logs)]

    totals = None
    for span in spans:
        own = problems(span)[-1]
        totals = list(map(add, totals, own)) if totals else own
    shared = [total.solved(np.zeros(len(total.moments)))[0] for total in totals or ()]
    for span in spans:
        design, size, logs, own = problems(span)
        (added, error), (multiplied, log_error) = map(_Regression.solved, own, shared)
        is_known = ~np.isnan(panel.values[span])
        design -= design[is_known].mean(axis=0)
        if error > _BY_CHANCE and is_sparse(panel.values[None, span])[0] and not np.isnan(logs).all():
            # A mean of logs says little where zeros come by chance, and a shift would hide that they are zeros.
            factors[span] = np.maximum(1 + design @ added, LOG_SHIFT)
        elif log_error * np.exp(2 * mean(logs)) < error:  # the second term restates an error in logs as one in values
            effects = design @ multiplied
            factors[span] = np.exp(np.clip(effects, effects[is_known].min() - 1, effects[is_known].max() + 1))
            shifts[span] = size * LOG_SHIFT * (factors[span] - 1)
        else:
            shifts[span] = size * design @ added
    return Effects(factors, shifts)


def _commonest(values: Floats) -> Floats:
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    return distinct[np.argsort(-counts, kind="stable")[: _MOST_CATEGORIES + 1]]


def _design(panel: Panel, span: slice, codes: list[Floats], gappy: list[bool]) -> Floats:
    """One series' slots by terms: categories one by one, and each number with a bend at its mean."""
    terms = []
    for column, values, common, has_gaps in zip(panel.drivers, panel.driver_values[:, span], codes, gappy, strict=True):
        if column.kind == "categorical" or len(common) <= 2:
            terms += [values == code for code in common[0 if has_gaps else 1 :]]
            continue
        centred = np.nan_to_num(values - mean(values))
        scaled = ratio(centred, np.abs(centred).max(), 0)
        scaled = ratio(scaled, scaled.std(), 0)
        terms += [scaled, np.abs(scaled) / 2, *[np.isnan(values)] * int(has_gaps)]
    return np.array(terms, float).reshape(len(terms), span.stop - span.start).T


def _of_changes(design: Floats, targets: Floats, season: int) -> _Regression:
    changes = np.diff(np.column_stack([design, targets]), axis=0)
    rows = np.flatnonzero(~np.isnan(changes[:, -1]))
    phases = rows % (season if len(rows) >= 2 * season else 1)
    changes, sums, counts = changes[rows], np.zeros((season, changes.shape[1])), np.bincount(phases, minlength=season)
    np.add.at(sums, phases, changes)
    changes -= sums[phases] / counts[phases, None]
    products = changes.T @ changes
    return _Regression(products[:-1, :-1], products[-1, :-1], products[-1, -1], len(rows) - len({*phases}))
