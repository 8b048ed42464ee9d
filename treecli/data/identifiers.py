"""Columns that name the rows rather than describe them. A tree would learn them by heart."""

import re

import numpy as np

from treecli.arrays import Floats
from treecli.io.names import unnamed
from treecli.kernel.layout import MASK_BITS

_ID_NAME = re.compile(
    r".*id|id[\W_].*|(?-i:[iI][dD][A-Z]).*|index|key|row[\W_]?(?:names?|no|num|number)?", re.IGNORECASE
)
_ENDS_IN_ID_BY_CHANCE = re.compile(
    r"(?:.*[\W_])?(?:aid|bid|kid|mid|grid)|.*(?:paid|valid|acid|lipid|fluid|liquid|solid|humid|rapid|oid|hybrid|covid)",
    re.IGNORECASE,
)
_LEAST_ROWS = 20


def counts_the_rows(values: Floats) -> bool:
    return (
        len(values) >= _LEAST_ROWS
        and values[-1] - values[0] == len(values) - 1
        and values[0] in (0, 1)
        and bool((np.diff(values) == 1).all())
    )


def why_numbers_are_no_feature(name: str, values: Floats) -> str | None:
    if values[0] != values[0] and np.isnan(values).all():
        return "it is empty"
    if not float(values[0]).is_integer():
        return None
    if name in (unnamed(0), "Unnamed: 0") and _are_unique_and_whole(values):
        return "it is a saved row index"
    if counts_the_rows(values):
        return "it counts the rows"
    if len(values) >= _LEAST_ROWS and _is_id_name(name) and _are_unique_and_whole(values):
        return "it is an ID"
    return None


def why_text_is_no_feature(distinct: int, filled: int) -> str | None:
    if not filled:
        return "it is empty"
    return "nearly every row has its own text" if distinct > MASK_BITS and distinct >= 0.9 * filled else None


def _is_id_name(name: str) -> bool:
    plainly_id = re.search(r"[a-z]I[dD]$", name)
    return bool(plainly_id or (_ID_NAME.fullmatch(name) and not _ENDS_IN_ID_BY_CHANCE.fullmatch(name)))


def _are_unique_and_whole(values: Floats) -> bool:
    present = values[~np.isnan(values)]
    # Past 2**53 distinct IDs can round to one float.
    return bool(
        (present == np.floor(present)).all() and (len(np.unique(present)) == len(present) or present.min() >= 2**53)
    )
