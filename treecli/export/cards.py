"""What a picture of a tree shows for each node, and in which colour."""

import colorsys
import re
from dataclasses import dataclass

from rich.cells import cell_len, chop_cells

from treecli.analysis.listing import Listing, Visit
from treecli.export.options import ExportOptions
from treecli.model.model import Trained
from treecli.views.nodes import answer_text, impurity_text, support_text
from treecli.words import percent, visible

Colour = tuple[float, ...]

# Okabe and Ito's colours, which stay apart for colour-blind readers
_FIRST_COLOURS: list[Colour] = [
    (230, 159, 0),
    (86, 180, 233),
    (0, 158, 115),
    (204, 121, 167),
    (240, 228, 66),
    (213, 94, 0),
    (0, 114, 178),
]
LOW, HIGH = (86, 180, 233), (230, 159, 0)
_LINE_CELLS = 26
_MOST_CATEGORIES = 8


@dataclass(frozen=True)
class Card:
    visit: Visit
    heading: list[str]  # the question, or the answer
    details: list[str]
    fill: str


def listing_for(model: Trained, options: ExportOptions) -> Listing:
    return Listing(model, 1 if options.tree is None else options.tree, depth=options.depth)


def class_colour(index: int) -> Colour:
    if index < len(_FIRST_COLOURS):
        return _FIRST_COLOURS[index]
    return tuple(255 * channel for channel in colorsys.hls_to_rgb(index * 0.381966 % 1, 0.5, 0.6))


def tint(colour: Colour, strength: float = 1) -> str:
    """Never so dark that black text on it is hard to read."""
    return "#" + "".join(f"{round(255 + (channel - 255) * (0.06 + 0.6 * strength)):02x}" for channel in colour)


class Painter:
    """By class, stronger the purer; or by value, from blue below the mean to orange above it."""

    def __init__(self, listing: Listing) -> None:
        self._stats, self._classes = listing.stats, len(listing.model.schema.classes)
        shown = self._stats.predictions[[visit.node for visit in listing]]
        self.lowest, self.highest = float(shown.min()), float(shown.max())

    def fill(self, node: int) -> str:
        prediction = self._stats.predictions[node]
        if self._classes:
            chance = 1 / max(self._classes, 2)
            return tint(class_colour(int(prediction)), max(self._stats.confidences[node] - chance, 0) / (1 - chance))
        mean = self._stats.predictions[0]
        colour, end = (HIGH, self.highest) if prediction > mean else (LOW, self.lowest)
        return tint(colour, (prediction - mean) / (end - mean) if end != mean else 0)


def cards(listing: Listing) -> list[Card]:
    painter, found = Painter(listing), []
    for visit in listing:
        node, answer = visit.node, answer_text(listing, visit.node)
        details = [f"{support_text(listing, node, False)}, {impurity_text(listing, node)}"]
        if listing.model.schema.classes:
            share = percent(listing.stats.confidences[node])
            details.append(f"{share} {answer}" if visit.question else f"{share} of them")
        elif visit.question:
            details.append(f"mean {answer}")
        if visit.hidden_leaves:
            details.append(f"… {visit.hidden_leaves:,} leaves below")
        heading = visit.question.text(_MOST_CATEGORIES) if visit.question else answer
        lines = [part for detail in details for part in _wrapped(detail, 2 * _LINE_CELLS - 14)]
        found.append(Card(visit, _wrapped(heading, _LINE_CELLS), lines, painter.fill(node)))
    return found


def _wrapped(text: str, cells: int) -> list[str]:
    lines = [""]
    for word in re.findall(r"(?:<= |\bin |\bor )?[^ ]+", visible(text)):
        for piece in chop_cells(word, cells + 10):
            if lines[-1] and cell_len(f"{lines[-1]} {piece}") > cells:
                lines.append("")
            lines[-1] = f"{lines[-1]} {piece}".lstrip(" ")
    return lines
