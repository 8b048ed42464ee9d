"""treecli show"""

from typing import Annotated

from treecli.cli.shared import DEFAULT_MODEL, Json, OptionalModelFile, at_least, open_model, option
from treecli.cli.terminal import Terminal
from treecli.errors import TreecliError


def show(
    model_file: OptionalModelFile = DEFAULT_MODEL,
    depth: Annotated[int | None, option(value="N", help="Show this many levels of questions.")] = None,
    node: Annotated[int, option(value="ID", help="Start at this node.")] = 0,
    tree: Annotated[int, option(value="N", help="Which tree of a forest, from 1.")] = 1,
    details: Annotated[bool, option("--details", help="Add node ids, impurity, gain and class counts.")] = False,
    rules: Annotated[bool, option("--rules", help="One if-then line for each leaf.")] = False,
    collapse: Annotated[bool, option("--collapse", help="Show a subtree of one class as one leaf.")] = False,
    pruning: Annotated[bool, option("--pruning", help="Size against cross-validated loss.")] = False,
    json: Json = False,
    *,
    terminal: Terminal,
) -> None:
    """Print a tree as a Yes / No listing.

    \b
    treecli show
    treecli show model.joblib --depth 2 --details
    treecli show model.joblib --rules --collapse
    """
    from treecli.analysis.listing import Listing
    from treecli.views.text import dim
    from treecli.views.tree import rule_lines, show_lines

    at_least(0, "--depth", depth)
    model = open_model(model_file)
    if pruning and not model.report.pruning:
        raise TreecliError(f"{model_file} was not pruned by cross-validation. A tree fitted with --prune is.")
    listing = Listing(model, tree, node, depth, collapse)
    if json:
        from treecli.analysis.nodes import shown

        terminal.print_json(shown(listing, rules, pruning))
    elif pruning:
        from treecli.views.pruning import pruning_lines

        terminal.print(pruning_lines(model))
    elif rules:
        terminal.print(rule_lines(listing))
    elif terminal.interactive and depth is None:
        fitted = listing.fitted_to(max(terminal.height - 6, 15))
        terminal.print(show_lines(fitted, details, None if details else 8))
        if fitted is not listing:
            terminal.print(
                [dim(f"Cut to depth {fitted.depth}. See more with --depth N or --node ID, or all through a pipe.")]
            )
    else:
        terminal.print(show_lines(listing, details))
