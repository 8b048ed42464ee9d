"""Columns that name the rows rather than describe them. A tree would learn them by heart."""

import re
from collections.abc import Sequence

import numpy as np

from treecli.common.arrays import Floats
from treecli.io.column_names import unnamed
from treecli.io.table import Cells
from treecli.kernel.common.dtypes import MASK_BITS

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
_STARTS_WITH_ID_BY_CHANCE = re.compile(r"(?i:id(?:le|ea|en(?!t)|iom|ol)).*(?<![iI][dD])")
_SUBJECT_NAME = re.compile(r"subject|patient|participant|respondent|person|individual|firm", re.IGNORECASE)
_CODE_NAME = re.compile(r"(?:\b|post|zip|bar)code$|\b(?:zip|sku|isbn|phone|ticket|no|nr)$")
_EMAIL = re.compile(r"(?:[^@<]*<)?[^@\s]+@[^@\s]+\.\w{2,}>?")  # with or without a name before it
_LEAST_ROWS = 20
LEAST_IDS = 11  # fewer are categories, such as regions, which new rows will share
_MOST_OF_ONE_SUBJECT = 0.15  # as a share of the rows. A count of persons has far more of one value


def counts_the_rows(values: Floats) -> bool:
    return (
        len(values) >= _LEAST_ROWS
        and values[0] in (0, 1)
        and values[-1] - values[0] == len(values) - 1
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
    """Whether a name is like `customer_id`, which rows may share, and not like `row`."""
    is_other_word = _ROW_NAME.fullmatch(name) or _STARTS_WITH_ID_BY_CHANCE.fullmatch(name)
    return bool(_PERSON_NAME.fullmatch(name)) or (_is_id_name(name) and not is_other_word)


def are_repeated_ids(name: str, values: Floats) -> bool:
    """Whether these numbers are labels, whose order means nothing and may only give away how the file was sorted."""
    if not (may_name_groups(name) or _SUBJECT_NAME.fullmatch(name)):
        return False
    ids, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if counts.max(initial=0) < 2 or not are_whole(ids) or np.isin(ids, (0, 1)).all():
        return False
    return may_name_groups(name) or (len(ids) >= LEAST_IDS and counts.max() <= _MOST_OF_ONE_SUBJECT * counts.sum())


def names_codes(name: str) -> bool:
    return may_name_groups(name) or bool(_SUBJECT_NAME.fullmatch(name) or _CODE_NAME.search(words_of(name)))


def words_of(name: str) -> str:
    """A name's words, in lower case with spaces: `sub grade` for sub_grade or subGrade."""
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().lower()


def are_long_codes(cells: Cells, values: Floats) -> bool:
    """Whether the cells are whole numbers too long for a float. A few among many small ones do not count."""
    if not np.fmax.reduce(np.abs(values)) >= 2**53:
        return False
    texts = [cells.texts[at] for at in np.unique(cells.codes[~np.isnan(values)]).tolist()]
    long = sum(len(text) > 15 for text in texts)
    return all(text.lstrip("+-").isdigit() for text in texts) and (2 * long > len(texts) or len(texts) <= MASK_BITS)


def are_whole(values: Floats) -> bool:
    """Whether every value that is not missing is a whole number."""
    return not ((values > np.floor(values)) | np.isinf(values)).any()


def are_emails(texts: Sequence[str]) -> bool:
    """Whether most of a sample of these distinct texts are e-mail addresses."""
    sample_texts = [text for text in texts[:: len(texts) // 200 + 1] if text]
    return 2 * sum(_EMAIL.fullmatch(text) is not None for text in sample_texts if len(text) < 200) > len(sample_texts)


def _is_id_name(name: str) -> bool:
    plainly_id = re.search(r"[a-z]I[dD]$", name)
    return bool(plainly_id or (_ID_NAME.fullmatch(name) and not _ENDS_IN_ID_BY_CHANCE.fullmatch(name)))


def _are_unique_and_whole(values: Floats) -> bool:
    present = values[~np.isnan(values)]
    # Past 2**53 distinct IDs can round to one float.
    return bool(
        (present == np.floor(present)).all() and (len(np.unique(present)) == len(present) or present.min() >= 2**53)
    )
