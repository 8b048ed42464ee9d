"""Names and values as SQLite, DuckDB and PostgreSQL all read them."""

import math
import re
import string
from collections.abc import Iterable
from fractions import Fraction

from treecli.common.arrays import Label
from treecli.common.messages import exact_number


def text(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"


def texts(values: Iterable[str]) -> str:
    return "(" + ", ".join(map(text, values)) + ")"


DIGITS, LETTERS = text(string.digits), text(string.ascii_lowercase)


def name(value: str) -> str:
    return '"' + value.replace('"', '""') + '"'


def table(value: str) -> str:
    return ".".join(map(name, value.split("."))) if re.fullmatch(r"\w+(\.\w+){1,2}", value) else name(value)


def double(value: float) -> str:
    """A number as a literal with an exponent, or DuckDB would read a DECIMAL and round twice."""
    digits = exact_number(value)
    return digits if "e" in digits else digits + "e0"


def exact(value: float) -> str:
    """A number to compare with, as short as every engine still reads to the last bit."""
    digits = exact_number(value)
    if abs(Fraction(digits) - Fraction(value)) > Fraction(math.ulp(value)) * Fraction(49, 100):
        return f"{value:.17e}"  # nearly halfway between two floats, where SQLite's parser can pick the wrong one
    return digits if len(digits) < 10 else double(value)


def labels(values: list[Label]) -> list[str]:
    numeric = all(
        isinstance(label, int | float) and not isinstance(label, bool) and abs(label) < 2**63 for label in values
    )
    return [str(label) if numeric else text(str(label)) for label in values]


def case(*branches: str, subject: str = "") -> str:
    """One WHEN or ELSE to a line."""
    return f"CASE {subject}".rstrip() + "".join(indented("\n" + branch) for branch in branches) + "\nEND"


def with_nines(value: str) -> str:
    """SQL for a text with 9 in place of every digit."""
    for digit in "012345678":
        value = f"REPLACE({value}, '{digit}', '9')"
    return value


def null_if(value: str, markers: Iterable[str]) -> str:
    for marker in markers:
        value = f"NULLIF({value}, {marker})"
    return value


def indented(code: str) -> str:
    """Line ends within quotes are users' text, and stay as they are."""
    return re.sub(r"""('[^']*'|"[^"]*")|\n""", lambda found: found[1] or "\n  ", code)
