"""Times of day, to and from microseconds since midnight."""

import math
import re

DAY = 86_400_000_000.0

_CLOCK = re.compile(r"(\d\d?):([0-5]\d)(?::([0-5]\d)(?:[.,](\d+))?)? ?([ap]m)?", re.ASCII | re.IGNORECASE)


def parse_time(text: str) -> float:
    """The time that a stripped cell names, from 0:00 to 24:00, or NaN."""
    if not (found := _CLOCK.fullmatch(text)):
        return math.nan
    hour, minute, second, fraction, half = found.groups("")
    hours = int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour)
    microseconds = ((hours * 60 + int(minute)) * 60 + int(second or 0)) * 10**6 + int(fraction.ljust(6, "0")[:6])
    return math.nan if microseconds > DAY or (half and int(hour) > 12) else float(microseconds)


def time_text(microseconds: float) -> str:
    """As 09:30, 09:30:15 or 09:30:15.5. Such texts sort as their times do."""
    seconds, fraction = divmod(int(microseconds), 10**6)
    text = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return f"{text}.{fraction:06}".rstrip("0") if fraction else text.removesuffix(":00")
