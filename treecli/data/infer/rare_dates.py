"""Dates in forms that could pass for something else, such as 20240131 and 2024-Q1, and in forms that are not read."""

import math
import re
from collections.abc import Sequence

import numpy as np

from treecli.common.arrays import Floats
from treecli.common.messages import TreecliError, quoted, spell
from treecli.data.infer.identifiers import names_codes, words_of
from treecli.data.schema import Column
from treecli.io.cells.dates import EPOCH_UNITS, QUARTERS, WEEKS, parse_date, to_datetime
from treecli.io.cells.patterns import since_1970
from treecli.io.cells.times import DAY
from treecli.io.table import Cells, Table
from treecli.kernel.common.dtypes import MASK_BITS

# Dates that are all digits, and what one day counts for in each
DIGIT_PATTERNS = {"%Y%m%d": 1, "%Y%m%d%H": 10**2, "%Y%m%d%H%M": 10**4, "%Y%m%d%H%M%S": 10**6}
_TEXT_STYLES = (
    QUARTERS,
    WEEKS,
    *(f"%Y{mark}{month}" for month in ("%b", "%B") for mark in " -"),
    *("%Y-%m", "%m/%Y", "%m-%Y", "%YM%m", "%Y年%m月"),
    *("%Y-%b-%d", "%Y %b %d", "%Y%b%d", "%Y%m%dT%H%M%S", "%Y%m%d %H:%M:%S"),
    *("%a %b %d %H:%M:%S %Y", "%a %b %d %H:%M:%S %z %Y", "%d%b%Y:%H:%M:%S", "%d/%b/%Y:%H:%M:%S %z"),
)
FOUND_STYLES = {*_TEXT_STYLES, *DIGIT_PATTERNS, *EPOCH_UNITS}
_YEAR_2100 = parse_date("2100-01-01", "")
_LIKELY_YEARS = {*range(1800, 2200), 9999}

_TIME_NAME = re.compile(
    r"\b(?:(?:unix|start|end|event)?(?:date|time|datetime|timestamp|epoch)|ts|dt|created|updated|modified)\b|. at$"
)
_DURATION_NAME = re.compile(r"\b(?:elapsed|duration|cpu|run|wall|response|total|spent|taken|delta|diff|id)\b")
_PERIOD_NAME = re.compile(r"\b(?:date|datum|fecha|datetime|timestamp|month|week|quarter|period)s?$")
_ANY_PERIOD = re.compile(r"(?=.*\d)(?=.*\D).{4,}|\d{6}|\d{8}")

_YEAR = r"(?:1[89]|2[01])\d\d"
_ANY_YEAR = rf"(?:{_YEAR}|\d\d)(?: г\.)?"
_CLOCK = r"(?:\W.{0,8}?\d\d?[:.h]\d\d.{0,50})?"
_MONTH = (  # how the names start in the languages of Europe
    r"(?:j[aä]n|gen|ene|f[eé][bv]|m[aä]r|mrt|maa|a[pbv]r|m[ae][iyjg]|ju[nli]|giu|lug|a[uo]?[gû]|se[pt]|o[ckut]t|nov"
    r"|d[eéi][czs]|sty|lut|kwi|cze|lip|sie|wrz|paź|lis|gru|янв|фев|мар|апр|ма[йя]|ию[нл]|авг|сен|окт|ноя|дек)"
    r"[^\W\d]{0,8}\.?"
)
# Long, so `re` compiles it on first use and not as a command starts.
_LIKE_A_DATE = "(?i)" + (
    "|".join(
        [
            rf"(?:[^\W\d]+\.?,? )?[0-3]?\d(?:\.|er|º)?[-/ ]?(?:de )?{_MONTH}[-/ ,]*(?:de )?{_ANY_YEAR}{_CLOCK}",
            rf"[0-3]?\d\.? [^\W\d]{{3,12}}\.? {_YEAR}{_CLOCK}",
            rf"(?:[^\W\d]+,? )?{_MONTH}[-/ ']+(?:[0-3]?\d,? (?:[\d:]+ (?:\w+ )?)?)?{_ANY_YEAR}{_CLOCK}",
            rf"{_YEAR}[-/. ]+{_MONTH}(?:[-/. ]+[0-3]?\d\.?)?{_CLOCK}",
            rf"(?:[^\W\d]+,? )?{_YEAR} ?[-/.年년] ?[01]?\d ?[-/.月월] ?[0-3]?\d[.日일]?(?:T.*|{_CLOCK})",
            rf"(?:[^\W\d]+,? )?[0-3]?\d([-/. ])[0-3]?\d\1{_YEAR}{_CLOCK}",
            rf"[0-3]?\d\.?[- ]{_MONTH}|{_YEAR}-(?:[0-5]\d|h[12])|[0-3]\d[01]\d{_YEAR}|[01]\d[0-3]\d{_YEAR}",
            rf"(?:fy ?)?{_ANY_YEAR}[-/ ]?(?:q|qtr ?)[1-4]|(?:q|qtr ?)[1-4][-/ ']*(?:fy ?)?{_ANY_YEAR}",
            rf"(?:w|wk|week|kw|cw) ?[0-5]?\d[-/ ,]+{_YEAR}|{_YEAR}[-/ ]*(?:w|wk|week|kw|cw) ?[0-5]?\d",
        ]
    )
)
_BARE_FORM = re.compile(r"-?9+(?:[.,]9*)?")
_YEAR_LAST = re.compile(r"99?[-/.]99?[-/.]99")
_LEAST_SWAPPED_IN_TEXT = 10  # rows. In a text file no type shows which cells a spreadsheet has changed


def look_like_dates(name: str, texts: Sequence[str]) -> bool:
    """Whether most of these distinct texts are dates, readable or not. Under a name like `month`, digits do."""
    if names_codes(name):
        return False
    is_named = _PERIOD_NAME.search(words_of(name))
    short = [text for text in texts if len(text) < 80]
    dates = sum(bool((is_named and _ANY_PERIOD.fullmatch(text)) or re.fullmatch(_LIKE_A_DATE, text)) for text in short)
    return 2 * dates > len(texts)


def text_style(sample_texts: Sequence[str]) -> str | None:
    """The style that reads most of these texts, of those that are tried only on a column of many values."""
    texts = sample_texts[:: len(sample_texts) // 10 + 1]
    if not any(re.search(_YEAR, text) for text in texts):
        return None
    counts = {style: sum(_is_likely(parse_date(text, style)) for text in texts) for style in _TEXT_STYLES}
    return best if 2 * counts[best := max(counts, key=counts.__getitem__)] > len(texts) else None


def _is_likely(moment: float) -> bool:
    return not math.isnan(moment) and to_datetime(moment).year in _LIKELY_YEARS


def numbers_as_dates(table: Table, column: Column, values: Floats, is_time: bool) -> tuple[Column, Floats]:
    """The column as dates, if all are like 20240131, or count from 1970 as its name or `is_time` bears out."""
    first, name = values[0] if values[0] == values[0] else np.fmax.reduce(values), column.name
    if column.kind != "numeric" or not 1e7 <= first < 1e19 or not _are_bare_digits(table, name):
        return column, values
    pattern = next((one for one, scale in DIGIT_PATTERNS.items() if 1e7 * scale <= first < 1e8 * scale), None)
    found = _from_digits(values, pattern) if pattern else None
    if not found and (is_time or (_TIME_NAME.search(words_of(name)) and not _DURATION_NAME.search(words_of(name)))):
        counted = ((unit, since_1970(values, unit)) for unit in EPOCH_UNITS)
        found = next((one for one in counted if ((one[1] < _YEAR_2100) | np.isnan(values)).all()), None)
    if found and (is_time or len(np.unique(values[~np.isnan(values)])) > MASK_BITS):
        return Column(name, "date", date_style=found[0], markers=column.markers), found[1]
    return column, values


def _are_bare_digits(table: Table, name: str) -> bool:
    cells = table.columns[name]
    forms = cells.forms.names if isinstance(cells, Cells) else table.forms.get(name, ())
    return all(_BARE_FORM.fullmatch(form) for form in forms if "99" in form)


def _from_digits(values: Floats, pattern: str) -> tuple[str, Floats] | None:
    """The pattern and the dates, if all fit it. Each day is parsed once, and the time of day is arithmetic."""
    scale = DIGIT_PATTERNS[pattern]
    for part in (values[:: len(values) // 50 + 1], values):  # a glance settles nearly every column
        if not ((part == np.floor(part)) & (part >= 1e7 * scale) & (part < 1e8 * scale) | np.isnan(part)).all():
            return None
        days, codes = np.unique(np.nan_to_num(part // scale, nan=19700101), return_inverse=True)
        starts = np.array([parse_date(f"{day:.0f}", "%Y%m%d") for day in days])
        clock = part % scale * (10**6 // scale)
        hours, minutes, seconds = clock // 10**4, clock // 100 % 100, clock % 100
        if not all(map(_is_likely, starts)) or ((hours > 23) | (minutes > 59) | (seconds > 59)).any():
            return None
    return pattern, starts[codes] + ((hours * 60 + minutes) * 60 + seconds) * 1e6


def check_not_swapped(table: Table, name: str, moments: Floats) -> None:
    """Refuse dates whose day and month a spreadsheet has swapped. `moments` are those of the distinct cells.

    A spreadsheet that expects the month first turns 01/02/2024 into 2 January, and leaves 13/02/2024 as text. One that
    expects the day first does likewise. The dates that it made then come in ISO form.
    """
    cells = table.columns[name]
    assert isinstance(cells, Cells)
    as_text = cells.forms.where(_YEAR_LAST.match) & ~np.isnan(moments)
    typed = ~as_text & ~np.isnan(moments)
    if not (as_text.any() and typed.any()):
        return
    dates = (np.nan_to_num(moments) // DAY).astype(np.int64).view("datetime64[D]")
    days = (dates - dates.astype("datetime64[M]")).astype(np.int64) + 1
    least = _LEAST_SWAPPED_IN_TEXT if table.separator else 1
    if cells.counts[typed].sum() >= least and (days[typed] <= 12).all() and (days[as_text] > 12).all():
        row, other = cells.first_row(typed), cells.text_at(cells.first_row(as_text))
        raise TreecliError(
            f"{table.place(name, row)}: a spreadsheet seems to have swapped day and month. Every date cell, such as "
            f"{quoted(cells.text_at(row))}, has a day up to 12, and the rest are text, such as {quoted(other)}. "
            f"Import the original file again with the right order, or give {spell('ignore', name)}."
        )
