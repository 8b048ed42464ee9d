"""The chart of how many rows of each segment are still without the event."""

from collections.abc import Sequence

import numpy as np

from treecli.analysis.segments import SegmentCurve
from treecli.model.trained import Trained
from treecli.tasks.survival_wording import event_text
from treecli.views.svg.marks import class_colour
from treecli.views.svg.plot import Plot, axis_over

_SIZE = 900, 380
_MOST_STEPS = 300


def survival_chart(curves: Sequence[SegmentCurve], model: Trained) -> str:
    lines = [_steps(one) for one in curves]
    plot = Plot(
        "Survival curves",
        axis_over(model.schema.target.name, [0, *(one.last for one in curves)]),
        axis_over(f"share left, without {event_text(model)}", [1, *(line[-1][1] for line in lines)], percents=True),
        size=_SIZE,
        legend=[(f"segment {at + 1}", class_colour(at)) for at in range(len(curves))],
    )
    for at, line in enumerate(lines):
        plot.line(line, class_colour(at), 2)
    plot.end_labels([(str(at + 1), *line[-1]) for at, line in enumerate(lines)])
    return plot.svg()


def _steps(one: SegmentCurve) -> list[tuple[float, float]]:
    times = one.curve.times
    times = np.linspace(times[0], times[-1], _MOST_STEPS) if len(times) > _MOST_STEPS else times
    left = np.exp(-np.append(0.0, one.curve.at(times)))
    corners = np.concatenate([[0], times.repeat(2), [one.last]])
    return list(zip(corners.tolist(), left.repeat(2).tolist(), strict=True))
