"""A forecast, with what its backtest found. Unlike a trained model it is never stored."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from treecli.common.arrays import Floats, Ints
from treecli.data.series.panel import Panel
from treecli.data.series.series_table import SeriesTable
from treecli.io.table import Cells, Results


@dataclass(frozen=True, kw_only=True)
class BacktestScores:
    mae: float
    naive_mae: float  # of repeating the last season
    coverage: float | None  # of the ranges. None if no fold had earlier errors to make them from
    mean: float  # the size of the true values
    origins: int  # how many periods it forecast from
    steps: int  # and how far ahead at most


@dataclass(frozen=True, eq=False, kw_only=True)
class ForecastResult:
    table: SeriesTable
    seasons: list[int]
    level: float
    has_interval: bool  # it was asked for. A chart has one in any case
    slots: Ints  # one for each row, in the table's panel
    predictions: Floats
    lower: Floats
    upper: Floats
    backtest: BacktestScores
    repeated: int  # the series whose forecast is their last season
    intermittent: int

    @property
    def panel(self) -> Panel:
        return self.table.panel

    def columns(self) -> dict[str, Results]:
        times, series = self.table.times, self.panel.series[self.slots]
        return {
            **{name: cells[series] for name, cells in self.table.labels.items()},
            **dict(
                zip(
                    times.names, times.write(self.panel.times(self.slots), self.panel.step.is_within_a_day), strict=True
                )
            ),
            "prediction": self.predictions,
            **({"lower": self.lower, "upper": self.upper} if self.has_interval else {}),
        }

    def as_json(self) -> dict[str, Any]:
        columns = self.columns()
        cells = (
            [one.raw[code] for code in one.codes] if isinstance(one, Cells) else one.tolist()
            for one in columns.values()
        )
        return {
            "target": self.table.target,
            "series": self.panel.count,
            "step": self.panel.step.name,
            "seasons": self.seasons,
            "horizon": self.panel.horizon,
            "drivers": [column.name for column in self.panel.drivers],
            "repeated": self.repeated,
            "intermittent": self.intermittent,
            "backtest": asdict(self.backtest if self.has_interval else replace(self.backtest, coverage=None)),
            "rows": [dict(zip(columns, row, strict=True)) for row in zip(*cells, strict=True)],
        }
