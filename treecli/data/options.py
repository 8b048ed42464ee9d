"""Which of a table's columns to use, and as what."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ColumnOptions:
    """What `fit` is told about the columns. A list's item may hold several names, separated by commas."""

    target: str
    weight: str | None = None
    group: str | None = None
    group_duplicates: bool = False
    time: str | None = None
    features: Sequence[str] = ()
    ignore: Sequence[str] = ()
    categorical: Sequence[str] = ()
    numeric: Sequence[str] = ()
    include: Sequence[str] = ()
    increasing: Sequence[str] = ()
    decreasing: Sequence[str] = ()
    na: Sequence[str] = ()
    not_na: Sequence[str] = ()
    case_sensitive: bool = False
    date_parts: bool | None = None

    def __post_init__(self) -> None:
        for name in (
            "features",
            "ignore",
            "categorical",
            "numeric",
            "include",
            "increasing",
            "decreasing",
            "na",
            "not_na",
        ):
            given = getattr(self, name)
            items = (
                []
                if given is None
                else given
                if isinstance(given, Iterable) and not isinstance(given, str)
                else [given]
            )
            object.__setattr__(self, name, tuple(map(str, items)))
        object.__setattr__(self, "target", str(self.target))
        for name in ("weight", "group", "time"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, str(getattr(self, name)))
