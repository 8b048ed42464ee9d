"""All that `fit` decides about reading a table. It travels in the model, so later files are never inferred again."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from treecli.common.arrays import Array, Floats, Ints, Label
from treecli.common.messages import exact_number, readable_number
from treecli.data.derived.base import DenseDerivation, Derivation
from treecli.data.derived.terms import Term
from treecli.io.cells.dates import iso_text
from treecli.io.cells.markers import Markers
from treecli.io.cells.quantities import CLOCK
from treecli.io.cells.times import time_text
from treecli.io.column_names import BOOLEANS, category_key

ColumnKind = Literal["numeric", "categorical", "date", "time", "text"]


def is_boolean(names: list[str]) -> bool:
    return len(names) == 2 and {BOOLEANS.get(name.lower()) for name in names} == {0, 1}


@dataclass(frozen=True)
class Vocabulary:
    """A column's categories, or a target's classes."""

    names: list[str]
    frequent_count: int  # the names past this many are rare
    other_spellings: dict[str, int] = field(default_factory=dict)
    decimal: str | None = None  # set when all the names are numbers, which then match by value
    case_sensitive: bool = False
    boolean: bool = False  # the two names are a yes and a no, which then match in any of their spellings
    has_unlisted: bool = False  # training had rare categories too, whose names were not kept

    def without_rare(self) -> "Vocabulary":
        """The frequent categories alone. Rare ones answer as an unseen one does, so no model needs them."""
        count = self.frequent_count
        if count == len(self.names):
            return self
        spellings = {text: at for text, at in self.other_spellings.items() if at < count}
        return replace(self, names=self.names[:count], other_spellings=spellings, has_unlisted=True)

    def key(self, text: str) -> str | int | float:
        return category_key(text, self.decimal, self.case_sensitive)

    @cached_property
    def _indices(self) -> dict[str | int | float, int]:
        """Each key's category. Where two share a key, as 3.1 and 3.10 do, the first has it."""
        return {self.key(name): index for index, name in reversed(list(enumerate(self.names)))}

    @cached_property
    def aliases(self) -> dict[str, int]:
        """In lower case, the texts whose key does not find their category: 3.10 beside 3.1, or true for yes."""
        if self.boolean:
            indices = {BOOLEANS[name.lower()]: index for index, name in enumerate(self.names)}
            return {text: indices[truth] for text, truth in BOOLEANS.items()}
        if len(self._indices) == len(self.names):
            return {}
        spelled = ((text, index) for index, texts in enumerate(self.spellings) for text in texts)
        return {text.lower(): index for text, index in spelled if self._indices.get(self.key(text)) != index}

    @property
    def keyed_names(self) -> set[str]:
        """The names that can be looked up by their key, with no need of an alias."""
        return {self.names[index] for index in self._indices.values()}

    def index(self, text: str) -> int:
        """The category of a stripped cell, or -1 if it was never seen."""
        if self.aliases and text.lower() in self.aliases:
            return self.aliases[text.lower()]
        return self._indices.get(self.key(text), -1)

    @cached_property
    def spellings(self) -> list[list[str]]:
        """For each category, every spelling seen in training."""
        spellings = [[name] for name in self.names]
        for text, index in self.other_spellings.items():
            spellings[index].append(text)
        return spellings


NO_VOCABULARY = Vocabulary([], 0)


@dataclass(frozen=True)
class CellFormat:
    """How training's cells were written. It tells later files' readers, and exports, what to expect."""

    odd_forms: tuple[str, ...] = ()  # one of each sort that is no plain number or ISO date, with 9 for every digit
    padded: tuple[str, ...] = ()  # categories with a blank other than a space round them, such as a tab
    zero_one: bool = False  # the only numbers were 0 and 1, so true and false, or yes and no, mean those too
    offsets: bool = False  # some dates were in a time zone other than UTC
    offset: int | None = 0  # from UTC in seconds; None if the dates had several
    partly_zoned: bool = False  # some dates had a time zone, and some had none
    marker_as_date: bool = False  # a missing marker's moment, spelled another way, was a real date


PLAIN_FORMAT = CellFormat()


@dataclass(slots=True)
class Column:
    name: str
    kind: ColumnKind
    decimal: str = "."
    date_style: str = ""  # as `parse_date` takes it
    vocabulary: Vocabulary = NO_VOCABULARY
    cell_format: CellFormat | None = PLAIN_FORMAT  # None if the model's file does not say
    derivation: Derivation | None = None  # if it is no column of the file
    latest: float | None = None  # in training, if it is a date or the time column
    units: dict[str, int] = field(default_factory=dict)  # as `parse_quantity` takes them
    markers: Markers | None = None  # in place of the schema's, if it has a word for missing, or NA for a category

    @staticmethod
    def derived(name: str, derivation: Derivation) -> "Column":
        names = derivation.categories
        kind: ColumnKind = "categorical" if names else "numeric"
        return Column(name, kind, vocabulary=Vocabulary(names, len(names)), derivation=derivation)

    @property
    def needs_spelling(self) -> bool:
        """Whether its cells must be read as text, even if they look like numbers."""
        return self.kind in ("categorical", "text")

    @property
    def is_duration(self) -> bool:
        """Whether its numbers are the seconds of cells that were durations."""
        return CLOCK in self.units

    @property
    def has_dropped_categories(self) -> bool:
        return self.kind == "categorical" and self.vocabulary == NO_VOCABULARY

    def without_unused_cells(self, is_used: bool, markers: Markers) -> "Column":
        """The column without the training cells that no answer depends on. `markers` are the schema's."""
        vocabulary, written = self.vocabulary, self.cell_format
        if not self.derivation:
            vocabulary = vocabulary.without_rare() if is_used else NO_VOCABULARY

        def is_kept(text: str) -> bool:
            """A marker of missing cells is no category."""
            return self.vocabulary.index(text) < 0 or vocabulary.index(text) >= 0

        if written and written.padded:
            written = replace(written, padded=tuple(raw for raw in written.padded if is_kept(raw.strip())))
        kept = replace(self, vocabulary=vocabulary, cell_format=written)
        return kept if is_used else replace(kept, latest=None, markers=self.markers and replace(markers, any_word=True))

    def shown(self, value: float) -> float | str:
        """A number as it is, a category by its name, and a date or a time in ISO form."""
        if self.kind == "categorical":
            return self.vocabulary.names[int(value)]
        return iso_text(value) if self.kind == "date" else time_text(value) if self.kind == "time" else value

    def text(self, value: float, rounded: bool = False) -> str:
        shown = self.shown(value)
        return shown if isinstance(shown, str) else readable_number(shown) if rounded else exact_number(shown)


@dataclass(frozen=True)
class Schema:
    features: list[Column]  # the file's columns, then any dense derived features, and last any terms
    target: Column
    markers: Markers
    labels: list[Label]  # the classes, in the types that training gave; empty for regression
    task: str  # the name of a Task
    weight: Column | None = None
    # A cell shown as 12% is 12, merged cells all hold their value, Parquet's periods and intervals are dates and
    # seconds, and totals are no row. Models from before these rules take what the file stores.
    reads_as_shown: bool = False
    companion: Column | None = None  # the exposure of a rate, or the event column of a time

    @property
    def exposure(self) -> Column | None:
        return self.companion if self.companion and self.companion.kind == "numeric" else None

    @property
    def columns(self) -> list[Column]:
        """The features that are in the file."""
        return [column for column in self.features if not column.derivation]

    def sources(self, features: Iterable[int]) -> list[int]:
        """The file's columns that these features need."""
        return sorted({own.source if (own := self.features[at].derivation) else at for at in features})

    def derivations(self, features: Iterable[int]) -> dict[int, DenseDerivation]:
        """The recipes of those of these features that are derived and dense, by index."""
        return {at: one for at in features if isinstance(one := self.features[at].derivation, DenseDerivation)}

    @cached_property
    def terms(self) -> dict[int, Term]:
        return {at: one.derivation for at, one in enumerate(self.features) if isinstance(one.derivation, Term)}

    @property
    def dense_count(self) -> int:
        return len(self.features) - len(self.terms)

    @cached_property
    def text_columns(self) -> list[int]:
        return [at for at, column in enumerate(self.features) if column.kind == "text"]

    @cached_property
    def owners(self) -> Ints:
        """For each feature, the dense one that it is reported under: a term's column, and otherwise itself."""
        return np.array([*range(self.dense_count), *(term.source for term in self.terms.values())])

    def owners_of(self, features: list[int]) -> list[int]:
        return sorted(set(self.owners[features].tolist()))

    def leading_terms(self, column: int, strengths: Floats, most: int = 10) -> list[int]:
        """The strongest of a column's terms, as features. `strengths` are by feature, and only those above 0 count."""
        own = np.flatnonzero((self.owners == column) & (strengths > 0))
        return [at for at in own[(-strengths[own]).argsort(kind="stable")].tolist() if at != column][:most]

    def keeping(self, features: Sequence[int]) -> "Schema":
        """Only these ascending features, which must include the sources of those that are derived."""
        places = {at: place for place, at in enumerate(features)}
        kept = [
            replace(one, derivation=replace(one.derivation, source=places[one.derivation.source]))
            if one.derivation
            else one
            for one in map(self.features.__getitem__, features)
        ]
        return replace(self, features=kept)

    def without_unused_cells(self, used: Iterable[int]) -> "Schema":
        """The schema for a model that asks about these features, with no cell of any other."""
        needed = set(self.sources(used))
        return replace(
            self,
            features=[one.without_unused_cells(at in needed, self.markers) for at, one in enumerate(self.features)],
        )

    @property
    def classes(self) -> list[str]:
        return self.target.vocabulary.names

    @property
    def label_array(self) -> Array:
        """The labels as an array: of their own type if all are one kind of number, and otherwise of objects."""
        plain_numbers = len(set(map(type, self.labels))) == 1 and not isinstance(self.labels[0], str)
        return np.array(self.labels, None if plain_numbers else object)
