"""The `treecli` program."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from treecli import __version__
from treecli.cli.shared import GroupedHelp, as_command
from treecli.cli.signals import exit_on_signals
from treecli.cli.terminal import output_failed, stand_in_for_closed_streams

# Each is in the file of its name.
COMMANDS = (
    "fit",
    "predict",
    "show",
    "importance",
    "evaluate",
    "explain",
    "effect",
    "export",
    "drift",
    "compare",
    "forecast",
)
# What people type for a command, where the spelling would suggest nothing.
_MEANT = {
    **dict.fromkeys(("train", "learn", "build", "retrain"), "fit"),
    **dict.fromkeys(("test", "score"), "evaluate"),
    **dict.fromkeys(("plot", "report"), "export"),
    "diff": "compare",
}


class _Commands(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if meant := _MEANT.get(args[0]):
            ctx.fail(f"No such command {args[0]!r}. Did you mean {meant!r}?")
        return super().resolve_command(ctx, args)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """The commands come first, so that all are on the first screen."""
        self.format_commands(ctx, formatter)
        with formatter.section("Options"):
            formatter.write_dl([one.get_help_record(ctx) for one in self.get_params(ctx)])


def make_app(arguments: Sequence[str] = ()) -> typer.Typer:
    """With only the command that the arguments name, if they do. The others' flags would slow the start."""
    app = typer.Typer(
        cls=_Commands,
        callback=_program,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for name in [name for name in arguments[:1] if name in COMMANDS] or COMMANDS:
        app.command(cls=GroupedHelp)(as_command(getattr(import_module(f"treecli.cli.{name}"), name)))
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"treecli {__version__}", flush=True)
        raise typer.Exit


def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Decision trees, forests and boosting from a CSV, Excel or Parquet file.

    \b
    treecli fit data.csv --target y --max-depth 3
    treecli show
    treecli importance
    treecli predict model.joblib new.csv > predictions.csv
    treecli forecast sales.csv --target sales --time month --horizon 12
    treecli fit --help
    """


def run() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin while ours start
    gc.set_threshold(200_000)  # importing pandas otherwise sets off hundreds of fruitless collections
    stand_in_for_closed_streams()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    exit_on_signals()
    try:
        make_app(sys.argv[1:])(prog_name="treecli", windows_expand_args=False)  # or --na ? would list files
    except OSError as error:  # from --help or --version
        sys.exit(output_failed(error))
    finally:
        gc.freeze()  # likewise at exit
