"""A tree for Graphviz."""

from treecli.common.messages import visible
from treecli.export.cards import cards, listing_for
from treecli.export.options import ExportOptions
from treecli.model.trained import Trained
from treecli.views.svg.marks import ink_on


def to_dot(model: Trained, options: ExportOptions) -> str:
    listing = listing_for(model, options)
    title = f', label="{_escaped(visible(options.title or ""))}", labelloc=t, fontname="Helvetica", fontsize=18'
    lines = [
        "digraph tree {",
        f"  graph [ordering=out{title * bool(options.title)}];",
        '  node [shape=box, style="filled,rounded", color="#8a94a0", fontname="Helvetica", fontsize=11];',
        '  edge [color="#8a94a0", fontname="Helvetica", fontsize=10];',
    ]
    for card in cards(listing):
        node = card.visit.node
        label = "\\n".join(map(_escaped, card.heading + card.details))
        lines.append(f'  {node} [label="{label}", fillcolor="{card.fill}", fontcolor="{ink_on(card.fill)}"];')
        if card.visit.level:
            lines.append(f'  {listing.stats.parents[node]} -> {node} [label=" {"Yes" if card.visit.yes else "No"} "];')
    return "\n".join([*lines, "}", ""])


def _escaped(text: str) -> str:
    """Graphviz reads HTML entities even in plain labels."""
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
