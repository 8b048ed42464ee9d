"""A tree as a picture, laid out without Graphviz."""

from collections.abc import Iterator
from dataclasses import dataclass
from html import escape

from rich.cells import cell_len

from treecli.analysis.listing import Listing
from treecli.export.cards import Card, cards, listing_for
from treecli.export.options import ExportOptions
from treecli.model.model import Trained
from treecli.views.wording import title
from treecli.words import visible

_HEADING, _DETAIL = 13, 11  # font sizes
_LINE, _PADDING, _GAP, _DROP, _MARGIN = 16, 9, 14, 46, 16
_FONTS = "Helvetica, Arial, 'Liberation Sans', sans-serif"


def to_svg(model: Trained, options: ExportOptions) -> str:
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + picture(listing_for(model, options))


def picture(listing: Listing) -> str:
    by_node = {card.visit.node: card for card in cards(listing)}
    widths = {node: _width(card) for node, card in by_node.items()}
    centres = _centres(listing, by_node, widths)
    level_heights: dict[int, float] = {}
    for card in by_node.values():
        level_heights[card.visit.level] = max(level_heights.get(card.visit.level, 0), _height(card))
    tops = [float(_MARGIN)]
    for level in range(len(level_heights)):
        tops.append(tops[-1] + level_heights[level] + _DROP)
    width, height = max(centres[node] + widths[node] / 2 for node in by_node) + _MARGIN, tops[-1] - _DROP + _MARGIN

    edges, boxes = [], []
    for node, card in by_node.items():
        x, top = centres[node], tops[card.visit.level]
        boxes.append(_box(card, x, top, widths[node]))
        if card.visit.level:
            parent = int(listing.stats.parents[node])
            start = tops[card.visit.level - 1] + _height(by_node[parent])
            edges.append(_edge(centres[parent], start, x, top, bool(card.visit.yes)))
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" '
            f'viewBox="0 0 {width:.0f} {height:.0f}" font-family="{_FONTS}" font-size="{_DETAIL}" '
            'text-anchor="middle">',
            f"<title>{escape(visible(title(listing.model)))}</title>",
            '<rect width="100%" height="100%" fill="#fff"/>',
            *edges,
            *boxes,
            "</svg>\n",
        ]
    )


def _text_width(text: str) -> float:
    """In ems, on the generous side, since the reader's font is unknown."""

    def width(character: str) -> float:
        if cell_len(character) == 2 or character in "mwMW@%…":
            return 1.0
        return 0.34 if character in "iljt.,:;'| " else 0.6 if character.isascii() and not character.isupper() else 0.76

    return sum(map(width, text))


def _width(card: Card) -> float:
    heading, details = (max(map(_text_width, lines)) for lines in (card.heading, card.details))
    return max(heading * _HEADING * 1.12, details * _DETAIL * 1.03) + 2 * _PADDING


def _height(card: Card) -> float:
    return _LINE * (len(card.heading) + len(card.details)) + 1.5 * _PADDING


@dataclass
class _Outline:
    """A subtree's left and right edge at each level, from its top node's centre."""

    levels: list[tuple[float, float]]  # from the bottom up, and less the shift
    shift: float = 0

    def __iter__(self) -> Iterator[tuple[float, float]]:
        """From the top down."""
        return ((left + self.shift, right + self.shift) for left, right in reversed(self.levels))

    def put_on_top(self, left: float, right: float) -> None:
        self.levels.append((left - self.shift, right - self.shift))

    def beside(self, other: "_Outline") -> "_Outline":
        """Only the levels that both have are touched, or a deep tree would take the square of its depth."""
        shared = [(left[0], right[1]) for left, right in zip(self, other, strict=False)]
        taller = max(self, other, key=lambda outline: len(outline.levels))
        del taller.levels[-len(shared) :]
        for left, right in reversed(shared):
            taller.put_on_top(left, right)
        return taller


def _centres(listing: Listing, by_node: dict[int, Card], widths: dict[int, float]) -> dict[int, float]:
    """Bottom up, each pair of subtrees is pushed together until their outlines nearly touch at some level."""
    outlines: dict[int, _Outline] = {}
    reaches: dict[int, float] = {}
    for node in reversed(by_node):
        outline = _Outline([])
        if by_node[node].visit.question:
            yes, no = outlines.pop(node + 1), outlines.pop(listing.no_child(node))
            reaches[node] = (max(left[1] - right[0] for left, right in zip(yes, no, strict=False)) + _GAP) / 2
            yes.shift, no.shift = yes.shift - reaches[node], no.shift + reaches[node]
            outline = yes.beside(no)
        outline.put_on_top(-widths[node] / 2, widths[node] / 2)
        outlines[node] = outline
    centres = {listing.top: _MARGIN - min(left for left, _ in outlines[listing.top])}
    for node in by_node:
        if node in reaches:
            centres[node + 1], centres[listing.no_child(node)] = (
                centres[node] - reaches[node],
                centres[node] + reaches[node],
            )
    return centres


def _edge(parent_x: float, start: float, x: float, end: float, yes: bool) -> str:
    bend, turn = end - _DROP * 0.6, -7 if yes else 7
    path = f"M{parent_x:.1f} {start:.1f}V{bend:.1f}H{x - turn:.1f}q{turn} 0 {turn} 7V{end:.1f}"
    return (
        f'<path d="{path}" fill="none" stroke="#8a94a0" stroke-width="1.2"/>'
        f'<text x="{x + 6:.1f}" y="{end - 8:.1f}" text-anchor="start" fill="#46505c">{"Yes" if yes else "No"}</text>'
    )


def _box(card: Card, x: float, top: float, width: float) -> str:
    corner = 5 if card.visit.question else 14
    dashes = ' stroke-dasharray="4 3"' if card.visit.hidden_leaves else ""
    parts = [
        f'<rect x="{x - width / 2:.1f}" y="{top:.1f}" width="{width:.1f}" height="{_height(card):.1f}" rx="{corner}" '
        f'fill="{card.fill}" stroke="#8a94a0"{dashes}/>'
    ]
    for at, text in enumerate(card.heading + card.details):
        look = (
            f'font-size="{_HEADING}" font-weight="bold" fill="#14181d"' if at < len(card.heading) else 'fill="#2d343c"'
        )
        parts.append(f'<text x="{x:.1f}" y="{top + _LINE * (at + 1) + 3:.1f}" {look}>{escape(text)}</text>')
    return f"<g>{''.join(parts)}</g>"
