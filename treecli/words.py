"""Wording that messages and views share."""

import re
from collections.abc import Callable, Sequence

Note = Callable[[str], None]

# Control characters, lone surrogates, and marks that reorder or break a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def visible(text: str, escape: Callable[[str], str] = lambda character: ascii(character)[1:-1]) -> str:
    """The text on one line, with anything that a terminal would obey spelled out as an escape."""
    return _UNPRINTABLE.sub(lambda found: escape(found[0]), text)


def quoted(text: str) -> str:
    return f"'{text if len(text) <= 60 else text[:57] + '...'}'"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def some(texts: Sequence[str], most: int = 5) -> str:
    """The first few texts, quoted, and how many more there are."""
    listed = ", ".join(map(quoted, texts[:most]))
    return listed if len(texts) <= most else f"{listed} and {len(texts) - most:,} more"


def either(texts: Sequence[str], word: str = "or") -> str:
    return f"{', '.join(texts[:-1])} {word} {texts[-1]}" if len(texts) > 1 else texts[0]


def exact_number(value: float) -> str:
    """The shortest text that reads back as this very float."""
    return repr(float(value)).removesuffix(".0")


def short_number(value: float | None, digits: int = 4) -> str:
    """A few significant digits, but never fewer than the whole part has."""
    if value is None:
        return "n/a"
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:.{digits}g}"


def percent(share: float | None, decimals: int = 0) -> str:
    """Never rounds to 100% or 0% what is not."""
    if share is None:
        return "n/a"
    step = 10 ** -(decimals + 2)
    return f"{min(max(share, step), 1 - step) if 1e-12 < share < 1 - 1e-12 else share:.{decimals}%}"
