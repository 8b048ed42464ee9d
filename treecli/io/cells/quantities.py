"""Numbers that are written with a unit: 12 kg, EUR 12, 1.2M, or a duration such as 36:15:00."""

import re
from collections.abc import Mapping
from decimal import Decimal

from treecli.io.cells.numerals import parse_number

Units = Mapping[str, int]  # each spelling, longest first, and the power of ten that it stands for
CLOCK = "h:mm:ss"  # in place of a unit: durations, which are read as seconds

_DURATION = re.compile(r"(?:(-?\d+) days?,? \+?)?(-?)(\d+):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?", re.ASCII)


def split_unit(text: str, units: Units) -> tuple[str, int]:
    """A stripped cell without the unit at its end or its start, and that unit's power of ten."""
    for unit, power in units.items():
        if text.endswith(unit):
            return text[: -len(unit)].rstrip(" "), power
        if text.startswith(unit) and not power:
            return text[len(unit) :].lstrip(" "), power
    return text, 0


def parse_quantity(text: str, decimal: str, units: Units) -> float:
    """The value of a stripped cell, with or without one of these units, or NaN."""
    if CLOCK in units and (found := _DURATION.fullmatch(text)):
        days, sign, hours, minutes, seconds = found.groups("")
        total = 3600 * float(hours) + 60 * float(minutes) + float(seconds.replace(",", ".") or 0)
        return 86400 * float(days or 0) + (-total if sign else total)
    digits, power = split_unit(text, units)
    value = parse_number(digits, decimal)
    return float(Decimal(repr(value)).scaleb(power)) if power else value  # 8.2 * 1e6 would not be 8,200,000
