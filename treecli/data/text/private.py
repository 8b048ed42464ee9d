"""The parts of a text that identify someone or something: addresses, codes and people's names.

Each rule may err on one occurrence, since a word is withheld only if much of its use is in such parts.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.resources import files
from itertools import chain

COMMON_NAMES = frozenset(files(__package__).joinpath("names.txt").read_text("utf-8").split())
_CAPITALS = "".join(filter(str.isupper, map(chr, range(0x560))))  # Latin, Greek, Cyrillic and Armenian
_CAPITALISED = rf"[{_CAPITALS}](?:['’]?[{_CAPITALS}])?[^\W\d_{_CAPITALS}][\w-]*+"
_CAPITALISED_RUN = re.compile(rf"(?<!\w){_CAPITALISED}(?:\.? {_CAPITALISED})*+")
_TITLE = re.compile(
    "mrs?|ms|miss|mx|dr|prof|sir|dear|hi|hello|hey|regards|sincerely|cheers|thanks|herr|frau|hallo|lieber?|mme|monsieur"
    "|madame|bonjour|sra?|señora?|hola"
)
_BEFORE_A_NAME = re.compile(
    r"\b(?:(?:spoke|talked|assigned|escalated|passed) (?:to|with)|(?:call|e-?mail|message) from|name is|this is"
    r"|(?:signed|handled|reported|seen|helped) by|thank you|agent|customer|client|patient|contact|called|ask for)$"
)
_AFTER_A_NAME = re.compile(r" (?:said|says|called|phoned|wrote|emailed|asked|asks|told|complained)\b")
_BEFORE_AN_HONORIFIC = re.compile("[一-鿿ァ-ー]{1,5}(?=さん|様|さま|氏|くん|ちゃん|先生|女士|小姐)")
_ASCII_RUN = re.compile("[!-~]+")
_ADDRESS = re.compile(r"@\w|://|^www\.", re.IGNORECASE)
_SCHEME = re.compile(r"https?://|www\.", re.IGNORECASE)  # which say only that there is a link
_YEAR = re.compile(r"\W*(?:19|20)\d\d(?:'?s)?\W*")
_MOSTLY_NUMBERED = 0.8  # of a column's words. Then they are its language, as in a text that was anonymised
_LEAST_LOWER_CASE = 0.3  # of the longer words of prose, as against titles


def private_parts(texts: Sequence[str]) -> Counter[str]:
    """Each part, and how often it occurs."""
    chunks = Counter(chain.from_iterable(map(str.split, texts)))
    numbered = {chunk: times for chunk, times in chunks.items() if not chunk.isalpha() and re.search(r"[\d@/.]", chunk)}
    with_digits = sum(times for chunk, times in numbered.items() if chunk.isascii() and re.search(r"\d", chunk))
    has_codes = with_digits < _MOSTLY_NUMBERED * chunks.total()
    found = Counter(name for text in texts if not text.isascii() for name in _BEFORE_AN_HONORIFIC.findall(text))
    for chunk, times in numbered.items():
        for part in _ASCII_RUN.findall(chunk):
            if _ADDRESS.search(part) or (has_codes and _is_code(part)):
                found[_SCHEME.sub("", part)] += times
    lower_case = {chunk.strip(".,!?") for chunk in chunks if chunk.islower()}
    longer = [(chunk.islower(), times) for chunk, times in chunks.items() if len(chunk) > 4]
    is_prose = sum(times for is_lower, times in longer if is_lower) >= _LEAST_LOWER_CASE * sum(n for _, n in longer)
    found.update(name for text in texts for name in _names_in(text, lower_case, is_prose))
    return found


def _is_code(part: str) -> bool:
    """Whether it is like 0042-17 or AB123, and not like 2024, 500 or B12."""
    digits = sum(map(str.isdigit, part))
    return (digits > 3 and not _YEAR.fullmatch(part)) or (digits == 3 and part != part.lower())


def _names_in(text: str, lower_case: set[str], is_prose: bool) -> Iterator[str]:
    """Capitalised words that follow a title, a common name or another cue; and in prose, any two together.

    `lower_case` has the words that the column also writes so, which are no names unless a cue says that they are.
    """
    for run in _CAPITALISED_RUN.finditer(text):
        words = run[0].lower().replace(".", "").split()
        before = text[max(run.start() - 20, 0) : run.start()].lower().rstrip(" \n,.:")
        cues = [at for at, word in enumerate(words) if _TITLE.fullmatch(word) or word in COMMON_NAMES]
        if cues:
            yield " ".join(words[cues[0] + (words[cues[0]] not in COMMON_NAMES) :][:3])
        elif is_prose and (
            _TITLE.fullmatch(before.rpartition(" ")[2])
            or _BEFORE_A_NAME.search(before)
            or _AFTER_A_NAME.match(text, run.end())
        ):
            yield run[0]
        elif is_prose and "." not in run[0]:
            starts_sentence = not before or text[run.start() - 2] in ".!?\n"
            words = words[starts_sentence and (words[0] in lower_case or len(words[0]) < 4) :]
            if len(words) > 1 and not lower_case.issuperset(words):
                yield " ".join(words)
