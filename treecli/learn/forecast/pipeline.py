"""A whole forecast, from a table to its result: read, backtest, learn from all the history, and lay out the rows."""

import numpy as np

from treecli.common.messages import Note, TreecliError, spell
from treecli.data.series.options import ForecastOptions
from treecli.data.series.reading import read_series
from treecli.io.options import Data, ReadOptions
from treecli.learn.forecast.backtest import FOLDS, run_backtest
from treecli.learn.forecast.forecaster import Forecaster
from treecli.learn.forecast.intervals import half_widths
from treecli.learn.forecast.season_lengths import choose_seasons
from treecli.learn.monitor import Monitor, Progress
from treecli.model.forecast import ForecastResult

_CHART_LEVEL = 0.8  # if no interval was asked for


def forecast(
    data: Data, reading: ReadOptions, options: ForecastOptions, note: Note, progress: Progress | None = None
) -> ForecastResult:
    monitor = Monitor(progress)
    with monitor.stage("Reading the table"):
        table = read_series(data, reading, options, note)
    panel, level = table.panel, options.interval or _CHART_LEVEL
    if options.season and options.season > panel.lengths.max():
        history = panel.step.counted(panel.lengths.max())
        raise TreecliError(f"{spell('season', options.season)} is longer than the history, of {history}.")
    seasons = choose_seasons(panel, options.season)

    def fit(cutoff: int) -> Forecaster:
        with monitor.step():
            return Forecaster.fit(panel, cutoff, seasons, options.jobs, monitor)

    with monitor.stage("Forecasting", FOLDS + 1):
        backtest = run_backtest(panel, seasons, fit, level)
        found = fit(int(panel.periods(panel.ends).max())).candidates(panel.ends).take(table.wanted.ravel())
    predictions = backtest.blend.predict(found)
    widths = half_widths(panel, found, backtest.tested, backtest.errors, level)
    series = panel.series[found.slots]
    widths[panel.magnitudes()[series] == 0] = 0  # all zeros give no scale
    return ForecastResult(
        table=table,
        seasons=[round(periods) for periods in seasons],
        level=level,
        has_interval=options.interval is not None,
        slots=found.slots,
        predictions=predictions,
        lower=np.maximum(predictions - widths, found.floors),
        upper=predictions + widths,
        backtest=backtest.scores,
        repeated=len(np.unique(series[backtest.blend.repeats[series] & ~found.is_intermittent])),
        intermittent=len(np.unique(series[found.is_intermittent])),
    )
