"""Many texts' words as one array of numbers, and each run of neighbouring words as one key."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from treecli.common.arrays import Ints
from treecli.io.cells.words import words_in

Keys = NDArray[np.uint64]
_ODD = np.uint64(0x9E3779B97F4A7C15)
_BREAK = array("i", [0]).tobytes()
_MOST_CHUNKS_KEPT = 100_000


class WordStream(NamedTuple):
    words: NDArray[np.int32]  # numbers from 1, with 0 after each text and for any word that is of no interest
    texts: NDArray[np.int32]  # for each word, which text it is in

    def single_words(self) -> tuple[Ints, Keys]:
        """Where each run of one word starts, and its key."""
        starts = np.flatnonzero(self.words)
        return starts, self.words[starts].astype(np.uint64)

    def extended(self, starts: Ints, keys: Keys, length: int) -> tuple[Ints, Keys]:
        """Those runs that one more word brings to this `length`. Unequal runs share a key with a chance of 2**-64."""
        following = self.words[starts + (length - 1)]
        goes_on = np.flatnonzero(following)
        return starts[goes_on], keys[goes_on] * _ODD + following[goes_on].astype(np.uint64)

    def runs(self) -> Iterator[tuple[Ints, Keys]]:
        """All runs of one word, then of two, and so on for as long as there are any."""
        (starts, keys), length = self.single_words(), 1
        while len(starts):
            yield starts, keys
            starts, keys = self.extended(starts, keys, length := length + 1)


class WordCoder(dict[str, bytes]):
    """Turns texts into a `WordStream`. What stands between two spaces recurs, so it keeps the numbers of each such."""

    def __init__(self, number_of: Callable[[str], int]) -> None:
        self._number_of = number_of

    def __missing__(self, chunk: str) -> bytes:
        numbers = array("i", map(self._number_of, words_in(chunk))).tobytes()
        if len(self) < _MOST_CHUNKS_KEPT:
            self[chunk] = numbers
        return numbers

    def stream(self, texts: Sequence[str]) -> WordStream:
        parts = [b"".join(map(self.__getitem__, text.split())) + _BREAK for text in texts]
        lengths = np.fromiter(map(len, parts), np.intp, len(parts)) // len(_BREAK)
        owners = np.repeat(np.arange(len(parts), dtype=np.int32), lengths)
        return WordStream(np.frombuffer(b"".join(parts), np.int32), owners)
