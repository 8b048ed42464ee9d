"""treecli fit"""

import shlex
from pathlib import Path
from typing import Annotated

from treecli.cli.shared import (
    DEFAULT_MODEL,
    READING,
    CostRatio,
    Positive,
    Threshold,
    argument,
    option,
    output_file,
)
from treecli.cli.terminal import Terminal
from treecli.errors import UsageError
from treecli.files import Output
from treecli.io.options import ReadOptions
from treecli.kernel.criteria import CRITERIA
from treecli.model.settings import DEFAULT_FOLDS, DEFAULT_TREES
from treecli.options import sort_options
from treecli.words import either

_COLUMNS, _SIZE, _SCORES = "Columns (repeat a flag, or separate names by commas)", "Size, besides --max-depth", "Scores"
_PREVIOUS_MODEL = "model.previous.joblib"
_GENERAL = "Any model"
_FOREST, _BOOSTING = "Forests and boosting", "Boosting (chosen by default)"


def fit(
    data: Annotated[list[str], argument("DATA...", "CSV, Excel or Parquet files, a folder of them, or - for stdin.")],
    target: Annotated[str, option("-t", "--target", value="COLUMN", help="The column to predict.")],
    output: Annotated[
        str | None, option("-o", "--output", value="FILE", help=f"The model file; {DEFAULT_MODEL} by default.")
    ] = None,
    model: Annotated[
        str | None,
        option("--model", value="KIND", help="tree (the default), forest, boost or best."),
    ] = None,
    max_depth: Annotated[int | None, option(value="N", help="The most questions on a path. 3 is easy to read.")] = None,
    ignore: Annotated[list[str] | None, option(value="COLUMNS", help="Leave these out, such as id,name.")] = None,
    cv: Annotated[
        int, option(value="K", group=_SCORES, help=f"Folds; {DEFAULT_FOLDS} by default. 0: no scores or pruning.")
    ] = DEFAULT_FOLDS,
    test: Annotated[str | None, option(value="FILE", group=_SCORES, help="Score on this file's rows.")] = None,
    test_size: Annotated[
        float | None, option(value="FRACTION", group=_SCORES, help="Hold out this share of rows to score on.")
    ] = None,
    group: Annotated[
        str | None,
        option(value="COLUMN", group=_SCORES, help="Hold out whole groups, such as all rows of one customer."),
    ] = None,
    group_duplicates: Annotated[
        bool, option("--group-duplicates", group=_SCORES, help="Hold out rows with equal features together.")
    ] = False,
    time: Annotated[
        str | None, option(value="COLUMN", group=_SCORES, help="Score only on rows later than those trained on.")
    ] = None,
    shuffle: Annotated[
        bool, option("--shuffle", group=_SCORES, help="Hold out rows at random, and look for no groups or dates.")
    ] = False,
    positive: Positive = None,
    threshold: Threshold = None,
    cost_ratio: CostRatio = None,
    features: Annotated[list[str] | None, option(value="COLUMNS", group=_COLUMNS, help="Use only these.")] = None,
    include: Annotated[
        list[str] | None, option(value="COLUMNS", group=_COLUMNS, help="Use these even if they look like IDs.")
    ] = None,
    categorical: Annotated[
        list[str] | None, option(value="COLUMNS", group=_COLUMNS, help="Treat these as categories.")
    ] = None,
    numeric: Annotated[
        list[str] | None, option(value="COLUMNS", group=_COLUMNS, help="These are numbers, zero-padded or not.")
    ] = None,
    weight: Annotated[str | None, option(value="COLUMN", group=_COLUMNS, help="Row weights.")] = None,
    increasing: Annotated[
        list[str] | None, option(value="COLUMNS", group=_COLUMNS, help="The prediction never falls as these rise.")
    ] = None,
    decreasing: Annotated[
        list[str] | None, option(value="COLUMNS", group=_COLUMNS, help="The prediction never rises as these rise.")
    ] = None,
    date_parts: Annotated[
        bool | None,
        option(
            "--date-parts/--no-date-parts",
            group=_COLUMNS,
            help="Use each date's month, weekday, day and hour too; on by default.",
        ),
    ] = None,
    task: Annotated[
        str | None,
        option("--task", value="TASK", group=_GENERAL, help="classification or regression. Inferred by default."),
    ] = None,
    criterion: Annotated[str | None, option(value="NAME", group=_GENERAL, help=f"{either(list(CRITERIA))}.")] = None,
    class_weight: Annotated[
        str | None, option(value="balanced", group=_GENERAL, help="Give every class the same total weight.")
    ] = None,
    seed: Annotated[int, option(value="N", group=_GENERAL, help="For all that is random; 0 by default.")] = 0,
    jobs: Annotated[
        int | None, option(value="N", group=_GENERAL, help="Threads; all cores by default. Never changes the model.")
    ] = None,
    json: Annotated[bool, option("--json", group=_GENERAL, help="Print one JSON document.")] = False,
    lookahead: Annotated[
        bool, option("--lookahead", group=_SIZE, help="Search for the best tree of that depth, up to 5. Slower.")
    ] = False,
    min_samples_split: Annotated[int | None, option(value="N", group=_SIZE, help="The fewest rows to split.")] = None,
    min_samples_leaf: Annotated[int | None, option(value="N", group=_SIZE, help="The fewest rows in a leaf.")] = None,
    min_weight_fraction_leaf: Annotated[
        float | None, option(value="X", group=_SIZE, help="The least share of all weight in a leaf.")
    ] = None,
    max_leaf_nodes: Annotated[
        int | None, option(value="N", group=_SIZE, help="The most leaves, best splits first.")
    ] = None,
    min_impurity_decrease: Annotated[
        float | None, option(value="X", group=_SIZE, help="The least that a split must remove.")
    ] = None,
    ccp_alpha: Annotated[
        float | None, option(value="X", group=_SIZE, help="Prune at this price for each leaf.")
    ] = None,
    prune: Annotated[
        bool | None,
        option(
            "--prune/--no-prune",
            group=_SIZE,
            help="Choose the size by cross-validation; on with no limit and 100+ rows.",
        ),
    ] = None,
    n_trees: Annotated[
        int | None,
        option(value="N", group=_FOREST, help=f"A forest's trees ({DEFAULT_TREES} by default), or a booster's rounds."),
    ] = None,
    max_features: Annotated[
        str | None,
        option(
            value="N", group=_FOREST, help="Columns tried: sqrt, log2, all, a count or a fraction. Chosen by default."
        ),
    ] = None,
    splitter: Annotated[
        str | None,
        option(value="KIND", group=_FOREST, help="A forest's thresholds: best, random or mixed. Chosen by default."),
    ] = None,
    feature_sampling: Annotated[
        str | None, option(value="split|tree", group=_FOREST, help="When a forest draws columns; split by default.")
    ] = None,
    voting: Annotated[
        str | None,
        option(value="soft|hard", group=_FOREST, help="A forest's mean of probabilities (the default), or of votes."),
    ] = None,
    scheduler: Annotated[
        str | None, option(value="ADDRESS", group=_FOREST, help="Grow the trees on this Dask cluster.")
    ] = None,
    learning_rate: Annotated[
        float | None, option(value="X", group=_BOOSTING, help="The share of each tree that is added. Implies boost.")
    ] = None,
    subsample: Annotated[
        float | None, option(value="FRACTION", group=_BOOSTING, help="The share of rows that each tree learns from.")
    ] = None,
    l2: Annotated[
        float | None, option("--l2", value="X", group=_BOOSTING, help="Shrinks small leaves towards 0.")
    ] = None,
    na: Annotated[list[str] | None, option(value="TEXT", group=READING, help="This also means missing.")] = None,
    not_na: Annotated[list[str] | None, option(value="TEXT", group=READING, help="This does not mean missing.")] = None,
    case_sensitive: Annotated[bool, option("--case-sensitive", group=READING, help="Keep Red and red apart.")] = False,
    *,
    reading: ReadOptions,
    terminal: Terminal,
) -> None:
    """Train a tree, a forest or a booster, and save it.

    \b
    treecli fit data.csv -t y                     a tree that sizes itself
    treecli fit data.csv -t y --max-depth 3       a small tree, to read
    treecli fit data.csv -t y --model best        the most accurate model
    treecli fit data.csv -t y --group customer    tuned for new customers
    treecli fit data.csv -t y --time date         tuned for later rows
    treecli fit data.csv -t y --cost-ratio 9      a miss costs 9 false alarms
    """
    from treecli.data.options import ColumnOptions
    from treecli.learn.options import Options
    from treecli.model.decision import DecisionOptions

    columns, options, deciding = sort_options(locals(), ColumnOptions, Options, DecisionOptions)
    name = DEFAULT_MODEL if output is None else output
    file = _model_file(name, *data, test)
    previous = _model_file(_PREVIOUS_MODEL, *data, test).path if output is None and file.replaces_content else None

    import logging

    from treecli.analysis.summary import summarise
    from treecli.learn.fit import fit as learn
    from treecli.memory import keep_no_large_blocks
    from treecli.model.file import save_model

    keep_no_large_blocks()
    if scheduler:
        logging.disable()  # or Dask would repeat each of our errors as a traceback
    with terminal.progress() as progress:
        fitted = learn(data, reading, columns, options, deciding, test, terminal.note, progress)
        save_model(fitted.model, file, jobs, previous)
    if json:
        from treecli.views.warnings import warnings

        for warning in (doubts := warnings(fitted.model)):
            terminal.note(warning.text)
        terminal.print_json(summarise(fitted.model, doubts))
        return
    from treecli.views.summary import summary_lines
    from treecli.views.text import line

    terminal.print(summary_lines(fitted.model, fitted.chosen, fitted.guessed_task))
    command = "show" if fitted.model.ensemble.is_single_tree else "importance"
    command += "" if file.path == Path(DEFAULT_MODEL) else " " + shlex.quote(name)
    kept = f", and kept the last one as {previous}" if previous else ""
    terminal.print([line(f"Wrote {name}{kept}. Next: ", (f"treecli {command}", "bold"))])


def _model_file(name: str, *inputs: str | None) -> Output:
    from treecli.model.file import check_replaceable

    if (file := output_file(name, *inputs)) is None:
        raise UsageError("A model is a binary file, so -o needs a file name.")
    check_replaceable(file)
    return file
