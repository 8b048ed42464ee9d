"""What `drift` prints."""

from treecli.analysis.drift import LEAST_PSI, ColumnDrift, Drift
from treecli.common.messages import counted, percent, rate_text
from treecli.model.trained import Trained
from treecli.tasks import task_of
from treecli.views.descriptions import rows_of
from treecli.views.text import Lines, dim, headings, line
from treecli.views.wrapping import Cell, aligned

_LEAST_SHIFT = 0.05  # worth telling, in a column that has not drifted


def drift_lines(model: Trained, found: Drift, data: object, most_steady: int | None) -> Lines:
    """Of the columns that have not drifted, it lists at most so many."""
    count, drifted = len(found.columns), len(found.drifted)
    verdict = f"{drifted:,} of {counted(count, 'column')} {'has' if drifted == 1 else 'have'} drifted"
    yield line((f"{verdict if drifted else 'No column has drifted'}, in {rows_of(found.rows, data)}", "bold"))
    prediction = found.prediction
    yield line(task_of(model.schema).wording.moved(model, prediction.before, prediction.now, prediction.label))
    if not count:
        yield dim("The model asks about no column.")
        return
    shown = found.columns[: None if most_steady is None else drifted + most_steady]
    header = headings("column", "PSI", "", "training", "now", "of rows are")
    yield line()
    yield from aligned([[*header], *map(_row, shown)], "~><>>~")
    if len(shown) < count:
        yield dim(f"… and {count - len(shown):,} more, with no drift. A pipe gets all.")
    yield line()
    yield dim(
        f"PSI is the size of a change. A column has drifted if that is {LEAST_PSI} or more, and beyond chance. "
        "Beside it is the part of the column that changed most."
    )
    if any(one.later for one in shown):
        yield dim("That time has passed is no drift by itself.")


def _row(column: ColumnDrift) -> list[Cell]:
    style, shift = "bold yellow" if column.drifted else "", column.shift
    cells: list[Cell] = [(column.name, style), f"{column.psi:.2f}", ("drifted" * column.drifted, style)]
    if column.later > shift.size and not column.drifted:
        return [*cells, percent(0), rate_text(column.later), "later than training"]
    if shift.size < _LEAST_SHIFT and not column.drifted:
        return [*cells, "", "", ""]
    return [*cells, rate_text(shift.before), rate_text(shift.now), shift.part]
