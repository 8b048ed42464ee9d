"""The parts of a date that has been cleaned to ISO text."""

from treecli.data.schema import Column
from treecli.errors import TreecliError
from treecli.export.inputs import Input
from treecli.export.sql import literals
from treecli.export.sql.categories import category_condition
from treecli.export.sql.dates import UNREADABLE
from treecli.export.sql.dialects import DIALECTS, Dialect
from treecli.export.sql.numbers import number_condition
from treecli.export.sql.stages import Cleaned, Names
from treecli.options import spell
from treecli.words import either, quoted

_STARTS = {"month": 6, "day": 9, "hour": 12}


def date_part(column: Column, one: Input, date: Cleaned, dialect: Dialect, names: Names) -> Cleaned:
    assert column.part
    if not (dialect.weekday and dialect.to_utc):
        raise TreecliError(
            f"This model asks about {quoted(column.name)}, and no one query can take a date apart in every database. "
            f"Give {spell('dialect')}: {either(list(DIALECTS))}. Or fit with {spell('date_parts', False)}."
        )
    (source, *as_written), name, unit = date.columns, names.new(column.name), column.part.unit
    iso = f"NULLIF(t.{source}, {UNREADABLE})"
    if as_written:  # a timestamp has lost its zone, so it is given training's
        offset = one.written.offset
        zoned = dialect.to_utc.format(local=iso, seconds=f"({-offset})") if offset else iso
        iso = f"CASE WHEN {iso} IS NOT NULL THEN COALESCE(t.{as_written[0]}, {zoned}) END"
    if unit == "weekday":
        value = dialect.weekday.format(f"SUBSTR({iso}, 1, 10)")
    else:
        value = f"CAST(SUBSTR({iso}, {_STARTS[unit]}, 2) AS INTEGER)"
    if column.kind == "numeric":
        return Cleaned({name: value}, number_condition(name))
    categories = enumerate(column.vocabulary.names, 1 if unit == "month" else 0)
    whens = [f"WHEN {number} THEN {literals.text(category)}" for number, category in categories]
    return Cleaned({name: literals.case(*whens, subject=value)}, category_condition(name))
