"""What a picture of a tree shows for each node, and in which colour."""

from collections.abc import Sequence
from dataclasses import dataclass

from treecli.analysis.listing import Listing, Visit
from treecli.analysis.scorecard import Scorecard
from treecli.export.options import ExportOptions
from treecli.model.trained import Trained
from treecli.views.nodes import answer_text, mean_label, number_support, rows_text, share_text
from treecli.views.svg.marks import class_colour, ramp, text_width, wrapped

HEADING_SIZE, DETAIL_SIZE = 15, 13
USUAL_WIDTH = 230
_MOST_CATEGORIES = 4
_MOST_LINES = 3


@dataclass(frozen=True)
class Card:
    visit: Visit
    heading: list[str]  # the question, or the answer
    details: list[str]
    fill: str


def listing_for(model: Trained, options: ExportOptions) -> Listing:
    return Listing(model, 1 if options.tree is None else options.tree, depth=options.depth)


def card_to_draw(model: Trained, options: ExportOptions) -> Scorecard | None:
    """An additive model is drawn whole, unless the options ask for one term as a tree."""
    is_whole = model.ensemble.is_additive and options.tree is None and options.depth is None
    return Scorecard(model, options.points_scale) if is_whole or options.points_scale else None


class Painter:
    """Colours nodes: deeper for a higher mean or positive rate; or else by class, and deeper the purer."""

    def __init__(self, listing: Listing, figures: Sequence[float] = ()) -> None:
        """The colours span these figures, or by default the listing's own."""
        self._listing, classes = listing, listing.classes
        self.by_class = bool(classes) and listing.model.decision.positive is None
        ends = [visit.node for visit in listing if not visit.question]
        self.classes = sorted(set(listing.answers[ends].tolist())) if self.by_class else []
        figures = figures or listing.figures[ends].tolist()
        self.lowest, self.highest = 0 if classes else min(figures), max(figures)

    def fill(self, node: int, figure: float | None = None) -> str:
        """A node's colour, by its own figure or by one counted on other rows."""
        figure = float(self._listing.figures[node]) if figure is None else figure
        if self.by_class:
            return class_colour(int(self._listing.answers[node]), 0.1 + 0.6 * figure**2)
        return ramp((figure - self.lowest) / ((self.highest - self.lowest) or 1))


def cards(listing: Listing, width: float = USUAL_WIDTH) -> list[Card]:
    """Each node's card, wrapped to about this width. Only the leaves are coloured, so that they stand out."""
    painter, found = Painter(listing), []
    for visit in listing:
        node, answer = visit.node, answer_text(listing, visit.node)
        details = [
            share_text(listing, node) if listing.classes else mean_label(listing, node),
            rows_text(listing, node),
        ]
        if visit.question:
            details = [", ".join(details)]
        elif not listing.classes:
            details = number_support(listing, node)
        if visit.hidden_leaves:
            details.append(f"… {visit.hidden_leaves:,} leaves")
        heading = visit.question.in_words(_MOST_CATEGORIES) if visit.question else answer
        lines = [part for detail in details for part in wrapped(detail, width + 20, DETAIL_SIZE)]
        fill = "#ffffff" if visit.question else painter.fill(node)
        room = max(width, min(text_width(heading, HEADING_SIZE, bold=True) / _MOST_LINES + 40, 2 * width))
        found.append(Card(visit, wrapped(heading, room, HEADING_SIZE, bold=True), lines, fill))
    return found
