"""The `treecli` program."""

import gc
import io
import os
import signal
import sys
from typing import Annotated

import typer

from treecli import __version__
from treecli.cli.evaluate import evaluate
from treecli.cli.explain import explain
from treecli.cli.export import export
from treecli.cli.fit import fit
from treecli.cli.importance import importance
from treecli.cli.predict import predict
from treecli.cli.shared import GroupedHelp, as_command
from treecli.cli.show import show

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for _command in (fit, predict, show, importance, evaluate, explain, export):
    app.command(cls=GroupedHelp)(as_command(_command))


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"treecli {__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Decision trees and random forests from a CSV file.

    \b
    treecli fit data.csv --target y --max-depth 3
    treecli show
    treecli importance
    treecli predict model.joblib new.csv > predictions.csv
    """


def run() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin while ours start
    gc.set_threshold(200_000)  # importing pandas otherwise sets off hundreds of fruitless collections
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that a half-written draft is removed
    try:
        app(prog_name="treecli")
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # likewise at exit
