"""SVG elements, colours and the size of text. Every text passes through `text`, so none is ever markup."""

import colorsys
import re
from collections.abc import Iterable, Sequence
from html import escape

from rich.cells import cell_len

from treecli.common.messages import exact_number, visible

Colour = tuple[float, ...]

INK, MUTED, RULE, GRID = "#14181d", "#56606c", "#8a94a0", "#e4e8ec"
BLUE, ORANGE = "#0072b2", "#d55e00"
FONT_SIZE = 13
MARGIN = 20

_FONTS = "Helvetica, Arial, 'Liberation Sans', sans-serif"
# Okabe and Ito's colours, which stay apart for colour-blind readers
_FIRST_COLOURS: list[Colour] = [
    (230, 159, 0),
    (86, 180, 233),
    (0, 158, 115),
    (204, 121, 167),
    (240, 228, 66),
    (213, 94, 0),
    (0, 114, 178),
]
_PALEST, _DEEPEST = (240, 246, 252), (8, 81, 146)


def class_colour(index: int, strength: float = 1) -> str:
    colour: Colour
    if index < len(_FIRST_COLOURS):
        colour = _FIRST_COLOURS[index]
    else:
        colour = tuple(255 * channel for channel in colorsys.hls_to_rgb(index * 0.381966 % 1, 0.5, 0.6))
    return _mixed((255, 255, 255), colour, strength)


def ramp(strength: float) -> str:
    """One hue from pale to deep, which reads the same in grey and to any eye."""
    return _mixed(_PALEST, _DEEPEST, strength)


def diverging(share: float) -> str:
    """From blue at -1, through white, to orange at 1."""
    return _mixed((255, 255, 255), tuple(bytes.fromhex((ORANGE if share > 0 else BLUE)[1:])), abs(share))


def _mixed(start: Colour, end: Colour, share: float) -> str:
    share = min(share, 1) if share > 0 else 0
    return "#" + "".join(f"{round(low + (high - low) * share):02x}" for low, high in zip(start, end, strict=True))


def ink_on(fill: str) -> str:
    """Whichever of black and white has the greater contrast."""
    red, green, blue = ((channel / 255) ** 2.2 for channel in bytes.fromhex(fill[1:]))
    return INK if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.2 else "#ffffff"


def escaped(words: str) -> str:
    """The words as text that is safe in SVG and HTML alike."""
    return escape(visible(words))


def tag(name: str, inner: str = "", **attributes: float | str | None) -> str:
    """An element. `inner` is markup, and so must be escaped already."""
    listed = "".join(
        f' {key.replace("_", "-")}="{value if isinstance(value, str) else exact_number(round(value, 1))}"'
        for key, value in attributes.items()
        if value is not None
    )
    return f"<{name}{listed}>{inner}</{name}>" if inner else f"<{name}{listed}/>"


def text(
    words: str,
    x: float,
    y: float,
    anchor: str = "start",
    size: float = FONT_SIZE,
    fill: str = MUTED,
    bold: bool = False,
) -> str:
    weight = "bold" if bold else None
    return tag("text", escaped(words), x=x, y=y, text_anchor=anchor, font_size=size, font_weight=weight, fill=fill)


def text_width(words: str, size: float = FONT_SIZE, bold: bool = False) -> float:
    """The reader's font is unknown, so this is about the width in DejaVu Sans, the widest that is common."""

    def ems(character: str) -> float:
        if cell_len(character) == 2 or character in "mMW@%…":
            return 1.0
        if character in "<=>+#&w":
            return 0.84
        if character in "iljtfr.,:;'|()- ":
            return 0.35
        return 0.62 if character.isascii() and not character.isupper() else 0.74

    return sum(map(ems, visible(words))) * size * (1.12 if bold else 1)


def wrapped(words: str, width: float, size: float = FONT_SIZE, bold: bool = False) -> list[str]:
    """The words in lines of this width. A long name is broken after its underscores, or anywhere."""
    lines = [""]
    for word in re.findall(r"(?:<= |= |\bis |\bor )?[^ ]+", visible(words)):
        is_long = text_width(word, size, bold) > 1.2 * width
        for at, piece in enumerate(re.findall(r".{1,16}?(?:_|$)|.{1,16}", word) if is_long else [word]):
            joined = lines[-1] + (piece if at or not lines[-1] else " " + piece)
            if lines[-1] and text_width(joined, size, bold) > width:
                lines.append(piece)
            else:
                lines[-1] = joined
    return lines


def shortened(words: str, width: float) -> str:
    if text_width(words) <= width:
        return words
    words = words[: int(width)]
    while text_width(words + "…") > width:
        words = words[:-1]
    return words + "…"


def swatches(entries: Iterable[tuple[str, str]], x: float, y: float, right: float) -> tuple[list[str], float]:
    """A legend of names and colours, in as many lines as it takes; and its height."""
    parts, left, top = [], x, y
    for name, fill in entries:
        name = shortened(name, 220)
        if x > left and x + 19 + text_width(name) > right:
            x, y = left, y + 20
        parts += [tag("rect", x=x, y=y, width=14, height=14, rx=3, fill=fill), text(name, x + 19, y + 12)]
        x += text_width(name) + 33
    return parts, y - top + 20 if parts else 0


def heading(title: str, caption: str, width: float) -> tuple[list[str], float]:
    """A title and caption for the top left of a picture of this width, and the y at which they end."""
    parts, y = [], float(MARGIN)
    for words, size, fill, bold in ((title, 22, INK, True), (caption, 14, MUTED, False)):
        for piece in wrapped(words, width - 2 * MARGIN, size, bold):
            parts.append(text(piece, MARGIN, y + size, size=size, fill=fill, bold=bold))
            y += 1.4 * size
    return parts, y


def picture(title: str, width: float, height: float, parts: Sequence[str]) -> str:
    inner = [tag("title", escaped(title)), tag("rect", width="100%", height="100%", fill="#fff"), *parts]
    return tag(
        "svg",
        "\n".join(["", *inner, ""]),
        xmlns="http://www.w3.org/2000/svg",
        width=f"{width:.0f}",
        height=f"{height:.0f}",
        viewBox=f"0 0 {width:.0f} {height:.0f}",
        font_family=_FONTS,
        role="img",
    )


def as_file(svg: str) -> str:
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{svg}\n'
