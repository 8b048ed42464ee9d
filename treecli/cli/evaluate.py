"""The command `treecli evaluate`."""

from typing import Annotated

from treecli.cli.shared import CostRatio, DataFile, Json, ModelFile, Positive, Threshold, WithinOne, open_model, option
from treecli.cli.terminal import Terminal
from treecli.io.options import ReadOptions


def evaluate(
    model_file: ModelFile,
    data: DataFile,
    thresholds: Annotated[
        bool, option("--thresholds", help="Two classes: what each threshold flags and, with --cost-ratio, costs.")
    ] = False,
    by: Annotated[
        str | None, option(value="COLUMN", help="Also score each value of this column, or each month of a date.")
    ] = None,
    within: WithinOne = None,
    positive: Positive = None,
    threshold: Threshold = None,
    cost_ratio: CostRatio = None,
    json: Json = False,
    *,
    reading: ReadOptions,
    terminal: Terminal,
) -> None:
    """Score a model on labelled rows.

    \b
    treecli evaluate model.joblib test.csv
    treecli evaluate model.joblib test.csv --by region
    treecli evaluate model.joblib test.csv --threshold 0.2 --positive fraud
    treecli evaluate model.joblib test.csv --thresholds --cost-ratio 9
    """
    from treecli.analysis.evaluate import evaluate as score
    from treecli.model.decision import DecisionOptions
    from treecli.model.survival import RiskOptions
    from treecli.views.scores import group_lines, score_lines, seen_lines
    from treecli.views.thresholds import threshold_lines

    deciding = DecisionOptions(positive=positive, threshold=threshold, cost_ratio=cost_ratio)
    model = open_model(model_file).told_at(RiskOptions(within=within))
    found = score(model, data, deciding, thresholds, by, reading, terminal.note)
    if json:
        terminal.print_json(found.as_json())
        return
    terminal.print(seen_lines(found.model, found.seen))
    if found.thresholds:
        terminal.print(threshold_lines(found, found.thresholds))
    elif by is None:
        terminal.print(score_lines(found.model, found.scores))
    if by is not None:
        terminal.print(group_lines(found, by))
