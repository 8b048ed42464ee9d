"""A word or a run of words, as a feature that says whether a text contains it."""

from dataclasses import dataclass

from treecli.data.derived.base import Derivation


def quoted_term(text: str) -> str:
    """A term has no quotation mark of its own to escape."""
    return f'"{text}"'


@dataclass(frozen=True)
class Term(Derivation):
    """Terms are many and mostly absent, so data/text/ finds them all at once, and a `TermMatrix` holds them."""

    text: str  # in lower case
    source_kind, noun = "text", "term"

    @property
    def label(self) -> str:
        return quoted_term(self.text)

    def feature_name(self, source_name: str) -> str:
        return f"{source_name} contains {self.label}"
