"""The command `treecli fit`: its flags, and printing the summary."""

import shlex
from functools import partial
from pathlib import Path
from typing import Annotated

from treecli.cli.shared import (
    DEFAULT_MODEL,
    CaseSensitive,
    CostRatio,
    DataFiles,
    Na,
    NotNa,
    Positive,
    Threshold,
    option,
    output_file,
)
from treecli.cli.terminal import Terminal
from treecli.common.messages import UsageError
from treecli.common.output_files import Output
from treecli.io.options import ReadOptions
from treecli.model.settings import DEFAULT_FOLDS, DEFAULT_TREES

_PREVIOUS_MODEL = "model.previous.joblib"
_scores, _general = partial(option, group="Scores"), partial(option, group="Any model")
_columns = partial(option, group="Columns (repeat a flag, or separate names by commas)")
_size = partial(option, group="Size, besides --max-depth")
_forest = partial(option, group="Forests and boosting")
_boosting = partial(option, group="Boosting (chosen by default)")
_additive = partial(option, group="Additive models")


def fit(
    data: DataFiles,
    target: Annotated[str, option("-t", "--target", value="COLUMN", help="The column to predict.")],
    output: Annotated[
        str | None, option("-o", "--output", value="FILE", help=f"The model file; {DEFAULT_MODEL} by default.")
    ] = None,
    model: Annotated[
        str | None, option("--model", value="KIND", help="tree (the default), forest, boost, additive or best.")
    ] = None,
    max_depth: Annotated[int | None, option(value="N", help="The most questions on a path. 3 is easy to read.")] = None,
    ignore: Annotated[list[str] | None, option(value="COLUMNS", help="Leave these out, such as id,name.")] = None,
    cv: Annotated[
        int, _scores(value="K", help=f"Folds; {DEFAULT_FOLDS} by default. 0: no scores or pruning.")
    ] = DEFAULT_FOLDS,
    test: Annotated[str | None, _scores(value="FILE", help="Score on this file's rows.")] = None,
    test_size: Annotated[
        float | None, _scores(value="FRACTION", help="Hold out this share of rows to score on.")
    ] = None,
    group: Annotated[
        str | None, _scores(value="COLUMN", help="Hold out whole groups, such as all rows of one customer.")
    ] = None,
    group_duplicates: Annotated[
        bool, _scores("--group-duplicates", help="Hold out rows with equal features together.")
    ] = False,
    time: Annotated[str | None, _scores(value="COLUMN", help="Score only on rows later than those trained on.")] = None,
    shuffle: Annotated[
        bool, _scores("--shuffle", help="Hold out rows at random, and look for no groups or dates.")
    ] = False,
    positive: Positive = None,
    threshold: Threshold = None,
    cost_ratio: CostRatio = None,
    features: Annotated[list[str] | None, _columns(value="COLUMNS", help="Use only these.")] = None,
    include: Annotated[
        list[str] | None, _columns(value="COLUMNS", help="Use these even if they look like IDs.")
    ] = None,
    categorical: Annotated[list[str] | None, _columns(value="COLUMNS", help="Treat these as categories.")] = None,
    numeric: Annotated[
        list[str] | None, _columns(value="COLUMNS", help="These are numbers, zero-padded or not.")
    ] = None,
    text: Annotated[
        list[str] | None, _columns(value="COLUMNS", help="These are free text: learn from their words.")
    ] = None,
    weight: Annotated[str | None, _columns(value="COLUMN", help="Row weights.")] = None,
    exposure: Annotated[
        str | None, _columns(value="COLUMN", help="The target is a count over this much exposure: predict its rate.")
    ] = None,
    event: Annotated[
        str | None, _columns(value="COLUMN", help="The target is a time watched, and this says if the event ended it.")
    ] = None,
    increasing: Annotated[
        list[str] | None, _columns(value="COLUMNS", help="The prediction never falls as these rise.")
    ] = None,
    decreasing: Annotated[
        list[str] | None, _columns(value="COLUMNS", help="The prediction never rises as these rise.")
    ] = None,
    date_parts: Annotated[
        bool | None,
        _columns(
            "--date-parts/--no-date-parts", help="Use each date's month, weekday, day and hour too; on by default."
        ),
    ] = None,
    task: Annotated[
        str | None,
        _general("--task", value="TASK", help="classification, regression or survival. Inferred by default."),
    ] = None,
    criterion: Annotated[
        str | None, _general(value="NAME", help="gini, entropy, squared_error, poisson or absolute_error.")
    ] = None,
    class_weight: Annotated[
        str | None, _general(value="balanced", help="Give every class the same total weight.")
    ] = None,
    seed: Annotated[int, _general(value="N", help="For all that is random; 0 by default.")] = 0,
    jobs: Annotated[
        int | None, _general(value="N", help="Threads; all cores by default. Never changes the model.")
    ] = None,
    memory_limit: Annotated[
        str | None, _general(value="SIZE", help="Such as 2GB; 3/4 of all by default. A larger table is kept on disk.")
    ] = None,
    scheduler: Annotated[
        str | None, _general(value="ADDRESS", help="Learn on this Dask cluster. Alone, it implies a forest.")
    ] = None,
    json: Annotated[bool, _general("--json", help="Print one JSON document.")] = False,
    lookahead: Annotated[
        bool, _size("--lookahead", help="Search for the best tree of that depth, up to 5. Slower.")
    ] = False,
    min_samples_split: Annotated[int | None, _size(value="N", help="The fewest rows to split.")] = None,
    min_samples_leaf: Annotated[int | None, _size(value="N", help="The fewest rows in a leaf.")] = None,
    min_weight_fraction_leaf: Annotated[
        float | None, _size(value="X", help="The least share of all weight in a leaf.")
    ] = None,
    max_leaf_nodes: Annotated[int | None, _size(value="N", help="The most leaves, best splits first.")] = None,
    min_impurity_decrease: Annotated[float | None, _size(value="X", help="The least that a split must remove.")] = None,
    ccp_alpha: Annotated[float | None, _size(value="X", help="Prune at this price for each leaf.")] = None,
    prune: Annotated[
        bool | None,
        _size("--prune/--no-prune", help="Choose the size by cross-validation; on with no limit and 100+ rows."),
    ] = None,
    n_trees: Annotated[
        int | None, _forest(value="N", help=f"A forest's trees ({DEFAULT_TREES} by default), or a booster's rounds.")
    ] = None,
    max_features: Annotated[
        str | None, _forest(value="N", help="Columns tried: sqrt, log2, all, a count or a fraction. Chosen by default.")
    ] = None,
    splitter: Annotated[
        str | None, _forest(value="KIND", help="A forest's thresholds: best, random or mixed. Chosen by default.")
    ] = None,
    feature_sampling: Annotated[
        str | None, _forest(value="split|tree", help="When a forest draws columns; split by default.")
    ] = None,
    voting: Annotated[
        str | None, _forest(value="soft|hard", help="A forest's mean of probabilities (the default), or of votes.")
    ] = None,
    learning_rate: Annotated[
        float | None, _boosting(value="X", help="The share of each tree that is added. Implies boost.")
    ] = None,
    subsample: Annotated[
        float | None, _boosting(value="FRACTION", help="The share of rows that each tree learns from.")
    ] = None,
    l2: Annotated[float | None, _boosting("--l2", value="X", help="Shrinks small leaves towards 0.")] = None,
    max_steps: Annotated[
        int | None, _additive(value="N", help="The most steps for a column. 6 gives a card to print.")
    ] = None,
    pairs: Annotated[
        int | None, _additive(value="N", help="The most pairs of columns; 10 by default, or 0 with --max-steps.")
    ] = None,
    na: Na = None,
    not_na: NotNa = None,
    case_sensitive: CaseSensitive = False,
    *,
    reading: ReadOptions,
    terminal: Terminal,
) -> None:
    """Train a tree, a forest, a booster or a scorecard, and save it.

    \b
    treecli fit data.csv -t y                     a tree that sizes itself
    treecli fit data.csv -t y --max-depth 3       a small tree, to read
    treecli fit data.csv -t y --max-steps 6       a scorecard, to print
    treecli fit data.csv -t y --model best        the most accurate model
    treecli fit data.csv -t y --group customer    tuned for new customers
    treecli fit data.csv -t y --time date         tuned for later rows
    treecli fit data.csv -t y --cost-ratio 9      a miss costs 9 false alarms
    treecli fit data.csv -t days --event left     the time to an event
    """
    given = dict(locals())
    from treecli.learn.pipeline.request import FitRequest

    request = FitRequest.of(data, test, reading, given)
    name = DEFAULT_MODEL if output is None else output
    file = _model_file(name, *data, test)
    previous = _model_file(_PREVIOUS_MODEL, *data, test).path if output is None and file.replaces_content else None

    import logging

    from treecli.analysis.summary import summarise
    from treecli.common.memory import lower_malloc_thresholds
    from treecli.learn.pipeline.fit import fit as learn
    from treecli.model.file import save_model

    lower_malloc_thresholds()
    if scheduler:
        logging.disable()  # or Dask would repeat each of our errors as a traceback
    with terminal.progress() as progress:
        fitted = learn(request, terminal.note, progress)
        save_model(fitted.model, file, jobs, previous)
    if json:
        from treecli.views.warnings import warnings

        for warning in (model_warnings := warnings(fitted.model)):
            terminal.note(warning.text)
        terminal.print_json(summarise(fitted.model, model_warnings))
        return
    from treecli.views.summary import summary_lines
    from treecli.views.text import line

    terminal.print(summary_lines(fitted.model, fitted.chosen, fitted.other_task))
    command = "show" if fitted.model.ensemble.is_readable else "importance"
    command += "" if file.path == Path(DEFAULT_MODEL) else " " + shlex.quote(name)
    kept = f", and kept the last one as {previous}" if previous else ""
    terminal.print([line(f"Wrote {name}{kept}. Next: ", (f"treecli {command}", "bold"))])


def _model_file(name: str, *inputs: str | None) -> Output:
    from treecli.model.file import check_replaceable

    if (file := output_file(name, *inputs)) is None:
        raise UsageError("A model is a binary file, so -o needs a file name.")
    check_replaceable(file)
    return file
