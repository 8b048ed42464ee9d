"""Cleaning a column of times of day to text such as 21:30:00.000000, which sorts as the times do."""

from treecli.export.inputs import TimeInput
from treecli.export.sql import literals
from treecli.export.sql.literals import DIGITS, case
from treecli.export.sql.numbers import is_gap
from treecli.export.sql.stages import Cleaned, Names, Stages, with_missing
from treecli.export.tree_code import Test
from treecli.io.cells.times import time_text

_UNREADABLE = "'unreadable'"
_MIDNIGHT = "00:00:00.000000"


def clean_times(one: TimeInput, stages: Stages, names: Names) -> Cleaned:
    name, text = names.new(one.column.name), stages.text_of(one.column.name)
    half = stages.let("half", f"LOWER(LTRIM(LTRIM({text}, '0123456789:.,')))", "am, pm or nothing")
    digits = f"REPLACE(RTRIM(SUBSTR({text}, 1, LENGTH({text}) - LENGTH({half}))), ',', '.')"
    short = stages.let("clock", f"CASE WHEN SUBSTR({text}, 2, 1) = ':' THEN '0' ELSE '' END || {digits}")
    filled = f"SUBSTR({short} || SUBSTR('{_MIDNIGHT}', LENGTH({short}) + 1), 1, {len(_MIDNIGHT)})"
    full = stages.let(
        "in_full",
        case(f"WHEN LENGTH({short}) IN (5, 8) OR LENGTH({short}) > 9 THEN {filled}", "ELSE ''"),
        "filled out to the microsecond",
    )
    hour, rest = f"SUBSTR({full}, 1, 2)", f"SUBSTR({full}, 3)"
    faults = [
        f"{full} NOT LIKE '__:__:__.______' OR LENGTH(REPLACE(REPLACE({full}, ':', ''), '.', '')) <> 12",
        f"TRIM(SUBSTR({short}, 10), {DIGITS}) <> '' OR TRIM({full}, '0123456789:.') <> ''",
        f"SUBSTR({full}, 4, 1) > '5' OR SUBSTR({full}, 7, 1) > '5' OR {full} > '24{_MIDNIGHT[2:]}'",
        f"{half} NOT IN ('', 'am', 'pm') OR {half} <> '' AND {hour} > '12'",
    ]
    cleaned = case(
        f"WHEN {is_gap(text, one.gaps)} THEN NULL",
        "WHEN " + "\n  OR ".join(faults) + f" THEN {_UNREADABLE}",
        f"WHEN {half} = 'am' AND {hour} = '12' THEN '00' || {rest}",
        f"WHEN {half} = 'pm' AND {hour} < '12' THEN CAST(CAST({hour} AS INTEGER) + 12 AS TEXT) || {rest}",
        f"ELSE {full}",
    )

    def condition(test: Test) -> str:
        time = test.question.threshold
        return with_missing(
            test, f"t.{name}", None if time is None else f"{'<=' if test.yes else '>'} {_literal(time)}"
        )

    return Cleaned(
        {name: literals.null_if(cleaned, map(_literal, one.gaps.values))}, condition, f"t.{name} = {_UNREADABLE}"
    )


def _literal(time: float) -> str:
    return literals.text(time_text(time) + _MIDNIGHT[len(time_text(time)) :])
