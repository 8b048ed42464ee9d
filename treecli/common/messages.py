"""What messages to users are made of: errors that they can put right, options as they type them, and phrases.

An error says what is wrong, where, and what to do. It names an option by calling `spell` with its Python keyword. A
front end that spells options another way says so with `spelling`.
"""

import math
import re
import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

Note = Callable[[str], None]

# Control characters, lone surrogates, and marks that reorder or break a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


class TreecliError(ValueError):
    """Bad data or a bad model file."""


class UsageError(TreecliError):
    """Options that make no sense."""


class NoRows(TreecliError):
    """An empty table, which is no fault in one file of several."""


def missing_package(package: str, purpose: str) -> str:
    """It names this very Python, since under pipx or an inactive environment a plain pip would install elsewhere."""
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return f'{purpose} needs the package {package}. Run: {python} -m pip install "{package}"'


Spelling = Callable[[str, object], str]  # from a keyword and a value, or None for no value in particular


def _as_keyword(name: str, value: object) -> str:
    return f"`{name}`" if value is None else f"`{name}={value!r}`"


_spelling: ContextVar[Spelling] = ContextVar("spelling", default=_as_keyword)


def spell(name: str, value: object = None) -> str:
    """The option as the user would type it."""
    return _spelling.get()(name, value)


def current_spelling() -> Spelling:
    return _spelling.get()


@contextmanager
def spelling(chosen: Spelling) -> Iterator[None]:
    token = _spelling.set(chosen)
    try:
        yield
    finally:
        _spelling.reset(token)


def as_flag(name: str, value: object) -> str:
    if value is False:
        return as_flag(f"no_{name}", True)
    flag = "-o" if name == "path" else "--" + name.replace("_", "-")
    return flag if value is None or value is True else f"{flag} {shlex.quote(str(value))}"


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


def readable_number(value: float) -> str:
    """Exact with up to nine digits, as a person might write it. A longer number keeps six, or its whole part."""
    if float(f"{value:.9g}") != value and math.isfinite(value):
        value = round(value) if abs(value) >= 1e5 else float(f"{value:.6g}")
    return exact_number(value)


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


def times_text(ratio: float) -> str:
    """A multiple in two digits, or as many as its whole part has."""
    return f"{ratio:,.0f}" if 9.95 <= ratio < 1e15 else f"{ratio:#.2g}"


def digits_for(mean: float, spread: float) -> int:
    mean = abs(mean)
    return 4 if not spread or mean <= spread else min(4 + int(math.log10(mean) - math.log10(spread)), 15)


def rate_text(share: float | None) -> str:
    """A small rate keeps two digits."""
    return percent(share, min(1 - math.floor(math.log10(100 * share)), 3) if share and 0 < share < 0.0995 else 0)
