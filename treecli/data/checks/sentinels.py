"""Spotting a number such as -999 that stands for a missing value."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from treecli.common.arrays import Floats, Ints
from treecli.common.messages import Note, TreecliError, counted, exact_number, quoted, some, spell
from treecli.data.dataset import Dataset
from treecli.data.schema import Column, Schema
from treecli.io.cells.markers import Markers
from treecli.io.cells.numerals import parse_number
from treecli.io.table import Table

_NINES = re.compile(r"-?9{2,}[78]?(?:\.9+)?|-9")
_FAR, _FAR_FOR_NINES = 5, 0.75  # the gap from the rest, in multiples of their whole range
_LEAST_OTHERS = 3  # distinct values, without which there is no range to be outside of
_MOST_AT_AN_END = 3  # such as -999, -998 and -997
_SAMPLE_SIZE = 64


def sentinels_in(values: Floats, columns: Sequence[Column], markers: Markers) -> Iterator[tuple[Column, str]]:
    """Each sentinel and its column, spelled as that column would. One that the user called real is passed over."""
    for at in _worth_a_look(values):
        column = columns[at]
        real = [parse_number(text, column.decimal) for text in markers.removed]
        for sentinel in _sentinels(values[at]) if column.kind == "numeric" else ():
            if sentinel not in real:
                yield column, exact_number(sentinel).replace(".", column.decimal)


def check_no_sentinels(
    places: Table, target: Column, values: Floats, markers: Markers, is_sample: bool = False
) -> None:
    """Refuse one in a target, since it would be averaged with the real values."""
    for _, text in sentinels_in(values[None], [target], markers):
        rows = np.flatnonzero(values == float(text.replace(",", ".")))
        where = f"at least {counted(len(rows), 'row')}, such as" if is_sample else f"{counted(len(rows), 'row')}, from"
        raise TreecliError(
            f"{places.source}: the target {quoted(target.name)} is {text} in {where} "
            f"{places.line(int(rows[0]))}, far outside all its other values. If that means missing, give "
            f"{spell('na', text)}. If it is a real value, give {spell('not_na', text)}."
        )


def note_sentinels(schema: Schema, data: Dataset, note: Note) -> None:
    """Mention those in features, which are kept, since a tree can cut them off."""
    columns = defaultdict(list)
    for column, text in sentinels_in(data.values, schema.features, schema.markers):
        columns[text].append(column.name)
    for text, names in list(columns.items())[:5]:
        note(
            f"In {some(names)}, {text} comes up again and again, far outside all the other values. It is kept as a "
            f"number; if it means missing, give {spell('na', text)}."
        )


def _worth_a_look(values: Floats) -> Ints:
    """The columns that may have a wide gap near an end. A few rows rule out nearly all."""
    low, high = np.fmin.reduce(values, axis=1)[:, None], np.fmax.reduce(values, axis=1)[:, None]
    sample = values[:, :: max(values.shape[1] // _SAMPLE_SIZE, 1)]
    with np.errstate(all="ignore"):
        place = (sample - low) / (high - low)
    has_gap = ~((place > 0.1) & (place < 0.4)).any(axis=1) | ~((place > 0.6) & (place < 0.9)).any(axis=1)
    is_lone_negative = (low[:, 0] <= -9) & ~((sample < 0) & (sample > low / 2)).any(axis=1)
    return np.flatnonzero((has_gap | is_lone_negative) & ((low != 0) | (high != 1))[:, 0])


def _sentinels(values: Floats) -> Iterator[float]:
    values = values[np.isfinite(values)]
    if not len(values) or max((values == end).sum() * (end != 0) for end in (values.min(), values.max())) < 2:
        return
    distinct, counts = np.unique(values, return_counts=True)
    for ordered, repeats in ((distinct, counts), (distinct[::-1], counts[::-1])):
        for size in range(1, min(_MOST_AT_AN_END, len(ordered) - _LEAST_OTHERS) + 1):
            end, nearest, farthest = (float(ordered[at]) for at in (size - 1, size, -1))
            is_nines = _NINES.fullmatch(exact_number(end)) is not None
            if repeats[size - 1] < 2 or end == 0 or (size > 1 and not is_nines):
                break
            is_far = abs(nearest - end) > (_FAR_FOR_NINES if is_nines else _FAR) * abs(farthest - nearest)
            if is_far or (is_nines and end < 0 <= nearest):
                yield from ordered[:size].tolist()
                break
