"""The command `treecli predict`: its flags, and writing the rows."""

from typing import Annotated

from treecli.cli.shared import (
    BaseOdds,
    BasePoints,
    CostRatio,
    ModelFile,
    Points,
    PointsToDouble,
    Positive,
    Raw,
    TableOutput,
    Threshold,
    Within,
    argument,
    open_model,
    option,
    output_file,
)
from treecli.cli.terminal import Terminal
from treecli.common.option_checks import sort_options
from treecli.io.options import ReadOptions


def predict(
    model_file: ModelFile,
    data: Annotated[str, argument("DATA", "A CSV, Excel or Parquet file, or a folder; stdin by default.")] = "-",
    output: TableOutput = None,
    proba: Annotated[bool, option("--proba", help="Add each class's probability.")] = False,
    top: Annotated[
        str | None, option(value="N", help="Only the N likeliest or highest rows, or a share such as 10%.")
    ] = None,
    reasons: Annotated[
        int | None, option(value="N", help="Add the N columns that most account for each answer.")
    ] = None,
    interval: Annotated[
        float | None, option(value="LEVEL", help="Add a range that holds the true number this often, such as 0.9.")
    ] = None,
    leaf: Annotated[bool, option("--leaf", help="Add the node id of each row's leaf.")] = False,
    keep: Annotated[list[str] | None, option(value="COLUMNS", help="Copy these input columns in front.")] = None,
    keep_all: Annotated[bool, option("--keep-all", help="Copy all input columns in front.")] = False,
    name: Annotated[str, option(value="TEXT", help="The header of the predictions.")] = "prediction",
    raw: Raw = False,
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
    """Predict each row of a table, as CSV or in a workbook.

    \b
    treecli predict model.joblib new.csv > predictions.csv
    treecli predict model.joblib new.csv --top 500 --reasons 3 --proba --keep id
    treecli predict model.joblib new.csv --interval 0.9
    treecli predict model.joblib new.csv --within 30 --within 365
    cat new.csv | treecli predict model.joblib
    """
    from treecli.analysis.predictions import PredictOptions, Predictor
    from treecli.cli.csv_out import write_table
    from treecli.io.typed_writers import writer_for

    (options,) = sort_options(locals(), PredictOptions)
    file = output_file(output, model_file, data)
    write_typed, model = writer_for(output or ""), open_model(model_file)
    predictor = Predictor(model, options, terminal.note)
    with predictor.open(data, reading) as rows:
        titles, blocks = predictor.titles(rows), (block.columns for block in predictor.blocks(rows))
        write_table(terminal, file, write_typed, raw, titles, blocks)
