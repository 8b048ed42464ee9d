"""Columns that name the rows rather than describe them. A tree would learn them by heart."""

import re

import numpy as np

from treecli.arrays import Floats
from treecli.io.markers import Markers
from treecli.io.names import unnamed
from treecli.io.table import Cells, Moments, Values
from treecli.kernel.layout import MASK_BITS

_ID_NAME = re.compile(
    r".*id|id[\W_].*|(?-i:[iI][dD][A-Z]).*|index|key|row[\W_]?(?:names?|no|num|number)?", re.IGNORECASE
)
_ENDS_IN_ID_BY_CHANCE = re.compile(
    r"(?:.*[\W_])?(?:aid|bid|kid|mid|grid)|.*(?:paid|valid|acid|lipid|fluid|liquid|solid|humid|rapid|oid|hybrid|covid)",
    re.IGNORECASE,
)
_ROW_NAME = re.compile(r"index|key|row.*", re.IGNORECASE)
_PERSON_NAME = re.compile(
    r"(?:customer|cust|client|account|user|member|patient|subject|participant|person|employee|student|household)"
    r"[\W_]?(?:no|nr|nbr|num|number|key|code)",
    re.IGNORECASE,
)
_LEAST_ROWS = 20
_LEAST_IDS = 11  # fewer are categories, such as regions, which new rows will share
_LEAST_REPEATS = 0.05  # of the rows. Fewer hardly move a score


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


def may_name_groups(name: str) -> bool:
    """Like `customer_id`, and unlike `row`."""
    return bool(_PERSON_NAME.fullmatch(name)) or (_is_id_name(name) and not _ROW_NAME.fullmatch(name))


def repeated_id_count(cells: Values, markers: Markers) -> int:
    """How many IDs the column has, if it holds IDs and they repeat; otherwise 0."""
    if isinstance(cells, Moments):
        return 0
    if isinstance(cells, Cells):
        if len(cells.codes) - len(cells.raw) < _LEAST_REPEATS * len(cells.codes):
            return 0
        counts, numbers = cells.counts[~cells.missing_among_numbers(markers)], cells.numbers(".")
    else:
        numbers, counts = np.unique(cells[~np.isnan(cells) & ~np.isin(cells, markers.values("."))], return_counts=True)
    rows = len(cells.codes if isinstance(cells, Cells) else cells)
    are_amounts = (numbers > np.floor(numbers)).any() and not np.isnan(numbers).mean() > 0.5
    do_repeat = len(counts) >= _LEAST_IDS and counts.sum() - len(counts) >= _LEAST_REPEATS * rows
    return len(counts) if do_repeat and not are_amounts else 0


def _is_id_name(name: str) -> bool:
    plainly_id = re.search(r"[a-z]I[dD]$", name)
    return bool(plainly_id or (_ID_NAME.fullmatch(name) and not _ENDS_IN_ID_BY_CHANCE.fullmatch(name)))


def _are_unique_and_whole(values: Floats) -> bool:
    present = values[~np.isnan(values)]
    # Past 2**53 distinct IDs can round to one float.
    return bool(
        (present == np.floor(present)).all() and (len(np.unique(present)) == len(present) or present.min() >= 2**53)
    )
