"""Parsing many cells at once. Texts of one form, such as $9,999.99, differ only in their digits.

So one look at the form says where the fields are, and arithmetic does the rest. The answers are always those of
`parse_number` and `parse_date`, which also read whatever is too rare or too odd for this.
"""

import math
import re
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from treecli.common.arrays import Floats, Ints, Mask
from treecli.io.cells.dates import (
    EARLIEST,
    EPOCH_SECONDS,
    EPOCH_UNITS,
    LATEST,
    MONTHS,
    date_patterns,
    order_of,
    parse_date,
    with_order,
)
from treecli.io.cells.numerals import PLAIN, parse_number, parse_numbers

LEAST_OF_A_FORM = 40  # fewer are quicker one by one
_TO_NINES = bytes.maketrans(b"012345678", b"9" * 9)
# strptime reads these just as the patterns in dates.py do
_USUAL_PATTERN = re.compile(
    r"(?:(?:%d[-/.]%m|%m[-/.]%d)[-/.]%[Yy]|%Y[-/.]%m[-/.]%d)(?: %H:%M(?::%S)?| %I:%M(?::%S)? %p)?"
)
_COUNT_FORM = re.compile(r"9+(?:\.9*)?")
_WITH_OFFSET = re.compile(r":99.*[-+]99")

Digits = NDArray[np.uint8]  # a row for each digit of a form, and a column for each text


class CellPatterns:
    def __init__(self, texts: list[str]) -> None:
        self._texts = texts
        joined = "\0".join(texts)
        if joined.count("\0") >= len(texts):  # a DataFrame's cell may hold one
            joined = "\0".join(text.replace("\0", "\1") for text in texts)
        self._bytes = joined.encode(errors="surrogatepass")
        forms = self._bytes.translate(_TO_NINES).split(b"\0")[: len(texts)]
        indices = {form: index for index, form in enumerate(dict.fromkeys(forms))}
        self._forms = list(indices)
        self.codes: Ints = np.fromiter(map(indices.__getitem__, forms), np.intp, len(forms))

    @cached_property
    def names(self) -> list[str]:
        return [form.decode(errors="surrogatepass") for form in self._forms]

    def where(self, test: Callable[[str], object]) -> Mask:
        """The texts whose form passes."""
        passes: Mask = np.array([bool(test(name)) for name in self.names], bool)[self.codes]
        return passes

    def among(self, texts: Mask) -> list[str]:
        return [self.names[code] for code in np.flatnonzero(np.bincount(self.codes[texts]))]

    def _common(self) -> Iterator[tuple[str, Ints, Digits]]:
        """Each form that is worth it, with its texts' indices and digits."""
        counts = np.bincount(self.codes)
        order, ends = self._order, counts.cumsum()
        data = np.frombuffer(self._bytes, np.uint8)
        for code in np.flatnonzero(counts >= LEAST_OF_A_FORM):
            places = np.flatnonzero(np.frombuffer(self._forms[code], np.uint8) == ord("9"))
            if 0 < len(places) < 40:
                at = order[ends[code] - counts[code] : ends[code]]
                yield self.names[code], at, data[self._starts[at] + places[:, None]] - np.uint8(ord("0"))

    @cached_property
    def _order(self) -> Ints:
        return self.codes.astype(np.min_scalar_type(len(self._forms))).argsort(kind="stable")

    @cached_property
    def _starts(self) -> Ints:
        sizes = np.array([len(form) + 1 for form in self._forms])[self.codes]
        starts: Ints = sizes.cumsum() - sizes
        return starts

    def numbers(self, decimal: str) -> Floats:
        values, left = np.full(len(self._texts), np.nan), np.ones(len(self._texts), bool)
        for form, at, digits in self._common():
            if (read := _numbers(form, digits, decimal)) is not None:
                values[at], left[at] = read, False
            elif PLAIN[decimal].fullmatch(form):
                values[at], left[at] = parse_numbers([self._texts[index] for index in at.tolist()], decimal), False
        values[left] = parse_numbers([self._texts[index] for index in np.flatnonzero(left).tolist()], decimal)
        return values

    def dates(self, style: str, local: bool = False) -> Floats:
        values, left = np.full(len(self._texts), np.nan), np.ones(len(self._texts), bool)
        if style in EPOCH_UNITS:
            values = since_1970(np.where(self.where(_COUNT_FORM.fullmatch), self.numbers("."), np.nan), style)
            left = np.isnan(values)
        elif "%" not in style or _USUAL_PATTERN.fullmatch(style):
            for form, at, digits in self._common():
                matches = [found for pattern in date_patterns() if (found := pattern.fullmatch(form))]
                if len(matches) == 1:
                    values[at], left[at] = _dates(matches[0], digits, style, local)
        values[left] = [parse_date(self._texts[index], style, local) for index in np.flatnonzero(left).tolist()]
        return values

    def offsets(self, style: str) -> Floats | None:
        """Each date's offset from UTC, in seconds. None if no text can have one."""
        if "%z" not in style and not any(map(_WITH_OFFSET.search, self.names)):
            return None
        return np.round((self.dates(style, local=True) - self.dates(style)) / 1e6)


def since_1970(counts: Floats, unit: str) -> Floats:
    """The moments that counts of one of EPOCH_UNITS stand for, or NaN."""
    seconds = counts / EPOCH_UNITS[unit]
    is_in_range = (seconds >= EPOCH_SECONDS[0]) & (seconds < EPOCH_SECONDS[1])
    return np.round(np.where(is_in_range, counts, np.nan) * (1e6 / EPOCH_UNITS[unit]))


def _whole(digits: Digits) -> Ints:
    total = np.zeros(digits.shape[1], np.int64)
    for digit in digits:
        total = total * 10 + digit
    return total


def _numbers(form: str, digits: Digits, decimal: str) -> Floats | float | None:
    nines = parse_number(form, decimal)
    if math.isnan(nines):
        return nines
    # Up to 15 digits are exact, so the one division rounds as `float` does.
    scale = math.copysign(10.0 ** form.partition(decimal)[2].count("9"), nines)
    if len(digits) > 15 or (10 ** len(digits) - 1) / scale != nines:
        return None
    values: Floats = _whole(digits) / scale
    if math.isnan(parse_number(form.replace("9", "0", 1), decimal)):  # 0,125 has no thousands
        values[digits[0] == 0] = np.nan
    return values


def _dates(found: re.Match[str], digits: Digits, style: str, local: bool) -> tuple[Floats | float, Mask | bool]:
    """The moments, and which of them are in doubt."""
    spans = {name: found.span(name) for name, text in found.groupdict().items() if text}
    if "one" in spans and not order_of(style):
        return np.nan, "%" in style
    spans = with_order(spans, order_of(style))

    def text(name: str) -> str:
        return found.string[slice(*spans.get(name, (0, 0)))].lower()

    def field(name: str, first: int = 0, count: int = 6) -> Ints:
        start = found.string.count("9", 0, spans.get(name, (0, 0))[0])
        return _whole(digits[start : start + text(name).count("9")][first : first + count])

    year, day, hour, minute, second = map(field, ("year", "day", "hour", "minute", "second"))
    if len(text("year")) == 2:
        year += np.where(year >= 69, 1900, 2000)
    month = field("month") + MONTHS.get(text("month"), 0)
    day += "day" not in spans
    if "half" in spans:
        hour = hour % 12 + 12 * (text("half") == "pm")
    offset_hours, offset_minutes = field("offset", 0, 2), field("offset", 2, 2)
    offset = (60 * offset_hours + offset_minutes) * (-1 if text("offset").startswith("-") else 1)
    months = 12 * (year - 1970) + month - 1
    first, following = ((months + ahead).view("M8[M]").astype("M8[D]").view(np.int64) for ahead in (0, 1))
    seconds = (((first + day - 1) * 24 + hour) * 60 + minute - (0 if local else offset)) * 60 + second
    moments = (seconds * 10**6 + field("fraction") * 10 ** max(6 - len(text("fraction")), 0)).astype(np.float64)
    is_sure = (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first) & (year >= 1)
    is_sure &= (hour < 24) & (minute < 60) & (second < 60) & (offset_hours < 24) & (offset_minutes < 60)
    is_sure &= (moments > EARLIEST) & (moments < LATEST)
    return np.where(is_sure, moments, np.nan), ~is_sure & (month <= 12)
