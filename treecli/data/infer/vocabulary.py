"""Gathering a column's spellings into categories."""

from dataclasses import replace

import numpy as np

from treecli.common.arrays import Mask
from treecli.data.checks.spellings import is_na_a_code
from treecli.data.encode import Encoder
from treecli.data.schema import Column, Vocabulary, is_boolean
from treecli.io.cells.numerals import decimal_places, is_zero_padded, parse_number
from treecli.io.table import Cells
from treecli.kernel.common.dtypes import MASK_BITS


def rare_below(rows: int) -> int:
    """In a column of over 32 categories, those with fewer rows than this move as one group."""
    return min(max(rows // 500, 5), 20)


def build_vocabulary(
    cells: Cells, present: Mask, decimal: str, case_sensitive: bool, group_rare: bool, unpadded: bool
) -> Vocabulary:
    """The categories of the `present` texts, sorted, each in its commonest spelling; rare ones come last.

    With `unpadded`, 007 is a number like any other.
    """
    counts: dict[str, int] = {}
    for index in np.flatnonzero(present):
        counts[cells.texts[index]] = counts.get(cells.texts[index], 0) + int(cells.counts[index])
    numeric = not any(
        np.isnan(parse_number(text, decimal)) or (is_zero_padded(text) and not unpadded) for text in counts
    )
    rules = Vocabulary([], 0, decimal=decimal if numeric else None, case_sensitive=case_sensitive)

    def key(text: str) -> tuple[str | int | float, int]:
        return rules.key(text), decimal_places(text, decimal) if numeric else 0

    spellings: dict[tuple[str | int | float, int], list[str]] = {}
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        spellings.setdefault(key(text), []).append(text)
    groups = sorted(spellings.values(), key=lambda texts: key(texts[0]) if numeric else (texts[0], 0))
    least = rare_below(sum(counts.values())) if group_rare and len(groups) > MASK_BITS else 0
    is_rare = {texts[0]: sum(counts[text] for text in texts) < least for texts in groups}
    groups.sort(key=lambda texts: is_rare[texts[0]])
    names = [texts[0] for texts in groups]
    return replace(
        rules,
        names=names,
        boolean=is_boolean(names),
        frequent_count=len(groups) - sum(is_rare.values()),
        other_spellings={text: index for index, texts in enumerate(groups) for text in texts[1:]},
    )


def categorical_column(
    name: str,
    cells: Cells,
    decimal: str,
    encoder: Encoder,
    case_sensitive: bool,
    group_rare: bool,
    unpadded: bool = False,
) -> Column:
    def build(missing: list[bool]) -> Column:
        vocabulary = build_vocabulary(cells, ~np.array(missing, bool), decimal, case_sensitive, group_rare, unpadded)
        return Column(name, "categorical", vocabulary=vocabulary)

    if is_na_a_code(cells.texts, encoder.markers):
        markers = replace(encoder.markers, removed=[*encoder.markers.removed, "NA"])
        return replace(build([text in markers.anywhere for text in cells.texts]), markers=markers)
    # Among numbers more cells count as missing, so see first whether the rest are numbers.
    missing = [encoder.markers.missing_among_numbers(text) for text in cells.texts]
    column = build(missing)
    if not column.vocabulary.names:
        return build([text in encoder.markers.anywhere for text in cells.texts])
    truly_missing = [encoder.is_missing_category(text, column) for text in cells.texts]
    return column if truly_missing == missing else build(truly_missing)
