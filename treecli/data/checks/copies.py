"""Telling copied rows from rows that are equal by chance, by comparing with shuffled columns."""

import numpy as np
from numpy.typing import NDArray

from treecli.common.arrays import Mask
from treecli.data.dataset import Dataset
from treecli.data.row_hashes import row_hashes

_LEAST_COPIES, _LEAST_SHARE = 20, 0.1
_FAR_MORE = 3
_TERMS_OF_A_LONG_TEXT = 10


def has_unexplained_copies(data: Dataset) -> bool:
    """Whether rows were copied: in the whole table, as by a bad join, or in one class, as by oversampling.

    Copies within one group do not count, since they are held out together.
    """
    if data.groups is not None:
        owned = row_hashes(data.groups[None].astype(float), row_hashes(data.values))
        data = data.unranked().take(np.unique(owned, return_index=True)[1])
    features = np.zeros(data.rows, np.uint64)
    for doubling in range(data.dense_count.bit_length()):  # the first columns rule out nearly every table
        features = row_hashes(data.values[2**doubling - 1 : 2 ** (doubling + 1) - 1], features)
        if _copies(features) < _LEAST_COPIES:
            return False
    labels = range(len(data.classes))
    return _in_all_rows(data, features) or any(_in_class(data, features, label) for label in labels)


def _in_all_rows(data: Dataset, features: NDArray[np.uint64]) -> bool:
    alike, found = _copies(features), _copies(row_hashes(data.observed[None], features))
    if found < max(_LEAST_COPIES, _LEAST_SHARE * data.rows):
        return False
    # Columns that restate each other make rows alike too, but only copies agree on the target far beyond chance.
    by_chance = _copies(row_hashes(np.random.default_rng(0).permutation(data.observed)[None], features))
    targets_agree = found > _FAR_MORE * by_chance or _FAR_MORE * (alike - found) < alike - by_chance
    return targets_agree and alike > _FAR_MORE * _copies_by_chance(data, slice(None))


def _in_class(data: Dataset, features: NDArray[np.uint64], label: int) -> bool:
    is_own = data.targets == label
    own, others = features[is_own], features[~is_own]
    if not len(others) or (found := _copies(own)) < max(_LEAST_COPIES, _LEAST_SHARE * len(own)):
        return False
    # The share of copies grows with the rows, so the other classes are judged on no more.
    others = np.random.default_rng(0).permutation(others)[: len(own)]
    by_others = _copies(others) * len(own) / len(others)
    return found > _FAR_MORE * max(by_others, _copies_by_chance(data, is_own))


def _copies_by_chance(data: Dataset, among: slice | Mask) -> int:
    """How many rows repeat another once each column is shuffled apart from the others. No long text does by chance."""
    random, values = np.random.default_rng(0), data.values[:, among]
    is_long = data.terms.lengths[among] >= _TERMS_OF_A_LONG_TEXT if data.terms.count else False
    rows = (np.arange(values.shape[1]) * is_long).astype(np.uint64)
    for column in values:
        rows = row_hashes(random.permutation(column)[None], rows)
    return _copies(rows)


def _copies(rows: NDArray[np.uint64]) -> int:
    return int((np.diff(np.sort(rows)) == 0).sum())
