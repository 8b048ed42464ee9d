"""A forecast as a page: what is expected, how far to trust it, and a chart of each of the largest series."""

import math
from collections.abc import Callable
from pathlib import PurePath

from treecli.analysis.outlooks import Outlook, comparison_lag, largest_outlooks
from treecli.common.messages import UsageError, quoted, short_number, spell
from treecli.export.page.markup import definitions, filled, opening, page, panels, section, text
from treecli.model.forecast import ForecastResult
from treecli.views.forecast import accuracy_text, forecast_facts, forecast_remarks, forecast_title, range_text
from treecli.views.svg.forecast import WIDE, forecast_picture, legend, outlook_chart, shown_text
from treecli.views.svg.plot import IN_A_PAGE

_MOST_SERIES = 12


def chart_drawer(name: str) -> Callable[[ForecastResult], str]:
    """What draws the chart for a file of this name."""
    drawers = {".svg": forecast_picture, ".html": forecast_page}
    if (suffix := PurePath(name).suffix.lower()) not in drawers:
        raise UsageError(f"{spell('chart')} takes a file whose name ends in .svg or .html, unlike {quoted(name)}.")
    return drawers[suffix]


def forecast_page(result: ForecastResult) -> str:
    outlooks, title = largest_outlooks(result, _MOST_SERIES), forecast_title(result)
    is_alone = len(outlooks) == 1
    findings = [accuracy_text(result), f"The shaded range is {range_text(result)}."]
    return page(
        title,
        f'<h1>{text(title)}</h1>\n<p class="kind">{text(shown_text(result, len(outlooks)))}</p>',
        *opening([_expected(result, outlooks[0])] * is_alone + findings, forecast_remarks(result)),
        "<p>" + " ".join(f"<mark {filled(fill)}>{text(name)}</mark>" for name, fill in legend(result)) + "</p>",
        *panels(
            *(
                section(
                    one.name or result.table.target,
                    f'<div class="picture">{outlook_chart(result, one, WIDE if is_alone else IN_A_PAGE)}</div>',
                    caption="" if is_alone else _expected(result, one),
                    wide=is_alone,
                )
                for one in outlooks
            ),
            section("Method", definitions(forecast_facts(result)), wide=True),
        ),
    )


def _expected(result: ForecastResult, one: Outlook) -> str:
    """As a mean, which suits a price or a temperature as well as sales."""
    mean, step = float(one.predictions.mean()), result.panel.step
    first, last = (result.table.times.text(time, step) for time in one.times[[0, -1]])
    when = f"for {first}" if first == last else f"on average from {first} to {last}"
    expected, change = f"The forecast is {short_number(mean)} {when}", mean - one.earlier
    if math.isnan(change):
        return f"{expected}."
    share = f", so the change is {change / one.earlier:+.1%}" if one.earlier > 0 and mean >= 0 else ""
    return f"{expected}. {step.counted(comparison_lag(result))} earlier it was {short_number(one.earlier)}{share}."
