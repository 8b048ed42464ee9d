"""The command `treecli compare`."""

from typing import Annotated

from treecli.cli.shared import Json, argument, open_model, option
from treecli.cli.terminal import Terminal
from treecli.io.options import ReadOptions


def compare(
    model_files: Annotated[list[str], argument("MODEL MODEL...", "Model files. The others are set against the first.")],
    data: Annotated[str, option(value="FILE", help="Labelled rows that none of them trained on.")],
    json: Json = False,
    *,
    reading: ReadOptions,
    terminal: Terminal,
) -> None:
    """Tell whether one model is better than another on new rows.

    \b
    treecli compare model.previous.joblib model.joblib --data later.csv
    """
    from treecli.analysis import compare as analysis
    from treecli.views.comparison import comparison_lines

    named = [analysis.NamedModel(file, open_model(file)) for file in model_files]
    found = analysis.compare(named, data, reading, terminal.note)
    if json:
        terminal.print_json(found.as_json())
    else:
        terminal.print(comparison_lines(found, data))
