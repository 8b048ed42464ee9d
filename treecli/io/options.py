"""How to read a table, and the limits on its size."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from treecli.common.messages import UsageError, spell

_Path = str | os.PathLike[str]
Data = _Path | Sequence[_Path] | Any  # the last for a DataFrame, whose library is slow to load or may be absent

MAX_COLUMNS = 100_000
MAX_CLASSES = 1_000
MAX_RECORD_BYTES = 64 << 20
WHITESPACE, NO_QUOTE = "whitespace", "none"


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """For everything that reads a table."""

    sep: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8"
    skip_rows: int | None = None
    no_header: bool = False
    date_format: str | None = None
    quote: str | None = None
    escape: str | None = None
    sheet: str | None = None
    range: str | None = None

    def __post_init__(self) -> None:
        if self.sep in ("\\t", "tab"):
            object.__setattr__(self, "sep", "\t")
        if self.sep not in (None, WHITESPACE) and (not _is_mark(self.sep) or self.sep == '"'):
            raise UsageError(f"{spell('sep')} takes one ASCII character, such as ';', or the word tab or whitespace.")
        if self.quote not in (None, NO_QUOTE) and not _is_mark(self.quote, other_than=(self.sep, " ", "\t")):
            raise UsageError(f"{spell('quote')} takes one ASCII character other than the separator, or the word none.")
        if self.escape is not None and not _is_mark(self.escape, other_than=(self.sep, " ", "\t")):
            raise UsageError(f"{spell('escape')} takes one ASCII character other than the separator, such as \\.")
        if self.decimal not in (None, ".", ","):
            raise UsageError(f"{spell('decimal')} takes '.' or ','.")
        if self.skip_rows is not None and self.skip_rows < 0:
            raise UsageError(f"{spell('skip_rows')} cannot be negative.")
        try:
            "a".encode(self.encoding)
        except (LookupError, UnicodeError):
            raise UsageError(f"{spell('encoding', self.encoding)} is unknown. Try cp1252, cp932 or utf-16.") from None
        if self.date_format is not None and not _is_date_format(self.date_format):
            raise UsageError(f"{spell('date_format')} takes a strptime pattern, such as %d/%m/%Y or %m/%d/%Y.")


def _is_mark(text: str | None, other_than: tuple[str | None, ...] = ()) -> bool:
    return text is not None and len(text) == 1 and text.isascii() and text not in ("\r", "\n", "\0", *other_than)


def _is_date_format(pattern: str) -> bool:
    try:
        datetime.strptime(datetime(2001, 2, 3, tzinfo=UTC).strftime(pattern), pattern)
    except Exception:  # strptime lets errors of the regular expressions that it builds through
        return False
    return "%" in pattern
