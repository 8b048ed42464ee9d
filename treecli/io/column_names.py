"""When two texts name the same thing: a category, or a column that a user or a model asks for."""

import difflib
import math
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property

from treecli.common.messages import TreecliError, UsageError, quoted, some, spell
from treecli.io.cells.numerals import exact_value
from treecli.io.options import MAX_COLUMNS

# How the two values of a yes-or-no column are spelled, in lower case
BOOLEANS = dict.fromkeys(("true", "yes", "t", "y", "1", "1.0"), 1) | dict.fromkeys(
    ("false", "no", "f", "n", "0", "0.0"), 0
)


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def fold(text: str) -> str:
    """What is left of a text once letter case and Unicode form are set aside."""
    return unicodedata.normalize("NFKC", text).casefold()


def category_key(text: str, decimal: str | None, case_sensitive: bool) -> str | int | float:
    """Texts of one key are one category. With a decimal mark, numbers match by value."""
    if decimal and not math.isnan(value := exact_value(text, decimal)):
        return value
    composed = unicodedata.normalize("NFC", text)
    return composed if case_sensitive or len(composed) == 1 else fold(text)


def listed_names(items: str | Iterable[str], is_column: Callable[[str], object]) -> list[str]:
    """The names in a list option. An item that is no column's whole name is split at its commas."""
    items = [items] if isinstance(items, str) else items
    parts = ([item] if is_column(item) or "," not in item else map(str.strip, item.split(",")) for item in items)
    return [name for names in parts for name in names if name.strip()]


def unnamed(position: int) -> str:
    return f"column {position + 1}"


class Header:
    """A table's column names: stripped, none empty, and no two alike."""

    def __init__(self, source: str, cells: Sequence[str], advice: str = "", left_out: Mapping[str, str] = {}) -> None:
        """`advice` is added to the error for a column that is not there. `left_out` says why some are no features."""
        if len(cells) > MAX_COLUMNS:
            raise TreecliError(f"{source} has too many columns; the limit is {MAX_COLUMNS:,}.")
        self.source, self.cells, self.advice, self.left_out = source, cells, advice, left_out
        self.names = [cell.strip() or unnamed(position) for position, cell in enumerate(cells)]
        self.positions = {name: position for position, name in enumerate(self.names)}
        if len(self.positions) < len(self.names):
            repeated = [name for name, count in Counter(self.names).items() if count > 1]
            raise TreecliError(f"{source} has two columns of the same name: {some(repeated)}. Rename one.{advice}")

    @cached_property
    def _folded(self) -> dict[str, list[str]]:
        alike: dict[str, list[str]] = {}
        for name in self.names:
            alike.setdefault(fold(name), []).append(name)
        return alike

    def find(self, name: str) -> str | None:
        """The column of this name, or the only one that has it in another letter case."""
        name = name.strip()
        if name in self.positions:
            return name
        if self.names[:1] == [f"# {name}"]:  # as NumPy writes a header
            return self.names[0]
        alike = self._folded.get(fold(name), [])
        return alike[0] if len(alike) == 1 else None

    def require(self, name: str, purpose: str) -> str:
        if (found := self.find(name)) is None:
            raise self.absent(name, purpose)
        return found

    def require_one(self, name: str, option: str) -> str:
        """The column that an option of one value names."""
        if self.find(name) is None and "," in name and all(map(self.find, name.split(","))):
            raise UsageError(f"{spell(option)} takes one column, but was given {some(name.split(','))}.")
        return self.require(name, spell(option))

    def require_all(self, items: str | Iterable[str], option: str) -> list[str]:
        """The columns that a list option names."""
        return list(dict.fromkeys(self.require(name, spell(option)) for name in listed_names(items, self.find)))

    def absent(self, name: str, purpose: str) -> TreecliError:
        close = difflib.get_close_matches(fold(name), self._folded, n=1)
        hint = f"Did you mean {some(self._folded[close[0]])}?" if close else f"It has {some(self.names, 8)}."
        return TreecliError(f"{self.source} has no column {quoted(name)} ({purpose}). {hint}{self.advice}")
