"""The cells that stand for a missing value."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from treecli.io.cells.dates import parse_date
from treecli.io.cells.numerals import parse_number
from treecli.io.cells.times import parse_time

MISSING_AMONG_NUMBERS = ("N/A", "NaN", "null", "None", "?", "-", "#N/A", "NA", "\\N", ".")


@dataclass(frozen=True)
class Markers:
    """Which cells are missing."""

    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    built_in: tuple[str, ...] = MISSING_AMONG_NUMBERS  # kept in a model, so that a longer list does not change it
    any_word: bool = False  # among numbers, in a column whose own word for missing was not kept

    @cached_property
    def anywhere(self) -> set[str]:
        return {"", *({"NA", *self.added} - set(self.removed))}

    @cached_property
    def among_numbers(self) -> set[str]:
        """The markers that count only in a column of numbers. In lower case, since they match in any."""
        return {marker.lower() for marker in self.built_in} - {marker.lower() for marker in self.removed}

    def missing_among_numbers(self, text: str) -> bool:
        if self.any_word and (text.startswith("#") or not any(map(str.isdigit, text))):
            return True
        return text in self.anywhere or text.lower() in self.among_numbers

    def with_words(self, words: Sequence[str]) -> "Markers":
        """These markers and some words, which among numbers match in any letter case."""
        cased = {word.lower() for word in words if word.lower() != word.upper() and word[0] != "#"}
        return replace(self, added=[*self.added, *words], built_in=(*self.built_in, *sorted(cased)))

    def values(self, decimal: str) -> list[float]:
        """Added markers that are numbers, so that -999 also stands for -999.0."""
        return [value for marker in self.added if not math.isnan(value := parse_number(marker, decimal))]

    @property
    def times(self) -> list[float]:
        """Added markers that are times of day, so that 00:00 also stands for 0:00:00."""
        return [time for marker in self.added if not math.isnan(time := parse_time(marker))]

    def moments(self, style: str) -> list[float]:
        """Added markers that are dates. Unlike a number, such a marker stands for its own spelling alone."""
        return [moment for marker in self.added if not math.isnan(moment := parse_date(marker, style))]
