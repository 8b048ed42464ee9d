"""The parts of a text that identify someone or something: addresses, codes and people's names.

Each rule may err on one occurrence, since a word is withheld only if much of its use is in such parts.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.resources import files
from itertools import chain

from treecli.io.cells.words import UNSPACED_CHARACTER

COMMON_NAMES = frozenset(files(__package__).joinpath("names.txt").read_text("utf-8").split())
# The patterns that list many characters are slow to compile, and so are left to their first use.
_CAPITALS = "".join(filter(str.isupper, map(chr, range(0x560))))  # Latin, Greek, Cyrillic and Armenian
_CAPITALISED = rf"[{_CAPITALS}](?:['’]?[{_CAPITALS}])?[^\W\d_{_CAPITALS}][\w-]*+"
_SHORT_TITLE = "mrs?|ms|mx|dr|prof|sra?"
_CAPITALISED_RUN = rf"(?<!\w)(?:(?=[A-Z])(?i:{_SHORT_TITLE})\. )?{_CAPITALISED}(?: (?:[A-Z]\.? )?{_CAPITALISED})*+"
_TITLE = re.compile(
    f"{_SHORT_TITLE}|miss|sir|dear|hi|hello|hey|herr|frau|hallo|lieber?|mme|monsieur|madame|bonjour|hola"
)
_BEFORE_A_NAME = re.compile(
    r"\b(?:(?:spoke|talked|assigned|escalated|passed) (?:to|with)|(?:call|e-?mail|message) from|name is|this is"
    r"|(?:signed|handled|reported|seen|helped) by|agent|customer|client|patient|contact|called|ask for"
    rf"|thank you|thanks|regards|sincerely|cheers|{_TITLE.pattern})[,:]?\s+\Z"
)
_AFTER_A_NAME = re.compile(r" (?:said|says|called|phoned|wrote|emailed|asked|asks|told|complained)\b")
_BEFORE_AN_HONORIFIC = "[一-鿿ァ-ー]{1,5}(?=さん|様|さま|氏|くん|ちゃん|先生|女士|小姐)"
_ADDRESS = re.compile(r"@\w|://|^www\.", re.IGNORECASE)
_SCHEME = re.compile(r"https?://|www\.", re.IGNORECASE)  # which say only that there is a link
_YEAR = re.compile(r"\W*(?:19|20)\d\d(?:'?s)?\W*")
_AMOUNT = re.compile(r"[^\w#]*\d[^A-Z]*")
_MOSTLY_NUMBERED = 0.8  # of a column's words. Then they are its language, as in a text that was anonymised
_OFTEN = 0.1  # in lower case, for each time with a capital
_LEAST_LOWER_CASE = 0.3  # of the longer words of prose, as against titles


def private_parts(texts: Sequence[str]) -> Counter[str]:
    """Each part, and how often it occurs."""
    chunks = Counter(chain.from_iterable(map(str.split, texts)))
    numbered = {chunk: times for chunk, times in chunks.items() if not chunk.isalpha() and re.search(r"[\d@/.]", chunk)}
    with_digits = sum(times for chunk, times in numbered.items() if chunk.isascii() and re.search(r"\d", chunk))
    has_codes = with_digits < _MOSTLY_NUMBERED * chunks.total()
    found = Counter(name for text in texts if not text.isascii() for name in re.findall(_BEFORE_AN_HONORIFIC, text))
    for chunk, times in numbered.items():
        for part in re.split(UNSPACED_CHARACTER, chunk):
            if _ADDRESS.search(part) or (has_codes and _is_code(part)):
                found[_SCHEME.sub("", part)] += times
    bare: Counter[str] = Counter()
    for chunk, times in chunks.items():
        bare[chunk.strip(".,!?")] += times
    ordinary = {word for word, times in bare.items() if word.islower() and times >= _OFTEN * bare[word.title()]}
    longer = [(chunk.islower(), times) for chunk, times in chunks.items() if len(chunk) > 4]
    is_prose = sum(times for is_lower, times in longer if is_lower) >= _LEAST_LOWER_CASE * sum(n for _, n in longer)
    found.update(name for text in texts for name in _names_in(text, ordinary, is_prose))
    return found


def _is_code(part: str) -> bool:
    """Whether it is like 0042-17, #123 or ab123, and not like 2024, 500, 250ml or B12."""
    digits = sum(map(str.isdigit, part))
    return (digits > 3 and not _YEAR.fullmatch(part)) or (digits == 3 and not _AMOUNT.fullmatch(part))


def _names_in(text: str, ordinary: set[str], is_prose: bool) -> Iterator[str]:
    """Capitalised words beside a common name or a title. In prose, also those with another cue, and any two together.

    Words are `ordinary` if the column often writes them in lower case. It takes more to make a name of those.
    """
    for run in re.finditer(_CAPITALISED_RUN, text):
        words = run[0].lower().replace(".", "").split()
        before = text[max(run.start() - 20, 0) : run.start()].lower()
        if (at := next((at for at, word in enumerate(words) if word in COMMON_NAMES), None)) is not None:
            yield " ".join(words[at - (at > 0 and words[at - 1] not in ordinary) : at + 3])
        elif (at := next((at for at, word in enumerate(words) if _TITLE.fullmatch(word)), None)) is not None:
            yield " ".join(words[at + 1 : at + 4])
        elif is_prose:
            starts_sentence = not before or before.rstrip(" ").endswith((".", "!", "?", "\n"))
            words = words[starts_sentence and len(words) > 1 and (words[0] in ordinary or len(words[0]) < 4) :]
            has_cue = _BEFORE_A_NAME.search(before) or _AFTER_A_NAME.match(text, run.end())
            if (has_cue or len(words) > 1) and not ordinary.issuperset(words):
                yield " ".join(words)
