"""Building blocks of the views. Every text passes through `line`, so none is ever markup or an escape sequence."""

from collections.abc import Iterator, Mapping, Sequence

from rich.cells import cell_len
from rich.text import Text

from treecli.words import visible

Part = str | tuple[str, str] | Text  # a text, or a text and its style
Lines = Iterator[Text]

_CLASS_COLOURS = (
    "green",
    "magenta",
    "cyan",
    "yellow",
    "blue",
    "red",
    "dark_orange",
    "medium_purple",
    "spring_green3",
    "hot_pink",
)
BAR_WIDTH = 30


def line(*parts: Part) -> Text:
    result = Text()
    for part in parts:
        if isinstance(part, Text):
            result.append_text(part)
        elif isinstance(part, str):
            result.append(visible(part))
        else:
            result.append(visible(part[0]), part[1])
    return result


def dim(text: str) -> Text:
    return line((text, "dim"))


def class_style(index: int) -> str:
    return "bold " + _CLASS_COLOURS[index % len(_CLASS_COLOURS)]


def bar_length(amount: float, largest: float, width: int = BAR_WIDTH) -> int:
    return round(width * amount / largest) if amount > 0 and largest > 0 else 0


def aligned(rows: Sequence[Sequence[Part]], sides: str, indent: str = "") -> Lines:
    """Rows in columns. `sides` has < or > for each column."""
    cells = [[line(part) for part in row] for row in rows]
    widths = [max(cell_len(cell.plain) for cell in column) for column in zip(*cells, strict=True)]
    for row in cells:
        result = Text(indent)
        for cell, width, side in zip(row, widths, sides, strict=True):
            gap = " " * (width - cell_len(cell.plain))
            result.append_text(line(cell, gap, "  ") if side == "<" else line(gap, cell, "  "))
        result.rstrip()
        yield result


def labelled(values: Mapping[str, Part]) -> Lines:
    return aligned([((label, "dim"), value) for label, value in values.items()], "<<", "  ")
