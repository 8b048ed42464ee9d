"""What pandas and the databases turn a file's cells into, when they guess or are given a column's type."""

import math
import re
from collections.abc import Collection, Iterator

from treecli.common.messages import exact_number
from treecli.io.cells.dates import iso_text, parse_date
from treecli.io.cells.numerals import PLAIN
from treecli.io.cells.times import parse_time, time_text

# read_csv's default na_values
MISSING_IN_PANDAS = {"#N/A", "#N/A N/A", "#NA", "<NA>", "N/A", "NA", "NULL", "None", "n/a", "null"} | {
    sign + text for sign in ("", "-") for text in ("1.#IND", "1.#QNAN", "NaN", "nan")
}
# DuckDB guesses these, even in a batch of rows that lacks the column's other categories.
_GUESSED_BOOLEANS = dict.fromkeys(("true", "t", "yes"), True) | dict.fromkeys(("false", "f", "no"), False)
_BOOLEANS = _GUESSED_BOOLEANS | dict.fromkeys(("y", "on", "1"), True) | dict.fromkeys(("n", "off", "0"), False)
_WHOLE = re.compile(r"[-+]?[0-9]{1,300}")
_OTHER_BASE = re.compile(r"0x[0-9a-f]{1,16}|0b[01]{1,64}", re.IGNORECASE)
_DATE = re.compile(r"\d{1,4}([-/])\d\d?\1\d{1,4}(?:[T ].*)?|\d\d?\.\d\d?\.(?:\d\d){1,2}(?: .*)?", re.ASCII)


def are_booleans(texts: Collection[str]) -> bool:
    return all(text.lower() in _BOOLEANS for text in texts)


def looks_like_date(text: str) -> bool:
    return _DATE.fullmatch(text) is not None


def looks_like_number(text: str) -> bool:
    return PLAIN["."].fullmatch(text) is not None


def is_long_code(text: str) -> bool:
    """A double, which is what pandas makes of whole numbers with gaps, may not hold it."""
    return _WHOLE.fullmatch(text) is not None and abs(int(text)) >= 1e15


def typed_forms(text: str, among_booleans: bool = False) -> Iterator[str]:
    """Each text that this cell may come back as, once a loader has made a boolean, a number, a time or a date of it."""
    if (truth := (_BOOLEANS if among_booleans else _GUESSED_BOOLEANS).get(text.lower())) is not None:
        yield str(truth).lower()
        if text.lower() in ("true", "false"):  # pandas' booleans, in SQLite
            yield from number_forms(int(truth))
    if looks_like_number(text):
        yield from number_forms(int(text) if _WHOLE.fullmatch(text) else float(text))
    elif _OTHER_BASE.fullmatch(text):
        yield str(int(text, 0))
    elif not math.isnan(time := parse_time(text)):
        yield f"{time_text(time)}:00"[: max(len(time_text(time)), 8)]
    elif looks_like_date(text) and not math.isnan(moment := parse_date(text, "")):
        yield from (iso_text(moment), iso_text(moment).replace("T", " "))


def number_forms(number: float) -> Iterator[str]:
    """The texts that a loaded number may have: whole, as the double of a column with gaps, and as SQLite's."""
    if isinstance(number, int):
        yield str(number)
    if abs(number) < 1e15 or not isinstance(number, int):  # a longer code would pass for its neighbours
        digits, mark, exponent = f"{number:.15g}".partition("e")
        yield from (exact_number(number), repr(float(number)), digits + ".0" * ("." not in digits) + mark + exponent)
