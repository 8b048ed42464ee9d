"""The command `treecli export`."""

from pathlib import Path
from typing import Annotated, Any

from treecli.cli.shared import (
    BaseOdds,
    BasePoints,
    CostRatio,
    ModelFile,
    OutputFile,
    Points,
    PointsToDouble,
    Positive,
    Threshold,
    Within,
    at_least,
    open_model,
    option,
    output_file,
)
from treecli.cli.terminal import Terminal
from treecli.common.messages import UsageError
from treecli.common.option_checks import sort_options
from treecli.io.options import ReadOptions


def export(
    model_file: ModelFile,
    output: OutputFile = None,
    format: Annotated[
        str | None, option(value="NAME", help="sql, python, onnx, dot, svg or html; by default from -o.")
    ] = None,
    table: Annotated[str | None, option(value="NAME", help="SQL: the table to read; data by default.")] = None,
    keep: Annotated[list[str] | None, option(value="COLUMNS", help="SQL: also select these columns.")] = None,
    dialect: Annotated[
        str | None, option(value="NAME", help="SQL: sqlite, duckdb or postgresql. By default it runs on all three.")
    ] = None,
    proba: Annotated[bool, option("--proba", help="SQL and Python: add probabilities.")] = False,
    interval: Annotated[
        float | None, option(value="LEVEL", help="SQL and Python: add lower and upper, as predict does.")
    ] = None,
    title: Annotated[str | None, option(value="TEXT", help="Pictures and pages: the heading.")] = None,
    tree: Annotated[int | None, option(value="N", help="Pictures and pages: which tree of several.")] = None,
    depth: Annotated[int | None, option(value="N", help="Pictures and pages: how many levels.")] = None,
    data: Annotated[
        str | None, option(value="FILE", help="HTML: also show scores, segments and effects on these labelled rows.")
    ] = None,
    within: Within = None,
    positive: Positive = None,
    threshold: Threshold = None,
    cost_ratio: CostRatio = None,
    points: Points = False,
    base_points: BasePoints = None,
    base_odds: BaseOdds = None,
    points_to_double: PointsToDouble = None,
    *,
    reading: ReadOptions,
    terminal: Terminal,
) -> None:
    """Write a model as SQL, Python, ONNX, DOT, SVG or HTML.

    \b
    treecli export model.joblib -o report.html --data test.csv
    treecli export model.joblib -o tree.svg --depth 3
    treecli export model.joblib --format sql --table customers --keep id
    treecli export model.joblib -o model.onnx
    """
    from treecli.export import formats
    from treecli.export.options import ExportOptions

    at_least(0, "--depth", depth)
    file = output_file(output, model_file, data)
    name = format.lower() if format else _format_of(file.path if file else None)
    (options,) = sort_options(locals() | {"keep": keep or ()}, ExportOptions)
    exported = formats.exporter(open_model(model_file), name, options, data, reading, _surrogate, terminal.note)()
    with terminal.writing(file) as write:
        write(exported)
    if file:
        terminal.note(f"Wrote {file.path}.")


def _surrogate(*given: Any) -> Any:
    from treecli.learn.tree.surrogate import surrogate  # the learners would slow the start of every other export

    return surrogate(*given)


def _format_of(path: Path | None) -> str:
    from treecli.export.formats import FORMATS

    for name, form in FORMATS.items():
        if path and path.suffix.lower() in form.suffixes:
            return name
    suffixes = ", ".join(form.suffixes[0] for form in FORMATS.values())
    raise UsageError(f"Give --format {'|'.join(FORMATS)}, or -o with a name that ends in one of {suffixes}.")
