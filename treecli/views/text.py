"""Building blocks of the views. Every text passes through `line`, so none is ever markup or an escape sequence."""

from collections.abc import Callable, Iterable, Iterator

from rich.text import Text

from treecli.common.messages import visible

Fragment = str | tuple[str, str] | Text  # a text, or a text and its style
Wrappable = Callable[[int | None], Iterable[Text]]  # lines that depend on the width, which is None if there is no limit
Lines = Iterator[Text | Wrappable]

# No green or red, which would say that a class is good or bad.
_CLASS_COLOURS = ("cyan", "magenta", "yellow", "dodger_blue1", "medium_purple", "tan", "pink1", "light_sky_blue1")
BAR_WIDTH = 30
_SIDE = 14  # of the bars on either side of zero


def line(*parts: Fragment) -> Text:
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


def headings(*names: str) -> list[Text]:
    return [line((name, "bold")) for name in names]


def class_style(index: int) -> str:
    return "bold " + _CLASS_COLOURS[index % len(_CLASS_COLOURS)]


def bar_length(amount: float, largest: float, width: int = BAR_WIDTH) -> int:
    return round(width * amount / largest) if amount > 0 and largest > 0 else 0


def signed_bar(amount: float, largest: float, width: int = _SIDE) -> Text:
    down, up = (min(bar_length(side, largest, width), width) for side in (-amount, amount))
    return line(" " * (width - down), ("█" * down, "cyan"), dim("│"), ("█" * up, "magenta"))
