"""The page's tree: a picture of its strongest questions, and all of it to fold and unfold."""

from collections.abc import Iterator

from treecli.analysis.listing import Listing
from treecli.export.cards import Painter
from treecli.export.page.markup import filled, section, text
from treecli.export.svg import tree_picture
from treecli.model.conditions import MISSING_FOOTER
from treecli.views.nodes import answer_text, support_text, tree_notes

_MOST_NODES = 20_000
_DEEPEST = 400  # browsers flatten elements that are nested over 512 deep
_OPEN_NODES = 40
_BUTTON = (
    '<button type="button" onclick="document.querySelectorAll(\'.tree details\').forEach(node => node.open = {})">'
    "{}</button>"
)


def tree_section(whole: Listing, pictured: Listing) -> str:
    if whole.depth is None or whole.depth > _DEEPEST:
        whole.depth = _DEEPEST
    ensemble = whole.model.ensemble
    cut = ["The picture has the strongest questions, and a dashed leaf stands for more."] * pictured.is_cut
    return section(
        "The tree" if ensemble.is_single_tree else f"Tree {whole.number} of {len(ensemble.trees):,}",
        f'<div class="picture scrolls">{tree_picture(pictured)}</div>',
        f'<p class="buttons">{_BUTTON.format("true", "Expand all")} {_BUTTON.format("false", "Collapse all")}</p>',
        '<div class="tree scrolls">',
        *_nodes(whole.fitted_to(_MOST_NODES)),
        "</div>",
        caption=" ".join([*cut, *tree_notes(whole), MISSING_FOOTER]),
        wide=True,
    )


def _nodes(listing: Listing) -> Iterator[str]:
    painter, open_levels, unclosed = Painter(listing), listing.fitted_to(_OPEN_NODES).depth or 0, 0
    for visit in listing:
        node = visit.node
        closing, unclosed = "</details>" * (unclosed - visit.level), visit.level + bool(visit.question)
        side = "" if visit.yes is None else f"<i>{'Yes' if visit.yes else 'No'}</i> "
        answer = f"<mark {filled(painter.fill(node))}>{text(answer_text(listing, node))}</mark>"
        hidden = f", {visit.hidden_leaves:,} leaves not shown" if visit.hidden_leaves else ""
        support = f"<small>{text(support_text(listing, node, named=bool(visit.question)))}{hidden}</small>"
        if visit.question:
            opening = "<details open>" if visit.level < open_levels else "<details>"
            question = text(visit.question.in_words())
            yield f"{closing}{opening}<summary>{side}<b>{question}</b> {answer} {support}</summary>"
        else:
            yield f'{closing}<div class="leaf">{side}{answer} {support}</div>'
    yield "</details>" * unclosed
