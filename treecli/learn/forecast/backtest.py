"""Forecasting the end of the history from its own past, to weigh the candidates and to say how well that goes.

The stretch is cut into folds. Each has its own forecaster, which learns only from the periods before the fold, and is
scored with the blend and the ranges that the periods before the fold would have given.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from treecli.common.arrays import Floats, Ints
from treecli.data.series.panel import Panel
from treecli.learn.forecast.blend import Blend, choose_blend
from treecli.learn.forecast.candidates import Candidates
from treecli.learn.forecast.forecaster import Forecaster
from treecli.learn.forecast.intervals import half_widths
from treecli.model.forecast import BacktestScores

FOLDS = 3
_HORIZONS, _LEAST_VALUES = 3, 1000  # to be tested, as long as that leaves half the history
_LEAST_CYCLES = 1.5  # of the longest season, which are left too if a horizon can still be tested
_ROWS_A_FOLD, _CELLS_A_FOLD = 20_000, 400_000  # unless one origin for each series comes to more


@dataclass(frozen=True, eq=False)
class Backtest:
    tested: Candidates
    blend: Blend  # to forecast with
    errors: Floats  # of that blend
    scores: BacktestScores


def run_backtest(panel: Panel, seasons: list[float], fit: Callable[[int], Forecaster], level: float) -> Backtest:
    """`fit` learns from the periods up to a cutoff."""
    folds: list[Candidates] = []
    errors, is_inside, origins = np.empty(0), [], 0
    for cutoff, end in pairwise(_cutoffs(panel, max(seasons, default=0))):
        forecaster = fit(cutoff)
        starts = _origins(panel, cutoff, end, forecaster.width)
        fold = forecaster.candidates(starts)
        folds.append(fold := fold.take(~np.isnan(panel.values[fold.slots])))
        tested, origins = Candidates.joined(folds), origins + len(np.unique(panel.periods(starts)))
        truth, is_earlier = panel.values[tested.slots], panel.periods(tested.slots) <= cutoff
        earlier = tested.take(is_earlier)
        blend = choose_blend(panel, earlier)
        errors = np.r_[errors, own := panel.values[fold.slots] - blend.predict(fold)]
        if is_earlier.any():
            widths = half_widths(panel, fold, earlier, truth[is_earlier] - blend.predict(earlier), level)
            is_inside += (np.abs(own) <= widths).tolist()
    blend, naive_errors = choose_blend(panel, tested), truth - tested.naive
    if _naive_wins(panel, tested, errors, naive_errors):
        blend = replace(blend, repeats=np.ones(panel.count, bool))
        errors = truth - blend.predict(tested)
    scores = BacktestScores(
        mae=float(np.abs(errors).mean()),
        naive_mae=float(np.abs(naive_errors).mean()),
        coverage=float(np.mean(is_inside)) if is_inside else None,
        mean=float(np.abs(truth).mean()),
        origins=origins,
        steps=int(tested.steps.max()),
    )
    return Backtest(tested, blend, truth - blend.predict(tested), scores)


def _naive_wins(panel: Panel, tested: Candidates, errors: Floats, naive_errors: Floats) -> bool:
    """Whether it did at least as well in total, and in half the series too, so that one large series cannot decide."""
    rows = ~tested.is_intermittent
    series = np.unique(panel.series[tested.slots[rows]], return_inverse=True)[1]
    gains = np.bincount(series, (np.abs(naive_errors) - np.abs(errors))[rows])
    return bool(len(gains) and gains.sum() <= 0 and np.mean(gains <= 0) >= 0.5)


def _cutoffs(panel: Panel, season: float) -> list[int]:
    """The folds' bounds. The last is the latest period in which at least half as many series as ever go on."""
    known = panel.known()
    periods, counts = np.unique(panel.periods(known[1:][np.diff(known) == 1]), return_counts=True)
    last = int(periods[2 * counts >= counts.max()][-1])
    histories = last + 1 - panel.periods(panel.starts[:-1])
    histories = histories[(histories > 1) & (panel.periods(panel.ends) >= last)]
    history, wanted = np.quantile(histories, 0.75), max(_HORIZONS * panel.horizon, _LEAST_VALUES // len(histories))
    span = min(wanted, history / 2, max(history - _LEAST_CYCLES * season, panel.horizon, history / 8))
    return sorted({last - int(np.ceil(span * fold / FOLDS)) for fold in range(FOLDS + 1)})


def _origins(panel: Panel, cutoff: int, end: int, width: int) -> Ints:
    """A fold's origins: all, or one from each stretch of each series. At random, or all might be on one weekday."""
    origins = panel.origins(before=end)
    origins = origins[panel.periods(origins) >= cutoff]
    wanted = min(_ROWS_A_FOLD // panel.horizon, _CELLS_A_FOLD // width)
    stride = min(max(len(origins) / max(wanted, 20), 1), end - cutoff)
    keys = np.random.default_rng(0).random(len(origins))
    blocks = panel.series[origins].astype(np.int64) * (end - cutoff) + (panel.periods(origins) - cutoff) // stride
    order = np.lexsort((keys, blocks))
    return origins[order[np.unique(blocks[order], return_index=True)[1]]]
