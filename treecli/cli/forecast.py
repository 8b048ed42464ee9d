"""The command `treecli forecast`."""

from functools import partial
from typing import Annotated

from treecli.cli.shared import (
    CaseSensitive,
    DataFiles,
    Json,
    Na,
    NotNa,
    Raw,
    TableOutput,
    one_format,
    option,
    output_file,
)
from treecli.cli.terminal import Terminal
from treecli.common.option_checks import sort_options
from treecli.io.options import ReadOptions

_columns = partial(option, group="Other columns, which are used if they are filled in for the periods to forecast")


def forecast(
    data: DataFiles,
    target: Annotated[str, option("-t", "--target", value="COLUMN", help="The column to forecast.")],
    time: Annotated[list[str], option(value="COLUMNS", help="Dates or whole numbers; or columns such as year,month.")],
    horizon: Annotated[
        int | None, option(value="N", help="How many periods. By default, the last rows that have no target.")
    ] = None,
    series: Annotated[
        list[str] | None, option(value="COLUMNS", help="What tells several series apart, such as shop,product.")
    ] = None,
    every: Annotated[
        str | None, option(value="PERIOD", help="First add up the rows by hour, day, week, month, quarter or year.")
    ] = None,
    season: Annotated[
        int | None, option(value="N", help="Periods in a season, if not the calendar's; 1 for none.")
    ] = None,
    interval: Annotated[
        float | None, option(value="LEVEL", help="Add a range that holds the true number this often, such as 0.8.")
    ] = None,
    chart: Annotated[str | None, option(value="FILE", help="Draw the largest series in an .svg or .html file.")] = None,
    output: TableOutput = None,
    raw: Raw = False,
    json: Json = False,
    jobs: Annotated[
        int | None, option(value="N", help="Threads; all cores by default. Never changes the result.")
    ] = None,
    ignore: Annotated[list[str] | None, _columns(value="COLUMNS", help="Leave these out.")] = None,
    categorical: Annotated[list[str] | None, _columns(value="COLUMNS", help="Treat these as categories.")] = None,
    numeric: Annotated[list[str] | None, _columns(value="COLUMNS", help="These are plain numbers.")] = None,
    na: Na = None,
    not_na: NotNa = None,
    case_sensitive: CaseSensitive = False,
    *,
    reading: ReadOptions,
    terminal: Terminal,
) -> None:
    """Forecast the next periods from a table of the past.

    \b
    treecli forecast sales.csv -t sales --time month --horizon 12 > next.csv
    treecli forecast sales.csv -t sales --time year,month --series shop --horizon 12 --chart next.html
    treecli forecast orders.csv -t amount --time date --every week --horizon 8 --interval 0.8
    """
    given = dict(locals())
    from treecli.cli.csv_out import write_table
    from treecli.data.series.options import ForecastOptions
    from treecli.export.page.forecast import chart_drawer
    from treecli.io.typed_writers import writer_for
    from treecli.learn.forecast.pipeline import forecast as learn
    from treecli.views.forecast import forecast_lines

    (options,) = sort_options(given, ForecastOptions)
    write_typed, draw = writer_for(output or ""), None if chart is None else chart_drawer(chart)
    file, chart_file = output_file(output, *data), output_file(chart, *data)
    if output == "-":
        one_format(path=True, json=json)
    with terminal.progress() as progress:
        result = learn(data, reading, options, terminal.note, progress)
    if draw:
        with terminal.writing(chart_file) as write:
            write(draw(result))
    if file or not json:
        columns = result.columns()
        write_table(terminal, file, write_typed, raw, [*columns], [[*columns.values()]])
    if json:
        terminal.print_json(result.as_json())
    terminal.remark(forecast_lines(result, [str(one.path) for one in (file, chart_file) if one]))
