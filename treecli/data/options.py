"""How to read a table, and which of its columns to use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from typing import Any

from treecli.errors import UsageError

MAX_COLUMNS = 100_000
MAX_CLASSES = 1_000


def sort_options(given: Mapping[str, Any], *groups: type) -> list[Any]:
    """One instance of each options class, from those of the given values that it has fields for."""
    return [
        group(**{field.name: given[field.name] for field in fields(group) if field.name in given}) for group in groups
    ]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The flags of every command that reads a table."""

    sep: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8"
    skip_rows: int | None = None
    no_header: bool = False
    date_format: str | None = None

    def __post_init__(self) -> None:
        if self.sep in ("\\t", "tab"):
            object.__setattr__(self, "sep", "\t")
        if self.sep is not None and (len(self.sep) != 1 or not self.sep.isascii() or self.sep in '"\r\n\0'):
            raise UsageError("--sep takes one ASCII character, such as ';', or the word tab.")
        if self.decimal not in (None, ".", ","):
            raise UsageError("--decimal takes '.' or ','.")
        if self.skip_rows is not None and self.skip_rows < 0:
            raise UsageError("--skip-rows cannot be negative.")
        try:
            "a".encode(self.encoding)
        except (LookupError, UnicodeError):
            raise UsageError(f"--encoding {self.encoding} is unknown. Try cp1252, cp932 or utf-16.") from None
        if self.date_format is not None and not _is_date_format(self.date_format):
            raise UsageError("--date-format takes a strptime pattern, such as %d/%m/%Y or %m/%d/%Y.")


def _is_date_format(pattern: str) -> bool:
    try:
        datetime.strptime(datetime(2001, 2, 3, tzinfo=UTC).strftime(pattern), pattern)
    except Exception:  # strptime lets errors of the regular expressions that it builds through
        return False
    return "%" in pattern


@dataclass(frozen=True, kw_only=True)
class ColumnOptions:
    """What `fit` is told about the columns. A list's item may hold several names, separated by commas."""

    target: str
    weight: str | None = None
    features: Sequence[str] = ()
    ignore: Sequence[str] = ()
    categorical: Sequence[str] = ()
    include: Sequence[str] = ()
    na: Sequence[str] = ()
    not_na: Sequence[str] = ()
    case_sensitive: bool = False

    def __post_init__(self) -> None:
        for name in ("features", "ignore", "categorical", "include", "na", "not_na"):
            given = getattr(self, name)
            items = [] if given is None else [given] if isinstance(given, str | int | float) else given
            object.__setattr__(self, name, tuple(map(str, items)))
        object.__setattr__(self, "target", str(self.target))
        if self.weight is not None:
            object.__setattr__(self, "weight", str(self.weight))
