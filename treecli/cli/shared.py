"""What the commands have in common: flags, help layout, and the one place where errors become exit codes."""

import functools
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from types import UnionType
from typing import TYPE_CHECKING, Annotated, Any, get_args, get_origin

import typer
from typer.core import TyperCommand

from treecli.cli.terminal import Terminal, output_failed, report
from treecli.common.messages import TreecliError, UsageError, as_flag, either, quoted, spelling
from treecli.common.output_files import Output, check_output
from treecli.common.permissions import UNRESTRICTED
from treecli.io.options import ReadOptions

if TYPE_CHECKING:
    from treecli.model.trained import Trained

DEFAULT_MODEL = "model.joblib"
_OUT_OF_MEMORY = (
    "Out of memory. A smaller model needs less: try --min-samples-leaf, --max-depth or --n-trees, "
    "fewer columns with --features or --ignore, or --jobs 1."
)


def option(*names: str, value: str | None = None, group: str = "Options", help: str) -> Any:
    return typer.Option(*names, metavar=value, rich_help_panel=group, help=help, show_default=False)


def argument(name: str, help: str) -> Any:
    return typer.Argument(metavar=name, help=help, show_default=False)


ModelFile = Annotated[str, argument("MODEL", "The model file.")]
OptionalModelFile = Annotated[str, argument("MODEL", f"The model file; {DEFAULT_MODEL} by default.")]
DataFile = Annotated[str, argument("DATA", "A CSV, Excel or Parquet file, a folder of them, or - for stdin.")]
DataFiles = Annotated[list[str], argument("DATA...", "CSV, Excel or Parquet files, a folder of them, or - for stdin.")]
Json = Annotated[bool, option("--json", help="Print one JSON document.")]
OutputFile = Annotated[str | None, option("-o", "--output", value="FILE", help="Write to a file instead of stdout.")]
TableOutput = Annotated[
    str | None, option("-o", "--output", value="FILE", help="Write a .csv, .xlsx or .parquet file.")
]
Csv = Annotated[bool, option("--csv", help="Print CSV.")]
Raw = Annotated[bool, option("--raw", help="In CSV, do not guard cells that a spreadsheet would run.")]

_DECISION = "Decision, with two classes (fit keeps it in the model, and a later command overrides it)"
Positive = Annotated[
    str | None, option(value="CLASS", group=_DECISION, help="The class to act on; by default the rarer in training.")
]
Threshold = Annotated[
    float | None, option(value="P", group=_DECISION, help="Answer the positive class from this probability up.")
]
CostRatio = Annotated[
    float | None,
    option(value="R", group=_DECISION, help="One miss costs R false alarms, so the threshold is 1 / (1 + R)."),
]

_EVENTS = "Time to an event"
Within = Annotated[
    list[float] | None, option(value="T", group=_EVENTS, help="Add the chance of the event by this time. Repeatable.")
]
WithinOne = Annotated[
    float | None, option("--within", value="T", group=_EVENTS, help="Tell of risks and shares left at this time.")
]

_POINTS = "Points, for an additive model of two classes"
Points = Annotated[bool, option("--points", group=_POINTS, help="Whole points that add up, as on a scorecard.")]
BasePoints = Annotated[
    float | None, option(value="N", group=_POINTS, help="The points at the base odds; 600 by default.")
]
BaseOdds = Annotated[
    float | None, option(value="N", group=_POINTS, help="Odds against the positive class; 50 by default.")
]
PointsToDouble = Annotated[
    float | None, option(value="N", group=_POINTS, help="The points that double them; 20 by default.")
]

READING = "Reading the table"
Na = Annotated[list[str] | None, option(value="TEXT", group=READING, help="This also means missing.")]
NotNa = Annotated[list[str] | None, option(value="TEXT", group=READING, help="This does not mean missing.")]
CaseSensitive = Annotated[bool, option("--case-sensitive", group=READING, help="Keep Red and red apart.")]
_READING_FLAGS = {
    "sep": Annotated[
        str | None, option(value="CHAR", group=READING, help="The separator, tab or whitespace. Found by default.")
    ],
    "quote": Annotated[
        str | None, option(value="CHAR", group=READING, help='What quotes a cell, or none; " by default.')
    ],
    "escape": Annotated[str | None, option(value="CHAR", group=READING, help="What escapes a quote, such as \\.")],
    "sheet": Annotated[
        str | None, option(value="NAME", group=READING, help="A workbook's sheet; the first by default.")
    ],
    "range": Annotated[
        str | None, option(value="CELLS", group=READING, help="A sheet's cells, such as A1:F200, or a table's name.")
    ],
    "decimal": Annotated[str | None, option(value="MARK", group=READING, help="The decimal mark: . or ,")],
    "encoding": Annotated[
        str, option(value="NAME", group=READING, help="Such as cp1252, cp932 or utf-16; utf-8 by default.")
    ],
    "skip_rows": Annotated[int | None, option(value="N", group=READING, help="Lines to skip above the header.")],
    "no_header": Annotated[bool, option("--no-header", group=READING, help="Name the columns 1, 2, ...")],
    "date_format": Annotated[str | None, option(value="FORMAT", group=READING, help="Such as %d/%m/%Y.")],
}
_Quiet = Annotated[bool, option("-q", "--quiet", help="No notes or progress.")]


class GroupedHelp(TyperCommand):
    """Plain help with the options in groups. Rich's panels would double the time that --help takes."""

    def _arguments(self) -> list[Any]:
        return [parameter for parameter in self.params if parameter.param_type_name == "argument"]

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*(one.metavar if one.required else f"[{one.metavar}]" for one in self._arguments()), "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        # From the annotations, since before 0.26 Typer lets Click wipe an argument's help.
        declared = inspect.get_annotations(inspect.unwrap(self.callback))  # type: ignore[arg-type]
        groups = {"Arguments": [(one.metavar, declared[one.name].__metadata__[0].help) for one in self._arguments()]}
        for parameter in self.get_params(ctx):
            if parameter.param_type_name == "option" and (record := parameter.get_help_record(ctx)):
                groups.setdefault(getattr(parameter, "rich_help_panel", None) or "Options", []).append(record)
        for name, records in groups.items():
            with formatter.section(name):
                formatter.write_dl(records)


def as_command(function: Callable[..., None]) -> Callable[..., None]:
    """Turns the `terminal` parameter into -q and any `reading` parameter into its flags, and exits on errors."""
    own = dict(inspect.signature(function).parameters)
    reads = own.pop("reading", None) is not None
    del own["terminal"]
    flags = {name: (kind, getattr(ReadOptions, name)) for name, kind in _READING_FLAGS.items() if reads}

    @functools.wraps(function)
    def command(quiet: bool, **given: Any) -> None:
        try:
            with spelling(as_flag):
                given |= {one.name: _only_value(one, given[one.name]) for one in single}
                if reads:
                    given["reading"] = ReadOptions(**{name: given.pop(name) for name in flags})
                function(terminal=Terminal(quiet), **given)
            sys.stdout.flush()
        except (TreecliError, MemoryError) as error:
            report("error", _OUT_OF_MEMORY if isinstance(error, MemoryError) else str(error))
            raise typer.Exit(2 if isinstance(error, UsageError) else 1) from None
        except OSError as error:
            raise typer.Exit(output_failed(error)) from None

    keyword = inspect.Parameter.KEYWORD_ONLY
    added = [
        inspect.Parameter(name, keyword, default=default, annotation=kind)
        for name, (kind, default) in (flags | {"quiet": (_Quiet, False)}).items()
    ]
    declared = [*(parameter.replace(kind=keyword) for parameter in own.values()), *added]
    single = list(filter(_takes_one_value, declared))
    parameters = [_repeatable(one) if one in single else one for one in declared]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def _value_type(parameter: inspect.Parameter) -> Any:
    """The `int` of `Annotated[int | None, ...]`."""
    kind = get_args(parameter.annotation)[0]
    return get_args(kind)[0] if isinstance(kind, UnionType) else kind


def _takes_one_value(parameter: inspect.Parameter) -> bool:
    kind, is_option = _value_type(parameter), isinstance(get_args(parameter.annotation)[1], typer.models.OptionInfo)
    return is_option and kind is not bool and get_origin(kind) is not list


def _repeatable(parameter: inspect.Parameter) -> inspect.Parameter:
    """Typer keeps only the last of a repeated option's values, unless it is declared as a list."""
    values: Any = list[_value_type(parameter)]  # type: ignore[misc]
    default = parameter.empty if parameter.default is parameter.empty else None
    return parameter.replace(annotation=Annotated[values | None, get_args(parameter.annotation)[1]], default=default)


def _only_value(parameter: inspect.Parameter, values: list[Any] | None) -> Any:
    if len(texts := dict.fromkeys(map(str, values or ()))) > 1:
        given = either(list(map(quoted, texts)), "and")
        raise UsageError(f"{as_flag(parameter.name, None)} takes one value, but was given {given}.")
    return values[0] if values else parameter.default


def open_model(path: str) -> "Trained":
    from treecli.model.file import load_model, read_model

    return read_model(sys.stdin.buffer, "stdin") if path == "-" else load_model(Path(path))


def output_file(given: str | None, *inputs: str | None) -> Output | None:
    """The checked file of -o, or None for stdout."""
    if given is None or given == "-":
        return None
    check_output(Path(given), inputs)
    return Output(Path(given), UNRESTRICTED.of(*inputs))


def one_format(**flags: object) -> None:
    if len(given := [as_flag(name, None) for name, value in flags.items() if value]) > 1:
        raise UsageError(f"Give {given[0]} or {given[1]}, not both.")


def at_least(least: int, flag: str, value: int | None) -> None:
    if value is not None and value < least:
        raise UsageError(f"{flag} takes a whole number from {least} up.")
