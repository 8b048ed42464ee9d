"""Numbers as people write them: 1,250.50, 1.234,5, $950, 12%, (30)."""

import math
import re
from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np

from treecli.common.arrays import Floats

_CURRENCY = r"(?:[A-Z]{0,2}\$|[£¥€₩₪₫₱₴₹₺₽฿¢])"
_DRESS = re.compile(rf"([-+]?) ?(?:{_CURRENCY} ?)?([-+]?)([0-9.,][0-9.,' eE+-]*?) ?(?:%|{_CURRENCY})?(-?)")
_BRACKETS = re.compile(rf"({_CURRENCY}? ?)\(([^-+]+)\)")
_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans("−–\xa0\u202f\u2009’￥", "--   '¥")
_ZERO_PADDED = re.compile(r"0[0-9]+")
_FRACTION = {decimal: re.compile(rf"[{decimal}]([0-9]*[1-9]0*)(?![0-9eE])") for decimal in ".,"}
_INFINITY = re.compile(r"[-+]?inf(?:inity)?", re.IGNORECASE | re.ASCII)


def _plain(decimal: str) -> re.Pattern[str]:
    return re.compile(rf"[-+]?(?:[0-9]+(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?")


def _grouped(decimal: str, group: str) -> re.Pattern[str]:
    lakhs = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if group == "," else ""
    return re.compile(rf"(?:[1-9][0-9]{{0,2}}([{group}' ])[0-9]{{3}}(?:\1[0-9]{{3}})*{lakhs})(?:[{decimal}][0-9]*)?")


PLAIN = {decimal: _plain(decimal) for decimal in ".,"}
OTHER_MARK = {".": ",", ",": "."}
_GROUPED = {decimal: _grouped(decimal, group) for decimal, group in OTHER_MARK.items()}
_UNGROUP = {decimal: str.maketrans(decimal, ".", group + "' ") for decimal, group in OTHER_MARK.items()}
_BARE = {decimal: re.compile(rf"[-+0-9eE{decimal}]*") for decimal in ".,"}


def parse_number(text: str, decimal: str) -> float:
    """The value of a stripped cell, or NaN if it is no number with this decimal mark."""
    if PLAIN[decimal].fullmatch(text):
        return float(text.replace(",", "."))
    text = text.translate(_TO_ASCII)
    if _INFINITY.fullmatch(text):
        return float(text)
    if bracketed := _BRACKETS.fullmatch(text):
        text = f"-{bracketed[1]}{bracketed[2]}"
    if not (dressed := _DRESS.fullmatch(text)):
        return math.nan
    sign, digits = dressed[1] + dressed[2] + dressed[4], dressed[3]
    if len(sign) > 1 or not (PLAIN[decimal].fullmatch(digits) or _GROUPED[decimal].fullmatch(digits)):
        return math.nan
    return float(sign + digits.translate(_UNGROUP[decimal]))


def parse_numbers(texts: Sequence[str], decimal: str) -> Floats:
    if _BARE[decimal].fullmatch("".join(texts)):
        with suppress(ValueError):  # such as 2024-01-31, which has only the characters of a number
            return np.array([float(text.replace(",", ".") or "nan") for text in texts])
    return np.array([parse_number(text, decimal) for text in texts])


def is_zero_padded(text: str) -> bool:
    return text.startswith("0") and _ZERO_PADDED.fullmatch(text) is not None


def decimal_places(text: str, decimal: str) -> int:
    """What tells version 3.10 from 3.1. A whole number has none, however it is written."""
    return len(found[1]) if (found := _FRACTION[decimal].search(text)) else 0


def look_alikes(texts: Collection[str], decimal: str) -> tuple[str, str] | None:
    """Two texts such as 3.1 and 3.10."""
    pairs = ((text[:-1], text) for text in texts if text.endswith("0") and text[:-1] in texts)
    return min((pair for pair in pairs if decimal_places(pair[0], decimal)), default=None)


def exact_value(text: str, decimal: str) -> int | float:
    """Like `parse_number`, but a long whole number keeps every digit."""
    whole = 15 < len(text) < 400 and text.isascii() and text.removeprefix("-").isdigit()
    return int(text) if whole else parse_number(text, decimal)
