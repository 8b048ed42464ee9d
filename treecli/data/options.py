"""Which of a table's columns to use, and as what."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from itertools import compress

from treecli.common.option_checks import CheckedOptions
from treecli.data.derived.base import DenseDerivation
from treecli.data.derived.date_parts import DatePart
from treecli.io.cells.markers import Markers


@dataclass(frozen=True, kw_only=True)
class ColumnNames(CheckedOptions):
    """What every command that learns is told of the columns. A list's item may hold several names, with commas."""

    target: str
    ignore: Sequence[str] = ()
    categorical: Sequence[str] = ()
    numeric: Sequence[str] = ()
    na: Sequence[str] = ()
    not_na: Sequence[str] = ()
    case_sensitive: bool = False

    def __post_init__(self) -> None:
        """A DataFrame's columns may be named by anything, and a list of one name may be given bare."""
        for one in fields(self):
            given = getattr(self, one.name)
            if one.type == Sequence[str]:
                is_list = isinstance(given, Iterable) and not isinstance(given, str)
                given = tuple(map(str, given if is_list else [] if given is None else [given]))
            elif one.type is str or (one.type == str | None and given is not None):
                given = str(given)
            object.__setattr__(self, one.name, given)
        super().__post_init__()

    @property
    def markers(self) -> Markers:
        return Markers([text.strip() for text in self.na], [text.strip() for text in self.not_na])


@dataclass(frozen=True, kw_only=True)
class ColumnOptions(ColumnNames):
    """What `fit` is told besides."""

    weight: str | None = None
    exposure: str | None = None
    event: str | None = None
    positive: str | None = None  # the value of `event` that means it happened
    group: str | None = None
    group_duplicates: bool = False
    time: str | None = None
    features: Sequence[str] = ()
    include: Sequence[str] = ()
    text: Sequence[str] = ()
    increasing: Sequence[str] = ()
    decreasing: Sequence[str] = ()
    date_parts: bool | None = None

    @property
    def derivations(self) -> list[type[DenseDerivation]]:
        """The kinds of dense feature to derive."""
        return [DatePart] if self.date_parts is None or self.date_parts else []

    @property
    def scheme(self) -> str | None:
        """The first option given that says which rows to hold out together."""
        given = self.group is not None, self.group_duplicates, self.time is not None
        return next(compress(("group", "group_duplicates", "time"), given), None)
