"""Notes on how a column's spellings were taken: as one, as two, or as missing."""

import re
from collections.abc import Sequence

from treecli.common.messages import Note, quoted, some, spell
from treecli.data.schema import Column, Vocabulary, is_boolean
from treecli.io.cells.markers import Markers
from treecli.io.cells.numerals import look_alikes
from treecli.io.table import Cells, Table
from treecli.kernel.common.dtypes import MASK_BITS

_SHORT_CODE = re.compile("[A-Z]{2,5}")
_YES_OR_NO = {"NO", "SI", "JA", "DA", "NE", "NU", "EI", "OK", "KO", "NG"}
_END_PUNCTUATION = ".,;:!?…。'\" "  # not + - or #, which grades and names need


def is_na_a_code(texts: Sequence[str], markers: Markers) -> bool:
    """Whether NA is Namibia or North America, among other two-letter codes. An option on NA overrides this."""
    if "NA" in (*markers.added, *markers.removed) or "NA" not in texts:
        return False
    codes = {text for text in texts if len(text) == 2 and _SHORT_CODE.fullmatch(text)} - {"NA", *markers.anywhere}
    return len(codes) >= max(2, len(texts) / 5) and not codes <= _YES_OR_NO


def note_spellings(column: Column, table: Table, markers: Markers, note: Note, is_target: bool = False) -> None:
    cells, vocabulary, name = table.columns[column.name], column.vocabulary, quoted(column.name)
    if not isinstance(cells, Cells):
        return
    if (
        column.kind == "numeric"
        and len(cells.raw) <= MASK_BITS
        and (pair := look_alikes(set(cells.texts), column.decimal))
    ):
        fix = spell("task", "classification") if is_target else spell("categorical")
        note(f"In {name}, {quoted(pair[0])} and {quoted(pair[1])} are read as one number. {fix} keeps them apart.")
    if vocabulary.other_spellings:
        text, index = next(iter(vocabulary.other_spellings.items()))
        more = len(vocabulary.other_spellings) - 1
        fix = "" if vocabulary.decimal else f" {spell('case_sensitive', True)} keeps letter cases apart."
        note(
            f"In {name}, {quoted(text)} is read as {quoted(vocabulary.names[index])}"
            f"{f', and {more:,} more spellings are merged likewise' if more else ''}.{fix}"
        )
    if pair := _equal_numbers(vocabulary) or _equal_but_for_punctuation(vocabulary):
        note(f"In {name}, {quoted(pair[0])} and {quoted(pair[1])} are kept apart. If they are one, spell them alike.")
    if column.markers and "NA" in vocabulary.names:
        note(f"In {name}, NA is read as a code like the others. If it means missing, give {spell('na', 'NA')}.")
    is_by_default = "NA" in (column.markers or markers).anywhere and "NA" not in markers.added
    if not is_target and is_by_default and _are_short_codes(vocabulary.names) and "NA" in cells.texts:
        note(
            f"In {name}, NA is read as missing, beside codes like {some(vocabulary.names[:2])}. "
            f"If it is a code too, give {spell('not_na', 'NA')}."
        )


def _equal_numbers(vocabulary: Vocabulary) -> tuple[str, str] | None:
    first: dict[object, str] = {}
    names = vocabulary.names if vocabulary.decimal else []
    return next(
        ((other, name) for name in names if (other := first.setdefault(vocabulary.key(name), name)) != name), None
    )


def _equal_but_for_punctuation(vocabulary: Vocabulary) -> tuple[str, str] | None:
    """Two frequent categories that differ only at their ends. Free text has many rare ones that do."""
    first: dict[object, str] = {}
    for name in vocabulary.names[: vocabulary.frequent_count]:
        stem = name.rstrip(_END_PUNCTUATION)
        if stem and not vocabulary.decimal and (other := first.setdefault(vocabulary.key(stem), name)) != name:
            return other, name
    return None


def _are_short_codes(names: list[str]) -> bool:
    codes = sum(_SHORT_CODE.fullmatch(name) is not None for name in names)
    return codes > 0 and codes >= 0.75 * len(names) and not is_boolean(names)
