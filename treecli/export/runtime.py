"""Reading one row of Python values as `predict` reads a table.

An exported module holds a copy of what it needs from here, and of all that this needs from the rest of treecli. So
that code may use only the standard library of Python 3.9.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from numbers import Number
from typing import Any, NamedTuple

from treecli.io.cells.dates import parse_date, to_datetime
from treecli.io.cells.quantities import parse_quantity
from treecli.io.cells.times import parse_time, time_text
from treecli.io.cells.words import spaced_words
from treecli.io.column_names import BOOLEANS, category_key, fold

Reader = Callable[[Any], Any]


class _Missing:
    """It is neither below nor above anything, and contains nothing."""

    def __le__(self, other: object) -> bool:
        return False

    __gt__ = __contains__ = __le__


MISSING = _Missing()


class Gaps(NamedTuple):
    """The cells that stand for a missing value."""

    texts: tuple[str, ...]
    any_case: tuple[str, ...] = ()
    values: tuple[float, ...] = ()

    def spell(self, text: str) -> bool:
        return text in self.texts or text.lower() in self.any_case


def _is_null(cell: Any) -> bool:
    try:
        return cell is None or bool(cell != cell)
    except TypeError:  # pandas' NA
        return True


def _as_text(cell: Any) -> str:
    """A cell to which a loader has given a type."""
    text = str(cell.isoformat().removesuffix("T00:00:00") if isinstance(cell, datetime) else cell)
    if text in ("True", "False"):
        return text.lower()
    is_whole = isinstance(cell, Number) and math.isfinite(cell) and cell == int(cell)  # type: ignore[arg-type, call-overload]
    return str(int(cell)) if is_whole else text


def numbers(gaps: Gaps, decimal: str = ".", booleans: bool = False, units: Mapping[str, int] = {}) -> Reader:
    def read(cell: Any) -> Any:
        if not isinstance(cell, str):
            value = cell.total_seconds() if hasattr(cell, "total_seconds") else float(cell)
        elif gaps.spell(cell.strip()):
            return MISSING
        elif booleans and cell.strip().lower() in BOOLEANS:
            value = BOOLEANS[cell.strip().lower()]
        elif math.isnan(value := parse_quantity(cell.strip(), decimal, units)):
            raise ValueError(f"is not a number with the decimal mark {decimal!r}")
        return MISSING if value in gaps.values else value

    return read


def dates(gaps: Gaps, style: str = "", digits: int = 0, local: bool = False) -> Reader:
    """`digits` is the length of a date that is all digits, whose leading zero a loader may have dropped.

    A date is read in UTC, or if `local` by the clock that it was written in.
    """

    def read(cell: Any) -> Any:
        text = cell.strip() if isinstance(cell, str) else _as_text(cell)
        if isinstance(cell, (str, Number)) and gaps.spell(text):
            return MISSING
        is_iso = not isinstance(cell, (str, Number)) and "%" in style
        written = (text if isinstance(cell, str) else text.zfill(digits), "" if is_iso else style)
        moment = parse_date(*written)
        if not isinstance(cell, str) and moment in gaps.values:
            return MISSING
        if math.isnan(moment):
            raise ValueError("is not a date as training had them")
        return to_datetime(parse_date(*written, local) if local else moment)

    return read


def times(gaps: Gaps) -> Reader:
    def read(cell: Any) -> Any:
        text = str(cell).strip()
        if gaps.spell(text):
            return MISSING
        if math.isnan(time := parse_time(text)):
            raise ValueError("is not a time of day")
        return MISSING if time in gaps.values else time_text(time)

    return read


def categories(
    gaps: Gaps,
    names: Sequence[str],
    typed: Mapping[str, Any] = {},
    aliases: Mapping[str, Any] = {},
    decimal: Any = None,
    case_sensitive: bool = False,
) -> Reader:
    """`typed` has the name, or None for missing, of what a loader makes of a cell: 7 of 007.

    `aliases` has the name of other texts, in lower case: true for yes, or 3.10 where 3.1 is another category.
    """
    by_key = {category_key(name, decimal, case_sensitive): name for name in names}

    def read(cell: Any) -> Any:
        if isinstance(cell, str):
            text = cell.strip().replace("\r\n", "\n")
        elif (text := _as_text(cell)) in typed:
            return typed[text] or MISSING
        elif decimal:
            text = text.replace(".", decimal)
        key = category_key(text, decimal, case_sensitive)
        return MISSING if gaps.spell(text) or key in gaps.values else aliases.get(text.lower(), by_key.get(key))

    return read


def texts(gaps: Gaps) -> Reader:
    def read(cell: Any) -> Any:
        text = cell.strip() if isinstance(cell, str) else _as_text(cell)
        return MISSING if gaps.spell(text) else spaced_words(text)

    return read


def _cell(row: Any, name: str, columns: Mapping[str, Reader]) -> Any:
    """A file's header may have blanks round a name, a byte order mark before it, or another letter case."""
    try:
        return row[name]
    except KeyError:
        keys = [key for key in row.keys() if isinstance(key, str)]  # noqa: SIM118 (a Series iterates its values)
    titles = {key.lstrip("\ufeff").strip().strip('"'): key for key in keys}
    alike = [title for title in titles if fold(title) == fold(name) and title not in columns]
    if name not in titles and len(alike) != 1:
        raise KeyError(name)
    return row[titles[name if name in titles else alike[0]]]


def read_row(row: Any, columns: Mapping[str, Reader], parts: Mapping[str, Any] = {}) -> dict[str, Any]:
    """Each of the `parts` has the column that it is made from, and its reader."""
    values = {}
    for feature, (name, read) in [*((name, (name, read)) for name, read in columns.items()), *parts.items()]:
        cell = _cell(row, name, columns)
        try:
            values[feature] = MISSING if _is_null(cell) else read(cell)
        except (ValueError, TypeError) as error:
            raise ValueError(f"column {name!r}: {cell!r} {error}") from None
    return values


def softmax(totals: Mapping[Any, float]) -> dict[Any, float]:
    highest = max(totals.values())
    powers = {label: math.exp(total - highest) for label, total in totals.items()}
    whole = sum(powers.values())
    return {label: power / whole for label, power in powers.items()}
