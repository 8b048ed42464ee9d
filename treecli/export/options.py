"""What an export can be told."""

from collections.abc import Sequence
from dataclasses import dataclass

from treecli.arrays import Label


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    table: str | None = None
    keep: Sequence[str] = ()
    dialect: str | None = None
    proba: bool = False
    threshold: float | None = None
    positive: Label | None = None
    tree: int | None = None
    depth: int | None = None

    @property
    def given(self) -> list[str]:
        """None, False or empty means not given; 0 does not."""
        return [name for name, value in vars(self).items() if value or type(value) in (int, float)]
