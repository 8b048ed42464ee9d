"""Spotting rows that would sit on both sides of a split, and so flatter a score."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from treecli.arrays import Floats
from treecli.data.dataset import Dataset
from treecli.data.grouping import SCORED_AS_GIVEN, digests
from treecli.options import spell
from treecli.words import Note, counted, percent, quoted, some

_LEAST_COPIES, _LEAST_SHARE = 20, 0.1
_FAR_MORE = 3


def note_repeats(repeated_ids: Mapping[str, int], data: Dataset, note: Note) -> list[str]:
    """Returns the IDs that it has named. `repeated_ids` has how many values each has."""
    if data.times is not None:
        return []
    ids = sorted(repeated_ids, key=lambda name: -repeated_ids[name])
    if ids:
        name, values = ids[0], counted(repeated_ids[ids[0]], "value")
        note(
            f"{quoted(name)} looks like an ID, and has {values} in {counted(data.rows, 'row')}. "
            f"The score may not hold for new ones: {spell('group', name)} holds out all rows of each together."
            + (f" The same goes for {some(ids[1:], 3)}." if ids[1:] else "")
        )
    if copies := _unexplained_copies(data):
        note(
            f"{counted(copies, 'row')} ({percent(copies / data.rows)}) repeat another row, far more than chance would "
            f"give. That can flatter the score: {spell('group_duplicates')} holds out equal rows together."
        )
    return ids


def note_copies_of_training(train: Dataset, test: Dataset, note: Note) -> None:
    if copies := int(np.isin(digests(test.values), digests(train.values)).sum()):
        note(
            f"In {copies:,} of {counted(test.rows, 'row')} given to test on, the features equal a training row's. "
            + SCORED_AS_GIVEN
        )


def _unexplained_copies(data: Dataset) -> int:
    """How many rows equal another of a different group, target and all; 0 unless far more than chance explains."""
    least = max(_LEAST_COPIES, _LEAST_SHARE * data.rows)
    features = np.zeros(data.rows, np.uint64)
    for doubling in range(data.feature_count.bit_length()):  # the first columns rule out nearly every table
        features = digests(data.values[2**doubling - 1 : 2 ** (doubling + 1) - 1], features)
        if data.rows - _distinct(features) < least:
            return 0

    def copies(values: Floats) -> int:
        rows = digests(values, features)
        apart = data.rows if data.groups is None else _distinct(digests(data.groups[None].astype(float), rows))
        return apart - _distinct(rows)

    random, targets = np.random.default_rng(0), data.targets[None]
    alike, found = copies(targets[:0]), copies(targets)
    # Columns that restate each other make rows alike too, but only copies agree on the target far beyond chance.
    by_chance = copies(random.permuted(targets, axis=1))
    targets_agree = found > _FAR_MORE * by_chance or _FAR_MORE * (alike - found) < alike - by_chance
    if found < least or not targets_agree:
        return 0
    shuffled = np.zeros(data.rows, np.uint64)
    for column in data.values:
        shuffled = digests(random.permutation(column)[None], shuffled)
    return found if alike > _FAR_MORE * (data.rows - _distinct(shuffled)) else 0


def _distinct(values: NDArray[np.uint64]) -> int:
    return 1 + int(np.count_nonzero(np.diff(np.sort(values))))
