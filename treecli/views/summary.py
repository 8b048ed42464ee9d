"""What `fit` prints."""

from collections.abc import Collection

from msgspec.structs import replace

from treecli.analysis.importance import own_importance
from treecli.analysis.listing import Listing
from treecli.common.messages import spell
from treecli.model.trained import Trained
from treecli.views.candidates import candidate_remarks, candidate_table
from treecli.views.descriptions import facts, settings_shown, title
from treecli.views.importance import bar_lines
from treecli.views.nodes import reading_notes
from treecli.views.score_wording import lookahead_gain, summary_scores
from treecli.views.text import Fragment, Lines, dim, headings, line
from treecli.views.tree import tree_lines
from treecli.views.warnings import cost_ratio_suggestion, group_suggestion, warnings
from treecli.views.wrapping import Cell, aligned, labelled

_TOP_NODES = 15
_TOP_COLUMNS = 8


def summary_lines(model: Trained, chosen: Collection[str], other_task: str | None) -> Lines:
    yield line((title(model), "bold"))
    values: dict[str, Fragment] = {**facts(model)}
    if (shown := settings_shown(model)) and (own := shown & {*chosen}):
        values["Settings"] = line(values["Settings"], (f" ({'partly ' * (own != shown)}by held-out loss)", "dim"))
    if other_task:
        values["Task"] = f"{model.schema.task}, inferred from the numbers; or give {spell('task', other_task)}"
    values |= {name: (text, "" if at else "bold") for at, (name, text) in enumerate(summary_scores(model).items())}
    yield from labelled(values | lookahead_gain(model))
    yield line()
    if model.report.candidates:
        yield from _candidate_lines(model)
    if not model.ensemble.is_single_tree:
        importance = own_importance(model)
        yield dim("Leading columns")
        yield from bar_lines(replace(importance, features=importance.features[:_TOP_COLUMNS]))
    else:
        yield from tree_lines(Listing(model).fitted_to(_TOP_NODES), most_categories=4)
        yield from map(dim, reading_notes(model))
    yield line()
    remarks = [line((warning.text, "yellow")) for warning in warnings(model)]
    remarks += map(line, filter(None, [group_suggestion(model), cost_ratio_suggestion(model)]))
    yield from [*remarks, line()] if remarks else []


def _candidate_lines(model: Trained) -> Lines:
    header, *rows = candidate_table(model)
    styles = ["bold" * one.kept for one in model.report.candidates]
    cells: list[list[Cell]] = [[(cell, style) for cell in row] for row, style in zip(rows, styles, strict=True)]
    yield from aligned([[*headings(*header)], *cells], "<" + ">" * (len(header) - 2) + "<")
    yield from map(line, candidate_remarks(model))
    yield line()
