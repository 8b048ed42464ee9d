"""Which of a table's columns to use, and as what."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from itertools import compress

from treecli.data.derived.base import Derivation
from treecli.data.derived.date_parts import DatePart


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
        """A DataFrame's columns may be named by anything, and a list of one name may be given bare."""
        for one in fields(self):
            given = getattr(self, one.name)
            if one.type == Sequence[str]:
                is_list = isinstance(given, Iterable) and not isinstance(given, str)
                given = tuple(map(str, given if is_list else [] if given is None else [given]))
            elif one.type is str or (one.type == str | None and given is not None):
                given = str(given)
            object.__setattr__(self, one.name, given)

    @property
    def derivations(self) -> list[type[Derivation]]:
        """The kinds of feature to derive."""
        return [DatePart] if self.date_parts is None or self.date_parts else []

    @property
    def scheme(self) -> str | None:
        """The first option given that says which rows to hold out together."""
        given = self.group is not None, self.group_duplicates, self.time is not None
        return next(compress(("group", "group_duplicates", "time"), given), None)
