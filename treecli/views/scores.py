"""Scores on labelled rows, with the confusion matrix."""

from typing import TYPE_CHECKING

from treecli.common.messages import counted, percent, short_number, spell
from treecli.model.metrics.scores import ClassificationScores, Scores
from treecli.model.trained import Trained
from treecli.tasks import task_of
from treecli.tasks.base import ScoreTable
from treecli.tasks.classification_wording import commonest_mistakes
from treecli.views.descriptions import LARGEST_MATRIX
from treecli.views.score_wording import score_figures
from treecli.views.text import Fragment, Lines, bar_length, class_style, dim, headings, line
from treecli.views.warnings import score_warnings, seen_remarks
from treecli.views.wrapping import aligned, labelled

if TYPE_CHECKING:  # which a command that reads no table need not load
    from treecli.analysis.evaluate import Evaluation

_FEW_ROWS = 30


def seen_lines(model: Trained, seen: object) -> Lines:
    """Any warning that the model trained on the given rows, to print ahead of what is worked out from them."""
    for remark in seen_remarks(model, seen):
        yield from [line((remark, "yellow")), line()]


def score_lines(model: Trained, scores: Scores) -> Lines:
    wording = task_of(scores).wording
    yield line((f"Scores for {wording.subject(model)} on {counted(scores.rows, 'row')}", "bold"))
    yield from labelled(score_figures(model, scores))
    if isinstance(scores, ClassificationScores):
        yield line()
        yield from _class_lines(scores)
        yield line()
        yield from _confusion_lines(scores)
    if table := wording.table(model, scores):
        yield from _table_lines(table)
    if warnings := score_warnings(model, scores):
        yield line()
        yield from (line((warning.text, "yellow")) for warning in warnings)


def group_lines(found: "Evaluation", column: str) -> Lines:
    """A line of scores for each value of the column, and one for all rows."""
    wording, overall = task_of(found.scores).wording, found.scores
    figures = wording.group_figures(overall)
    rows: list[list[Fragment]] = [[*headings(column, "rows", *figures)]]
    for one in found.groups:
        value = dim("(missing)") if one.value is None else one.value
        rows.append([value, f"{one.scores.rows:,}", *wording.group_figures(one.scores).values()])
    rows.append([*headings("(all)", f"{overall.rows:,}", *figures.values())])
    yield from [line()] if found.thresholds else []
    yield line((f"Scores for {wording.subject(found.model)}, by {column}", "bold"))
    yield from aligned(rows, "~" + ">" * (len(figures) + 1))
    remarks = wording.group_notes(found.model)
    if small := sum(one.scores.rows < _FEW_ROWS for one in found.groups):
        remarks.append(f"With under {_FEW_ROWS} rows, {counted(small, 'group')} may differ by chance alone.")
    yield from [line(), *map(dim, remarks)] if remarks else []


def _table_lines(table: ScoreTable) -> Lines:
    rows: list[list[Fragment]] = [[*headings(*table.header, "")]]
    for cells, bar in zip(table.rows, table.bars, strict=True):
        rows.append([*cells, ("█" * bar_length(bar, max(table.bars), 14), "cyan")])
    yield line()
    yield line((table.title, "bold"))
    yield from aligned(rows, ">" * len(table.header) + "<")


def _class_lines(scores: ClassificationScores) -> Lines:
    rows: list[list[Fragment]] = [[*headings("class", "rows", "precision", "recall")]]
    for at, name in enumerate(scores.classes):
        shares = percent(scores.precision[at], 1), percent(scores.recall[at], 1)
        rows.append([(name, class_style(at)), short_number(sum(scores.confusion[at])), *shares])
    return aligned(rows, "<>>>")


def _confusion_lines(scores: ClassificationScores) -> Lines:
    classes = scores.classes
    rows: list[list[Fragment]]
    if len(classes) > LARGEST_MATRIX:
        rows = [[*headings("actual", "mistaken for", "rows")]]
        rows += [[actual, answer, short_number(count)] for actual, answer, count in commonest_mistakes(scores)]
        yield from aligned(rows, "<<>")
        yield line((f"These are the commonest mistakes. {spell('json')} has the whole confusion matrix.", "dim"))
        return
    numbered = sum(len(name) + 2 for name in classes) > 56  # names across the top would not fit a screen
    rows = [[("actual \\ predicted", "bold")]]
    for at, (name, counts) in enumerate(zip(classes, scores.confusion, strict=True)):
        rows[0].append((str(at + 1) if numbered else name, class_style(at)))
        styles = ["bold" if column == at else "" if count else "dim" for column, count in enumerate(counts)]
        rows.append(
            [
                (f"{at + 1} {name}" if numbered else name, class_style(at)),
                *zip(map(short_number, counts), styles, strict=True),
            ]
        )
    yield from aligned(rows, "<" + ">" * len(classes))
