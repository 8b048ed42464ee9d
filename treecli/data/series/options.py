"""What a forecast is asked to do."""

from collections.abc import Sequence
from dataclasses import dataclass

from treecli.common.messages import UsageError, spell
from treecli.common.option_checks import LEVEL, checked, one_of, whole_from
from treecli.data.options import ColumnNames
from treecli.data.series.steps import CALENDAR_STEPS


@dataclass(frozen=True, kw_only=True)
class ForecastOptions(ColumnNames):
    time: Sequence[str] = ()
    series: Sequence[str] = ()
    every: str | None = checked(one_of(CALENDAR_STEPS))
    horizon: int | None = checked(whole_from(1))
    season: int | None = checked(whole_from(1))
    interval: float | None = checked(LEVEL)
    jobs: int | None = checked(whole_from(1))

    def __post_init__(self) -> None:
        super().__post_init__()
        if not "".join(self.time).strip(", "):
            raise UsageError(f"Give {spell('time')}: the column of dates or whole numbers that puts the rows in order.")
        if self.every and not self.horizon:
            raise UsageError(f"With {spell('every')}, give {spell('horizon')}: how many periods to forecast.")
