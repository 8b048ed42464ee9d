"""A tree as a Yes / No listing, or as rules."""

from collections.abc import Iterator

from rich.text import Text

from treecli.analysis.listing import Listing, Visit
from treecli.common.messages import counted, short_number, spell
from treecli.model.conditions import MISSING_FOOTER
from treecli.views.descriptions import title
from treecli.views.nodes import answer_text, impurity_text, mean_label, rows_text, support_text, tree_notes
from treecli.views.text import Fragment, Lines, class_style, dim, line
from treecli.views.wrapping import fits, hanging, wrap_lines

_Rule = list[tuple[str, list[Fragment]]]  # each clause's first word, and the rest


def answer(listing: Listing, node: int) -> Fragment:
    style = class_style(int(listing.answers[node])) if listing.classes else "bold cyan"
    return answer_text(listing, node), style


def show_lines(listing: Listing, details: bool = False, most_categories: int | None = None) -> Lines:
    yield from ensemble_heading(listing)
    yield from tree_lines(listing, details, most_categories)
    yield from _footer(listing)


def tree_lines(listing: Listing, details: bool = False, most_categories: int | None = None) -> Lines:
    guides: list[str] = []
    for visit in listing:
        node, branch, word = visit.node, "", ""
        if visit.level:
            del guides[visit.level - 1 :]
            branch, word = "".join(guides) + ("├─ " if visit.yes else "└─ "), "Yes: " if visit.yes else "No: "
            guides.append("│  " if visit.yes else "   ")
        later = "".join(guides) + ("│" if visit.question else "").ljust(len(word) or 2)
        head = (visit.question.text(most_categories), "bold") if visit.question else answer(listing, node)
        tail = f"({rows_text(listing, node) if visit.question else support_text(listing, node)})"
        if visit.hidden_leaves:
            tail += f"  … {visit.hidden_leaves:,} leaves under node {node}"
        if details:
            tail += _details(listing, visit)
        yield hanging([(branch, "dim"), word], (later, "dim"), [head], (tail, "dim"))


def _details(listing: Listing, visit: Visit) -> str:
    node, stats, classes = visit.node, listing.stats, listing.classes
    parts = [f"node {node}", *([] if listing.adds else [impurity_text(listing, node)])]
    if visit.question:
        parts.append(f"gain {short_number(stats.gains[node] * stats.weights[0] / stats.weights[node], 3)}")
    if classes:
        weights = zip(classes, stats.class_weights(node, len(classes)), strict=True)
        label = "weighted " * listing.model.balances_classes
        parts += [f"{label}{name}: {short_number(weight)}" for name, weight in weights if weight]
    else:
        parts.append(mean_label(listing, node))
    return f"  [{', '.join(parts)}]"


def rule_lines(listing: Listing) -> Lines:
    def lines(width: int | None) -> Iterator[Text]:
        """If any rule is too long for a line, all get a line for each condition."""
        is_stacked = width is not None and not all(fits(_on_one_line(rule), width) for rule in _rules(listing))
        for at, rule in enumerate(_rules(listing)):
            if not is_stacked:
                yield _on_one_line(rule)
                continue
            yield from [line()] if at else []
            yield from wrap_lines((hanging([(f"{word:4} ", "dim")], " " * 7, body) for word, body in rule), width)

    yield from ensemble_heading(listing)
    yield lines
    yield from _footer(listing)


def _rules(listing: Listing) -> Iterator[_Rule]:
    for node, conditions in listing.rules():
        premise: _Rule = [("and" if at else "if", [condition.text()]) for at, condition in enumerate(conditions)]
        outcome = [answer(listing, node), (f"  ({support_text(listing, node)})", "dim")]
        yield [*premise, ("then" if premise else "always", outcome)]


def _on_one_line(rule: _Rule) -> Text:
    parts: list[Fragment] = [part for word, body in rule for part in (" ", (word, "dim"), " ", *body)]
    return line(*parts[1:])


def ensemble_heading(listing: Listing) -> Lines:
    model = listing.model
    if not model.ensemble.is_single_tree:
        leaves = counted(model.ensemble.trees.leaf_count, "leaf", "leaves")
        yield line((title(model), "bold"), f", with {leaves} in all")
        role = "one step of a sum" if listing.adds else "on its own sample of the rows"
        yield dim(f"This is tree {listing.number}, {role}. {spell('tree', 'N')} shows another.")
        yield line()


def _footer(listing: Listing) -> Lines:
    has_unseen_gaps = not listing.tree.nodes["missing_seen"][listing.tree.is_split].all()
    if notes := tree_notes(listing) + [MISSING_FOOTER] * has_unseen_gaps:
        yield from [line(), *map(dim, notes)]
