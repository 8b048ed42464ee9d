"""Choosing a text column's terms: its commonest words, pairs of words, and runs of unspaced characters.

The target has no say, so no held-out row can choose a term that flatters its own score. Runs are counted one length at
a time, and only a run that is common enough is extended (Agrawal and Srikant 1994, "Apriori").
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from treecli.common.arrays import Ints, Mask, distinct
from treecli.data.text.private import COMMON_NAMES, private_parts
from treecli.data.text.runs import WordCoder, WordStream
from treecli.io.cells.words import UNSPACED_CHARACTER, WORD, caseless
from treecli.io.table import Cells

MOST_TERMS, LEAST_ROWS = 6000, 5
_LONGEST_RUN, _LONGEST_WORD = 8, 40  # in characters
_SAMPLE_CHARACTERS, _LEAST_SAMPLE_ROWS = 8_000_000, 2000
_MOSTLY_PRIVATE = 0.3  # of a run's occurrences


class _Runs(NamedTuple):
    """The runs of one length that may be terms."""

    length: int
    starts: Ints  # of each one's first occurrence
    rows: Ints  # how many have it
    rows_at: Ints  # for each place in the stream, that figure of the run that starts there, or 0


def choose_terms(cells: Cells, is_filled: Mask) -> list[str]:
    """The terms of the rows that are filled, commonest first."""
    codes = cells.codes[is_filled]
    sample = Counter(_sample(cells, codes).tolist())
    texts = [cells.texts[code] for code in sample]
    private = private_parts(texts)
    numbers: dict[str, int] = defaultdict(count(1).__next__)
    stream = WordCoder(numbers.__getitem__).stream([*texts, *private])
    words = ["", *numbers]
    is_fit = np.array([0 < len(word) <= _LONGEST_WORD and word not in COMMON_NAMES for word in words])
    scripts = np.array(list(map(_script, words)))
    found = list(
        _common_runs(
            stream._replace(words=stream.words * is_fit[stream.words]),
            np.array([*sample.values(), *(-times for times in private.values())], np.intp),
            np.unique(scripts, return_inverse=True)[1] * (scripts != ""),
        )
    )
    spellings = _spellings(texts)
    ranked = []
    for length, start, rows in _without_twins(found, scripts[stream.words] != ""):
        run = [words[number] for number in stream.words[start : start + length]]
        # Of equally common terms a tree takes the first, and a long word says more than "a" or a Japanese ending.
        says = sum(len(word) for word in run if _script(word) != "HIRAGANA")
        text = ("" if all(map(_script, run)) else " ").join(spellings.get(word, word) for word in run)
        ranked.append((-rows, " " in text, -says, text))
    ranked.sort(key=lambda one: (one[0] / (1 + one[1]), *one[1:]))  # a pair must be twice as common to come level
    return [text for *_, text in ranked[:MOST_TERMS]]


def _sample(cells: Cells, codes: Ints) -> Ints:
    """Some rows' cells, chosen by their content so that the file's order does not matter."""
    lengths = np.fromiter(map(len, cells.texts), np.intp, len(cells.texts))[codes]
    step = min(int(lengths.sum()) // _SAMPLE_CHARACTERS + 1, max(len(codes) // _LEAST_SAMPLE_ROWS, 1))
    return codes[np.array(sorted(range(len(codes)), key=lambda at: cells.texts[codes[at]]), np.intp)[::step]]


def _script(word: str) -> str:
    """Such as KATAKANA, for a character of a script with no spaces. Otherwise empty."""
    return re.split("[ -]", unicodedata.name(word, "UNNAMED"))[0] if re.fullmatch(UNSPACED_CHARACTER, word) else ""


def _common_runs(stream: WordStream, weights: Ints, scripts: Ints) -> Iterator[_Runs]:
    """`weights` has how many rows each text stands for, or minus how often a private part occurs in them.

    A run of over two words must be all of one unspaced script. `scripts` numbers those by word, with 0 for any other.
    """
    starts, keys = stream.single_words()
    for length in range(1, _LONGEST_RUN + 1):
        _, firsts, runs = np.unique(keys, return_index=True, return_inverse=True)
        own = weights[stream.texts[starts]]
        once = distinct(runs << 32 | stream.texts[starts])
        rows = np.bincount(once >> 32, np.maximum(weights[once.astype(np.int32)], 0)).astype(np.intp)
        is_public = np.bincount(runs, np.maximum(-own, 0)) < _MOSTLY_PRIVATE * np.bincount(runs, own > 0)
        rows *= is_public & (rows >= LEAST_ROWS)
        rows_at = np.zeros(len(stream.words), np.int32)
        rows_at[starts] = rows[runs]
        yield _Runs(length, starts[firsts][rows > 0], rows[rows > 0], rows_at)
        goes_on = (rows_at[starts] > 0) & (rows_at[starts + 1] > 0)
        if length > 1:
            first, second, last = (scripts[stream.words[starts + at]] for at in (0, 1, length))
            goes_on &= (first > 0) & (first == second) & (first == last)
        starts, keys = stream.extended(starts[goes_on], keys[goes_on], length + 1)


def _without_twins(found: Sequence[_Runs], is_unspaced: Mask) -> Iterator[tuple[int, int, int]]:
    """Each run's length, start and rows. Of a run and its part with the same rows, only one is kept.

    That is the word and not its pair, but the whole run of characters and not its fragment.
    """
    is_joined = is_unspaced & np.roll(is_unspaced, -1)  # to the next word, with no space
    for shorter, own, longer in zip([None, *found], found, [*found[1:], None], strict=False):
        is_twin = np.zeros(len(own.rows), bool)
        for shift in (0, 1):
            if longer:
                places = own.starts - shift
                is_twin |= (longer.rows_at[places] == own.rows) & is_joined[places] & is_joined[places + own.length - 1]
            if shorter:
                is_twin |= (shorter.rows_at[own.starts + shift] == own.rows) & ~is_joined[own.starts]
        yield from (
            (own.length, *one) for one in zip(own.starts[~is_twin].tolist(), own.rows[~is_twin].tolist(), strict=True)
        )


def _spellings(texts: Sequence[str]) -> dict[str, str]:
    """Each word's commonest spelling in lower case, such as straße for strasse."""
    if all(map(str.isascii, texts)):
        return {}
    whole = unicodedata.normalize("NFC", " ".join(texts)).replace("İ", "i").lower()
    return {caseless(word): word for word, _ in reversed(Counter(re.findall(WORD, whole)).most_common())}
