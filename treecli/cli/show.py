"""The command `treecli show`: its flags, and choosing the views to print."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated, Any

from treecli.cli.shared import (
    DEFAULT_MODEL,
    BaseOdds,
    BasePoints,
    CostRatio,
    Csv,
    Json,
    OptionalModelFile,
    Points,
    PointsToDouble,
    Positive,
    Raw,
    Threshold,
    WithinOne,
    one_format,
    open_model,
    option,
)
from treecli.cli.terminal import Terminal
from treecli.common.messages import UsageError
from treecli.common.option_checks import sort_options
from treecli.io.options import ReadOptions

if TYPE_CHECKING:
    from treecli.analysis.scorecard import Scorecard
    from treecli.analysis.show import ShowResult
    from treecli.model.trees.node_stats import NodeStats
    from treecli.views.text import Lines


def show(
    model_file: OptionalModelFile = DEFAULT_MODEL,
    depth: Annotated[int | None, option(value="N", help="Show this many levels of questions.")] = None,
    node: Annotated[int, option(value="ID", help="Start at this node.")] = 0,
    tree: Annotated[int | None, option(value="N", help="Which tree of several, from 1.")] = None,
    details: Annotated[bool, option("--details", help="Add node ids, impurity, gain and class counts.")] = False,
    rules: Annotated[bool, option("--rules", help="An if-then rule for each leaf.")] = False,
    collapse: Annotated[bool, option("--collapse", help="Show a subtree of one class as one leaf.")] = False,
    pruning: Annotated[bool, option("--pruning", help="Size against cross-validated loss.")] = False,
    segments: Annotated[bool, option("--segments", help="The leaves as a table, highest rate or mean first.")] = False,
    competitors: Annotated[
        bool, option("--competitors", help="The best questions at --node on other columns too. Needs --data.")
    ] = False,
    data: Annotated[str | None, option(value="FILE", help="Labelled rows for --segments or --competitors.")] = None,
    csv: Csv = False,
    raw: Raw = False,
    json: Json = False,
    within: WithinOne = None,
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
    """Print a tree as a Yes / No listing, or a scorecard as tables.

    \b
    treecli show
    treecli show model.joblib --depth 2 --details
    treecli show model.joblib --rules --collapse
    treecli show model.joblib --segments --data test.csv
    treecli show model.joblib --points --csv
    """
    from treecli.analysis import show as analysis
    from treecli.views.text import line

    tree = 1 if details and tree is None else tree  # details are those of a tree's nodes
    (options,) = sort_options(locals(), analysis.ShowOptions)
    one_format(csv=csv, json=json)
    model = open_model(model_file)
    if card := analysis.scorecard_for(model, data, options):
        _print_card(card, terminal, json, csv, raw)
        return
    if csv and (competitors or not segments):
        raise UsageError("--csv goes with --segments alone, or with an additive model's card.")
    found = analysis.show(model, data, options, reading, _stumps, terminal.note)
    if json:
        terminal.print_json(found.shown())
    elif csv:
        from treecli.cli.csv_out import print_records
        from treecli.common.json_values import to_json_value
        from treecli.views.warnings import seen_remarks

        for remark in seen_remarks(found.listing.model, found.seen):
            terminal.note(remark)
        print_records(terminal, to_json_value(found.segments), raw)
    else:
        if found.seen:
            from treecli.views.scores import seen_lines

            terminal.print(seen_lines(found.listing.model, found.seen))
        has_tables = pruning or rules or segments or competitors
        for at, lines in enumerate(
            _tables(found, data, terminal) if has_tables else [_listing(found, details, terminal)]
        ):
            terminal.print([line()] if at else [])
            terminal.print(lines)


def _print_card(card: "Scorecard", terminal: Terminal, json: bool, csv: bool, raw: bool) -> None:
    if json:
        terminal.print_json(card.document())
    elif csv:
        from treecli.cli.csv_out import print_records

        print_records(terminal, card.records(), raw)
    else:
        from treecli.views.scorecard import scorecard_lines

        terminal.print(scorecard_lines(card))


def _stumps(*given: Any) -> Iterable["NodeStats"]:
    from treecli.learn.tree.stumps import stumps  # the learners would slow the start of a plain listing

    return stumps(*given)


def _tables(found: "ShowResult", data: str | None, terminal: Terminal) -> Iterator["Lines"]:
    from treecli.views.descriptions import rows_named
    from treecli.views.pruning import pruning_lines
    from treecli.views.segments import competitor_lines, segment_lines
    from treecli.views.tree import rule_lines

    listing = found.listing
    if found.options.pruning:
        yield pruning_lines(listing.model)
    if found.options.rules:
        yield rule_lines(listing)
    if found.segments is not None:
        is_brief = terminal.interactive and listing.depth is None
        yield segment_lines(listing, found.segments, data and rows_named(data), is_brief)
    if found.competitors is not None:
        yield competitor_lines(listing, found.competitors)


def _listing(found: "ShowResult", details: bool, terminal: Terminal) -> "Lines":
    from treecli.views.text import dim
    from treecli.views.tree import show_lines

    listing = found.listing
    if not terminal.interactive or listing.depth is not None:
        yield from show_lines(listing, details)
        return
    fitted = listing.fitted_to(max(terminal.height - 6, 15))
    yield from show_lines(fitted, details, None if details else 8)
    if fitted is not listing:
        yield dim(f"Cut to depth {fitted.depth}. See more with --depth N or --node ID, or all through a pipe.")
