"""Dates as people write them, to and from microseconds since 1970 in UTC."""

import math
import re
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from functools import cache
from typing import Any

DAY_FIRST, MONTH_FIRST = "day first", "month first"
QUARTERS, WEEKS = "quarters", "weeks"
# Counts since 1970, and how many of each make a second
EPOCH_UNITS = {"seconds": 1, "milliseconds": 10**3, "microseconds": 10**6, "nanoseconds": 10**9}
EPOCH_SECONDS = 1e8, 1e10  # from 1973 to 2286. A count outside these is more likely in another unit

_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)
_MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {name[:size]: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for size in (3, 4, 9)}

_QUARTER = re.compile(r"(\d{4})[-/ ]?q([1-4])|q([1-4])[-/ ]?(\d{4})|([1-4])q ?(\d{4})", re.ASCII | re.IGNORECASE)
_WEEK = re.compile(r"(\d{4})[- ]?w([0-4]?\d|5[0-3])(?:-([1-7]))?", re.ASCII | re.IGNORECASE)
_DIGITS_AS_FLOAT = re.compile(r"^(\d{6,})[.,]0*$")
_COUNT = re.compile(r"\d+(?:[.,]\d*)?(?:e\+?\d+)?", re.ASCII | re.IGNORECASE)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d.*)?", re.ASCII)
_TIME = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt)?(?P<offset>[-+]\d\d(?::?\d\d)?)?)?"
)
_YEAR = r"(?P<year>\d{4}|\d\d)"
_FORMS = (
    rf"(?P<year>\d{{4}})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?){_TIME}",
    rf"(?P<year>\d{{4}})年(?P<month>\d\d?)月(?P<day>\d\d?)日{_TIME}",
    rf"(?P<one>\d\d?)(?P<mark>[-/])(?P<other>\d\d?)(?P=mark){_YEAR}{_TIME}",
    rf"(?P<one>\d\d?)\. ?(?P<other>\d\d?)\. ?(?P<year>\d{{4}}){_TIME}",
    rf"(?P<one>\d\d)\.(?P<other>\d\d)\.(?P<year>\d\d){_TIME}",  # two digits each, or 1.2.10 would be a date
    rf"(?:[a-z]+,? )?(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[- ]?(?P<month>[a-z]+)[.,]?[- ]?{_YEAR}{_TIME}",
    rf"(?:[a-z]+,? )?(?P<month>[a-z]+)\.?[- ](?P<day>\d\d?)(?:st|nd|rd|th)?,?[- ]{_YEAR}{_TIME}",
    r"(?P<month>[a-z]+)\.?[- ](?P<year>\d{4})",
    r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
)


@cache
def date_patterns() -> list[re.Pattern[str]]:
    """Compiled on first use: a command that only prints dates starts sooner."""
    return [re.compile(form, re.ASCII | re.IGNORECASE) for form in _FORMS]


def parse_date(text: str, style: str, local: bool = False) -> float:
    """The moment that a stripped cell names, or NaN. If `local`, any time zone is passed over.

    `style` is one of those named above, or a strptime pattern. If it is empty, dates like 31/01/2024 are refused.
    """
    if "%" in style:
        with suppress(ValueError, OverflowError):  # digits in a column with gaps are often written as floats
            return to_microseconds(datetime.strptime(_DIGITS_AS_FLOAT.sub(r"\1", text), style), local)
    elif style in (QUARTERS, WEEKS):
        with suppress(ValueError, OverflowError):
            return to_microseconds(_start_of_period(text, style))
    elif style in EPOCH_UNITS and _COUNT.fullmatch(text):
        count, per_second = float(text.replace(",", ".")), EPOCH_UNITS[style]
        is_in_range = EPOCH_SECONDS[0] <= count / per_second < EPOCH_SECONDS[1]
        return float(round(count * (1e6 / per_second))) if is_in_range else math.nan
    if _ISO.fullmatch(text):
        with suppress(ValueError, OverflowError):
            return to_microseconds(datetime.fromisoformat(text), local)
    for form in date_patterns():
        if found := form.fullmatch(text):
            with suppress(ValueError, KeyError, OverflowError):
                return to_microseconds(_assemble(found.groupdict(), order_of(style)), local)
    return math.nan


def _start_of_period(text: str, style: str) -> datetime:
    if not (found := (_QUARTER if style == QUARTERS else _WEEK).fullmatch(text)):
        raise ValueError(text)
    if style == WEEKS:  # by ISO 8601, but any year may have a week 53, as it may in other calendars
        year, week, day = map(int, found.groups("1"))
        return datetime.fromisocalendar(year, 1, day) + timedelta(weeks=week - 1)
    quarter, year = map(int, sorted(filter(None, found.groups()), key=len))
    return datetime(year, 3 * quarter - 2, 1)


def order_of(style: str) -> str:
    """A pattern also settles the order for cells that it does not quite fit, such as those with a time."""
    return style if style in (DAY_FIRST, MONTH_FIRST) else {"%d": DAY_FIRST, "%m": MONTH_FIRST}.get(style[:2], "")


def with_order(parts: dict[str, Any], order: str) -> dict[str, Any]:
    """With the day and the month named, where a pattern leaves that open."""
    if "one" not in parts:
        return parts
    first, second = {DAY_FIRST: ("day", "month"), MONTH_FIRST: ("month", "day")}[order]
    return parts | {first: parts["one"], second: parts["other"]}


def _assemble(parts: dict[str, str], order: str) -> datetime:
    parts = with_order(parts, order)
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 1900 if year >= 69 else 2000  # as POSIX has it
    month = int(parts["month"]) if parts["month"].isdigit() else MONTHS[parts["month"].lower()]
    hour, minute, seconds = (int(parts.get(name) or 0) for name in ("hour", "minute", "second"))
    if half := parts.get("half"):
        hour = hour % 12 + 12 * (half.lower() == "pm")
    fraction = int((parts.get("fraction") or "").ljust(6, "0")[:6])
    moment = datetime(year, month, int(parts.get("day", 1)), hour, minute, seconds, fraction)
    offset = parts.get("offset")  # spelled out in full, as an export needs it before Python 3.11
    return datetime.fromisoformat(f"{moment.isoformat()}{offset[:3]}:{offset[3:][-2:] or '00'}") if offset else moment


def to_microseconds(moment: datetime, local: bool = False) -> float:
    if moment.tzinfo and not local:
        moment = moment.astimezone(timezone.utc)  # noqa: UP017 (exports run on Python 3.9)
    return float((moment.replace(tzinfo=None) - _EPOCH) // _MICROSECOND)


def to_datetime(microseconds: float) -> datetime:
    # As a float, the last microsecond of 9999 rounds up into a year that does not exist.
    return _EPOCH + min(int(microseconds) * _MICROSECOND, datetime.max - _EPOCH)


def iso_text(microseconds: float) -> str:
    return to_datetime(microseconds).isoformat().removesuffix("T00:00:00")


EARLIEST, LATEST = to_microseconds(datetime.min), to_microseconds(datetime.max)
LAST_MICROSECOND = (datetime.max - _EPOCH) // _MICROSECOND  # LATEST, before it is rounded up
