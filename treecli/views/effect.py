"""What one column does to the prediction, as words and as a chart of text."""

from collections.abc import Callable

import numpy as np

from treecli.analysis.effect import Dependence
from treecli.common.arrays import Floats
from treecli.common.messages import counted, digits_for, either, percent, short_number
from treecli.data.derived.terms import quoted_term
from treecli.views.descriptions import predicted_text
from treecli.views.text import Lines, class_style, dim, line, signed_bar
from treecli.views.wrapping import Cell, aligned

_MOST_CLASSES = 4


def effect_title(found: Dependence) -> str:
    return f"How {found.column.name} moves {predicted_text(found.model)}"


def effect_caption(found: Dependence) -> str:
    moving = [one.label for one in found.model.derived_from(found.feature).values()]
    along = f" Its {either(moving, 'and')} {'move' if moving[1:] else 'moves'} with it." if moving else ""
    name = found.column.name
    change = f"each leading term added to {name}" if found.terms else f"{name} set to each value"
    return (
        f"The mean over {counted(found.rows, 'row')}, with {change} and all else "
        f"as it is.{along} It shows what the model does, and proves no cause."
    )


def shown_outputs(found: Dependence) -> list[int]:
    """The outputs to draw. Of many classes, those that the column moves most."""
    return sorted(sorted(found.outputs, key=lambda output: -np.ptp(found.means[:, output]))[:_MOST_CLASSES])


def labelled_points(found: Dependence) -> list[tuple[str, Floats]]:
    """Categories with no order of their own go highest first, and the rare ones, which no tree tells apart, as one."""
    column = found.column
    grid = found.grid.tolist()
    rounded = len({column.text(value, rounded=True) for value in grid}) == len(grid)  # or two would read alike
    points = [(column.text(value, rounded), means) for value, means in zip(grid, found.means, strict=True)]
    if found.terms:
        points = [(quoted_term(term), means) for term, means in points]
    if column.kind != "categorical" or column.derivation:
        return points
    frequent = int((found.grid < column.vocabulary.frequent_count).sum())
    if len(points) > frequent + 1:
        points[frequent:] = [(f"{len(points) - frequent:,} rare ones", points[frequent][1])]
    return sorted(points, key=lambda point: -point[1][found.outputs[0]])


def figure_format(found: Dependence) -> Callable[[float], str]:
    if found.model.schema.classes:
        return lambda share: percent(share, 1)
    digits = max(digits_for(float(found.average[0]), float(np.ptp(found.means))) - 1, 4)
    return lambda value: short_number(value, digits)


def effect_lines(found: Dependence) -> Lines:
    points, figure, classes = labelled_points(found), figure_format(found), found.model.schema.classes
    outputs, side = shown_outputs(found), "~" if found.column.kind == "categorical" else ">"
    yield line((effect_title(found), "bold"))
    rows: list[list[Cell]]
    if len(outputs) > 1:
        rows = [["", *((classes[output], class_style(output)) for output in outputs)]]
        rows += [[label, *map(figure, means[outputs])] for label, means in points]
        yield from aligned(rows, side + ">" * len(outputs), "  ")
    else:
        average, own = found.average[outputs[0]], found.means[:, outputs[0]]
        largest = np.abs(own - average).max() if np.ptp(own) else 0
        rows = [
            [label, figure(mean := means[outputs[0]]), signed_bar(mean - average, largest)] for label, means in points
        ]
        rows.append([dim("(average)"), dim(figure(average)), signed_bar(0, 0)])
        yield from aligned(rows, side + "><", "  ")
    yield line()
    yield dim(effect_caption(found))
