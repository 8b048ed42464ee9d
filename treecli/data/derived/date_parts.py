"""The month, weekday, day and hour of a date, as features of their own."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from treecli.common.arrays import Array, Floats
from treecli.data.derived.base import DenseDerivation, SourceValues
from treecli.io.cells.dates import LAST_MICROSECOND
from treecli.io.cells.times import DAY

Unit = Literal["month", "weekday", "day", "hour"]


@dataclass(frozen=True)
class _Rule:
    of: Callable[[NDArray[np.datetime64]], Array]  # a number, or an index into `names`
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
_SAMPLE_SIZE = 5000


@dataclass(frozen=True)
class DatePart(DenseDerivation):
    unit: Unit
    local: bool = False  # by the clock that the cell was written in, and not in UTC
    source_kind, noun = "date", "date part"

    @classmethod
    def proposals(cls, index: int, source: SourceValues) -> Iterator[Self]:
        return (cls(index, unit, local=True) for unit in _meaningful_units(source.values))

    def values(self, source: SourceValues) -> Floats:
        dates = source.local_dates if self.local else source.values
        moments = np.minimum(np.nan_to_num(dates).astype(np.int64), LAST_MICROSECOND).view("datetime64[us]")
        return np.where(np.isnan(dates), np.nan, _RULES[self.unit].of(moments))

    @property
    def label(self) -> str:
        return self.unit

    @property
    def categories(self) -> list[str]:
        return _RULES[self.unit].names.split()


def _meaningful_units(dates: Floats) -> list[Unit]:
    """The parts no finer than the dates' own step. The weekday of the 1st of each month is an artefact."""
    sample = dates if len(dates) <= _SAMPLE_SIZE else np.random.default_rng(0).choice(dates, _SAMPLE_SIZE)
    gaps = np.diff(np.unique(sample[~np.isnan(sample)])) / DAY

    def step_is(days: float, leeway: float) -> bool:
        steps = np.maximum(np.round(gaps / days), 1)
        return len(gaps) > 1 and (np.abs(gaps - steps * days) <= leeway).mean() >= 0.9

    if step_is(_YEAR, _LEEWAY):
        return []
    if step_is(_MONTH, _LEEWAY):
        return ["month"]
    is_daily = step_is(1, 1.01 / 24) and len(np.unique(sample[~np.isnan(sample)] % DAY)) <= 2
    return [unit for unit in _RULES if not (is_daily and unit == "hour")]
