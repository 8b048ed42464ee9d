"""Finding terms in texts, in a time that follows the texts' length and not the number of terms."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, pairwise

import numpy as np

from treecli.common.arrays import Floats, Ints
from treecli.data.derived.terms import Term
from treecli.data.term_matrix import NO_TERMS, TermMatrix
from treecli.data.text.runs import Keys, WordCoder
from treecli.io.table import Cells

_CHARACTERS_AT_A_TIME = 3_000_000


class _ColumnTerms:
    """One column's terms, by their index among all."""

    def __init__(self, texts: Mapping[int, str]) -> None:
        numbers: dict[str, int] = defaultdict(count(1).__next__)
        stream, indices = WordCoder(numbers.__getitem__).stream(list(texts.values())), np.array(list(texts))
        self._coder, lengths = WordCoder(lambda word: numbers.get(word, 0)), np.bincount(stream.texts) - 1
        self._by_length: list[tuple[Keys, Ints]] = []
        for length, (starts, keys) in enumerate(stream.runs(), 1):
            whole = np.flatnonzero(lengths[stream.texts[starts]] == length)
            whole = whole[keys[whole].argsort()]
            self._by_length.append((keys[whole], indices[stream.texts[starts[whole]]]))

    def entries(self, texts: Sequence[str]) -> Iterator[tuple[Ints, Ints]]:
        """The texts and the terms of all matches, in parts."""
        stream = self._coder.stream(texts)
        for (known, indices), (starts, keys) in zip(self._by_length, stream.runs(), strict=False):
            if len(known):
                places = known.searchsorted(keys).clip(max=len(known) - 1)
                matches = np.flatnonzero(known[places] == keys)
                yield stream.texts[starts[matches]], indices[places[matches]]


class TermMatcher:
    """Makes a `TermMatrix` of some terms."""

    def __init__(self, terms: Sequence[Term]) -> None:
        self._sources = np.array([term.source for term in terms], np.intp)
        by_source: dict[int, dict[int, str]] = defaultdict(dict)
        for at, term in enumerate(terms):
            by_source[term.source][at] = term.text
        self._columns = {source: _ColumnTerms(texts) for source, texts in by_source.items()}

    def matrix(self, cells: Mapping[int, Cells], values: Sequence[Floats]) -> TermMatrix:
        """`cells` has the text columns that could be read, and `values` says where they are missing."""
        if not len(self._sources):
            return NO_TERMS
        rows, texts = len(values[0]), {}
        for source in self._columns.keys() & cells.keys():
            own = np.array([*cells[source].texts, ""], object)
            texts[source] = own[np.where(np.isnan(values[source]), -1, cells[source].codes)].tolist()
        sizes = sum((np.fromiter(map(len, own), np.intp, rows) for own in texts.values()), np.ones(rows, np.intp))
        cuts = np.flatnonzero(np.diff(sizes.cumsum() // _CHARACTERS_AT_A_TIME)) + 1
        return TermMatrix.joined([self._part(texts, start, stop) for start, stop in pairwise([0, *cuts, rows])])

    def _part(self, texts: Mapping[int, list[str]], start: int, stop: int) -> TermMatrix:
        found = [part for source, own in texts.items() for part in self._columns[source].entries(own[start:stop])]
        rows, terms = map(np.concatenate, zip((NO_TERMS.indices, NO_TERMS.indices), *found, strict=True))
        return TermMatrix.of(stop - start, rows, terms, self._sources)
