"""The step from one period to the next, and finding it from the times that a table has.

Times are whole numbers: microseconds since 1970 for dates. A step restates them as ticks, which are evenly spaced
where the times are not, as months and working days are not.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from treecli.common.arrays import Ints, Mask
from treecli.common.messages import counted

MINUTE = 60 * 10**6
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK, YEAR = 7 * DAY, 365.25 * DAY
_MONDAY = 4 * DAY  # the first of 1970
_LONGEST_SEASON = WEEK // MINUTE
_ROUND = 200  # the largest count of a unit that reads better than a smaller count of periods
_LEEWAY = 4  # days by which a monthly date may move, as the last working day does
_LEAST_CYCLES, _CHANCE = 2.5, 0.05  # before times that never occur are taken to be closed, and not just missing


def cast(counts: Ints, unit: str, other: str) -> Ints:
    """Counts of one of NumPy's date units since 1970, in another unit, rounded down."""
    return counts.astype(f"datetime64[{unit}]").astype(f"datetime64[{other}]").astype(np.int64)


def days_into_month(times: Ints) -> Ints:
    """0 on the first."""
    days: Ints = times // DAY - cast(cast(times, "us", "M"), "M", "D")
    return days


def days_left_in_month(times: Ints) -> Ints:
    """0 on the last."""
    days: Ints = cast(cast(times, "us", "M") + 1, "M", "D") - times // DAY - 1
    return days


def _in_whole(ticks: int, units: dict[str, int]) -> Iterator[tuple[int, str]]:
    """The ticks as a count of each unit that divides them."""
    return ((ticks // length, unit) for unit, length in units.items() if ticks % length == 0)


def _named(size: int, units: dict[str, int]) -> str:
    count, unit = next(_in_whole(size, units))
    return unit if count == 1 else counted(count, unit)


@dataclass(frozen=True, eq=False)
class TimeStep(ABC):
    size: int  # in ticks

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    def units(self) -> dict[str, int]:
        """The ticks in each unit that a stretch of time can be named in, longest first."""
        return {}

    @property
    def seasons(self) -> list[float] | None:
        """The periods in each of the calendar's cycles, shortest first. None if the times follow no calendar."""
        return None

    def counted(self, periods: int) -> str:
        """Such as "12 months". Steps of 15 minutes come to "2 days" where that is round, or else to "193 periods"."""
        if not self.name[0].isdigit():
            return counted(periods, self.name)
        for count, unit in _in_whole(int(periods) * self.size, self.units):
            if count <= max(periods, _ROUND):
                return counted(count, unit)
        return counted(periods, "period")

    def ticks(self, times: Ints) -> Ints:
        return times

    def times(self, ticks: Ints) -> Ints:
        return ticks

    @property
    def is_within_a_day(self) -> bool:
        return False

    @property
    def is_daily(self) -> bool:
        return False


class NumberStep(TimeStep):
    @property
    def name(self) -> str:
        return _named(self.size, {"period": 1})


@dataclass(frozen=True, eq=False)
class MonthStep(TimeStep):
    day: int = 1  # of the month. A month with fewer days has its last

    @property
    def name(self) -> str:
        return "quarter" if self.size == 3 else _named(self.size, self.units)

    @property
    def units(self) -> dict[str, int]:
        return {"year": 12, "month": 1}

    @property
    def seasons(self) -> list[float]:
        return [12 / self.size] if self.size <= 6 else []

    def ticks(self, times: Ints) -> Ints:
        return cast(times, "us", "M")

    def times(self, ticks: Ints) -> Ints:
        days: Ints = np.minimum(cast(ticks, "M", "D") + self.day, cast(ticks + 1, "M", "D")) - 1
        return days * DAY


class FixedStep(TimeStep):
    def ticks(self, times: Ints) -> Ints:
        return times - _MONDAY

    def times(self, ticks: Ints) -> Ints:
        return ticks + _MONDAY

    @property
    def name(self) -> str:
        return _named(self.size, self.units)

    @property
    def units(self) -> dict[str, int]:
        return {"week": WEEK, "day": DAY, "hour": HOUR, "minute": MINUTE, "second": 10**6, "microsecond": 1}

    @property
    def seasons(self) -> list[float]:
        whole = [cycle / self.size for cycle in (DAY, WEEK) if cycle % self.size == 0]
        return _usable([*whole, YEAR / self.size])

    @property
    def is_within_a_day(self) -> bool:
        return self.size % DAY > 0

    @property
    def is_daily(self) -> bool:
        return self.size == DAY


@dataclass(frozen=True, eq=False)
class WorkingStep(TimeStep):
    """A fixed step that skips the same times in every week or day, such as weekends or nights."""

    fixed: FixedStep
    cycle: int
    offsets: Ints  # of the times that are not skipped, from the start of a cycle

    def ticks(self, times: Ints) -> Ints:
        cycles, offsets = np.divmod(times - _MONDAY, self.cycle)
        ticks: Ints = cycles * len(self.offsets) + self.offsets.searchsorted(offsets)
        return ticks

    def times(self, ticks: Ints) -> Ints:
        cycles, places = np.divmod(ticks, len(self.offsets))
        times: Ints = cycles * self.cycle + self.offsets[places] + _MONDAY
        return times

    @property
    def name(self) -> str:
        *count, unit = self.fixed.name.split()
        return " ".join([*count, "working", unit])

    @property
    def units(self) -> dict[str, int]:
        each_day = np.unique(self.offsets // DAY, return_counts=True)[1]
        return {} if np.ptp(each_day) else {"working day": int(each_day[0])}

    @property
    def seasons(self) -> list[float]:
        return _usable([*self.units.values(), *(len(self.offsets) * cycle / self.cycle for cycle in (WEEK, YEAR))])

    @property
    def is_within_a_day(self) -> bool:
        return self.fixed.is_within_a_day

    @property
    def is_daily(self) -> bool:
        return self.fixed.is_daily


CALENDAR_STEPS: dict[str, TimeStep] = {
    step.name: step for step in (*map(FixedStep, (HOUR, DAY, WEEK)), *map(MonthStep, (1, 3, 12)))
}


def _usable(seasons: list[float]) -> list[float]:
    return [periods for periods in dict.fromkeys(seasons) if 2 <= periods <= _LONGEST_SEASON][:2]


def find_step(times: Ints, follows: Mask, are_dates: bool) -> TimeStep:
    """The longest step that fits times which are sorted by series, and then in order with none repeated.

    `follows` says, for each time after the first, whether it is of the same series as the one before.
    """
    size = int(np.gcd.reduce(np.diff(times)[follows])) or 1
    if not are_dates:
        return NumberStep(size)
    # Four weeks can pass for a month for a while, and 365 days for a year.
    return _monthly(times, follows, 0 if size % WEEK == 0 else _LEEWAY) or _fixed(times, size)


def _monthly(times: Ints, follows: Mask, leeway: int) -> TimeStep | None:
    months = cast(times, "us", "M")
    if not (gaps := np.diff(months)[follows]).all():
        return None
    days, left = days_into_month(times) + 1, days_left_in_month(times)
    size = int(np.gcd.reduce(gaps)) or 1
    step = MonthStep(size, 31 if 2 * (left == 0).sum() > len(left) else int(np.bincount(days).argmax()))
    return step if np.abs(step.times(months) // DAY - times // DAY).max() <= leeway else None


def _fixed(times: Ints, size: int) -> TimeStep:
    """With any times of the week or day that never occur skipped, unless gaps at random would explain them."""
    fixed, distinct = FixedStep(size), np.unique(times)
    ticks = fixed.ticks(distinct)
    for cycle in (WEEK, DAY):
        if cycle % size or np.ptp(ticks % size):
            continue
        working = WorkingStep(1, fixed, cycle, np.unique(ticks % cycle))
        closed, cycles = cycle // size - len(working.offsets), (np.ptp(ticks) + size) / cycle
        missing = 1 - len(ticks) / (np.ptp(working.ticks(distinct)) + 1)
        if closed and cycles > _LEAST_CYCLES and cycle // size * missing**cycles < _CHANCE * closed:
            return working
    if size == DAY and np.ptp(ticks) >= WEEK and not np.ptp(ticks % DAY) and (ticks % WEEK < 5 * DAY).all():
        return WorkingStep(1, fixed, WEEK, ticks[0] % DAY + DAY * np.arange(5))
    return fixed
