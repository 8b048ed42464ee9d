"""The command `treecli drift`."""

import sys
from typing import Annotated

import typer

from treecli.cli.shared import DataFile, Json, ModelFile, open_model, option
from treecli.cli.terminal import Terminal, output_failed
from treecli.io.options import ReadOptions

_DRIFTED = 3  # the exit code
_STEADY_ON_A_TERMINAL = 8


def drift(
    model_file: ModelFile,
    data: DataFile,
    check: Annotated[bool, option("--check", help=f"Exit with {_DRIFTED} if a column has drifted.")] = False,
    json: Json = False,
    *,
    reading: ReadOptions,
    terminal: Terminal,
) -> None:
    """Check whether new rows still look like the training rows.

    \b
    treecli drift model.joblib new.csv
    treecli drift model.joblib new.csv --check && treecli predict model.joblib new.csv -o out.csv
    """
    from treecli.analysis.drift import drift as measure
    from treecli.views.drift import drift_lines

    model = open_model(model_file)
    found = measure(model, data, reading, terminal.note)
    code = _DRIFTED if check and found.drifted else 0
    most_steady = _STEADY_ON_A_TERMINAL if terminal.interactive else None
    try:
        if json:
            terminal.print_json(found.as_json())
        else:
            terminal.print(drift_lines(model, found, data, most_steady))
        sys.stdout.flush()
    except OSError as error:  # a closed pipe is no fault, but must not pass the check
        code = output_failed(error) or code
    raise typer.Exit(code)
