"""A forecast as a page: what is expected, how far to trust it, and a chart of each of the largest series."""

from collections.abc import Callable
from pathlib import PurePath

from treecli.analysis.outlooks import Outlook, earlier_values, largest_outlooks
from treecli.common.messages import UsageError, quoted, spell
from treecli.export.page.markup import definitions, filled, opening, page, panels, section, text
from treecli.model.forecast import ForecastResult
from treecli.views.forecast import (
    accuracy_text,
    forecast_facts,
    forecast_remarks,
    forecast_title,
    level_text,
    period_text,
    range_text,
)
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
    level = level_text(result, result.predictions, earlier_values(result, result.slots))
    overall = f"Over all the series, the forecast averages {level}."
    findings = [accuracy_text(result), f"The shaded range is {range_text(result)}."]
    return page(
        title,
        f'<h1>{text(title)}</h1>\n<p class="kind">{text(shown_text(result, len(outlooks)))}</p>',
        *opening([_expected(result, outlooks[0]) if is_alone else overall, *findings], forecast_remarks(result)),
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
    first, last = (period_text(result, time) for time in one.times[[0, -1]])
    when = f"For {first} the forecast is" if first == last else f"From {first} to {last} the forecast averages"
    return f"{when} {level_text(result, one.predictions, one.earlier)}."
