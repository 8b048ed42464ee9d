"""An additive model as a card that a person can add up, in words that the terminal and the page both use."""

import math
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from treecli.analysis.scorecard import CardTerm, Scorecard
from treecli.common.messages import either, exact_number
from treecli.tasks import task_of
from treecli.tasks.classification_wording import positive_text
from treecli.views.descriptions import points_meaning, predicted_text, title
from treecli.views.text import Lines, dim, headings, line, signed_bar
from treecli.views.wrapping import Cell, aligned

_BAR_SIDE = 8
_LEAST_SHARE = 0.01  # of the rows, for a step to set the length of the bars
_MOST_UNUSED = 12


class CardLine(NamedTuple):
    labels: list[str]  # one for each column
    rows: int
    effect: float
    figure: str  # its points if the card has them, and otherwise its effect in full


class CardBlock(NamedTuple):
    """The lines for one column or pair. All the words of a text are one block."""

    columns: tuple[str, ...]
    terms: list[CardTerm]
    lines: list[CardLine]

    @property
    def name(self) -> str:
        return " × ".join(self.columns)


class CardText:
    def __init__(self, card: Scorecard) -> None:
        self.card = card
        figures = [card.base, *(step.effect for term in card.terms for step in term.steps)]
        self._decimals = max(0, *(-int(Decimal(exact_number(one)).as_tuple().exponent) for one in figures))
        self.heading = "points" if card.points else "effect"

    def _figure(self, effect: float, points: int | None) -> str:
        return f"{effect or 0.0:{'+' if effect else ''},.{self._decimals}f}" if points is None else str(points)

    @property
    def start(self) -> str | None:
        """What every row gets. Points are shared out among the columns, so they mostly need none."""
        card = self.card
        return None if card.base_points == 0 and card.terms else self._figure(card.base, card.base_points).lstrip("+")

    def blocks(self) -> list[CardBlock]:
        grouped: dict[tuple[tuple[str, ...], bool], list[CardTerm]] = {}
        for term in self.card.terms:
            grouped.setdefault((tuple(self.card.names(term)), term.word is not None), []).append(term)
        return [
            CardBlock(columns, terms, list(self._word_lines(terms) if has_words else self._step_lines(terms)))
            for (columns, has_words), terms in grouped.items()
        ]

    def _step_lines(self, terms: list[CardTerm]) -> Iterator[CardLine]:
        for term in terms:
            for step in term.steps:
                asked = {condition.column.name: condition.brief() for condition in step.conditions}
                labels = [asked.get(name, "(any)") for name in self.card.names(term)]
                yield CardLine(labels, step.rows, step.effect, self._figure(step.effect, step.points))

    def _word_lines(self, terms: list[CardTerm]) -> Iterator[CardLine]:
        """What all absent words add comes first, so that a reader need look only for those that are there."""
        absent = round(math.fsum(term.steps[-1].effect for term in terms), self._decimals)
        if not self.card.points:
            yield CardLine(["every row"], self.card.model.report.rows, absent, self._figure(absent, None))
        for present, other in (term.steps[:2] for term in terms):
            effect = round(present.effect - other.effect, self._decimals)
            yield CardLine([present.conditions[0].brief()], present.rows, effect, self._figure(effect, present.points))

    def instructions(self) -> Iterator[str]:
        card, model = self.card, self.card.model
        predicted, what = predicted_text(model), "points" if card.points else "effects"
        steps = "each word that it contains, and its one step in each other table" * bool(model.schema.terms)
        adding = (
            f"For a row, add {'the base and ' * bool(self.start)}the {what} of {steps or 'its one step in each table'}."
        )
        outcome = positive_text(model) if model.schema.classes else ""
        if scale := card.points:
            yield f"{adding} {points_meaning(model, scale)}"
        else:
            meanings = {
                "logistic": f"the log-odds of {outcome}, whose probability is 1 / (1 + exp(-sum))",
                "log": f"the logarithm of {predicted}, which is exp(sum)",
                "non_negative": f"{predicted}, unless it is below 0, which gives 0",
            }
            yield f"{adding} The sum is {meanings.get(model.ensemble.link, predicted)}."
        yield from task_of(model.schema).wording.card_notes(model)
        if any(not step.rows for term in card.terms for step in term.steps):
            yield "A step with no training rows counts as an average row does."
        used = model.used_columns
        if unused := [column.name for at, column in enumerate(model.schema.columns) if at not in used]:
            if len(unused) > _MOST_UNUSED:
                unused[_MOST_UNUSED - 1 :] = [f"{len(unused) - _MOST_UNUSED + 1:,} more"]
            yield f"Left out for adding too little: {either(unused, 'and')}."


def scorecard_lines(card: Scorecard) -> Lines:
    text = CardText(card)
    blocks = text.blocks()
    common = (one for block in blocks for one in block.lines if one.rows >= _LEAST_SHARE * card.model.report.rows)
    largest = max((abs(one.effect) for one in common), default=0)

    def cells(one: CardLine) -> list[Cell]:
        bar = signed_bar(-one.effect if card.points else one.effect, largest, _BAR_SIDE)  # it follows the figure
        return [*one.labels, dim(f"{one.rows:,}"), one.figure, bar]

    rows: list[list[Cell]] = [[*headings("column", "step", "rows", text.heading, "")]]
    rows += [[("base", "bold"), "", "", text.start, ""]] if text.start else []
    for block in (block for block in blocks if len(block.columns) == 1):
        rows += [[("" if at else block.name, "bold"), *cells(one)] for at, one in enumerate(block.lines)]
    yield line((title(card.model), "bold"))
    yield line()
    yield from aligned(rows, "~~>><")
    for block in (block for block in blocks if len(block.columns) > 1):
        yield line()
        header: list[Cell] = [*headings(*block.columns, "rows", text.heading, "")]
        yield from aligned([header, *map(cells, block.lines)], "~" * len(block.columns) + ">><")
    yield line()
    yield from map(dim, text.instructions())
