"""treecli evaluate"""

from treecli.cli.shared import DataFile, Json, ModelFile, Positive, Threshold, open_model
from treecli.cli.terminal import Terminal
from treecli.io.options import ReadOptions


def evaluate(
    model_file: ModelFile,
    data: DataFile,
    threshold: Threshold = None,
    positive: Positive = None,
    json: Json = False,
    *,
    reading: ReadOptions,
    terminal: Terminal,
) -> None:
    """Score a model on labelled rows.

    \b
    treecli evaluate model.joblib test.csv
    treecli evaluate model.joblib test.csv --threshold 0.2 --positive fraud
    """
    from treecli.analysis.evaluate import evaluate as score
    from treecli.views.scores import score_lines

    model = open_model(model_file)
    scores = score(model, data, reading, model.decision(threshold, positive), terminal.note)
    if json:
        terminal.print_json(scores)
    else:
        terminal.print(score_lines(model, scores))
