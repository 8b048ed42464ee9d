"""One row's path and Shapley values."""

from itertools import pairwise

from treecli.analysis.explain import Explanation
from treecli.analysis.listing import Listing
from treecli.model.conditions import question_at
from treecli.model.model import Trained
from treecli.views.nodes import support_text
from treecli.views.text import Lines, Part, aligned, bar_length, class_style, dim, line
from treecli.views.tree import answer
from treecli.words import percent, short_number

_SIDE = 14  # the width of the bars on either side of zero


def explanation_lines(model: Trained, explanation: Explanation, most_columns: int | None) -> Lines:
    prediction = explanation.prediction
    if isinstance(prediction, str):
        style = class_style(model.schema.classes.index(prediction))
        yield line(
            (f"Row {explanation.row}: ", "bold"),
            (prediction, style),
            f"  (probability {percent(explanation.output, 1)})",
        )
    else:
        yield line((f"Row {explanation.row}: ", "bold"), (short_number(prediction, 6), "bold cyan"))
    yield line()
    if explanation.path:
        yield from _path_lines(model, explanation, explanation.path, 6 if most_columns else None)
        yield line()
    yield from _contribution_lines(explanation, most_columns)


def _path_lines(model: Trained, explanation: Explanation, path: list[int], most_categories: int | None) -> Lines:
    listing = Listing(model)
    rows: list[list[Part]] = []
    for node, child in pairwise(path):
        question = question_at(listing.tree, node, model.schema)
        value = explanation.values[question.column.name]
        if value is None:
            value = "missing" if question.missing_seen else "missing: follows the larger branch"
        rows.append(
            [question.text(most_categories), ("Yes" if child == node + 1 else "No", "bold"), dim(f"it is {value}")]
        )
    if rows:
        yield from aligned(rows, "<<<", "  ")
    yield line("  → ", answer(listing, path[-1]), dim(f"  ({support_text(listing, path[-1])})"))


def _contribution_lines(explanation: Explanation, most_columns: int | None) -> Lines:
    classifying = isinstance(explanation.prediction, str)

    def figure(amount: float, sign: str = "") -> str:
        return f"{amount:{sign}.1%}" if classifying else (sign if amount >= 0 else "") + short_number(amount)

    amounts = sorted(
        ((name, explanation.contributions[name]) for name in explanation.values), key=lambda pair: -abs(pair[1])
    )
    largest = abs(amounts[0][1]) if amounts else 0
    named = [(f"{name} = {explanation.values[name] or 'missing'}", amount) for name, amount in amounts]
    if most_columns and len(named) > most_columns + 1:
        named[most_columns:] = [
            (f"{len(named) - most_columns:,} other columns", sum(a for _, a in named[most_columns:]))
        ]
    rows: list[list[Part]] = [[dim("average in training"), figure(explanation.base), ""]]
    for name, amount in named:
        down, up = (min(bar_length(side, largest, _SIDE), _SIDE) for side in (-amount, amount))
        bars = line(" " * (_SIDE - down), ("█" * down, "red"), dim("│"), ("█" * up, "green"))
        rows.append([name, figure(amount, "+"), bars])
    rows.append(
        [
            dim(f"probability of {explanation.prediction}" if classifying else "prediction"),
            (figure(explanation.output), "bold"),
            "",
        ]
    )
    return aligned(rows, "<><", "  ")
