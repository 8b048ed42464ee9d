"""A tree as a picture, laid out without Graphviz."""

from treecli.analysis.listing import Listing
from treecli.common.messages import counted
from treecli.export.cards import DETAIL_SIZE, HEADING_SIZE, USUAL_WIDTH, Card, Painter, cards, listing_for
from treecli.export.options import ExportOptions
from treecli.export.tree_layout import centres_of
from treecli.model.trained import Trained
from treecli.tasks import task_of
from treecli.views.descriptions import subject, title
from treecli.views.nodes import figure_text, tree_notes, value_text
from treecli.views.svg import marks
from treecli.views.svg.marks import MARGIN, RULE, tag, text, text_width

_LINE, _PADDING, _DROP = 17, 7, 28
_LEAST_WIDTH = 560
_OTHER_WIDTHS = (190, 160, 130, 100, 300, 450)  # of a card's text
_MOST_NODES_TO_FIT = 200
_SLIDE = 1280, 620  # less a title
_STEPS, _STEP_WIDTH = 12, 12  # of the legend


class _Drawing:
    def __init__(self, listing: Listing, text_room: float) -> None:
        self._listing, self.cards = listing, {card.visit.node: card for card in cards(listing, text_room)}
        self._widths = {node: _width(card) for node, card in self.cards.items()}
        splits = {node for node, card in self.cards.items() if card.visit.question}
        self._centres = centres_of(listing, self._widths, splits)
        heights: dict[int, float] = {}
        for card in self.cards.values():
            heights[card.visit.level] = max(heights.get(card.visit.level, 0), _height(card))
        self._tops = [0.0]
        for level in range(len(heights)):
            self._tops.append(self._tops[-1] + heights[level] + _DROP)
        self.width = max(self._centres[node] + width / 2 for node, width in self._widths.items())
        self.height = self._tops[-1] - _DROP

    @property
    def scale(self) -> float:
        """How large it can be on a slide. Past 1 there is nothing to gain."""
        return min(_SLIDE[0] / self.width, _SLIDE[1] / self.height, 1)

    def parts(self, left: float, top: float) -> list[str]:
        edges, boxes = [], []
        for node, card in self.cards.items():
            x, y = left + self._centres[node], top + self._tops[card.visit.level]
            boxes.append(_box(card, x, y, self._widths[node]))
            if card.visit.level:
                parent = int(self._listing.stats.parents[node])
                start = top + self._tops[card.visit.level - 1] + _height(self.cards[parent])
                edges.append(_edge(left + self._centres[parent], start, x, y, bool(card.visit.yes)))
        return edges + boxes


def to_svg(model: Trained, options: ExportOptions) -> str:
    return marks.as_file(tree_picture(listing_for(model, options), options.title or subject(model)))


def tree_picture(listing: Listing, heading: str | None = None) -> str:
    model, drawing = listing.model, _Drawing(listing, USUAL_WIDTH)
    if drawing.scale < 1 and len(drawing.cards) <= _MOST_NODES_TO_FIT:
        # A wide tree needs narrow cards, and a deep one flat cards.
        drawing = max(drawing, *(_Drawing(listing, width) for width in _OTHER_WIDTHS), key=lambda one: one.scale)
    width = max(drawing.width + 2 * MARGIN, _LEAST_WIDTH)
    parts, top = marks.heading(heading, _caption(listing), width) if heading else ([], 0)
    legend, legend_height = _legend(listing, top + 6, width)
    top += legend_height + 18
    parts += [*legend, *drawing.parts((width - drawing.width) / 2, top)]
    return marks.picture(title(model), width, top + drawing.height + MARGIN, parts)


def _caption(listing: Listing) -> str:
    model, ensemble = listing.model, listing.model.ensemble
    which = (
        "A decision tree"
        if ensemble.is_single_tree
        else f"Tree {listing.number} of {ensemble.noun} of {len(ensemble.trees):,}"
    )
    return " ".join([f"{which}, from {counted(model.report.rows, 'row')}.", *tree_notes(listing)])


def _legend(listing: Listing, top: float, width: float) -> tuple[list[str], float]:
    model, painter = listing.model, Painter(listing)
    if painter.by_class:
        keys = [(model.schema.classes[at], marks.class_colour(at, 0.7)) for at in painter.classes]
        return marks.swatches([*keys, ("paler is more mixed", marks.GRID)], MARGIN, top, width - MARGIN)
    name = task_of(model.schema).wording.figure_name(model, listing.positive)
    name, as_text = ("Adds", value_text) if listing.adds else (name[0].upper() + name[1:], figure_text)
    low, high = (as_text(listing, end) for end in (painter.lowest, painter.highest))
    name = marks.shortened(name, width - 2 * MARGIN - _STEPS * _STEP_WIDTH - text_width(low + high) - 40)
    start = MARGIN + text_width(f"{name}:  {low}") + 10
    steps = [
        tag(
            "rect",
            x=start + at * _STEP_WIDTH,
            y=top,
            width=_STEP_WIDTH + 0.5,
            height=14,
            fill=marks.ramp(at / (_STEPS - 1)),
        )
        for at in range(_STEPS)
    ]
    ends = text(low, start - 6, top + 12, "end"), text(high, start + _STEPS * _STEP_WIDTH + 6, top + 12)
    return [text(f"{name}:", MARGIN, top + 12), *steps, *ends], 20


def _width(card: Card) -> float:
    widths = [text_width(line, HEADING_SIZE, bold=True) for line in card.heading]
    return max(*widths, *(text_width(line, DETAIL_SIZE) for line in card.details)) + 2 * _PADDING


def _height(card: Card) -> float:
    return _LINE * (len(card.heading) + len(card.details)) + 1.5 * _PADDING


def _edge(parent_x: float, start: float, x: float, end: float, yes: bool) -> str:
    bend, turn = end - _DROP * 0.72, -6 if yes else 6
    path = f"M{parent_x:.1f} {start:.1f}V{bend:.1f}H{x - turn:.1f}q{turn} 0 {turn} 6V{end:.1f}"
    word = text("Yes", x - 5, end - 5, "end") if yes else text("No", x + 5, end - 5)
    return tag("path", d=path, fill="none", stroke=RULE, stroke_width=1.2) + word


def _box(card: Card, x: float, top: float, width: float) -> str:
    corner, dashes = 4 if card.visit.question else 10, "4 3" if card.visit.hidden_leaves else None
    ink, left, height = marks.ink_on(card.fill), x - width / 2, _height(card)
    parts = [
        tag(
            "rect",
            x=left,
            y=top,
            width=width,
            height=height,
            rx=corner,
            fill=card.fill,
            stroke=RULE,
            stroke_dasharray=dashes,
        )
    ]
    for at, words in enumerate(card.heading + card.details):
        y = top + _LINE * (at + 1) + 1
        if at < len(card.heading):
            parts.append(text(words, x, y, "middle", HEADING_SIZE, ink, bold=True))
        else:
            parts.append(text(words, x, y, "middle", DETAIL_SIZE, marks.MUTED if card.visit.question else ink))
    return tag("g", "".join(parts))
