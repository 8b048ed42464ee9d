"""The command `treecli explain`."""

from typing import Annotated

from treecli.cli.shared import CostRatio, DataFile, Json, ModelFile, Threshold, open_model, option
from treecli.cli.terminal import Terminal
from treecli.io.options import ReadOptions


def explain(
    model_file: ModelFile,
    data: DataFile,
    row: Annotated[list[int], option(value="N", help="The row to explain, from 1. Repeat it for more.")],
    positive: Annotated[
        str | None, option(value="CLASS", help="The class whose probability is explained, for every row.")
    ] = None,
    json: Json = False,
    threshold: Threshold = None,
    cost_ratio: CostRatio = None,
    *,
    reading: ReadOptions,
    terminal: Terminal,
) -> None:
    """Say why a row got its prediction.

    \b
    treecli explain model.joblib new.csv --row 1
    treecli explain model.joblib new.csv --row 3 --row 8 --json
    """
    from treecli.analysis.explain import explain_rows, for_explaining
    from treecli.model.decision import DecisionOptions
    from treecli.views.explanation import explanation_lines
    from treecli.views.text import line

    deciding = DecisionOptions(positive=positive, threshold=threshold, cost_ratio=cost_ratio)
    model, explained = for_explaining(open_model(model_file), deciding)
    explanations = explain_rows(model, data, row, explained, reading, terminal.note)
    if json:
        terminal.print_json({"rows": explanations})
        return
    for at, explanation in enumerate(explanations):
        terminal.print([line()] if at else [])
        terminal.print(explanation_lines(model, explanation, 12 if terminal.interactive else None))
