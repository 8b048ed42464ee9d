"""What a number in an Excel file means, which only its display format tells."""

import re
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import partial

from openpyxl.styles.numbers import BUILTIN_FORMATS, STRIP_RE, is_date_format, is_timedelta_format
from openpyxl.utils.datetime import from_excel

from treecli.io.workbook.sheet import Percent

FormatReader = Callable[[float], object]

_EAST_ASIAN_DATES = dict.fromkeys([*range(27, 37), *range(50, 59)], "yyyy-mm-dd")  # built in, by locale
_ESCAPED = re.compile(r"[\\_*].")
_MOST_DAYS_ON_A_CLOCK = 366  # past this, a number shown as a time is a whole timestamp


def number_reader(format_id: int, own_formats: Mapping[int, str], epoch: datetime, as_shown: bool) -> FormatReader:
    code = own_formats.get(format_id) or _EAST_ASIAN_DATES.get(format_id) or BUILTIN_FORMATS.get(format_id, "")
    symbols = _ESCAPED.sub("", STRIP_RE.sub("", code)).split(";")[0].lower()
    if is_date_format(symbols) and symbols not in ("general", "standard"):
        is_clock = not re.search("[dy]", symbols) and bool(re.search("[hs]", symbols))
        return partial(_moment, epoch, is_timedelta_format(symbols), is_clock)
    return Percent.of if as_shown and "%" in symbols else float


def _moment(epoch: datetime, is_duration: bool, is_clock: bool, days: float) -> object:
    is_duration = is_duration or (is_clock and not 0 <= days < 1 and days < _MOST_DAYS_ON_A_CLOCK)
    try:
        return from_excel(days, epoch, timedelta=is_duration)
    except (OverflowError, ValueError):  # such as 20240131, which a spreadsheet shows as ####
        return days
