"""What `fit` prints."""

from msgspec.structs import replace

from treecli.analysis.importance import impurity_importance
from treecli.analysis.listing import Listing
from treecli.model.model import Trained
from treecli.options import spell
from treecli.views.candidates import candidate_table, readable_text
from treecli.views.importance import bar_lines
from treecli.views.layout import Cell, aligned, labelled
from treecli.views.nodes import reading_notes
from treecli.views.text import Lines, Part, dim, headings, line
from treecli.views.tree import tree_lines
from treecli.views.verdict import cost_ratio_suggestion, lookahead_gain, summary_scores, warnings
from treecli.views.wording import facts, title
from treecli.words import some

_TOP_NODES = 15
_TOP_COLUMNS = 8


def summary_lines(model: Trained, chose_settings: bool, guessed_task: bool) -> Lines:
    yield line((title(model), "bold"))
    values: dict[str, Part] = {**facts(model)}
    if chose_settings and "Settings" in values:
        values["Settings"] = line(values["Settings"], (" (by held-out loss)", "dim"))
    if guessed_task:
        other = "regression" if model.schema.classes else "classification"
        values["Task"] = f"{model.schema.task}, inferred from the numbers; or give {spell('task', other)}"
    values |= {name: (text, "" if at else "bold") for at, (name, text) in enumerate(summary_scores(model).items())}
    yield from labelled(values | lookahead_gain(model))
    yield line()
    if model.report.candidates:
        yield from _candidate_lines(model)
    if not model.ensemble.is_single_tree:
        importance = impurity_importance(model)
        yield dim("Leading columns")
        yield from bar_lines(replace(importance, features=importance.features[:_TOP_COLUMNS]))
    else:
        yield from tree_lines(Listing(model).fitted_to(_TOP_NODES), most_categories=4)
        yield from map(dim, reading_notes(model))
    yield line()
    if remarks := [*(line((warning, "yellow")) for warning in warnings(model)), *_suggestions(model)]:
        yield from [*remarks, line()]


def _candidate_lines(model: Trained) -> Lines:
    header, *rows = candidate_table(model)
    styles = ["bold" * one.kept for one in model.report.candidates]
    cells: list[list[Cell]] = [[(cell, style) for cell in row] for row, style in zip(rows, styles, strict=True)]
    yield from aligned([[*headings(*header)], *cells], "<" + ">" * (len(header) - 2) + "<")
    if remark := readable_text(model):
        yield line(remark)
    yield line()


def _suggestions(model: Trained) -> Lines:
    if suggestion := cost_ratio_suggestion(model):
        yield line(suggestion)
    dates = [column.name for column in model.schema.features if column.kind == "date"]
    if dates and model.report.options.date_parts is None:
        yield line(f"{spell('date_parts')} lets it ask about the month, weekday, day and hour of {some(dates, 3)}.")
