"""Times that are given in parts, such as a year and a month: in several columns, or run together as in 202401."""

import calendar
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from treecli.common.arrays import Floats, Ints
from treecli.common.messages import TreecliError, some, spell
from treecli.data.infer.features import ColumnReader
from treecli.data.infer.identifiers import words_of
from treecli.data.series.steps import DAY, HOUR, MINUTE, WEEK, MonthStep, cast
from treecli.data.series.time_column import YEARS, RowTimes, as_cells, read_time_column
from treecli.io.cells.dates import MONTHS
from treecli.io.cells.times import parse_time, time_text
from treecli.io.table import Cells, Results

Parts = Mapping[str, Ints]

_NAMES = {
    "year": r"year|yr|yyyy|fy",
    "quarter": r"quarter|qtr|q",
    "month": r"month|mo|mon|mnth|mth",
    "week": r"week|wk",
    "day": r"day|dom",
    "hour": r"hour|hr",
    "minute": r"minute|min",
}
_NEXT = {"date": "hour", "month": "day", "day": "hour", "hour": "minute"}
_WITHIN_A_YEAR = {"quarter": 4, "month": 12, "week": 53, "day": 366}  # and the highest that each can be
_COUNT = re.compile(r"([^\W\d]{0,7} ?)(\d{1,4})(?:\.0+)?")  # such as 7, 07 or Q3


@dataclass(frozen=True)
class _Part:
    """One column's numbers, and how to write others like them."""

    values: Floats
    write: Callable[[Ints], Results]
    unit: str | None = None  # if its cells show which part it is


def read_row_times(reader: ColumnReader, names: list[str]) -> RowTimes:
    """The times in the columns that `time` names."""
    if len(names) == 1:
        times = read_time_column(reader, names[0])
        return times if times.are_dates or names[0] in reader.roles.numeric else _unpacked(times)
    parts: dict[str, _Part] = {}
    for name in names:
        part = _read_part(reader, name)
        if not part or (unit := part.unit or _unit_of(name, part.values, [*parts])) in (None, *parts):
            break
        parts[str(unit)] = part
    if len(parts) < len(names) or not _make_a_time(set(parts)):
        raise TreecliError(
            f"{reader.table.source}: {some(names)} do not make a time. {spell('time')} takes a year with a quarter, "
            f"month, week or day, or a date with an hour. For the columns that name a series, give {spell('series')}."
        )
    is_known = ~np.isnan([part.values for part in parts.values()]).any(axis=0)
    given = {unit: part.values[is_known].astype(np.int64) for unit, part in parts.items()}
    values, first_hour = np.full(reader.table.rows, np.nan), int("hour" in given and given["hour"].max(initial=0) == 24)
    values[is_known], is_real = _composed(given, first_hour)
    if not is_real.all():
        row = int(np.flatnonzero(is_known)[is_real.argmin()])
        found = ", ".join(f"{unit} {part.values[row]:.0f}" for unit, part in parts.items() if unit in _NAMES)
        raise TreecliError(f"{reader.table.source}, {reader.table.line(row)}: the calendar has no {found}.")

    def write(times: Ints, _: bool) -> list[Results]:
        return [parts[unit].write(numbers) for unit, numbers in _decomposed(times, [*parts], first_hour).items()]

    return RowTimes(names, values, True, write, dict(zip(parts, names, strict=True)).get("date"))


def _make_a_time(units: set[str]) -> bool:
    days, within = units - {"hour", "minute", "clock"}, units & {"hour", "minute", "clock"}
    if "date" in days:
        return days == {"date"} and within in ({"hour"}, {"hour", "minute"}, {"clock"})
    return "year" in days and ("week" not in days or days == {"year", "week"}) and ("day" in days or not within)


def _read_part(reader: ColumnReader, name: str) -> _Part | None:
    cells = reader.table.columns[name]
    assert isinstance(cells, Cells)
    texts = [text for text in cells.texts if not reader.encoder.markers.missing_among_numbers(text)]

    def each(value_of: Callable[[str], float]) -> Floats:
        values = {text: value_of(text) for text in texts}
        return np.array([values.get(text, np.nan) for text in cells.texts], float)[cells.codes]

    def spelled(text_of: Callable[[int], str]) -> Callable[[Ints], Results]:
        return partial(as_cells, texts=lambda numbers: list(map(text_of, numbers.tolist())))

    if all(text.lower() in MONTHS for text in texts):
        seen, length = {MONTHS[text.lower()]: text for text in texts}, 9 if max(map(len, ["", *texts])) > 4 else 3
        write = spelled(lambda month: seen.get(month, calendar.month_name[month][:length]))
        return _Part(each(lambda text: MONTHS[text.lower()]), write, "month")
    if not np.isnan(list(map(parse_time, texts))).any():
        return _Part(each(parse_time), spelled(time_text), "clock")
    found = {text: count for text in texts if (count := _COUNT.fullmatch(text))}
    if len(found) < len(set(texts)) or len({count[1].lower() for count in found.values()}) > 1:
        if not any(map(str.isdigit, "".join(texts))):
            return None
        if not (dates := read_time_column(reader, name)).are_dates:
            return _Part(dates.values, np.asarray)
        return _Part(dates.values // DAY, lambda days: dates.write(days * DAY, False)[0], "date")
    prefix = found[texts[0]][1]
    width = max((len(count[2]) for count in found.values() if count[2] != str(int(count[2]))), default=0)
    write = spelled(lambda number: f"{prefix}{number:0{width}}") if prefix or width else np.asarray
    return _Part(each(lambda text: int(found[text][2])), write)


def _unit_of(name: str, values: Floats, before: list[str]) -> str | None:
    """Which part a column of numbers is: by its name, or else by its values and the parts before it."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if YEARS.start <= low and high < YEARS.stop:
        return "year"
    named = [unit for unit, words in _NAMES.items() if re.search(rf"\b(?:{words})s?\b", words_of(name))]
    if units := [unit for unit in named if unit != "year"]:  # as in week_of_year
        return units[0]
    if before and before[-1] in _NEXT:
        return _NEXT[before[-1]]
    return next((unit for unit, most in _WITHIN_A_YEAR.items() if most - most // 50 <= high <= most), None)


def _unpacked(times: RowTimes) -> RowTimes:
    """Whole numbers as dates, if they are years, or years that run on into a quarter, a month or a week."""
    is_known = ~np.isnan(times.values)
    numbers = times.values[is_known].astype(np.int64)
    for factor, unit in ((1, "year"), (10, "quarter"), (100, "month"), (100, "week")):
        years, rest = np.divmod(numbers, factor)
        if not len(years) or not 1500 <= years.min() <= years.max() < YEARS.stop:
            continue
        moments, is_real = _composed(parts := {unit: rest} | {"year": years})
        if is_real.all():
            values = times.values.copy()
            values[is_known] = moments
            return replace(times, values=values, are_dates=True, write=partial(_packed, [*parts], factor))
    return times


def _packed(units: list[str], factor: int, times: Ints, _: bool) -> list[Results]:
    parts = _decomposed(times, units)
    return [parts["year"] * factor + (parts[units[0]] if factor > 1 else 0)]


def _composed(parts: Parts, first_hour: int = 0) -> tuple[Ints, Ints]:
    """The moments that the parts name, and whether each is real: 30 February is not."""
    if "date" in parts:
        times = parts["date"] * DAY
    elif "week" in parts:
        fourth = cast(parts["year"] - 1970, "Y", "D") + 3  # of January, which is always in an ISO year's first week
        times = (fourth - (fourth + 3) % 7) * DAY + (parts["week"] - 1) * WEEK
    else:
        months = parts["month"] - 1 if "month" in parts else 3 * (parts.get("quarter", 1) - 1)
        times = MonthStep(1).times(12 * (parts["year"] - 1970) + months) + (parts.get("day", 1) - 1) * DAY
    times += (parts.get("hour", first_hour) - first_hour) * HOUR + parts.get("minute", 0) * MINUTE
    times += parts.get("clock", 0)
    again = _decomposed(times, [*parts], first_hour)
    return times, np.all([again[unit] == parts[unit] for unit in parts], axis=0)


def _decomposed(times: Ints, units: list[str], first_hour: int = 0) -> Parts:
    days = times // DAY
    anchors = days - (days + 3) % 7 + 3 if "week" in units else days  # an ISO week is in the year of its Thursday
    years, months = cast(anchors, "D", "Y"), cast(days, "D", "M")
    parts = {
        "date": days,
        "year": years + 1970,
        "quarter": months % 12 // 3 + 1,
        "month": months % 12 + 1,
        "week": (anchors - cast(years, "Y", "D")) // 7 + 1,
        "day": days - (cast(months, "M", "D") if "month" in units else cast(years, "Y", "D")) + 1,
        "hour": times % DAY // HOUR + first_hour,
        "minute": times % HOUR // MINUTE,
        "clock": times % DAY,
    }
    return {unit: parts[unit] for unit in units}
