"""Recognising a model's training rows in bulk, without keeping any of them.

A Bloom filter (Bloom 1970) with one hash holds a sample of the rows. About a fifth of its bits are set, so it says
"seen" of one new row in five and can confirm no single person. Over many rows, the excess of hits over chance is the
share seen.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from treecli.common.arrays import Ints
from treecli.data.dataset import Dataset
from treecli.data.row_hashes import row_hashes

MOST_FEATURES = 8
_MOST_ROWS, _BITS_A_ROW = 16_384, 4
_ODD = np.uint64(0x9E3779B97F4A7C15)
_MOST_CHANCE = 0.9
_STANDARD_ERRORS, _LEAST_SHARE = 3, 0.05


class Fingerprints(Struct, frozen=True):
    features: list[int]  # that are hashed, with the target
    sampled: float  # of all hashes, the lowest so many are kept
    bits: bytes
    twins: float  # the chance that a new row equals one of training's in those features

    @staticmethod
    def of(data: Dataset, features: Sequence[int]) -> "Fingerprints":
        rows, hashes = _sample(data, features, _share_of(data.rows))
        # Equal rows of one group are copies, which say nothing of how often strangers are equal.
        owners = row_hashes((rows if data.groups is None else data.groups[rows])[None].astype(float), hashes)
        distinct, counts = np.unique(hashes[np.unique(owners, return_index=True)[1]], return_counts=True)
        return Fingerprints.of_hashes(dict(zip(distinct.tolist(), counts.tolist(), strict=True)), features, data.rows)

    @staticmethod
    def hashes_in(part: Dataset, features: Sequence[int], rows: int) -> list[int]:
        """Those to keep from part of a table of so many rows."""
        return list(map(int, _sample(part, features, _share_of(rows))[1]))

    @staticmethod
    def of_hashes(found: Mapping[int, int], features: Sequence[int], rows: int) -> "Fingerprints":
        """From how often each of those came."""
        bits, counts = np.zeros(8 * (len(found) * _BITS_A_ROW // 8 + 1), bool), np.fromiter(found.values(), np.int64)
        bits[_slots(np.fromiter(found, np.uint64), len(bits))] = True
        twins = float(counts[counts > 1].sum() / max(counts.sum(), 1))
        return Fingerprints(list(features), _share_of(rows), np.packbits(bits).tobytes(), twins)

    def may_all_be_seen(self, data: Dataset) -> bool:
        """The filter never misses a training row, so one miss proves that some row is new."""
        hashes = _sample(data, self.features, self.sampled)[1]
        return bool(self._unpacked[_slots(hashes, 8 * len(self.bits))].all())

    @property
    def _unpacked(self) -> NDArray[np.uint8]:
        return np.unpackbits(np.frombuffer(self.bits, np.uint8))

    def share_seen(self, data: Dataset) -> float:
        """The estimated share of these rows that were trained on. 0 unless it is beyond chance."""
        bits, hashes = self._unpacked, _sample(data, self.features, self.sampled)[1]
        chance = self.twins + (1 - self.twins) * float(bits.mean())
        if not len(hashes) or chance > _MOST_CHANCE:
            return 0.0
        excess = float(bits[_slots(hashes, len(bits))].mean()) - chance
        error, share = (chance * (1 - chance) / len(np.unique(hashes))) ** 0.5, min(excess / (1 - chance), 1.0)
        # Where twins are common, new rows have more of them as soon as they drift towards the usual values.
        return share if excess > _STANDARD_ERRORS * error and share > _LEAST_SHARE + self.twins / 2 else 0.0


def _share_of(rows: int) -> float:
    return min(_MOST_ROWS / rows, 1.0)


def _sample(data: Dataset, features: Sequence[int], share: float) -> tuple[Ints, NDArray[np.uint64]]:
    """The rows of lowest hash, so any file gives the same, and their hashes. Stored models depend on this hash."""
    hashes = np.zeros(data.rows, np.uint64)
    for column in (data.observed, *(data.values[at] for at in features)):
        with np.errstate(over="ignore"):  # rounded, since a number's last digits change with the file's format
            rounded = column.astype(np.float32)
        hashes += (np.fmin(rounded, np.inf) + np.float32(0)).view(np.uint32)  # one NaN, and one zero
        hashes *= _ODD
        hashes ^= hashes >> np.uint64(32)
    hashes *= _ODD
    rows = np.flatnonzero(hashes >> np.uint64(32) < share * 2**32)
    return rows, hashes[rows]


def _slots(hashes: NDArray[np.uint64], count: int) -> NDArray[np.uint64]:
    return (hashes >> np.uint64(8)) % np.uint64(count)
