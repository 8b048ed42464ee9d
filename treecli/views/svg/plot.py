"""Lines and dots on two axes, with labels that never collide."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from treecli.views.svg.marks import (
    BLUE,
    GRID,
    INK,
    MARGIN,
    RULE,
    heading,
    picture,
    shortened,
    swatches,
    tag,
    text,
    text_width,
)

Points = Iterable[tuple[float, float]]

IN_A_PAGE, ON_A_SLIDE = (440, 290), (800, 450)


@dataclass(frozen=True)
class Axis:
    name: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]

    def share(self, value: float) -> float:
        return (value / 2 - self.low / 2) / ((self.high / 2 - self.low / 2) or 1)  # halves, which cannot overflow


def axis_over(name: str, values: Iterable[float], percents: bool = False) -> Axis:
    """An axis that spans these values, from one round number to another."""
    low, high = min(spanned := list(filter(math.isfinite, map(float, values))) or [0]), max(spanned)
    if high - low <= max(1e-13 * abs(high), 1e-300):
        low, high = (0, 1) if percents else (low - (pad := abs(low) / 10 or 1), high + pad)
    rough = high / 5 - low / 5
    power = math.floor(math.log10(rough))
    step = next(step for factor in (1, 2, 5, 10) if (step := factor * 10.0**power) >= rough * (1 - 1e-9))
    ticks = [count * step for count in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)]
    ticks = list(filter(math.isfinite, ticks))
    decimals, largest = -math.floor(math.log10(step) + 1e-9), max(abs(low), abs(high))

    def label(value: float) -> str:
        if percents:
            return f"{value:.{max(decimals - 2, 0)}%}"
        if largest >= 1e12 or decimals > 6:
            return f"{value:.14g}"
        for unit, letter in ((1e6, "M"), (1e3, "k")):
            if value and step >= unit / 10 and largest >= 2 * unit and (letter == "M" or largest >= 1e4):
                return f"{value / unit:,.10g}{letter}"
        return f"{value:{',' * (largest >= 1e4)}.{max(decimals, 0)}f}"

    return Axis(name, min(ticks[0], low), max(ticks[-1], high), [(tick, label(tick)) for tick in ticks])


class Plot:
    def __init__(
        self,
        title: str,
        x: Axis,
        y: Axis,
        size: tuple[float, float] = IN_A_PAGE,
        caption: str | None = None,
        legend: Sequence[tuple[str, str]] = (),
    ) -> None:
        """With a caption it stands alone, and shows its title too."""
        x = replace(x, ticks=[(value, shortened(label, size[0] * 0.4)) for value, label in x.ticks])
        self._title, self._x, self._y, (self._width, self.height) = title, x, y, size
        self._parts, top = heading(title, caption, self._width) if caption else ([], 0)
        edge = MARGIN if caption else 2
        keys, key_height = swatches(legend, edge, top + 4, self._width - edge)
        top += key_height + (10 if caption else 4)
        self._parts += keys + [text(shortened(y.name, self._width - 2 * edge), edge, top + 11)] * bool(y.name)
        labels = [shortened(label, self._width * 0.4) for _, label in y.ticks]
        self._left = edge + max(max(map(text_width, labels)), text_width(x.ticks[0][1]) / 2) + 8
        self._right = self._width - edge - max(text_width(x.ticks[-1][1]) / 2, 8)
        self._top = top + 28 if y.name else top + 4
        self.height = max(self.height, self._top + 20 * len(labels) + edge + 42)
        self._bottom = self.height - edge - 42
        for (value, _), label in zip(y.ticks, labels, strict=True):
            self.line([(x.low, value), (x.high, value)], GRID, 1)
            self._parts.append(text(label, self._left - 8, self._at(x.low, value)[1] + 4, "end"))
        self._parts += [text(label, across, self._bottom + 20, "middle") for across, label in self._x_labels()]
        middle = (self._left + self._right) / 2
        self._parts.append(text(shortened(x.name, 2 * (self._width - middle)), middle, self._bottom + 39, "middle"))

    def _x_labels(self) -> list[tuple[float, str]]:
        """As many of the x axis's labels as fit apart: every one, or every second, and so on."""
        placed = [(self._at(value, self._y.low)[0], label) for value, label in self._x.ticks]

        def are_apart(labels: list[tuple[float, str]]) -> bool:
            return all(
                b - a > (text_width(one) + text_width(other)) / 2 + 8 for (a, one), (b, other) in pairwise(labels)
            )

        return next(placed[::step] for step in range(1, len(placed) + 1) if are_apart(placed[::step]))

    def _at(self, x: float, y: float) -> tuple[float, float]:
        return (
            self._left + (self._right - self._left) * self._x.share(x),
            self._bottom - (self._bottom - self._top) * self._y.share(y),
        )

    def line(self, points: Points, colour: str = BLUE, width: float = 2.5, dashes: str | None = None) -> None:
        look = {"stroke_width": width, "stroke_dasharray": dashes, "stroke_linejoin": "round"}
        self._parts.append(tag("polyline", "", points=self._listed(points), fill="none", stroke=colour, **look))

    def area(self, outline: Points, colour: str) -> None:
        self._parts.append(tag("polygon", points=self._listed(outline), fill=colour, fill_opacity="0.8"))

    def cell(self, x: float, y: float, colour: str) -> None:
        """Fill the square from this corner, 1 wide and 1 high."""
        (left, top), (right, bottom) = self._at(x, y + 1), self._at(x + 1, y)
        self._parts.append(tag("rect", x=left, y=top, width=right - left + 0.5, height=bottom - top + 0.5, fill=colour))

    def _listed(self, points: Points) -> str:
        return " ".join("{:.1f},{:.1f}".format(*self._at(*point)) for point in points)

    def guide(self, points: Points) -> None:
        """A dashed line to compare the data with."""
        self.line(points, RULE, 1.2, "5 4")

    def dots(self, points: Points, colour: str = BLUE, radius: float = 3.5) -> None:
        self._parts += [tag("circle", cx=x, cy=y, r=radius, fill=colour) for x, y in (self._at(*at) for at in points)]

    def label(self, words: str, x: float, y: float) -> None:
        """Write words above a point, and within the axes."""
        across, down = self._at(x, y)
        width = text_width(words, bold=True)
        start = min(max(across - width / 2, self._left), self._right - width)
        down = max(down - 12, 12)
        backing = tag("rect", x=start - 2, y=down - 12, width=width + 2, height=16, fill="#fff", fill_opacity="0.8")
        self._parts += [backing, text(words, start, down, fill=INK, bold=True)]

    def end_labels(self, labels: Iterable[tuple[str, float, float]]) -> None:
        """Write a few characters at the end of each line, each below the last if they would collide."""
        placed: list[tuple[float, float]] = []
        for words, x, y in sorted(labels, key=lambda label: -label[2]):
            across, down = self._at(x, y)
            down = max([down - 4, *(other + 13 for near, other in placed if abs(near - across) < 20)])
            placed.append((across, down))
            self._parts.append(text(words, across, down, "end", fill=INK, bold=True))

    def svg(self) -> str:
        return picture(self._title, self._width, self.height, self._parts)
