"""A text as its words. Stored models and their exports depend on these rules, so they must not change.

The characters are listed by range, and not by Unicode's categories, which differ between versions of Python and which
PostgreSQL has only in some locales. A character in neither list is part of a word, so any script's marks stay in it.
"""

import re
import unicodedata

# Spaces and punctuation, in hexadecimal. An apostrophe is one too, unless it is inside a word.
SEPARATORS = (
    "0-26 28-2F 3A-40 5B-60 7B-B4 B6-BF D7 F7 589 5BE 60C 61B 61F 6D4 964-965 F0B-F12 104A-104B 1360-1368 1680 "
    "17D4-17DA 2000-2018 201A-22FF 2E00-2E7F 3000-3004 3008-3020 30FB FE00-FE6F FEFF FF01-FF0F FF1A-FF20 FF3B-FF40 "
    "FF5B-FF65 FFE0-FFFF E0000-E01EF"
)
# Each of these is a word by itself: Thai, Lao, Burmese, Khmer, symbols, Japanese, Chinese and emoji.
UNSPACED = (
    "E00-EFF 1000-1049 104C-109F 1780-17D3 2300-2BFF 3005-3007 3040-30FA 30FC-30FF 3400-9FFF F900-FAFF FF66-FF9F "
    "1F000-1FAFF 20000-3FFFF"
)


def character_ranges(ranges: str, escape: str = "\\U{:08X}") -> str:
    """One of those lists as the inside of a pattern's brackets."""
    return "".join("-".join(escape.format(int(end, 16)) for end in one.split("-")) for one in ranges.split())


_LETTERS = f"[^'’{character_ranges(SEPARATORS)}{character_ranges(UNSPACED)}]+"
# Such wide ranges take milliseconds to compile, so these two are left to their first use.
UNSPACED_CHARACTER = f"[{character_ranges(UNSPACED)}]"
WORD = f"{_LETTERS}(?:['’]{_LETTERS})*|{UNSPACED_CHARACTER}"
# Turkish has two letters i, which capitals elsewhere confuse. Japanese has wide forms of digits and Latin letters.
_SAME = {
    0x131: "i",
    0x307: "",
    0x2019: "'",
    **{0xFEE0 + ord(one): one for one in "0123456789abcdefghijklmnopqrstuvwxyz"},
}


def caseless(text: str) -> str:
    """Each character is replaced whatever its neighbours, so that SQL can do the same."""
    return text.casefold().translate(_SAME)


def words_in(text: str) -> list[str]:
    return re.findall(WORD, text.lower() if text.isascii() else caseless(unicodedata.normalize("NFC", text)))


def spaced_words(text: str) -> str:
    """The words with one space round each. A text contains a term just when its form here contains the term's."""
    return " ".join(["", *words_in(text), ""])
