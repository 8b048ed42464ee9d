"""The page's additive model: a chart for each term, with its table."""

from treecli.analysis.scorecard import Scorecard
from treecli.common.messages import counted
from treecli.export.page.markup import section, table, text
from treecli.views.scorecard import CardBlock, CardText
from treecli.views.svg.terms import term_charts

_OPEN_LINES = 12


def scorecard_section(card: Scorecard) -> str:
    words = CardText(card)
    blocks = words.blocks()
    figures = (
        f'<figure><h3>{text(block.name)}</h3>{plot.svg()}<p class="caption">{text(caption)}</p>'
        f"{_steps(block, words.heading)}</figure>"
        for block, (plot, caption) in zip(blocks, term_charts(words, blocks), strict=True)
    )
    opening = " ".join([*words.instructions(), *[f"The base is {words.start}."] * bool(words.start)])
    return section("The whole model", f"<p>{text(opening)}</p>", '<div class="effects">', *figures, "</div>", wide=True)


def _steps(block: CardBlock, heading: str) -> str:
    cells = ([*one.labels, f"{one.rows:,}", one.figure] for one in block.lines)
    rows = ("".join(f"<td>{text(cell)}</td>" for cell in row) for row in cells)
    steps = table("steps", [*block.columns, "rows", heading], rows)
    if len(block.lines) <= _OPEN_LINES:
        return steps
    return f"<details><summary>Its {counted(len(block.lines), 'step')}</summary>{steps}</details>"
