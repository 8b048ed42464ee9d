"""The chart of a forecast: each series' recent past, its forecast and the range round that."""

import numpy as np

from treecli.analysis.outlooks import Outlook, largest_outlooks
from treecli.common.arrays import Floats
from treecli.data.series.steps import DAY, HOUR, MINUTE, WEEK, FixedStep, MonthStep, TimeStep
from treecli.io.cells.dates import to_datetime
from treecli.model.forecast import ForecastResult
from treecli.views.forecast import accuracy_text, forecast_title
from treecli.views.svg.marks import BLUE, INK, MARGIN, ORANGE, as_file, heading, picture, shortened, swatches, tag, text
from treecli.views.svg.plot import IN_A_PAGE, Axis, Plot, axis_over

_MOST_SERIES, _MOST_TICKS, _MOST_DOTS = 6, 7, 30
WIDE = 920, 400
_RANGE = "#f8dcc6"
# The marks that a time axis may have, finest first, and how each is labelled
_TICKS: list[tuple[TimeStep, str]] = [
    *((FixedStep(count * 10**6), "%H:%M:%S") for count in (1, 10)),
    *((FixedStep(count * MINUTE), "%H:%M") for count in (1, 10, 30)),
    *((FixedStep(count * HOUR), "%d %b %H:%M") for count in (1, 3, 6, 12)),
    *((FixedStep(count * DAY), "%a %d %b") for count in (1, 2)),
    *((FixedStep(count * WEEK), "%d %b") for count in (1, 2)),
    *((MonthStep(count), "%b %Y") for count in (1, 3, 6)),
    *((MonthStep(12 * count), "%Y") for count in (1, 2, 5, 10, 20, 50, 100, 500, 2000)),
]


def outlook_chart(result: ForecastResult, one: Outlook, size: tuple[float, float]) -> str:
    figures = np.r_[one.past, one.lower, one.upper]
    low, high = np.nanmin(figures), np.nanmax(figures)
    y = axis_over("", [low, high, *[0] * bool(0 < low < high / 3)])
    plot = Plot(one.name or forecast_title(result), _time_axis(result, one.past_times[0], one.times[-1]), y, size)

    past, times = (result.panel.step.ticks(times).tolist() for times in (one.past_times, one.times))

    def ahead(values: Floats) -> list[tuple[float, float]]:
        return [(past[-1], one.past[-1]), *zip(times, values.tolist(), strict=True)]

    plot.area([*ahead(one.upper), *reversed(ahead(one.lower))], _RANGE)
    plot.guide([(past[-1], y.low), (past[-1], y.high)])
    known, width = np.flatnonzero(~np.isnan(one.past)), 2 if len(one.past) < 200 else 1.2
    for run in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1):
        points = [(past[at], one.past[at]) for at in run]
        plot.line(points, BLUE, width)
        plot.dots(points * (len(points) == 1), BLUE, width)
    plot.line(ahead(one.predictions), ORANGE, width + 0.5)
    plot.dots(ahead(one.predictions)[1:] * (len(one.times) <= _MOST_DOTS * size[0] / WIDE[0]), ORANGE, 3)
    return plot.svg()


def _time_axis(result: ForecastResult, first: int, last: int) -> Axis:
    """In the series' own ticks, so that closed days and nights take no room."""
    if not result.table.times.are_dates:
        ticks = axis_over("", [first, last]).ticks
        whole = [(tick, f"{tick:.0f}") for tick, _ in ticks if first <= tick <= last and tick % 1 == 0]
        return Axis(result.table.times.names[0], first, last, whole)
    step, form = next((step, form) for step, form in _TICKS if len(_marks(step, first, last)) <= _MOST_TICKS)
    times = step.times(np.array(_marks(step, first, last), np.int64)).tolist() or [first]
    start, *places, end = result.panel.step.ticks(np.array([first, *times, last])).tolist()
    opened = result.panel.step.times(np.array(places)).tolist()  # a mark on a closed day moves to the next open one
    labels = {place: f"{to_datetime(time):{form}}" for place, time in zip(places, opened, strict=True)}
    return Axis("", start, end, list(labels.items()))


def _marks(step: TimeStep, first: int, last: int) -> range:
    """The step's round ticks between two times. Years count from 0, so that every 20th or 100th is a round one."""
    before, end = step.ticks(np.array([first - 1, last])).tolist()
    return range(
        before + step.size - (before + 1970 * 12 * isinstance(step, MonthStep)) % step.size, end + 1, step.size
    )


def legend(result: ForecastResult) -> list[tuple[str, str]]:
    return [("past", BLUE), ("forecast", ORANGE), (f"{100 * result.level:g}% range", _RANGE)]


def shown_text(result: ForecastResult, shown: int) -> str:
    return f"The {shown} largest of {result.panel.count:,} series." if shown < result.panel.count else ""


def forecast_picture(result: ForecastResult) -> str:
    outlooks, width = largest_outlooks(result, _MOST_SERIES), WIDE[0] + 2 * MARGIN
    size = WIDE if len(outlooks) == 1 else IN_A_PAGE
    parts, top = heading(forecast_title(result), f"{shown_text(result, len(outlooks))} {accuracy_text(result)}", width)
    keys, key_height = swatches(legend(result), MARGIN, top + 8, width - MARGIN)
    parts, top = parts + keys, top + key_height + 20
    for at, one in enumerate(outlooks):
        x, y = MARGIN + at % 2 * (WIDE[0] - size[0]), top + at // 2 * size[1]
        parts.append(text(shortened(one.name, 0.75 * size[0]), x, y + 14, size=15, fill=INK, bold=True))
        chart = outlook_chart(result, one, (size[0], size[1] - 20))
        parts.append(tag("g", chart, transform=f"translate({x},{y + 22:.0f})"))
    return as_file(picture(forecast_title(result), width, y + size[1] + 4, parts))
