"""The charts of how a model fared, and of what a column does."""

import math
from collections.abc import Sequence
from itertools import pairwise

from treecli.analysis.effect import Dependence
from treecli.common.messages import UsageError, counted, percent, quoted
from treecli.io.cells.times import DAY
from treecli.model.metrics.curves import Spread
from treecli.model.metrics.ranking import BANDS, Band
from treecli.model.report import PruningStep
from treecli.views.descriptions import predicted_text
from treecli.views.effect import effect_caption, effect_title, labelled_points, shown_outputs
from treecli.views.svg.marks import BLUE, ORANGE, as_file, class_colour, ramp
from treecli.views.svg.plot import IN_A_PAGE, ON_A_SLIDE, Axis, Plot, axis_over

_MOST_CATEGORIES = 20
_DIAGONAL = (0, 0), (1, 1)


def _shares(name: str) -> Axis:
    return axis_over(name, (0, 1), percents=True)


def gains_chart(bands: Sequence[Band], positive: str) -> str:
    points = [(0.0, 0.0), *((number / BANDS, band.captured or 0) for number, band in enumerate(bands, 1))]
    plot = Plot("Gains", _shares("rows taken, likeliest first"), _shares(f"share caught of {positive}"))
    plot.guide(_DIAGONAL)
    plot.line(points)
    plot.dots(points[1:])
    plot.dots(points[2:3], ORANGE, 5)
    plot.label(f"the top 20% hold {percent(points[2][1])}", 1, 0)
    return plot.svg()


def roc_chart(points: Sequence[tuple[float, float]], auc: float | None, positive: str) -> str:
    plot = Plot("ROC curve", _shares("share of the other rows flagged"), _shares(f"share caught of {positive}"))
    plot.guide(_DIAGONAL)
    plot.line(points)
    plot.label(f"AUC {auc or 0:.3f}", 1, 0)
    return plot.svg()


def calibration_chart(points: Sequence[tuple[float, float]], predicted: str, actual: str, percents: bool = True) -> str:
    ends = 0, max(map(max, points))
    x = axis_over(predicted, ends, percents)
    plot = Plot("Calibration", x, axis_over(actual, ends, percents))
    plot.guide([(x.low, x.low), (x.high, x.high)])
    plot.dots(points, radius=4.5)
    return plot.svg()


def spread_chart(spreads: Sequence[Spread], target: str) -> str:
    ends = [value for one in spreads for value in (one.predicted, one.actual, one.low, one.high)]
    x = axis_over(f"predicted {target}", ends)
    plot = Plot("Predicted against true", x, axis_over(f"true {target}", ends))
    plot.guide([(x.low, x.low), (x.high, x.high)])
    for one in spreads:
        plot.line([(one.predicted, one.low), (one.predicted, one.high)], ramp(0.3), 4)
    plot.dots([(one.predicted, one.actual) for one in spreads], radius=4.5)
    return plot.svg()


def pruning_chart(sizes: Sequence[PruningStep], loss: str) -> str:
    points = [(math.log(max(size.leaves, 1)), size.loss) for size in sizes]
    most = max(2, *(size.leaves for size in sizes))
    ticks = [step * 10**power for power in range(10) for step in ((1, 2, 5) if most < 500 else (1,))]
    x = Axis("leaves", 0, math.log(most), [(math.log(tick), f"{tick:,}") for tick in ticks if tick <= most])
    plot = Plot("Size against loss", x, axis_over(loss, [size.loss for size in sizes]))
    plot.line(points)
    for size, point in zip(sizes, points, strict=True):
        if size.chosen:
            plot.dots([point], ORANGE, 5)
            plot.label(f"chosen: {counted(size.leaves, 'leaf', 'leaves')}", *point)
    return plot.svg()


def effect_chart(found: Dependence, alone: bool = False, reach: Sequence[float] = ()) -> str:
    """The output's axis takes in `reach`, so that several charts can share a scale."""
    classes, outputs = found.model.schema.classes, shown_outputs(found)
    colours = {output: class_colour(output) if len(outputs) > 1 else BLUE for output in outputs}
    figures = [*found.means[:, outputs].flat, *found.average[outputs], *reach, *[0] * bool(classes)]
    scale = axis_over(predicted_text(found.model).removeprefix("the "), figures, percents=bool(classes))
    is_listed = found.column.kind == "categorical"
    points, caption = labelled_points(found), effect_caption(found)
    if is_listed and len(points) > _MOST_CATEGORIES:
        caption += f" These are the highest and the lowest of {len(points):,}."
        del points[_MOST_CATEGORIES // 2 : -_MOST_CATEGORIES // 2]
    if is_listed:
        along = Axis("", 0.5 - len(points), 0.5, [(-at, label) for at, (label, _) in enumerate(points)])
    else:
        along = _value_axis(found)
    plot = Plot(
        effect_title(found),
        *((scale, along) if is_listed else (along, scale)),
        size=ON_A_SLIDE if alone else IN_A_PAGE,
        caption=caption + " The dashed line is the average." * (len(outputs) == 1) if alone else None,
        legend=[(classes[output], colours[output]) for output in outputs if len(outputs) > 1],
    )

    def placed(pairs: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
        return [(figure, place) if is_listed else (place, figure) for place, figure in pairs]

    places = [-at for at in range(len(points))] if is_listed else found.grid.tolist()
    for output, colour in colours.items():
        pairs = [(place, means[output]) for place, (_, means) in zip(places, points, strict=True)]
        if len(outputs) == 1:
            plot.guide(placed([(end, found.average[output]) for end in (along.low, along.high)]))
        for place, figure in pairs if is_listed and len(outputs) == 1 else ():
            plot.line(placed([(place, found.average[output]), (place, figure)]), ramp(0.3), 4)
        if not is_listed:
            plot.line(pairs, colour)
        plot.dots(placed(pairs), colour, 5 if is_listed else 3)
    return plot.svg()


def effect_file(found: Dependence) -> str:
    return as_file(effect_chart(found, alone=True))


def check_chart_name(name: str) -> None:
    if not name.lower().endswith(".svg"):
        raise UsageError(f"The chart is SVG, so its name must end in .svg, unlike {quoted(name)}.")


def _value_axis(found: Dependence) -> Axis:
    column, grid = found.column, found.grid.tolist()
    is_even = len({high - low for low, high in pairwise(grid)}) <= 1
    if column.kind == "numeric" and not (is_even and len(grid) <= 5):
        return axis_over(column.name, grid)
    # Dates, and a few even steps such as 0 and 1, are labelled at their own values.
    ticks = grid if len(grid) <= 5 else grid[:: (len(grid) - 1) // 3]
    by_day = column.kind == "date" and grid[-1] - grid[0] > 5 * DAY
    pad = (grid[-1] - grid[0]) / 20 or 1
    labels = [(tick, column.text(tick)[: 10 if by_day else None]) for tick in ticks]
    return Axis(column.name, grid[0] - pad, grid[-1] + pad, labels)
