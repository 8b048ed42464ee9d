"""The month, weekday, day and hour of a date, as features of their own."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treecli.arrays import Floats
from treecli.data.schema import Column, Part, Unit, Vocabulary
from treecli.io.dates import LAST_MICROSECOND
from treecli.io.times import DAY
from treecli.options import spell
from treecli.words import Note


@dataclass(frozen=True)
class _Rule:
    of: Callable[[NDArray[np.datetime64]], NDArray[Any]]  # a number, or an index into `names`
    names: str = ""


def _count(moments: NDArray[np.datetime64], unit: str) -> NDArray[np.int64]:
    """Whole units since 1970."""
    return moments.astype(f"datetime64[{unit}]").astype(np.int64)


_RULES: dict[Unit, _Rule] = {
    "month": _Rule(lambda at: _count(at, "M") % 12, "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"),
    "weekday": _Rule(lambda at: (_count(at, "D") + 3) % 7, "Mon Tue Wed Thu Fri Sat Sun"),  # 1970 began on a Thursday
    "day": _Rule(lambda at: _count(at, "D") - _count(at.astype("datetime64[M]"), "D") + 1),
    "hour": _Rule(lambda at: _count(at, "h") % 24),
}
_MONTH, _YEAR, _LEEWAY = 30.44, 365.25, 4  # in days. The last allows for short months and for weekends
_GLANCED_AT = 5000


def part_values(unit: Unit, dates: Floats, offsets: Floats | int | None = None) -> Floats:
    """By a clock that is `offsets` seconds ahead of UTC. NaN where the date is missing."""
    dates = dates if offsets is None else dates + offsets * 1e6
    moments = np.minimum(np.nan_to_num(dates).astype(np.int64), LAST_MICROSECOND).view("datetime64[us]")
    return np.where(np.isnan(dates), np.nan, _RULES[unit].of(moments))


def part_column(name: str, part: Part) -> Column:
    names = _RULES[part.unit].names.split()
    return Column(name, "categorical" if names else "numeric", vocabulary=Vocabulary(names, len(names)), part=part)


def note_if_no_dates(features: Sequence[Column], note: Note) -> None:
    if not any(column.kind == "date" for column in features):
        note(
            f"No feature was read as a date, so {spell('date_parts')} adds nothing. "
            f"If one is a date, give its form with {spell('date_format')}."
        )


def date_parts(
    features: Sequence[Column],
    values: Sequence[Floats],
    offsets: Mapping[str, Floats | None],
    monotonic: Container[str],
) -> Iterator[tuple[Column, Floats]]:
    """Of each date. A part that is the same on every row, like the hour of plain dates, has nothing to ask.

    A `monotonic` date has none, since through them a prediction could go up and down as it rises.
    """
    taken = {column.name for column in features}
    for index, date in enumerate(features):
        if date.kind != "date" or date.name in monotonic:
            continue
        for unit in _meaningful_units(values[index]):
            parts, name = part_values(unit, values[index], offsets[date.name]), f"{unit}({date.name})"
            while name in taken:
                name += "_"
            if np.fmin.reduce(parts) < np.fmax.reduce(parts):
                yield part_column(name, Part(unit, index, local=True)), parts


def _meaningful_units(dates: Floats) -> list[Unit]:
    """Finer than the dates' own step, a part is an artefact: the weekday of the 1st, or summer time's hour."""
    glance = dates if len(dates) <= _GLANCED_AT else np.random.default_rng(0).choice(dates, _GLANCED_AT)
    gaps = np.diff(np.unique(glance[~np.isnan(glance)])) / DAY

    def step_is(days: float, leeway: float) -> bool:
        steps = np.maximum(np.round(gaps / days), 1)
        return len(gaps) > 1 and (np.abs(gaps - steps * days) <= leeway).mean() >= 0.9

    if step_is(_YEAR, _LEEWAY):
        return []
    if step_is(_MONTH, _LEEWAY):
        return ["month"]
    is_daily = step_is(1, 1.01 / 24) and len(np.unique(glance[~np.isnan(glance)] % DAY)) <= 2
    return [unit for unit in _RULES if not (is_daily and unit == "hour")]
