"""Sizes in bytes, as people write them."""

import re
from typing import Any

from treecli.common.messages import UsageError, short_number, spell

_PREFIXES = "kmgt"
_SIZE = re.compile(rf"(\d+\.?\d*|\.\d+) *([{_PREFIXES}])(i?)b?", re.IGNORECASE)
_LEAST = 1000


def check_size(name: str, given: Any) -> int:
    """Bytes, from a number of them or from text such as 2GB or 512MiB. Text needs its unit, as 8 surely means GB."""
    size = given
    if isinstance(given, str):
        found = _SIZE.fullmatch(given.strip())
        size = found and float(found[1]) * (1024 if found[3] else 1000) ** (_PREFIXES.index(found[2].lower()) + 1)
    if not size or not _LEAST <= size < 1e30:
        raise UsageError(f"{spell(name)} takes a size with its unit, such as 2GB or 500MB, not {given!r}.")
    return int(size)


def size_text(size: float) -> str:
    power = min(max(len(str(int(size))) - 1, 3) // 3, len(_PREFIXES))
    return f"{short_number(size / 1000**power, 3)} {_PREFIXES[power - 1].upper()}B"
