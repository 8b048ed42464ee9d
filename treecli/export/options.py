"""What an export can be told."""

from collections.abc import Sequence
from dataclasses import dataclass

from treecli.common.option_checks import LEVEL
from treecli.model.decision import DecisionOptions
from treecli.model.points import PointsOptions
from treecli.model.survival import RiskOptions


@dataclass(frozen=True, kw_only=True)
class ExportOptions(DecisionOptions, PointsOptions, RiskOptions):
    table: str | None = None
    keep: Sequence[str] = ()
    dialect: str | None = None
    proba: bool = False
    interval: float | None = None
    title: str | None = None
    tree: int | None = None
    depth: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.interval is not None:
            LEVEL("interval", self.interval)

    @property
    def given(self) -> list[str]:
        """None, False or empty means not given; 0 does not. What every format takes is left out."""
        own = vars(self).keys() - vars(DecisionOptions()) - vars(RiskOptions()).keys()
        return [name for name, value in vars(self).items() if name in own and (value or type(value) in (int, float))]
