"""A tree as a Yes / No listing, or as rules."""

from treecli.analysis.listing import Listing, Visit
from treecli.model.conditions import MISSING_FOOTER
from treecli.options import spell
from treecli.views.nodes import answer_text, impurity_text, support_text
from treecli.views.text import Lines, Part, class_style, dim, line
from treecli.views.wording import title
from treecli.words import counted, short_number


def answer(listing: Listing, node: int) -> Part:
    style = class_style(int(listing.stats.predictions[node])) if listing.model.schema.classes else "bold cyan"
    return answer_text(listing, node), style


def show_lines(listing: Listing, details: bool = False, most_categories: int | None = None) -> Lines:
    yield from _heading(listing)
    yield from tree_lines(listing, details, most_categories)
    yield from _footer(listing)


def tree_lines(listing: Listing, details: bool = False, most_categories: int | None = None) -> Lines:
    guides: list[str] = []
    for visit in listing:
        branch: list[Part] = []
        if visit.level:
            del guides[visit.level - 1 :]
            branch = [("".join(guides) + ("├─ " if visit.yes else "└─ "), "dim"), "Yes: " if visit.yes else "No: "]
            guides.append("│  " if visit.yes else "   ")
        head = (visit.question.text(most_categories), "bold") if visit.question else answer(listing, visit.node)
        tail = f"  ({support_text(listing, visit.node, not visit.question)})"
        if visit.hidden_leaves:
            tail += f"  … {visit.hidden_leaves:,} leaves under node {visit.node}"
        yield line(*branch, head, (tail + (_details(listing, visit) if details else ""), "dim"))


def _details(listing: Listing, visit: Visit) -> str:
    node, stats, classes = visit.node, listing.stats, listing.model.schema.classes
    parts = [f"node {node}", impurity_text(listing, node)]
    if visit.question:
        parts.append(f"gain {short_number(stats.gains[node] * stats.weights[0] / stats.weights[node], 3)}")
    if classes:
        weights = zip(classes, stats.class_weights(node, len(classes)), strict=True)
        parts += [f"{name}: {short_number(weight)}" for name, weight in weights if weight]
    else:
        parts.append(f"mean {answer_text(listing, node)}")
    return f"  [{', '.join(parts)}]"


def rule_lines(listing: Listing) -> Lines:
    yield from _heading(listing)
    for node, conditions in listing.rules():
        premise: list[Part] = []
        for condition in conditions:
            premise += [(" and " if premise else "if ", "dim"), condition.text()]
        yield line(
            *premise,
            (" then " if premise else "always ", "dim"),
            answer(listing, node),
            dim(f"  ({support_text(listing, node)})"),
        )
    yield from _footer(listing)


def _heading(listing: Listing) -> Lines:
    model = listing.model
    if not model.ensemble.is_single_tree:
        leaves = counted(model.ensemble.trees.leaf_count, "leaf", "leaves")
        yield line((title(model), "bold"), f", with {leaves} in all")
        yield dim(f"This is tree {listing.number}, on its own sample of the rows. {spell('tree', 'N')} shows another.")
        yield line()


def _footer(listing: Listing) -> Lines:
    if not listing.tree.nodes["missing_seen"][listing.tree.is_split].all():
        yield line()
        yield dim(MISSING_FOOTER)
