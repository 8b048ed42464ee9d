"""Every text that an export may meet in a column of categories, and which category each means."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from treecli.common.arrays import Ints
from treecli.common.messages import quoted
from treecli.data.encode import Encoder
from treecli.data.schema import CellFormat, Column
from treecli.export import loaders
from treecli.export.inputs import Input, NumberInput
from treecli.export.runtime import Gaps

Meanings = dict[str, str | None]  # from a text to its category's name, or None if it is missing
_MISSING = -1  # as an index, the last of the signatures


@dataclass(frozen=True, eq=False)
class CategoryInput(Input):
    signatures: Ints  # see Program._signatures

    @property
    def gaps(self) -> Gaps:
        return self.as_number.gaps if self.as_number else Gaps(tuple(sorted(self.markers.anywhere)))

    @property
    def holds(self) -> str:
        return "categories; one that training never saw answers No"

    @cached_property
    def as_number(self) -> NumberInput | None:
        """How to read the cells, if the categories match by value."""
        vocabulary = self.column.vocabulary
        if not vocabulary.decimal:
            return None
        odd = tuple(text for text in self._seen if "." in text and vocabulary.decimal == ",")
        written = CellFormat(odd, zero_one=all(vocabulary.key(name) in (0, 1) for name in vocabulary.names))
        return NumberInput(Column(self.column.name, "numeric", vocabulary.decimal, cell_format=written), self.markers)

    @cached_property
    def listed(self) -> list[str]:
        """The categories that some test names. The rest answer as an unseen one does."""
        return [name for name, tags in zip(self.column.vocabulary.names, self.signatures, strict=False) if tags]

    @cached_property
    def keyed(self) -> list[str]:
        """The categories that can be looked up by a text's key, with no need of an alias."""
        keyed = self.column.vocabulary.keyed_names
        return [name for name in self.listed if name in keyed]

    @cached_property
    def aliases(self) -> dict[str, str]:
        vocabulary = self.column.vocabulary
        return {text: vocabulary.names[index] for text, index in vocabulary.aliases.items()}

    @cached_property
    def looks_like_dates(self) -> bool:
        return all(map(loaders.looks_like_date, self.column.vocabulary.names))

    @cached_property
    def spellings(self) -> Meanings:
        """Texts that `predict` knows: those of training, the markers, and what loaders make of them."""
        return self._named(self._seen | self._known_forms)

    @cached_property
    def typed(self) -> Meanings:
        """Texts that only a loader makes, such as 7 of 007."""
        sources, known = self._sources, self._known_forms
        return self._named({form: self._seen[texts[0]] for form, texts in sources.items() if form not in known})

    @property
    def other_cases(self) -> Meanings:
        """The usual letter cases, for a target that cannot fold them."""
        texts = [*self.listed, *self.aliases, *self.markers.built_in]
        cased = [case(text) for text in texts for case in (str, str.lower, str.upper, str.title, str.capitalize)]
        return self._named({text: index for text in cased if (index := self._read(text)) is not None})

    @property
    def warnings(self) -> Iterator[str]:
        name, advice = quoted(self.column.name), "Load it as text"
        for text in sorted(self._seen.keys() & loaders.MISSING_IN_PANDAS):
            if self._tells_apart(self._seen[text], _MISSING):
                yield (
                    f"{name} has the category {quoted(text)}, which pandas reads as missing. "
                    f"{advice}, with keep_default_na=False."
                )
        if clash := next(self._clashes(), None):
            yield (
                f"In {name} the model tells {quoted(clash[0])} from {quoted(clash[1])}, but a loader that guesses "
                f"types makes them one. {advice}."
            )
        if code := next(filter(loaders.is_long_code, self.listed), None):
            yield f"{name} has codes as long as {quoted(code)}, which a loader may round. {advice}."
        if self.listed and self.looks_like_dates:
            yield f"The categories of {name} look like dates, which a loader may spell another way. {advice}."
        if self.as_number:
            yield from self.as_number.warnings

    def _read(self, text: str) -> int | None:
        """The index that `predict` gives a cell, or None if it is unseen."""
        if Encoder(self.markers).is_missing_category(text.strip(), self.column):
            return _MISSING
        return index if (index := self.column.vocabulary.index(text.strip())) >= 0 else None

    @cached_property
    def _seen(self) -> dict[str, int]:
        texts = [text for spellings in self.column.vocabulary.spellings for text in spellings]
        texts += [*sorted(self.markers.anywhere), *self.cell_format.padded]
        texts += [text.replace("\n", "\r\n") for text in texts if "\n" in text]  # only treecli mends line ends
        return {text: index for text in texts if (index := self._read(text.replace("\r\n", "\n"))) is not None}

    @cached_property
    def _sources(self) -> dict[str, list[str]]:
        """For each text that a loader may give, the cells that it may have been."""
        vocabulary, sources = self.column.vocabulary, defaultdict(list)
        among_booleans = loaders.are_booleans(vocabulary.names)
        for text, index in self._seen.items():
            forms = [*loaders.typed_forms(text, among_booleans)]
            if index != _MISSING and not isinstance(key := vocabulary.key(text.strip()), str):
                forms += loaders.number_forms(key)
            for form in dict.fromkeys(forms):
                sources[form].append(text)
        if all(map(loaders.looks_like_number, vocabulary.names)):
            sources["nan"] = sources["NaN"] = [""]
        return dict(sources)

    @cached_property
    def _known_forms(self) -> dict[str, int]:
        """The texts that a loader may give and that `predict` has a reading of, each with its category."""
        return {form: index for form in self._sources if (index := self._read(form)) is not None}

    def _clashes(self) -> Iterator[tuple[str, str]]:
        for form, texts in self._sources.items():
            known = self._known_forms.get(form)
            first, index = (texts[0], self._seen[texts[0]]) if known is None else (form, known)
            yield from ((text, first) for text in texts if self._tells_apart(self._seen[text], index))

    def _tells_apart(self, one: int, other: int) -> bool:
        return bool(self.signatures[one] != self.signatures[other])

    def _named(self, indices: dict[str, int]) -> Meanings:
        """An unlisted category is left out, unless its spelling could pass for a number that cannot be read."""
        names = self.column.vocabulary.names
        return {
            text: None if index == _MISSING else names[index]
            for text, index in indices.items()
            if index == _MISSING or self.signatures[index] or self.as_number
        }
