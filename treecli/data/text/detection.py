"""Telling a column of free text from one of categories, codes, addresses or people's names."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from treecli.data.infer.identifiers import words_of
from treecli.data.infer.measurements import are_measurements
from treecli.data.infer.rare_dates import look_like_dates
from treecli.data.infer.vocabulary import rare_below
from treecli.data.text.private import COMMON_NAMES
from treecli.io.cells.markers import Markers
from treecli.io.cells.words import words_in
from treecli.io.table import Cells
from treecli.kernel.common.dtypes import MASK_BITS

_SAMPLE_SIZE, _CHARACTERS_READ = 400, 400
_LEAST_RARE = 0.2  # short cells are categories, unless this share of the rows have one that would be too rare
_LEAST_WORDS, _MOST_WORDS_OF_A_NAME = 1.8, 5  # on average
_LEAST_WORDY, _LEAST_RECURRING = 0.6, 0.1  # shares of what stands between spaces, and of the words
_CODE = re.compile(r"(?![a-z]+_?\d+\W*$)[ -~]*(?:[\d@]|://)[ -~]*")  # but a numbered word, such as w17, is none
_PEOPLE = re.compile(
    r"(?:.* )?(?:(?:first|last|full|given|family|middle|maiden|sur|fore|nick|user|display) ?name|address|street"
    r"|(?:person|customer|client|user|patient|player|employee|student|member|contact|owner|manager|agent|author|artist"
    r"|director|actor|doctor|teacher|driver|passenger|guest|buyer|seller|sender|recipient|reviewer|assignee|reporter"
    r"|candidate|applicant|holder|rep|by|assigned to)s?(?: name)?)(?: ?\d)?"
)
_THINGS = re.compile(
    r"title|subject|desc|summary|text|note|comment|review|message|reason|product|item|job|role|position|occupation"
    r"|course|model|merchant|business|company|categor|tag|topic|headline|query"
)


def is_free_text(name: str, cells: Cells, markers: Markers) -> bool:
    """Whether it has many different cells of several words, which name no people."""
    if cells.declared_categorical or len(cells.raw) <= MASK_BITS:
        return False
    is_filled = np.array([not markers.missing_among_numbers(text) for text in cells.texts])
    if len(counts := cells.counts[is_filled]) <= MASK_BITS:
        return False
    filled = np.flatnonzero(is_filled)
    sample = [cells.texts[at][:_CHARACTERS_READ] for at in filled[:: len(filled) // _SAMPLE_SIZE + 1].tolist()]
    chunks = [re.findall(r"[^\s,;|]+", text) for text in sample]
    wordy = [[chunk for chunk in own if not _CODE.fullmatch(chunk) and words_in(chunk)] for own in chunks]
    words = [words_in(" ".join(own)) for own in wordy]
    lengths = [max(len(one), len(other) / 3) for one, other in zip(wordy, words, strict=True)]  # for unspaced scripts
    recurring = sum(times for times in Counter(word for own in words for word in set(own)).values() if times > 1)
    are_categories = counts[counts < rare_below(counts.sum())].sum() < _LEAST_RARE * counts.sum()
    has_order = look_like_dates(name, sample) or are_measurements(sample)
    return (
        fmean(lengths) >= _LEAST_WORDS
        and sum(map(len, wordy)) >= _LEAST_WORDY * sum(any(map(str.isalnum, one)) for own in chunks for one in own)
        and recurring >= _LEAST_RECURRING * sum(map(len, words))
        and not (
            fmean(lengths) <= _MOST_WORDS_OF_A_NAME
            and (are_categories or has_order or _are_names(words_of(name), wordy))
        )
    )


def _are_names(title: str, cells: Sequence[list[str]]) -> bool:
    """Whether short cells name people or places to reach them. In doubt they do, since to store them is worse."""
    named = fmean(not COMMON_NAMES.isdisjoint(words_in(" ".join(own))) for own in cells)
    if _PEOPLE.fullmatch(title) or named >= 0.3:
        return True
    look_so = fmean(len(own) <= 4 and not any(chunk.islower() and len(chunk) > 3 for chunk in own) for own in cells)
    return not _THINGS.search(title) and (look_so >= 0.85 or title == "name")
