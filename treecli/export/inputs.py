"""How an export must read each column to agree with `predict`, and where a loader can defeat it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from treecli.common.messages import quoted
from treecli.data.derived.base import Derivation
from treecli.data.derived.date_parts import DatePart
from treecli.data.schema import PLAIN_FORMAT, CellFormat, Column
from treecli.export.loaders import typed_forms
from treecli.export.runtime import Gaps
from treecli.io.cells.dates import DAY_FIRST, EPOCH_UNITS, order_of
from treecli.io.cells.markers import Markers
from treecli.io.cells.quantities import CLOCK

# ONNX counts days from 1 March of the year 0, a Wednesday. So none is negative, and a leap day ends its year.
DAYS_TO_1970 = date(1970, 1, 1).toordinal() + 305


@dataclass(frozen=True, eq=False)
class Input(ABC):
    column: Column
    markers: Markers

    @property
    @abstractmethod
    def gaps(self) -> Gaps: ...

    @property
    @abstractmethod
    def holds(self) -> str:
        """What the column must hold, in words."""

    @property
    def warnings(self) -> Iterator[str]:
        """The distinctions that the model uses and a loader is known to lose."""
        yield from ()

    @property
    def cell_format(self) -> CellFormat:
        return self.column.cell_format or PLAIN_FORMAT

    @property
    def is_plain(self) -> bool:
        """Whether training is known to have had only plain numbers, or ISO dates."""
        return self.column.cell_format is not None and not self.cell_format.odd_forms

    def _gaps(self, values: list[float], more: tuple[str, ...] = ()) -> Gaps:
        texts = tuple(sorted({*self.markers.anywhere, *more}))
        return Gaps(texts, tuple(sorted(self.markers.among_numbers)), tuple(values))


class NumberInput(Input):
    @property
    def gaps(self) -> Gaps:
        return self._gaps(self.markers.values(self.column.decimal))

    @property
    def holds(self) -> str:
        units, example = self.column.units, f"-12{self.column.decimal}5"
        example = "36:15:00, in seconds" if CLOCK in units else f"{example} {min(units, key=len, default='')}".rstrip()
        percent = "; 12% is 12, and not 0.12" * ("%" in "".join(self.cell_format.odd_forms))
        return f"numbers, typed or as text like {example}{percent}"

    @property
    def warnings(self) -> Iterator[str]:
        if self.column.decimal == "," and not self.is_plain:
            yield (
                f"In {quoted(self.column.name)} the decimal mark is a comma, so 1.250 is 1250, but a loader may take "
                "it for 1.25. Load it as numbers, telling the loader both marks."
            )


class TimeInput(Input):
    @property
    def gaps(self) -> Gaps:
        return self._gaps(self.markers.times)

    @property
    def holds(self) -> str:
        return "times of day, typed or as text like 09:30 or 9:30:15 PM"


@dataclass(frozen=True, eq=False)
class TextInput(Input):
    terms: Sequence[str] = ()

    @property
    def gaps(self) -> Gaps:
        return self._gaps([])

    @property
    def holds(self) -> str:
        return "free text"


@dataclass(frozen=True, eq=False)
class DateInput(Input):
    derivations: Sequence[Derivation] = ()  # those that the model makes from it

    @property
    def has_local_parts(self) -> bool:
        """Whether the model asks about a part by the clock that a cell was written in."""
        return any(isinstance(one, DatePart) and one.local for one in self.derivations)

    @property
    def gaps(self) -> Gaps:
        """The missing markers, in each form that a loader may give them: as text, a date or a number."""
        if self.cell_format.marker_as_date:
            return self._gaps([])
        forms = tuple(form for marker in self.markers.anywhere for form in typed_forms(marker))
        return self._gaps(self.markers.moments(self.column.date_style), forms)

    @property
    def holds(self) -> str:
        counted = f", or in {self.column.date_style} since 1970" * (self.column.date_style in EPOCH_UNITS)
        return f"dates, typed or as text{counted}; one with no time zone is in UTC"

    @property
    def digit_fields(self) -> list[tuple[str, int]]:
        """Each directive and its width, if the pattern is all digits, like %Y%m%d. Loaders make a number of that."""
        style = self.column.date_style
        return [(field, 4 if field == "Y" else 2) for field in style[1::2] if re.fullmatch("(%[YymdHMS])+", style)]

    @property
    def digit_count(self) -> int:
        return sum(width for _, width in self.digit_fields)

    @property
    def warnings(self) -> Iterator[str]:
        style = self.column.date_style
        order = order_of(style)
        if not self.digit_fields and not re.search("%[bB]", style) and (order or re.match("%y|%Y.%d", style)):
            written = f"the {'day' if order == DAY_FIRST else 'month'} first" if order else f"the form {style}"
            yield (
                f"The dates in {quoted(self.column.name)} have {written}, but a loader that guesses may take the day, "
                "month and year in another order. Load it as text, or as dates in that order."
            )
        if self.has_local_parts and self.cell_format.offset is None:
            yield (
                f"The dates in {quoted(self.column.name)} have several time zones, and the model asks about their "
                "local parts. A loader that makes timestamps of them loses the zones. Load it as text."
            )
        if self.cell_format.partly_zoned:
            yield (
                f"Only some dates in {quoted(self.column.name)} have a time zone. The rest are in UTC, but a loader "
                "may take them as local. Load it as text, or as timestamps in a session set to UTC."
            )
