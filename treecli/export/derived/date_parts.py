"""A date's parts in each export: from a datetime in Python, from ISO text in SQL, and by arithmetic in ONNX."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from treecli.common.messages import TreecliError, either, quoted, spell
from treecli.data.derived.date_parts import DatePart
from treecli.export.derived.base import DerivedInput
from treecli.export.inputs import DAYS_TO_1970
from treecli.export.runtime import MISSING, Reader
from treecli.export.sql import literals
from treecli.export.sql.categories import category_condition
from treecli.export.sql.dates import UNREADABLE
from treecli.export.sql.dialects import DIALECTS, Dialect
from treecli.export.sql.numbers import number_condition
from treecli.export.sql.stages import Cleaned, Names
from treecli.io.cells.dates import LAST_MICROSECOND

if TYPE_CHECKING:
    from treecli.export.onnx.graph import Graph

_STARTS = {"month": 6, "day": 9, "hour": 12}  # in ISO text, from 1
_HOUR = 3_600_000_000


def date_part(read_date: Reader, unit: str, names: Sequence[str] = ()) -> Reader:
    def read(cell: Any) -> Any:
        if (moment := read_date(cell)) is MISSING:
            return MISSING
        if unit == "weekday":
            return names[moment.weekday()]
        return names[moment.month - 1] if unit == "month" else getattr(moment, unit)

    return read


class DatePartInput(DerivedInput[DatePart]):
    def python(self) -> tuple[Callable[..., Reader], dict[str, object], list[object]]:
        part = self.derivation
        return date_part, {"local": part.local}, [part.unit, *filter(None, [part.categories])]

    def sql(self, source: Cleaned, dialect: Dialect, names: Names) -> Cleaned:
        if not (dialect.weekday and dialect.to_utc):
            raise TreecliError(
                f"This model asks about {quoted(self.column.name)}, and no one query can take a date apart in every "
                f"database. Give {spell('dialect')}: {either(list(DIALECTS))}. "
                f"Or fit with {spell('date_parts', False)}."
            )
        (utc, *as_written), name, unit = source.columns, names.new(self.column.name), self.derivation.unit
        iso = f"NULLIF(t.{utc}, {UNREADABLE})"
        if as_written:  # a timestamp has lost its zone, so it is given training's
            offset = self.source.cell_format.offset
            zoned = dialect.to_utc.format(local=iso, seconds=f"({-offset})") if offset else iso
            iso = f"CASE WHEN {iso} IS NOT NULL THEN COALESCE(t.{as_written[0]}, {zoned}) END"
        if unit == "weekday":
            value = dialect.weekday.format(f"SUBSTR({iso}, 1, 10)")
        else:
            value = f"CAST(SUBSTR({iso}, {_STARTS[unit]}, 2) AS INTEGER)"
        if self.column.kind == "numeric":
            return Cleaned({name: value}, number_condition(name))
        categories = enumerate(self.derivation.categories, 1 if unit == "month" else 0)
        whens = [f"WHEN {number} THEN {literals.text(category)}" for number, category in categories]
        return Cleaned({name: literals.case(*whens, subject=value)}, category_condition(name))

    def onnx(self, graph: "Graph", source: str) -> str:
        unit, offset = self.derivation.unit, self.source.cell_format.offset if self.derivation.local else 0
        if offset is None:
            raise TreecliError(
                f"This model asks about the local {unit} of {quoted(self.source.column.name)}, whose dates had several "
                f"time zones, but ONNX takes dates in UTC. Fit with {spell('date_parts', False)}, or export Python, "
                f"or SQL with {spell('dialect')}."
            )

        is_missing = graph.add("IsNaN", source)
        moments = graph.add("Cast", graph.add("Where", is_missing, graph.constant(0.0), source), to=graph.INT64)
        hours = graph.apply(
            moments, ("Min", LAST_MICROSECOND), ("Add", DAYS_TO_1970 * 24 * _HOUR + offset * 10**6), ("Div", _HOUR)
        )
        if unit == "hour":
            part = graph.apply(hours, ("Mod", 24))
        elif unit == "weekday":
            part = graph.apply(hours, ("Div", 24), ("Add", 2), ("Mod", 7), ("Add", graph.FIRST_CODE))
        else:
            # In quarter days, a century averages 146,097 and a year 1,461. Five months from March have 153 days.
            of_century = graph.apply(hours, ("Div", 24), ("Mul", 4), ("Add", 3), ("Mod", 146_097), ("Div", 4))
            of_year = graph.apply(of_century, ("Mul", 4), ("Add", 3), ("Mod", 1461), ("Div", 4))
            fifths = graph.apply(of_year, ("Mul", 5), ("Add", 2))
            if unit == "month":
                part = graph.apply(fifths, ("Div", 153), ("Add", 2), ("Mod", 12), ("Add", graph.FIRST_CODE))
            else:
                part = graph.apply(fifths, ("Mod", 153), ("Div", 5), ("Add", 1))
        return graph.add("Where", is_missing, graph.constant(math.nan), graph.add("Cast", part, to=graph.DOUBLE))
