"""Cleaning a column of numbers, which a loader may have left as text."""

import math
from collections.abc import Callable, Sequence

from treecli.common.messages import exact_number
from treecli.export.inputs import NumberInput
from treecli.export.runtime import Gaps
from treecli.export.sql import literals
from treecli.export.sql.dialects import Dialect
from treecli.export.sql.number_forms import undressed, without_unit
from treecli.export.sql.stages import Cleaned, Names, Stages, cell, with_missing
from treecli.export.tree_code import Test
from treecli.io.column_names import BOOLEANS

UNREADABLE = "1.7e308"
_LARGEST = 1e308  # of thresholds, so that a finite number can stand for infinity, which has no portable literal
_TEXT_LOSES_DIGITS = "CAST(CAST(1 AS DOUBLE PRECISION) / 3 AS TEXT) <> '0.3333333333333333'"


def clean_numbers(one: NumberInput, stages: Stages, names: Names) -> Cleaned:
    name = names.new(one.column.name)
    return Cleaned(
        {name: number(one, stages, one.cell_format.odd_forms)}, number_condition(name), f"t.{name} = {UNREADABLE}"
    )


def number_condition(name: str) -> Callable[[Test], str]:
    def condition(test: Test) -> str:
        threshold = test.question.threshold
        return with_missing(test, f"t.{name}", None if threshold is None else _comparison(threshold, test.yes))

    return condition


def is_gap(text: str, gaps: Gaps) -> str:
    return f"COALESCE({text}, '') IN {literals.texts(gaps.texts)}" + (
        f"\n  OR LOWER({text}) IN {literals.texts(gaps.any_case)}" if gaps.any_case else ""
    )


def number(one: NumberInput, stages: Stages, forms: Sequence[str] = ()) -> str:
    """A double; NULL if the cell is missing, and UNREADABLE if it is neither a plain number nor like these forms."""
    dialect, raw, whens, booleans = stages.dialect, cell(one.column.name), [], []
    # PostgreSQL will not cast a boolean or an interval to a double.
    is_castable = not one.cell_format.zero_one and not one.column.is_duration
    is_double = dialect.is_double.format(raw) if dialect.is_double and is_castable else None
    text = stages.text_of(one.column.name, unless=is_double)
    bare, exponent = without_unit(text, one.column, stages)
    digits = undressed(bare, forms, one.column, stages)
    digits = digits if one.column.decimal == "." else _with_point(raw, text, digits, stages)
    digits = stages.let("scaled", f"{digits} || {exponent}") if exponent else digits
    value = f"CAST({digits} AS DOUBLE PRECISION)"
    if one.cell_format.zero_one:
        words = [[word for word in BOOLEANS if word.isalpha() and BOOLEANS[word] == truth] for truth in (0, 1)]
        booleans = [f"WHEN LOWER({text}) IN {literals.texts(words[truth])} THEN {truth}" for truth in (0, 1)]
    elif is_double:
        whens.append(f"WHEN {is_double} THEN {dialect.double.format(raw)}")
    elif is_castable:
        # Text is the truer reading of a float4, but SQLite and some PostgreSQL sessions print too few digits.
        rounds = stages.let("text_loses_digits", _TEXT_LOSES_DIGITS)
        rounds += f" AND {digits} = {text}" * (digits != text)
        value = f"CASE WHEN {rounds} THEN CAST({raw} AS DOUBLE PRECISION)\n    ELSE {value} END"
    if not dialect.casts_any_size:
        value = _within_doubles(digits, value, dialect)
    gaps = one.gaps._replace(any_case=tuple(sorted({*one.gaps.any_case, "nan", "-nan"})))  # as a typed NaN prints
    cleaned = literals.case(
        *whens,
        f"WHEN {is_gap(text, gaps)} THEN NULL",
        *booleans,
        "-- a plain number",
        f"WHEN {dialect.is_plain_number.format(digits)}\n  THEN {value}",
        f"WHEN LOWER({text}) IN ('inf', '+inf', 'infinity', '+infinity') THEN {literal(math.inf, dialect)}",
        f"WHEN LOWER({text}) IN ('-inf', '-infinity') THEN {literal(-math.inf, dialect)}",
        f"ELSE {UNREADABLE}  -- unreadable",
    )
    return literals.null_if(cleaned, (literal(marker, dialect) for marker in gaps.values))


def _within_doubles(digits: str, value: str, dialect: Dialect) -> str:
    """The value of a plain number, or infinity or 0 if it is past the range of doubles."""
    exponent, significant = f"LTRIM({digits}, '+-.0123456789')", f"LTRIM({digits}, '+-.0')"
    places = (
        f"LENGTH({significant}) - LENGTH(LTRIM({digits}, '+-0123456789'))"  # before the point, or after if negative
    )
    size = f"{places}\n  + CAST(COALESCE(NULLIF(SUBSTR({exponent}, 2), ''), '0') AS DOUBLE PRECISION)"
    return literals.case(
        "-- within the range of doubles",
        f"WHEN LENGTH({exponent}) < 4 AND LENGTH({digits}) < 200\n  OR {size} BETWEEN -322 AND 308\n  THEN {value}",
        f"WHEN {significant} = {exponent}\n  OR {size} < 0 THEN 0",
        f"WHEN SUBSTR({digits}, 1, 1) = '-' THEN -{dialect.infinity}",
        f"ELSE {dialect.infinity}",
    )


def _with_point(raw: str, text: str, bare: str, stages: Stages) -> str:
    """SQL for a number whose decimal mark is a comma. In text, a point then parts the thousands."""
    swapped = f"REPLACE(REPLACE({bare}, '.', ' thousand '), ',', '.')"
    is_typed = stages.dialect.is_typed_number.format(raw)
    pointed = literals.case(f"WHEN {is_typed} THEN {text}", f"ELSE {swapped}")
    return stages.let("pointed", pointed, "a decimal comma becomes a point")


def literal(value: float, dialect: Dialect) -> str:
    return "-" * (value < 0) + dialect.infinity if math.isinf(value) else literals.exact(value)


def _comparison(threshold: float, yes: bool) -> str:
    threshold = min(max(threshold, -_LARGEST), _LARGEST)
    above = math.nextafter(threshold, math.inf) + 0.0
    if len(exact_number(above)) + 5 < len(exact_number(threshold)):  # such as the -5e-324 between -inf and 0
        return f"{'<' if yes else '>='} {literals.exact(above)}"
    return f"{'<=' if yes else '>'} {literals.exact(threshold)}"
