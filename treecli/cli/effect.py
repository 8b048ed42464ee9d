"""The command `treecli effect`."""

from typing import Annotated

from treecli.cli.shared import Csv, DataFile, Json, ModelFile, Raw, one_format, open_model, option, output_file
from treecli.cli.terminal import Terminal
from treecli.io.options import ReadOptions


def effect(
    model_file: ModelFile,
    data: DataFile,
    column: Annotated[str, option("--column", value="COLUMN", help="The column to set to each of its values.")],
    positive: Annotated[
        str | None, option(value="CLASS", help="The class whose probability is shown; by default the model's.")
    ] = None,
    output: Annotated[str | None, option("-o", "--output", value="FILE.svg", help="Draw the chart in a file.")] = None,
    csv: Csv = False,
    raw: Raw = False,
    json: Json = False,
    *,
    reading: ReadOptions,
    terminal: Terminal,
) -> None:
    """Show what one column does to the prediction.

    \b
    treecli effect model.joblib data.csv --column age
    treecli effect model.joblib data.csv --column plan -o plan.svg
    """
    from treecli.analysis.effect import read_dependence
    from treecli.cli.csv_out import print_records
    from treecli.views.effect import effect_lines
    from treecli.views.svg.charts import check_chart_name, effect_file

    one_format(csv=csv, json=json)
    if output == "-":
        one_format(path=True, csv=csv, json=json)
    elif output is not None:
        check_chart_name(output)
    file = output_file(output, model_file, data)
    found = read_dependence(open_model(model_file), data, column, positive, reading, terminal.note)
    if output is not None:
        with terminal.writing(file) as write:
            write(effect_file(found))
        if file:
            terminal.note(f"Wrote {file.path}.")
    if json:
        terminal.print_json(found.effect())
    elif csv:
        print_records(terminal, found.effect().records(), raw)
    elif output is None:
        terminal.print(effect_lines(found))
