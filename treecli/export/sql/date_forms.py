"""Rewriting dates like 31/01/2024 or Jan 31, 2024 9:05 PM as ISO text, with string functions alone.

What cannot be rewritten comes out as no ISO date, and so is unreadable.
"""

import re

from treecli.common.messages import TreecliError, either, quoted, spell
from treecli.export.inputs import DateInput
from treecli.export.sql import literals
from treecli.export.sql.date_counts import REWRITERS
from treecli.export.sql.dialects import DIALECTS
from treecli.export.sql.literals import DIGITS, LETTERS, case
from treecli.export.sql.stages import Stages, cell
from treecli.io.cells.dates import DAY_FIRST, EPOCH_UNITS, MONTH_FIRST, MONTHS, order_of

# A pattern's directives, in an order in which the fields can be told apart as they are without one.
_USUAL_ORDER = re.compile(r"[aA]?([Yy][mbB]d|d[mbB][Yy]|[mbB]d[Yy]|[mbB]Y|Y[mbB])((HM(Sf?)?|IM(Sf?)?p)Z?z?)?")
_USUAL_MARKS = re.compile(r"(?!.*%[YymbBd]%)(?:%.|[-/.,: TZ]|UTC|GMT|[年月日])*")


def as_iso(one: DateInput, text: str, stages: Stages) -> str:
    """The text as lower-case ISO. It refuses a column whose training cells the query could not read."""
    name, style = quoted(one.column.name), one.column.date_style
    directives = "".join(re.findall("%(.)", style))
    if one.cell_format.offsets and not stages.dialect.to_utc:
        raise TreecliError(
            f"The dates in {name} have offsets from UTC, and no one query can read those in every database. "
            f"Give {spell('dialect')}: {either(list(DIALECTS))}."
        )
    if one.digit_fields:
        return _by_position(one, text, stages)
    if style in REWRITERS:
        return REWRITERS[style](one, f"LOWER({text})", stages)
    is_usual = _USUAL_ORDER.fullmatch(directives) and _USUAL_MARKS.fullmatch(style)
    if style in EPOCH_UNITS or (directives and not is_usual):
        raise TreecliError(
            f"SQL cannot read dates in the form {quoted(style)} in {name}. Fit on ISO dates, such as 2024-01-31, "
            f"or give {spell('format', 'python')}."
        )
    if style or not one.is_plain:
        return _by_fields(one, f"LOWER({text})", directives.startswith("y"), stages)
    return f"LOWER({text})"


def _by_position(one: DateInput, text: str, stages: Stages) -> str:
    width = one.digit_count
    # pandas makes doubles of a column with gaps.
    fraction = stages.let("fraction", f"LTRIM({text}, {DIGITS})")
    cut = f"SUBSTR({text}, 1, LENGTH({text}) - LENGTH({fraction}))"
    digits = stages.let("digits", case(f"WHEN RTRIM({fraction}, '0') IN ('.', ',')\n  THEN {cut}", f"ELSE {text}"))
    if one.digit_fields[0][0] != "Y":
        is_typed = stages.dialect.is_typed_number.format(cell(one.column.name))
        padded = f"SUBSTR('{'0' * width}' || {digits}, LENGTH({digits}) + 1)"
        is_short = f"{is_typed} AND LENGTH({digits}) < {width}"
        digits = stages.let("digits", case(f"WHEN {is_short}\n  THEN {padded}", f"ELSE {digits}"))
    fields, start = {"Y": "'1900'", "m": "'01'", "d": "'01'", "H": "'00'", "M": "'00'", "S": "'00'"}, 1
    for field, size in one.digit_fields:
        part = f"SUBSTR({digits}, {start}, {size})"
        fields["Y" if field == "y" else field] = _with_century(part) if field == "y" else part
        start += size
    iso = "{Y} || '-' || {m} || '-' || {d}\n    || ' ' || {H} || ':' || {M} || ':' || {S}".format_map(fields)
    whole = f"LENGTH({digits}) = {width} AND LTRIM({digits}, {DIGITS}) = ''"
    return stages.let("iso", case(f"WHEN {whole}\n  THEN {iso}", f"ELSE LOWER({text})"), "cut into ISO")


def _by_fields(one: DateInput, text: str, short_year_first: bool, stages: Stages) -> str:
    chinese = ["年月"] if any("年" in form for form in one.cell_format.odd_forms) else []  # or the query stays ASCII
    marks = literals.text("".join([" -/.,", *chinese]))
    weekdays = "('mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun')"
    rest = stages.let(
        "from_date",
        case(f"WHEN SUBSTR({text}, 1, 3) IN {weekdays} THEN LTRIM({text}, {LETTERS})", f"ELSE {text}"),
        "a date that may not be ISO, without its weekday",
    )
    fields, parting = [], []
    for characters in [f"{DIGITS} || {LETTERS}"] * 2 + [DIGITS]:
        start = f"LTRIM({rest}, {marks})"
        rest = stages.let("rest", f"LTRIM({start}, {characters})", "what follows its next field")
        fields.append(stages.let("field", f"SUBSTR({start}, 1, LENGTH({start}) - LENGTH({rest}))"))
        parting.append(f"SUBSTR({rest}, 1, 1)")
    first, second, third = fields
    is_word = {field: f"LTRIM({field}, {LETTERS}) <> {field}" for field in fields}
    year_first = f"LENGTH(RTRIM({first}, {LETTERS})) {'IN (2, 4)' if short_year_first else '= 4'}"
    day_first, month_first = (second, first), (first, second)
    month, day = {DAY_FIRST: day_first, MONTH_FIRST: month_first}.get(order_of(one.column.date_style), ("''", "''"))
    year = case(
        f"WHEN {year_first} THEN {first}", f"WHEN {third} = '' AND LENGTH({second}) = 4 THEN {second}", f"ELSE {third}"
    )
    month = case(
        f"WHEN {is_word[first]} THEN {first}",
        f"WHEN {is_word[second]} THEN {second}",
        f"WHEN {parting[0]} || {parting[1]} NOT IN {literals.texts(['//', '--', '..', '/', '-', *chinese])} THEN ''",
        f"WHEN {year_first} THEN {second}",
        *([f"WHEN {third} = '' THEN {first}"] if re.fullmatch("%m.%Y", one.column.date_style) else []),
        f"WHEN {parting[0]} = '.' AND LENGTH({third}) = 2 AND LENGTH({first} || {second}) < 4 THEN ''",  # a version
        f"ELSE {month}",
    )
    day = case(
        f"WHEN {third} = '' THEN '1'",
        f"WHEN {year_first} THEN {third}",
        f"WHEN {is_word[first]} THEN {second}",
        f"WHEN {is_word[second]} THEN {first}",
        f"ELSE {day}",
    )
    year, month = stages.let("year", year, "which field is which"), stages.let("month", month)
    day = stages.let("day", f"RTRIM({day}, 'stndrh')")
    months = [f"WHEN '{name}' THEN '{number:02}'" for name, number in MONTHS.items() if len(name) == 3]
    named = [" ".join(months[at : at + 4]) for at in range(0, 12, 4)]
    parts = [
        f"CASE WHEN LENGTH({year}) = 2 THEN {_with_century(year)} ELSE {year} END",
        "'-' || " + case(*named, f"ELSE {_two_digits(month)}", subject=f"SUBSTR({month}, 1, 3)"),
        f"'-' || {_two_digits(day)}",
        f"' ' || {_time(rest, '日' * len(chinese), stages)}",
    ]
    return stages.let("iso", "\n|| ".join(parts), "put together as ISO, on a 24-hour clock")


def _time(rest: str, more_marks: str, stages: Stages) -> str:
    """SQL for the time of day, with two digits for the hour, on a 24-hour clock."""
    start = f"LTRIM({rest}, ' ,t{more_marks}')"
    time = stages.let("time", f"CASE WHEN SUBSTR({start}, 2, 1) = ':' THEN '0' ELSE '' END || {start}")
    hour, has = f"SUBSTR({time}, 1, 2)", {half: f"REPLACE({time}, '{half}', '') <> {time}" for half in ("am", "pm")}
    hours = case(
        f"WHEN {has['pm']} AND {hour} BETWEEN '00' AND '11'\n  THEN CAST(CAST({hour} AS INTEGER) + 12 AS TEXT)",
        f"WHEN {has['am']} AND {hour} >= '12' THEN CASE {hour} WHEN '12' THEN '00' ELSE 'no' END",
        f"ELSE {hour}",
    )
    return f"{hours} || REPLACE(REPLACE(SUBSTR({time}, 3), 'am', ''), 'pm', '')"


def _with_century(year: str) -> str:
    return f"CASE WHEN {year} >= '69' THEN '19' ELSE '20' END || {year}"


def _two_digits(field: str) -> str:
    return f"CASE WHEN LENGTH({field}) = 1 THEN '0' ELSE '' END || {field}"
