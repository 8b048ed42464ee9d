"""A forecast and its backtest in words."""

from collections.abc import Iterator, Sequence

import numpy as np

from treecli.analysis.outlooks import comparison_lag
from treecli.common.arrays import Floats
from treecli.common.messages import counted, either, percent, short_number
from treecli.data.series.steps import MonthStep
from treecli.io.cells.dates import to_datetime
from treecli.model.forecast import ForecastResult
from treecli.views.text import Lines, line
from treecli.views.wrapping import labelled

_LEAST_COMPARED = 0.9  # the share of periods whose earlier value must be known


def forecast_title(result: ForecastResult) -> str:
    return f"Forecast of {result.table.target}, {result.panel.step.counted(result.panel.horizon)} ahead"


def forecast_facts(result: ForecastResult) -> dict[str, str]:
    panel, scores = result.panel, result.backtest
    longest = panel.step.counted(int(panel.lengths.max()))
    history = (
        longest if panel.count == 1 else f"{panel.count:,} series of {'up to ' * bool(np.ptp(panel.lengths))}{longest}"
    )
    if unknown := int(panel.lengths.sum()) - len(panel.known()):
        history += f", with {counted(unknown, 'value')} unknown"
    reach = f"{'up to ' * (scores.steps > 1)}{panel.step.counted(scores.steps)} ahead"
    tested = f"{reach}, from {counted(scores.origins, 'point')} in the past"
    own, naive = short_number(scores.mae, 3), short_number(scores.naive_mae, 3)
    return {
        "History": history,
        "Step": panel.step.name,
        "Seasons": " and ".join(map(panel.step.counted, result.seasons)) or "none",
        **({"Drivers": ", ".join(column.name for column in panel.drivers)} if panel.drivers else {}),
        "Backtest": tested,
        "Mean error": f"{own}, against {naive} by repeating {_repeated(result)}",
    } | ({"Range": range_text(result)} if result.has_interval else {})


def period_text(result: ForecastResult, time: int) -> str:
    step = result.panel.step
    if not result.table.times.are_dates:
        return str(time)
    moment = to_datetime(time)
    if isinstance(step, MonthStep):
        return f"{moment:%b %Y}" if step.size % 12 else f"{moment:%Y}"
    return f"{moment.day} {moment:%b %Y}" + f" {moment:%H:%M}" * step.is_within_a_day


def level_text(result: ForecastResult, predictions: Floats, earlier: Floats) -> str:
    """The mean beside that of earlier seasons. Unlike a total, it suits a price or a temperature as well as sales."""
    level, is_known = short_number(float(predictions.mean())), ~np.isnan(earlier)
    if is_known.mean() < _LEAST_COMPARED:
        return level
    now, then = float(predictions[is_known].mean()), float(earlier[is_known].mean())
    when = f"{result.panel.step.counted(comparison_lag(result))} earlier"
    if abs(now - then) <= 5e-4 * abs(then):
        return f"{level}, the same as {when}"
    change = f"{abs(now / then - 1):.1%}" if then > 0 and now >= 0 else short_number(abs(now - then))
    return f"{level}, which is {change} {'more' if now > then else 'less'} than {when}"


def accuracy_text(result: ForecastResult) -> str:
    scores = result.backtest
    share = f", or {percent(scores.mae / scores.mean)} of the usual value" if 0 < scores.mae < scores.mean else ""
    return (
        f"Tried on the past, such forecasts were off by {short_number(scores.mae, 3)} on average{share}. "
        f"Repeating {_repeated(result)} was off by {short_number(scores.naive_mae, 3)}."
    )


def range_text(result: ForecastResult) -> str:
    coverage = result.backtest.coverage
    held = "the history is too short to test it" if coverage is None else f"it held {percent(coverage)} in the backtest"
    return f"meant to hold {100 * result.level:g}% of true values; {held}"


def _repeated(result: ForecastResult) -> str:
    season = result.panel.step.counted(result.seasons[0]) if result.seasons else "value"
    return f"the last {season.removeprefix('1 ')}"


def forecast_remarks(result: ForecastResult) -> Iterator[str]:
    """What the reader could not tell from the figures."""
    panel = result.panel

    def subject(count: int) -> str:
        return "The forecast" if count == panel.count else f"For {count:,} of the series, the forecast"

    if result.repeated:
        yield f"{subject(result.repeated)} repeats {_repeated(result)}, since the backtest found nothing better."
    if result.intermittent:
        yield f"{subject(result.intermittent)} is an average rate, since the values are often 0."
    if result.backtest.steps < panel.horizon:
        yield f"The history is too short to test forecasts more than {panel.step.counted(result.backtest.steps)} ahead."
    if (usual := (result.seasons or panel.step.seasons or [0])[0]) and panel.lengths.max() < 2 * round(usual):
        yield f"With under {panel.step.counted(2 * round(usual))} of history, a season is hard to tell from chance."


def forecast_lines(result: ForecastResult, written: Sequence[str]) -> Lines:
    yield line(forecast_title(result))
    yield from labelled(forecast_facts(result))
    yield from map(line, forecast_remarks(result))
    if written:
        yield line(f"Wrote {either(written, 'and')}.")
