"""The charts of an additive model's terms: a staircase for a number, a list for categories, and a map for a pair."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from treecli.analysis.scorecard import CardTerm, Scorecard
from treecli.common.arrays import Floats
from treecli.common.messages import counted
from treecli.data.schema import Column
from treecli.io.cells.times import DAY
from treecli.kernel.common.dtypes import SplitKind
from treecli.views.descriptions import predicted_text, subject, title
from treecli.views.scorecard import CardBlock, CardText
from treecli.views.svg import marks
from treecli.views.svg.plot import IN_A_PAGE, Axis, Plot, axis_over

_MOST_LISTED, _MOST_TICKS = 16, 10
_MOST_CHARTS, _CHARTS_ACROSS, _GAP = 24, 3, 30


class TermChart(NamedTuple):
    plot: Plot
    caption: str


def term_charts(text: CardText, blocks: Sequence[CardBlock]) -> list[TermChart]:
    """All on one scale, so that a weak term looks weak."""
    card = text.card
    effects = [0.0, *(one.effect for block in blocks for one in block.lines)]
    scale = axis_over(_effect_name(card), effects)
    return [_chart(card, block, scale) for block in blocks]


def _effect_name(card: Scorecard) -> str:
    if card.adds_to is not None:
        return f"effect on the log-odds of {card.adds_to}"
    if card.model.scale == "log":
        return f"effect on the logarithm of {predicted_text(card.model)}"
    return f"effect on {card.model.schema.target.name}"


def _chart(card: Scorecard, block: CardBlock, scale: Axis) -> TermChart:
    term = block.terms[0]
    columns = [card.model.schema.features[at] for at in term.features]
    if len(columns) == 2:
        return _map(block, columns, scale)
    edges = _edges(term, term.features[0])
    if len(edges) < 2 or term.word is not None:
        return _list(block, scale)
    return _staircase(block, columns[0], edges, scale)


def _edges(term: CardTerm, feature: int) -> Floats:
    nodes = term.tree.nodes
    return np.unique(nodes["threshold"][(nodes["kind"] == SplitKind.THRESHOLD) & (nodes["feature"] == feature)])


def _staircase(block: CardBlock, column: Column, edges: Floats, scale: Axis) -> TermChart:
    *ranges, missing = block.lines
    pad = (edges[-1] / 2 - edges[0] / 2) / min(len(edges) - 1, 10) * 2
    ends = [edges[0] - pad, *edges, edges[-1] + pad]
    ticks = [tick for tick in axis_over("", ends).ticks if ends[0] <= tick[0] <= ends[-1]]
    if column.kind != "numeric" or len(edges) < _MOST_TICKS or not ticks:
        ticks = [(edge, _edge_text(column, edge, edges)) for edge in edges.tolist()]
    plot = Plot(block.name, Axis(column.name, ends[0], ends[-1], ticks), scale)
    plot.guide([(ends[0], 0), (ends[-1], 0)])
    plot.line([(end, one.effect) for one, both in zip(ranges, pairwise(ends), strict=False) for end in both])
    if not missing.rows:
        return TermChart(plot, "")
    plot.line([(ends[0], missing.effect), (ends[-1], missing.effect)], marks.ORANGE, 1.5, "2 4")
    return TermChart(plot, "The dotted line is for missing values.")


def _edge_text(column: Column, edge: float, edges: Floats) -> str:
    return column.text(edge)[: 10 if column.kind == "date" and edges[-1] - edges[0] > 5 * DAY else None]


def _list(block: CardBlock, scale: Axis) -> TermChart:
    has_words = block.terms[0].word is not None  # then a line for each comes last
    lines = block.lines[-len(block.terms) :] if has_words else [one for one in block.lines if one.rows]
    caption = f"The {_MOST_LISTED} largest of {len(lines):,}." * (len(lines) > _MOST_LISTED)
    if caption:
        lines = sorted(sorted(lines, key=lambda one: -abs(one.effect))[:_MOST_LISTED], key=lambda one: -one.effect)
    along = Axis("", 0.5 - len(lines), 0.5, [(-at, one.labels[0]) for at, one in enumerate(lines)])
    plot = Plot(block.name, scale, along, size=(IN_A_PAGE[0], 130))
    plot.guide([(0, along.low), (0, along.high)])
    for at, one in enumerate(lines):
        plot.line([(0, -at), (one.effect, -at)], marks.ramp(0.3), 4)
    plot.dots([(one.effect, -at) for at, one in enumerate(lines)], radius=5)
    return TermChart(plot, caption)


def _map(block: CardBlock, columns: list[Column], scale: Axis) -> TermChart:
    """Every range is drawn equally wide. A category's names need room, so they go down the side."""
    term = block.terms[0]
    sides = sorted(zip(term.features, columns, strict=True), key=lambda side: side[1].kind == "categorical")
    (across, x), (up, y) = (_cells(term, feature, column) for feature, column in sides)
    places = np.zeros(max(term.features) + 1, np.intp)
    places[sides[1][0]] = 1
    leaves = term.tree.renumbered(places).find_leaves(np.array([across.repeat(len(up)), np.tile(up, len(across))]))
    effects = term.tree.leaves.output(0)[leaves].reshape(len(across), len(up))
    plot, largest = Plot(block.name, x, y), abs(effects).max() or 1
    for (left, bottom), effect in np.ndenumerate(effects):
        plot.cell(left, bottom, marks.diverging(effect / largest))
    return TermChart(plot, f"Orange raises and blue lowers; the deepest is an {scale.name} of {largest:,.4g}.")


def _cells(term: CardTerm, feature: int, column: Column) -> tuple[Floats, Axis]:
    """A value from each range or group that the pair tells apart, and an axis on which each is 1 wide."""
    if column.kind == "categorical":
        tree, groups = term.tree, dict[tuple[int, ...], list[int]]()
        owners, categories = tree.listed_categories(np.flatnonzero(tree.is_split & (tree.nodes["feature"] == feature)))
        for category in np.unique(categories).tolist():
            groups.setdefault(tuple(owners[categories == category]), []).append(category)
        values = np.array([group[0] for group in groups.values()], np.float64)
        names = (", ".join(column.text(one) for one in group) for group in groups.values())
        ticks = [(at + 0.5, name) for at, name in enumerate(names)]
    else:
        values = np.append(edges := _edges(term, feature), np.inf)
        ticks = [(at + 1.0, _edge_text(column, edge, edges)) for at, edge in enumerate(edges.tolist())]
    return values, Axis(column.name, 0, len(values), ticks[:: len(ticks) // (2 * _MOST_TICKS) + 1] or [(0.5, "any")])


def terms_picture(card: Scorecard, heading: str | None) -> str:
    """The strongest terms' charts side by side."""
    text = CardText(card)
    blocks = text.blocks()
    shown = blocks[:_MOST_CHARTS]
    across, room = min(max(len(shown), 2), _CHARTS_ACROSS), IN_A_PAGE[0] + _GAP
    width = across * room - _GAP + 2 * marks.MARGIN
    caption = f"An additive model, from {counted(card.model.report.rows, 'row')}. A row's effects add up."
    caption += f" These are the strongest {len(shown)} of {len(blocks):,} charts." * (len(shown) < len(blocks))
    parts, top = marks.heading(heading or subject(card.model), caption, width)
    bottoms = [top] * across
    for block, (plot, remark) in zip(shown, term_charts(text, shown), strict=True):
        at = bottoms.index(min(bottoms))
        left, y = marks.MARGIN + at * room, bottoms[at] + _GAP
        parts.append(marks.text(marks.shortened(block.name, room * 0.7), left, y, size=15, fill=marks.INK, bold=True))
        parts.append(marks.tag("g", plot.svg(), transform=f"translate({left:.0f} {y + 6:.0f})"))
        y += plot.height + 6
        for words in marks.wrapped(remark, IN_A_PAGE[0]) if remark else ():
            parts.append(marks.text(words, left, y := y + 17))
        bottoms[at] = y
    return marks.as_file(marks.picture(title(card.model), width, max(bottoms) + marks.MARGIN, parts))
