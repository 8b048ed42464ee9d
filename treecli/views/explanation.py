"""One row's path and Shapley values."""

from collections.abc import Iterator
from itertools import pairwise

from treecli.analysis.explain import Explanation
from treecli.analysis.listing import Listing
from treecli.common.messages import percent, readable_number, short_number
from treecli.data.schema import ColumnKind
from treecli.model.conditions import containment, question_at
from treecli.model.trained import Trained
from treecli.tasks import task_of
from treecli.tasks.classification_wording import class_text, probability_text
from treecli.views.descriptions import raw_name
from treecli.views.nodes import support_text
from treecli.views.text import Lines, class_style, dim, line, signed_bar
from treecli.views.tree import answer
from treecli.views.wrapping import Cell, aligned

_MOST_CHARACTERS = 50  # of a text


def explanation_lines(model: Trained, explanation: Explanation, most_columns: int | None) -> Lines:
    prediction, heading = explanation.prediction, (f"Row {explanation.row}: ", "bold")
    if isinstance(prediction, str):
        answered = class_text(model.schema, prediction), class_style(model.schema.classes.index(prediction))
        name = f"{probability_text(model)} of {explanation.explained}:"
        share = explanation.output if explanation.probability is None else explanation.probability
        if explanation.explained == prediction:
            name = probability_text(model)
        yield line(heading, answered, f"  ({name} {percent(share, 1)})")
    else:
        wording = task_of(model.schema).wording
        outlook = wording.outlook(model, prediction)
        yield line(heading, (wording.answer(model, prediction), "bold cyan"), f"  ({outlook})" * bool(outlook))
    yield line()
    if explanation.path:
        yield from _path_lines(model, explanation, explanation.path, 6 if most_columns else None)
        yield line()
    yield from _contribution_lines(model, explanation, most_columns)


def _output_name(model: Trained, explanation: Explanation) -> str:
    return {
        "value": "prediction" if explanation.output == explanation.prediction else "sum, which is raised to 0",
        "log": "logarithm of the prediction",
        "probability": f"{probability_text(model)} of {explanation.explained}",
        "log_odds": f"{raw_name(model)} of {explanation.explained}",
    }[explanation.scale]


def _path_lines(model: Trained, explanation: Explanation, path: list[int], most_categories: int | None) -> Lines:
    listing = Listing(model)
    rows: list[list[Cell]] = []
    for node, child in pairwise(path):
        question = question_at(listing.tree, node, model.schema)
        value = explanation.values[question.column.name]
        if value is None:
            value = "missing" if question.missing_seen else "missing: follows the larger branch"
        elif question.column.kind == "text":
            value = ""
        elif question.column.kind == "numeric":
            # Rounded, unless the answer would then look wrong.
            rounded, threshold = readable_number(float(value)), question.threshold or 0
            value = rounded if (float(rounded) <= threshold) == (float(value) <= threshold) else value
        own = dim(f"it is {value}" if value else "")
        rows.append([question.text(most_categories), ("Yes" if child == node + 1 else "No", "bold"), own])
    if rows:
        yield from aligned(rows, "~<~", "  ")
    yield line("  → ", answer(listing, path[-1]), dim(f"  ({support_text(listing, path[-1])})"))


def _contribution_lines(model: Trained, explanation: Explanation, most_columns: int | None) -> Lines:
    def figure(amount: float, sign: str = "") -> str:
        if explanation.scale == "probability":
            return f"{amount:{sign}.1%}"
        if explanation.scale == "value":
            return (sign if amount >= 0 else "") + short_number(amount)
        return f"{amount:{sign}.3f}"

    amounts = sorted(
        ((name, explanation.contributions[name]) for name in explanation.values), key=lambda pair: -abs(pair[1])
    )
    others = amounts[most_columns:] if most_columns and len(amounts) > most_columns + 1 else []
    kinds, shown = {one.name: one.kind for one in model.schema.features}, amounts[: len(amounts) - len(others)]
    named = [part for name, _ in shown for part in _parts(explanation, name, kinds[name])]
    largest = max((abs(amount) for _, amount in named), default=0)
    if others:
        named.append((f"{len(others):,} other columns", sum(amount for _, amount in others)))
    scale = {"log_odds": " log-odds", "log": " logarithm"}.get(explanation.scale, "")
    rows: list[list[Cell]] = [
        [dim("weighted " * model.is_reweighted + f"average{scale} in training"), figure(explanation.base), ""]
    ]
    rows += [[name, figure(amount, "+"), signed_bar(amount, largest)] for name, amount in named]
    rows.append([dim(_output_name(model, explanation)), (figure(explanation.output), "bold"), ""])
    return aligned(rows, "~><", "  ")


def _parts(explanation: Explanation, name: str, kind: ColumnKind) -> Iterator[tuple[str, float]]:
    """A column's line. A text's is followed by its leading terms, which are part of it."""
    value = explanation.values[name]
    if value and kind == "numeric":
        value = readable_number(float(value))
    if value and kind == "text":
        value = " ".join(value.split())
        value = value if len(value) <= _MOST_CHARACTERS else value[: _MOST_CHARACTERS - 1] + "…"
    yield f"{name} = {value or 'missing'}", explanation.contributions[name]
    for one in (explanation.terms or {}).get(name, ()) if value else ():
        yield containment("  ·", [one.term], one.contains), one.contribution
