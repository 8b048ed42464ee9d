"""Telling measurements from codes, in a column whose cells are not all plain numbers.

`12 kg` and `1.2M` can be read. `<1.0`, `2.5 p` and a mixture of units are measurements that cannot. `PC 17000` and
`12B` are codes.
"""

import math
import re
from collections.abc import Collection, Sequence

from treecli.io.cells.quantities import CLOCK, parse_quantity
from treecli.io.structure.row_profile import is_number

# `re` compiles these on first use. To do it here would slow the start of every command that reads a table.
_MONEY = r"[A-Z]{0,2}\$|[£¥€₹]"
_NUMBER = rf"[-+−]?(?:(?:{_MONEY}) ?[-+−]?)?[.,]?\d(?:\d|[.,']\d|[ \xa0\u202f]\d{{3}}(?!\d))*+"
_NUMBER += r"(?:[eE][-+]?\d\d?(?= ))?"
_LETTER = r"[^\W\d_]"
_UNIT = rf"""(?:{_LETTER}|[°‰"'″′/℃℉])(?:{_LETTER}|/100|[°/·^.²³%]|[23]\b){{0,13}}+"""
_UNIT += rf"(?: {_LETTER}{{1,8}}\.?)?"
_CURRENCY = (
    "USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|RMB|INR|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|SGD|HKD|KRW|RUB|TRY|AED|IDR|NGN"
    r"|KES|THB|MYR|(?:Rs|Rp|kr|Fr)\.?"
)
_WITH_UNIT = rf"(?P<number>{_NUMBER})(?P<blank>\s?)(?P<unit>{_UNIT})"
_WITH_CURRENCY = rf"(?P<unit>{_CURRENCY})(?P<blank>\s?)(?P<number>{_NUMBER})"
_COMMON_UNIT = (
    rf"{_CURRENCY}|(?i:[km]?g|lbs?|oz|[kcm]m|mi|miles?|ft|m?l|h|hrs?|hours?|mins?|secs?|(?:year|yr|month|week|day)s?"
    r"|sq\.? ?ft|m[2²]|°[CF]?|kWh?|b?hp|cc|mph|km/h|[MG]B)"
)
_MULTIPLES = {"thousand": 3, "million": 6, "billion": 9, "Mio": 6, "Mrd": 9, "bn": 9, "Bn": 9, "mn": 6}
_MULTIPLES |= {"K": 3, "k": 3, "M": 6, "m": 6, "B": 9, "b": 9, "T": 12}
_ORDINALS = {"st", "nd", "rd", "th"}

_IN_PARTS = (
    rf"(?:{_NUMBER} ?{_UNIT},? ?){{1,3}}(?:\+?\d+:\d\d[\d:.]*)?|(?:{_CURRENCY}) ?{_NUMBER}"
    r"|-?P(?=\d+D|T)(?:\d+D)?(?:T(?:[\d.]+[HMS])+)?"  # a duration by ISO 8601
)
_QUALIFIED = (
    "(?i)"
    rf"(?:[<>≤≥~≈±]=?|(?:ca|approx|about|under|over|below|above|less than|more than|est)[. ]|c\.) ?{_NUMBER}.{{0,12}}"
    rf"|{_NUMBER} ?(?:{_UNIT})? ?(?:[*+†‡#?]+|[(\[].{{1,12}}[)\]]|(?:±|\+/-) ?{_NUMBER})|\({_NUMBER} ?{_UNIT}\)"
    r"|\d+ \d\d?/\d\d?|\d+ ?[¼½¾]|-?\d+:\d\d(?::\d\d)?(?:\.\d+)?(?: ?[a-z.]{1,5})?"  # a fraction, or a clock
)
_SEAT = r"\d+[-/]?[A-Z][\dA-Z]*"
_CODE = rf"(?=.*\d){_LETTER}.{{0,30}}|{_SEAT}|(?=.*\d{{4}})\d+(?:[-/]\d+)+|[\da-f]{{8,}}"
_MOST_UNITS = 6  # more different words after numbers are addresses or the like
_LONGEST = 50  # characters


def with_unit(text: str) -> re.Match[str] | None:
    """The match of a number with a unit or currency, with the groups `number`, `blank` and `unit`."""
    found = (re.fullmatch(_WITH_UNIT, text) or re.fullmatch(_WITH_CURRENCY, text)) if len(text) < _LONGEST else None
    return found if found and is_number(found["number"]) and not re.match(r"0\d", text) else None


def units_of(texts: Sequence[str], bare_share: float) -> dict[str, int]:
    """The units that make numbers of all these texts, or none. `bare_share` of their column has no unit."""
    if not any(math.isnan(parse_quantity(text, ".", {CLOCK: 0})) for text in texts):
        return {CLOCK: 0} if len({text.count(":") for text in texts}) == 1 else {}  # or 59:30 may be minutes
    found = [one for one in map(with_unit, texts) if one]
    if len(found) < len(texts):
        return {}
    units = {one["unit"] for one in found}
    if units <= _MULTIPLES.keys() and _are_multiples(units, [one["number"] for one in found], bare_share > 0):
        return _with_blanks(_MULTIPLES, found)
    # Beside bare numbers, letters may be a flag, such as p for provisional, or part of a code.
    are_flags = bare_share > 0.5 or (bare_share > 0.05 and min(map(len, units)) == 1)
    if units <= _ORDINALS:
        units = _ORDINALS
    elif len(set(map(_stem, units))) > 1 or (are_flags and not all(re.fullmatch(_COMMON_UNIT, unit) for unit in units)):
        return {}
    return _with_blanks(dict.fromkeys(units, 0), found)


def _with_blanks(units: dict[str, int], found: Sequence[re.Match[str]]) -> dict[str, int]:
    """The units, longest first. A blank other than a space, such as the no-break one, is part of a spelling."""
    for one in (one for one in found if one["blank"] not in ("", " ")):
        spelling = one["blank"] + one["unit"] if one.start("unit") else one["unit"] + one["blank"]
        units = units | {spelling: units[one["unit"]]}
    return {unit: units[unit] for unit in sorted(units, key=lambda unit: (-len(unit), unit))}


def _stem(unit: str) -> str:
    """What kg, Kg and kgs have in common. But mW is not MW, and ms is not m."""
    unit = unit.rstrip(".")
    unit = unit.removesuffix("s") if len(unit) > 2 else unit
    return unit if re.fullmatch("[mM][A-Z].?", unit) else unit.lower()


def _are_multiples(units: Collection[str], numbers: Sequence[str], has_bare: bool) -> bool:
    """Whether K, M and the like mean thousands and millions, and not metres or the letter of a house's number."""
    powers = {_MULTIPLES[unit] for unit in units}
    if (
        len(powers) > 1
        or powers == {3}
        or max(map(len, units)) > 1
        or any(re.search(_MONEY, number) for number in numbers)
    ):
        return True
    return has_bare and "M" in units and not all(map(str.isdigit, numbers))


def are_codes(texts: Sequence[str], numbers: Sequence[str], is_named_so: bool) -> bool:
    """Whether these texts, and the numbers that they stand among, are labels. One or two may be typing errors."""
    short = [text for text in texts if len(text) < _LONGEST]
    is_lettered = any(re.fullmatch(r"\d+a", text) for text in short)  # 12a and 12b, where 12e or 12p is a flag
    labels = [text for text in short if not _is_measured(text) or (is_lettered and re.fullmatch(r"\d+[a-z]", text))]
    if is_named_so:
        return 2 * len(labels) > len(short)
    codes = [text for text in labels if re.fullmatch(_CODE, text) or (is_lettered and text[:-1].isdigit())]
    prefixes = {text[0] for text in codes if text[0].isalpha()}  # one alone, before decimals, may be a currency
    return len(codes) > max(len(texts) / 2, 2) and (len(prefixes) > 1 or all(map(str.isdigit, numbers)))


def _is_measured(text: str) -> bool:
    return bool(re.fullmatch(_QUALIFIED, text) or (re.fullmatch(_IN_PARTS, text) and not re.fullmatch(_SEAT, text)))


def are_measurements(texts: Sequence[str]) -> bool:
    """Whether most of these distinct texts are numbers: bare, with a qualifier, or in a few units."""
    measured = [text for text in texts if len(text) < _LONGEST and _is_measured(text)]
    units = {_stem(unit) for text in measured for unit in re.findall(f"{_LETTER}+", text)}
    return 2 * (sum(map(is_number, texts)) + len(measured) * (len(units) <= _MOST_UNITS)) > len(texts)
