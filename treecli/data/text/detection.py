"""Telling a column of free text from one of categories, codes, addresses or people's names."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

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
_LEAST_WORDS, _MOST_WORDS_OF_A_LABEL = 1.8, 5  # on average
_CHARACTERS_A_WORD = 3  # in a script with no spaces
_LEAST_NAMED, _NEARLY_ALL = 0.3, 0.85  # shares of the cells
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
    r"|course|model|merchant|business|company|categor|tag|topic|headline|query|feedback|remark|content|complaint"
)


def is_free_text(name: str, cells: Cells, markers: Markers) -> bool:
    """Whether it has many different cells of several words, which are no names, dates or measurements."""
    if cells.declared_categorical or len(cells.raw) <= MASK_BITS:
        return False
    step = len(cells.raw) // _SAMPLE_SIZE + 1
    sample = [text[:_CHARACTERS_READ] for text in cells.texts[::step] if not markers.missing_among_numbers(text)]
    chunks = [[one for one in re.findall(r"[^\s,;|]+", text) if words_in(one)] for text in sample]
    wordy = [[chunk for chunk in own if not _CODE.fullmatch(chunk)] for own in chunks]
    if len(sample) <= MASK_BITS or sum(map(len, wordy)) < _LEAST_WORDY * sum(map(len, chunks)):
        return False
    words = [words_in(" ".join(own)) for own in wordy]
    length = fmean(max(len(one), len(other) / _CHARACTERS_A_WORD) for one, other in zip(wordy, words, strict=True))
    recurring = sum(times for times in Counter(word for own in words for word in set(own)).values() if times > 1)
    if length < _LEAST_WORDS or recurring < _LEAST_RECURRING * sum(len(set(own)) for own in words):
        return False
    is_short = length <= _MOST_WORDS_OF_A_LABEL
    if is_short and (_are_categories(cells, markers) or look_like_dates(name, sample) or are_measurements(sample)):
        return False
    return not _are_names(words_of(name), wordy, is_short)


def _are_categories(cells: Cells, markers: Markers) -> bool:
    counts = cells.counts[~cells.missing_among_numbers(markers)]
    return bool(counts[counts < rare_below(counts.sum())].sum() < _LEAST_RARE * counts.sum())


def _are_names(title: str, cells: Sequence[list[str]], is_short: bool) -> bool:
    """Whether the cells name people, or where they live. In doubt they do, since to store those is the worse fault."""
    named = fmean(not COMMON_NAMES.isdisjoint(words_in(" ".join(own))) for own in cells)
    capitalised = [not any(chunk.islower() and len(chunk) > 3 for chunk in own) for own in cells]
    of_people = _PEOPLE.fullmatch(title) is not None
    if fmean(capitalised) >= _NEARLY_ALL and (of_people or (named >= 2 * _LEAST_NAMED and _has_case(cells))):
        return True
    if not is_short or (_THINGS.search(title) and not of_people):
        return False
    look_so = fmean(is_so and _is_brief(own) for is_so, own in zip(capitalised, cells, strict=True)) >= _NEARLY_ALL
    return of_people or title == "name" or named >= _LEAST_NAMED or look_so


def _is_brief(chunks: list[str]) -> bool:
    """Whether a cell is as short as a name. In a script with no capitals, that is all that shows one."""
    text = " ".join(chunks)
    return len(chunks) <= 4 if text != text.lower() else len(chunks) <= 3 and len(words_in(text)) <= 6


def _has_case(cells: Sequence[list[str]]) -> bool:
    """Whether capitals say anything here, as they do not in a text that is all capitals."""
    return fmean(any(map(str.istitle, own)) for own in cells) >= _NEARLY_ALL
