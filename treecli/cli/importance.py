"""The command `treecli importance`."""

from typing import Annotated

from treecli.cli.shared import (
    DEFAULT_MODEL,
    Csv,
    Json,
    OptionalModelFile,
    Raw,
    at_least,
    one_format,
    open_model,
    option,
)
from treecli.cli.terminal import Terminal
from treecli.common.messages import UsageError
from treecli.io.options import ReadOptions


def importance(
    model_file: OptionalModelFile = DEFAULT_MODEL,
    data: Annotated[
        str | None, option(value="FILE", help="Shuffle each column of these labelled rows, and measure the loss.")
    ] = None,
    impurity: Annotated[
        bool, option("--impurity", help="The impurity removed on training rows, and not the held-out loss.")
    ] = False,
    repeats: Annotated[int | None, option(value="N", help="Shuffles of each column; 5 by default.")] = None,
    seed: Annotated[int, option(value="N", help="For the shuffles; 0 by default.")] = 0,
    top: Annotated[int | None, option(value="N", help="Only the first N columns.")] = None,
    csv: Csv = False,
    raw: Raw = False,
    json: Json = False,
    *,
    reading: ReadOptions,
    terminal: Terminal,
) -> None:
    """Rank the columns by how much they matter.

    \b
    treecli importance
    treecli importance model.joblib --data test.csv --top 10
    """
    from msgspec.structs import replace

    from treecli.analysis.importance import DEFAULT_REPEATS, check_one_method, own_importance, permutation_importance
    from treecli.cli.csv_out import print_records
    from treecli.common.json_values import to_json_value
    from treecli.views.importance import importance_lines
    from treecli.views.scores import seen_lines
    from treecli.views.warnings import seen_remarks

    at_least(1, "--top", top)
    one_format(csv=csv, json=json)
    if data is None and repeats is not None:
        raise UsageError("--repeats needs rows to shuffle: give --data FILE.")
    check_one_method(impurity, data)
    model = open_model(model_file)
    if data is None:
        found = own_importance(model, impurity)
    else:
        found = permutation_importance(
            model, data, reading, DEFAULT_REPEATS if repeats is None else repeats, seed, terminal.note
        )
    if top is None and terminal.interactive and not (csv or json):
        top = max(terminal.height - 6, 15)
    shown = replace(found, features=found.features[:top])
    if json:
        terminal.print_json(shown)
    elif csv:
        for remark in seen_remarks(model, found.seen):
            terminal.note(remark)
        print_records(terminal, to_json_value([replace(one, terms=None) for one in shown.features]), raw)
    else:
        terminal.print(seen_lines(model, found.seen))
        terminal.print(importance_lines(shown, len(found.features) - len(shown.features)))
