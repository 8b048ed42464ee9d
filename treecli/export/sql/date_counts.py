"""Rewriting dates that count quarters, weeks or seconds as ISO text. What is no such count is left as it is."""

from treecli.common.messages import TreecliError, either, quoted, spell
from treecli.export.inputs import DateInput
from treecli.export.sql import literals
from treecli.export.sql.dialects import DIALECTS
from treecli.export.sql.literals import DIGITS, case
from treecli.export.sql.stages import Stages
from treecli.io.cells.dates import EPOCH_UNITS, QUARTERS, WEEKS


def _require_dialect(one: DateInput, stages: Stages) -> tuple[str, str]:
    """The dialect's templates for date arithmetic, or an error if no dialect was given."""
    if not (stages.dialect.to_utc and stages.dialect.weekday):
        raise TreecliError(
            f"The dates in {quoted(one.column.name)} are in {one.column.date_style}, and no one query can read those "
            f"in every database. Give {spell('dialect')}: {either(list(DIALECTS))}."
        )
    return stages.dialect.to_utc, stages.dialect.weekday


def _shape(text: str, stages: Stages) -> str:
    return stages.let("shape", literals.with_nines(text), "with 9 for every digit")


def _from_quarters(one: DateInput, text: str, stages: Stages) -> str:
    bare = stages.let("quarter", f"REPLACE(REPLACE(REPLACE({text}, '-', ''), '/', ''), ' ', '')")
    whens = [
        f"WHEN '{shape}' THEN SUBSTR({bare}, {year}, 4) || CASE SUBSTR({bare}, {quarter}, 1)\n"
        "  WHEN '1' THEN '-01' WHEN '2' THEN '-04' WHEN '3' THEN '-07' WHEN '4' THEN '-10' ELSE '' END"
        for shape, year, quarter in (("9999q9", 1, 6), ("q99999", 3, 2), ("9q9999", 3, 1))
    ]
    return stages.let("iso", case(*whens, f"ELSE {text}", subject=_shape(bare, stages)), "its first month")


def _from_weeks(one: DateInput, text: str, stages: Stages) -> str:
    """4 January is always in week 1."""
    to_utc, weekday = _require_dialect(one, stages)
    rest = stages.let("week", f"LTRIM(SUBSTR({text}, 5), '- w')")
    fourth, shape = f"SUBSTR({text}, 1, 4) || '-01-04'", _shape(text, stages)
    week, day = f"CAST(RTRIM(SUBSTR({rest}, 1, 2), '-') AS INTEGER)", f"SUBSTR({rest}, LENGTH({rest}))"
    day = f"CASE WHEN LENGTH({rest}) > 2 THEN CAST({day} AS INTEGER) ELSE 1 END"
    days_back = f"(({weekday.format(fourth)}) + 8 - 7 * {week} - {day})"
    shapes = [f"9999{mark}w{week}{day}" for mark in ("", "-", " ") for week in ("9", "99") for day in ("", "-9")]
    start = to_utc.format(local=f"{fourth} || ' 00:00:00.000000'", seconds=f"(86400 * {days_back})")
    is_week = f"{shape} IN {literals.texts(shapes)} AND SUBSTR({text}, 1, 4) > '0000'"
    checked = case(f"WHEN {week} <= 53 AND {day} BETWEEN 1 AND 7\n  THEN {start}", "ELSE ''")
    return stages.let("iso", case(f"WHEN {is_week}\n  THEN {checked}", f"ELSE {text}"), "its first day")


def _from_count(one: DateInput, text: str, stages: Stages) -> str:
    """The digits are cut into whole seconds and their fraction, so that nothing is rounded."""
    to_utc, extra = _require_dialect(one, stages)[0], len(str(EPOCH_UNITS[one.column.date_style])) - 1
    fraction = stages.let("fraction", f"LTRIM({text}, {DIGITS})")
    size = stages.let("size", f"LENGTH({text}) - LENGTH({fraction}) - {extra}", "the digits of whole seconds")
    micro = f"SUBSTR(REPLACE(REPLACE(SUBSTR({text}, {size} + 1), '.', ''), ',', '') || '000000', 1, 6)"
    moment = to_utc.format(local="'1970-01-01 00:00:00'", seconds=f"(-CAST(SUBSTR({text}, 1, {size}) AS BIGINT))")
    is_count = f"{size} IN (9, 10) AND RTRIM({fraction}, {DIGITS}) IN ('', '.', ',')"
    iso = case(f"WHEN {is_count}\n  THEN SUBSTR({moment}, 1, 19) || '.' || {micro}", f"ELSE {text}")
    return stages.let("iso", iso, f"from {one.column.date_style} since 1970")


# Finer counts are left out, since a loader may round them.
REWRITERS = {QUARTERS: _from_quarters, WEEKS: _from_weeks, "seconds": _from_count, "milliseconds": _from_count}
