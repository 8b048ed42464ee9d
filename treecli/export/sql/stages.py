"""The subqueries ahead of the trees, in which each column is cleaned step by step."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain, count

from treecli.export.sql import literals
from treecli.export.sql.dialects import PORTABLE, Dialect
from treecli.export.tree_code import Test

_MOST_NAMED, _MOST_PASSED_ON = 500, 1000  # columns; see Dialect.most_columns


class Names:
    """The columns of one subquery. SQLite and DuckDB take no account of letter case."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = set(map(self._key, taken))

    @staticmethod
    def _key(name: str) -> bytes:
        return name.encode(errors="replace")[: PORTABLE.name_bytes].lower()

    def first_free(self, names: Iterable[str]) -> str:
        name = next(name for name in names if self._key(name) not in self._taken)
        self._taken.add(self._key(name))
        return name

    def new(self, wanted: str) -> str:
        """Quoted, and as wanted unless that is taken."""
        return literals.name(self.first_free(chain([wanted], (f"({number}) {wanted}" for number in count(2)))))


@dataclass(frozen=True)
class Cleaned:
    """A column as the trees meet it, with NULL for missing."""

    columns: dict[str, str]  # name: expression
    condition: Callable[[Test], str]
    is_unreadable: str | None = None


class Stages:
    """Named steps, each in the first subquery that has all it needs. Every subquery calls its source `t`."""

    def __init__(self, dialect: Dialect, columns: list[str]) -> None:
        self.dialect, self._names, self._is_wide = dialect, Names(columns), len(columns) > _MOST_NAMED
        self.levels: dict[int, list[str]] = defaultdict(list)
        self._name_of: dict[str, str] = {}
        self._level_of: dict[str, int] = {}

    def let(self, stem: str, expression: str, remark: str = "") -> str:
        """The name, such as text_1, that stands for the expression from here on. The remark must have no quote."""
        if expression not in self._name_of:
            level = max(self._level_of.get(word, -1) for word in re.findall(r"\w+", expression)) + 1
            name = self._names.first_free(f"{stem}_{number}" for number in count(1))
            self.levels[level].append(f"-- {remark}\n" * bool(remark) + f"{expression} AS {name}")
            self._name_of[expression], self._level_of[name] = name, level
        return self._name_of[expression]

    def subqueries(self, columns: list[str], users: list[str]) -> dict[str, list[str]]:
        """Each one's name and what it selects. `users` are the expressions that read the last.

        A narrow query passes everything on with `t.*`. A wide one lists what is still needed, to stay within limits.
        """
        if not self.levels:
            return {}
        cells = list(map(cell, dict.fromkeys(columns)))
        is_narrow, steps, later = len(cells) + len(self._level_of) <= _MOST_PASSED_ON, {}, "\n".join(users)
        for level in range(len(self.levels) - 1, 0, -1):
            needed = set(re.findall(r"\w+", later))
            carried = [name for name, made in self._level_of.items() if made < level and name in needed]
            passed = ["t.*"] if is_narrow else [*(one for one in cells if one in later), *carried]
            steps[f"step_{level}"] = [*passed, *self.levels[level]]
            later = "\n".join([*passed, *self.levels[level]])
        return {"cells": [*cells, *self.levels[0]]} | dict(reversed(steps.items()))

    def text_of(self, column: str, as_text: str = "CAST({0} AS TEXT)", unless: str | None = None) -> str:
        text = self.dialect.trimmed.format(as_text.format(cell(column)))
        if unless:
            text = f"CASE WHEN NOT {unless}\n  THEN {text} END"
        return text if self._is_wide else self.let("text", text)


def cell(column: str) -> str:
    return f"t.{literals.name(column)}"  # qualified, or SQLite would take an absent column for a string


def with_missing(test: Test, value: str, comparison: str | None) -> str:
    """A test of a column that is NULL where missing. With no comparison, it asks only that."""
    if comparison is None:
        return f"{value} IS {'NULL' if test.yes else 'NOT NULL'}"
    return f"{value} {comparison} OR {value} IS NULL" if test.passes_missing else f"{value} {comparison}"
