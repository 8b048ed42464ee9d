"""Cleaning a column of dates to ISO text in UTC, which sorts as the moments do in every engine."""

from treecli.export.inputs import DateInput
from treecli.export.sql import literals
from treecli.export.sql.date_forms import as_iso
from treecli.export.sql.literals import DIGITS, case
from treecli.export.sql.numbers import is_gap
from treecli.export.sql.stages import Cleaned, Names, Stages, cell, with_missing
from treecli.export.tree_code import Test
from treecli.io.cells.dates import to_datetime

UNREADABLE = "'unreadable'"
_START_OF_YEAR = "'0000-01-01 00:00:00.000000'"


def clean_dates(one: DateInput, stages: Stages, names: Names) -> Cleaned:
    column, gaps, name = one.column.name, one.gaps, names.new(one.column.name)
    text = stages.text_of(column, stages.dialect.date_as_text)
    local, offset = _taken_apart(as_iso(one, text, stages), stages)
    is_missing, whens = f"WHEN {is_gap(text, gaps)} THEN NULL", _in_utc(local, offset, stages)
    if stages.dialect.to_utc or one.digit_fields:
        as_written = {}
        if one.has_local_parts and not one.digit_fields:
            lost_zone = f"{stages.dialect.is_typed_date.format(cell(column))} AND {offset} <> ''"
            as_written[names.new(f"{column} as written")] = case(f"WHEN {lost_zone} THEN NULL", f"ELSE {local}")
            if one.cell_format.offset is None:
                whens.insert(0, f"WHEN {lost_zone} THEN {UNREADABLE}")

        def condition(test: Test) -> str:
            moment = test.question.threshold
            return with_missing(test, f"t.{name}", None if moment is None else _comparison(test, _literal(moment)))

        cleaned = _unmarked(case(is_missing, *whens), gaps.values)
        return Cleaned({name: cleaned} | as_written, condition, f"t.{name} = {UNREADABLE}")

    # No portable function prints a typed date the same in every session. But an ISO literal compares with one exactly.
    raw, typed = cell(column), names.new(f"{column} if typed")
    is_typed = stages.let(
        "is_typed", stages.dialect.is_typed_date.format(raw), "true of a date or timestamp, and false of text"
    )
    columns = {
        name: _unmarked(case(f"WHEN {is_typed} THEN NULL", is_missing, *whens), gaps.values),
        typed: _unmarked(f"CASE WHEN {is_typed} THEN {raw} END", gaps.values, "+00"),
    }

    def either_condition(test: Test) -> str:
        if (moment := test.question.threshold) is None:
            return f"{'' if test.yes else 'NOT '}(t.{name} IS NULL AND t.{typed} IS NULL)"
        as_text, as_typed = (_comparison(test, _literal(moment, zone)) for zone in ("", "+00"))
        return f"COALESCE(t.{name} {as_text},\n  t.{typed} {as_typed}, {str(test.passes_missing).upper()})"

    return Cleaned(columns, either_condition, f"t.{name} = {UNREADABLE}")


def _taken_apart(iso: str, stages: Stages) -> tuple[str, str]:
    """SQL for the time on its own clock and for its offset from UTC, from lower-case ISO text."""
    bare = stages.let(
        "bare",
        f"REPLACE(REPLACE(REPLACE(REPLACE(REPLACE({iso},\n  'utc', ''), 'gmt', ''), 'z', ''), 't', ' '), ',', '.')",
        "an ISO date and time, without its letters",
    )
    zone = f"LTRIM(SUBSTR({bare}, 11), '0123456789:. ')"
    offset = stages.let("offset", f"REPLACE({zone}, ':', '')", "its offset from UTC, and the rest")
    short = stages.let("local", f"RTRIM(SUBSTR({bare}, 1, LENGTH({bare}) - LENGTH({zone})))")
    local = stages.let(
        "in_full",
        case(
            f"WHEN LENGTH({short}) IN (7, 10, 16) OR LENGTH({short}) >= 19\n"
            f"  THEN SUBSTR({short} || SUBSTR({_START_OF_YEAR}, LENGTH({short}) + 1), 1, 26)",
            "ELSE ''",
        ),
        "filled out to the microsecond",
    )
    return local, offset


def _in_utc(local: str, offset: str, stages: Stages) -> list[str]:
    """The branches of a CASE that checks those two and puts them together."""
    ranges = [
        (1, "0001", "9999"),
        (6, "01", "12"),
        (9, "01", "31"),
        (12, "00", "23"),
        (15, "00", "59"),
        (18, "00", "59"),
    ]
    faults = [
        f"{local} NOT LIKE '____-__-__ __:__:__.______' OR TRIM({local}, '0123456789-: .') <> ''",
        *(f"SUBSTR({local}, {at}, {len(low)}) NOT BETWEEN '{low}' AND '{high}'" for at, low, high in ranges),
        f"SUBSTR({local}, 6, 5) IN ('02-30', '02-31', '04-31', '06-31', '09-31', '11-31')",
    ]
    whens = [
        "-- no such day or time",
        "WHEN " + "\n  OR ".join(faults) + f" THEN {UNREADABLE}",
        f"WHEN SUBSTR({local}, 6, 5) = '02-29' AND CAST(SUBSTR({local}, 1, 4) AS INTEGER) & 3 > 0 THEN {UNREADABLE}",
        f"WHEN {offset} IN ('', '+00', '+0000', '-0000') THEN {local}",
    ]
    if to_utc := stages.dialect.to_utc:
        hours, minutes, rest = (f"CAST(SUBSTR({offset} || '0000', {at}, 2) AS INTEGER)" for at in (2, 4, 6))
        sign = f"CAST(SUBSTR({offset}, 1, 1) || '1' AS INTEGER)"
        seconds = f"(\n    {sign} * (\n    3600 * {hours}\n    + 60 * {minutes}\n    + {rest}))"
        whens.append(
            f"WHEN RTRIM({offset}, {DIGITS}) IN ('+', '-') AND LENGTH({offset}) IN (3, 5, 7)\n"
            f"  THEN COALESCE({to_utc.format(local=local, seconds=seconds)}, {UNREADABLE})"
        )
    return [*whens, f"ELSE {UNREADABLE}"]


def _literal(moment: float, zone: str = "") -> str:
    return literals.text(to_datetime(moment).isoformat(" ", "microseconds") + zone)


def _comparison(test: Test, literal: str) -> str:
    return f"{'<=' if test.yes else '>'} {literal}"


def _unmarked(value: str, markers: tuple[float, ...], zone: str = "") -> str:
    return literals.null_if(value, (_literal(marker, zone) for marker in markers))
