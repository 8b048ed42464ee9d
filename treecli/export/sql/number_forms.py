"""Rewriting numbers like $1,250.50, 12% or (30) as plain ones, with string functions alone.

A cell is its dress, such as ($…), round a core of digits and marks. Only the dresses and the thousands marks that
training saw are taken off. Anything else is left as it is, and so is unreadable.
"""

import math
import re
from collections.abc import Iterator, Sequence

from treecli.common.messages import TreecliError, quoted, spell
from treecli.data.schema import Column
from treecli.export.sql import literals
from treecli.export.sql.literals import DIGITS, case
from treecli.export.sql.stages import Stages
from treecli.io.cells.numerals import parse_number

_CORE = re.compile(r"[.,]?9(?:.*9)?[.,]?")
_FULL_WIDTH = re.compile("[\uff0c\uff0e\uff19\uff25\uff45]")  # a comma, a point, a digit or an exponent
_MOST_GROUPS = 6


def without_unit(text: str, column: Column, stages: Stages) -> tuple[str, str | None]:
    """SQL for a number's text without its unit, as `split_unit` gives it, and for any exponent such as K's."""
    if column.is_duration:
        return _as_seconds(text, column, stages), None
    numbers, exponents = [], []
    for unit, power in column.units.items():
        size, spelled = len(unit), literals.text(unit)
        ends = f"WHEN SUBSTR({text}, LENGTH({text}) + 1 - {size}) = {spelled}"
        numbers.append(f"{ends} THEN RTRIM(SUBSTR({text}, 1, LENGTH({text}) - {size}))")
        if power:
            exponents.append(f"{ends} THEN 'e{power}'")
        else:
            numbers.append(f"WHEN SUBSTR({text}, 1, {size}) = {spelled} THEN LTRIM(SUBSTR({text}, {size + 1}))")
    bare = stages.let("amount", case(*numbers, f"ELSE {text}"), "a number without its unit") if numbers else text
    return bare, case(*exponents, "ELSE ''") if exponents else None


def _as_seconds(text: str, column: Column, stages: Stages) -> str:
    """A duration like -36:15:00 as the text of its seconds."""
    if column.cell_format and "day" in "".join(column.cell_format.odd_forms):
        raise TreecliError(
            f"SQL cannot read durations like 2 days 04:00:00 in {quoted(column.name)}. "
            f"Fit on seconds, or give {spell('format', 'python')}."
        )
    sign = stages.let("sign", f"CASE WHEN SUBSTR({text}, 1, 1) = '-' THEN '-' ELSE '' END")
    rest = stages.let("minutes", f"LTRIM(SUBSTR({text}, 1 + LENGTH({sign})), {DIGITS})", "what follows the hours")
    hours = f"SUBSTR({text}, 1 + LENGTH({sign}), LENGTH({text}) - LENGTH({sign}) - LENGTH({rest}))"
    minutes, seconds = (f"SUBSTR({rest} || ':00', {at}, 2)" for at in (2, 5))
    total = " + ".join(
        f"{size} * CAST({part} AS BIGINT)" for size, part in ((3600, hours), (60, minutes), (1, seconds))
    )
    is_duration = (
        f"{literals.with_nines(f'SUBSTR({rest}, 1, 7)')} IN (':99', ':99:99', ':99:99.', ':99:99,')\n"
        f"  AND LENGTH({hours}) BETWEEN 1 AND 9 AND {minutes} < '60' AND {seconds} < '60'"
    )
    fraction = f"REPLACE(REPLACE(SUBSTR({rest}, 7), ',', '.'), '.', '{column.decimal}')"
    whens = f"WHEN {is_duration}\n  THEN {sign} || CAST({total} AS TEXT) || {fraction}", f"ELSE {text}"
    return stages.let("seconds", case(*whens))


def undressed(text: str, forms: Sequence[str], column: Column, stages: Stages) -> str:
    """The text as a plain number with the column's decimal mark, if it is written like one of these forms."""
    if not (forms := [form for form in forms if ":" not in form]):  # durations are seconds by now
        return text
    cores = [_core(form, column) for form in forms]
    signs = _signs({form.replace(core, "9", 1) for form, core in zip(forms, cores, strict=True)}, column.decimal)
    trimmed = literals.text("".join(sorted(set("".join(signs)) - {"9"})))
    core = bare = stages.let("core", f"TRIM({text}, {trimmed})", "a number without its sign, currency or the like")
    if marks := sorted({mark for one in cores for mark in _thousands_marks(one, column.decimal)}):
        bare = _ungrouped(core, marks, any(",99," in one for one in cores), column.decimal, stages)
    whens = [
        f"WHEN REPLACE({text}, {core}, '9') IN {literals.texts(dresses)} THEN '{sign}' || {bare}"
        for sign in ("", "-")
        if (dresses := sorted(dress for dress in signs if signs[dress] == sign))
    ]
    return stages.let("plain", case(*whens, f"ELSE {text}"))


def _core(form: str, column: Column) -> str:
    found = _CORE.search(form)
    if not found or _FULL_WIDTH.search(form):
        raise TreecliError(
            f"SQL cannot read cells like {quoted(form)} in {quoted(column.name)}. "
            f"Fit on plain numbers, or give {spell('format', 'python')}."
        )
    return found[0]


def _thousands_marks(core: str, decimal: str) -> set[str]:
    return set(core) - set(f"9{decimal}eE+-")


def _signs(seen: set[str], decimal: str) -> dict[str, str]:
    """The sign of each way to write a number, with 9 for its digits. New rows may add a sign to one that was seen."""
    dresses = {
        variant
        for dress in {*seen, "9"}
        for variant in (dress, f"-{dress}", f"+{dress}", f"({dress})", dress.replace("9", "-9"))
    }
    values = {dress: parse_number(dress, decimal) for dress in dresses}
    return {dress: "-" * (value < 0) for dress, value in values.items() if not math.isnan(value)}


def _ungrouped(core: str, marks: Sequence[str], has_lakhs: bool, decimal: str, stages: Stages) -> str:
    """SQL for the number without its thousands marks, if they stand where they should."""
    before_fraction = f"RTRIM(RTRIM({core}, {DIGITS}), '{decimal}')"
    shape = f"CASE WHEN REPLACE({core}, '{decimal}', '') = {core} THEN {core} ELSE {before_fraction} END"
    bare, shape = core, literals.with_nines(shape)
    for mark in marks:
        bare = f"REPLACE({bare}, {literals.text(mark)}, '')"
    shapes = literals.texts(_shapes(marks, has_lakhs))
    is_grouped = f"{stages.let('shape', shape, 'its whole part, with 9 for every digit')} IN {shapes}"
    return stages.let(
        "ungrouped", case(f"WHEN {is_grouped}\n  AND SUBSTR({core}, 1, 1) <> '0' THEN {bare}", f"ELSE {core}")
    )


def _shapes(marks: Sequence[str], has_lakhs: bool) -> Iterator[str]:
    for groups in range(1, _MOST_GROUPS + 1):
        yield from (first + f"{mark}999" * groups for mark in marks for first in ("9", "99", "999"))
        yield from (first + ",99" * groups + ",999" for first in ("9", "99") if has_lakhs)
