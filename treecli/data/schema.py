"""All that `fit` decides about reading a table. It travels in the model, so later files are never inferred again."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from treecli.arrays import Label
from treecli.io.dates import iso_text
from treecli.io.markers import Markers
from treecli.io.names import BOOLEANS, category_key
from treecli.io.times import time_text
from treecli.words import exact_number

Kind = Literal["numeric", "categorical", "date", "time"]
Unit = Literal["month", "weekday", "day", "hour"]
DecimalMark = Annotated[str, Meta(pattern=r"\A[.,]\Z")]


def is_boolean(names: list[str]) -> bool:
    return len(names) == 2 and {BOOLEANS.get(name.lower()) for name in names} == {0, 1}


@dataclass(frozen=True)
class Vocabulary:
    """A column's categories, or a target's classes."""

    names: list[str]
    frequent_count: int  # the names past this many are rare
    other_spellings: dict[str, int] = field(default_factory=dict)
    decimal: DecimalMark | None = None  # set when all the names are numbers, which then match by value
    case_sensitive: bool = False
    boolean: bool = False  # the two names are a yes and a no, which then match in any of their spellings
    has_unlisted: bool = False  # training had rare categories too, whose names were not kept

    def __post_init__(self) -> None:
        count = len(self.names)
        if not 0 <= self.frequent_count <= count or not all(0 <= at < count for at in self.other_spellings.values()):
            raise ValueError("an index is past the names")
        if self.boolean and not is_boolean(self.names):
            raise ValueError("the names are no yes and no")

    def without_rare(self) -> "Vocabulary":
        """They answer as an unseen category does, so a model needs none of them."""
        count = self.frequent_count
        if count == len(self.names):
            return self
        spellings = {text: at for text, at in self.other_spellings.items() if at < count}
        return replace(self, names=self.names[:count], other_spellings=spellings, has_unlisted=True)

    def key(self, text: str) -> str | int | float:
        return category_key(text, self.decimal, self.case_sensitive)

    @cached_property
    def _indices(self) -> dict[str | int | float, int]:
        """Of 3.1 and 3.10, the first has the key."""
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
        """Those that their key finds."""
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
class Written:
    """How training's cells were written. It tells later files' readers, and exports, what to expect."""

    odd_forms: tuple[str, ...] = ()  # one of each sort that is no plain number or ISO date, with 9 for every digit
    padded: tuple[str, ...] = ()  # categories with a blank other than a space round them, such as a tab
    zero_one: bool = False  # the only numbers were 0 and 1, so true and false, or yes and no, mean those too
    offsets: bool = False  # some dates were in a time zone other than UTC
    offset: Annotated[int, Meta(gt=-86400, lt=86400)] | None = 0  # from UTC in seconds; None if the dates had several
    partly_zoned: bool = False  # some dates had a time zone, and some had none
    marker_as_date: bool = False  # a missing marker's moment, spelled another way, was a real date


PLAINLY = Written()


@dataclass(frozen=True)
class Part:
    """A feature that is no column of the file, but is computed from a date."""

    unit: Unit
    source: int  # the date's index among the features
    local: bool = False  # by the clock that the cell was written in, and not in UTC


@dataclass(slots=True)
class Column:
    name: str
    kind: Kind
    decimal: DecimalMark = "."
    date_style: str = ""  # as `parse_date` takes it
    vocabulary: Vocabulary = NO_VOCABULARY
    written: Written | None = PLAINLY  # None if the model's file does not say
    part: Part | None = None
    latest: float | None = None  # in training, if it is a date or the time column
    units: dict[str, Annotated[int, Meta(ge=0, le=12)]] = field(default_factory=dict)  # as `parse_quantity` takes them
    markers: Markers | None = None  # in place of the schema's, if it has a word for missing, or NA for a category

    @property
    def has_forgotten_categories(self) -> bool:
        return self.kind == "categorical" and self.vocabulary == NO_VOCABULARY

    def keeping_only_needed(self, is_used: bool, markers: Markers) -> "Column":
        """Without the cells of training that no answer depends on. `markers` are the schema's."""
        vocabulary, written = self.vocabulary, self.written
        if not self.part:
            vocabulary = vocabulary.without_rare() if is_used else NO_VOCABULARY

        def is_kept(text: str) -> bool:
            """A marker of missing cells is no category."""
            return self.vocabulary.index(text) < 0 or vocabulary.index(text) >= 0

        if written and written.padded:
            written = replace(written, padded=tuple(raw for raw in written.padded if is_kept(raw.strip())))
        kept = replace(self, vocabulary=vocabulary, written=written)
        return kept if is_used else replace(kept, latest=None, markers=self.markers and replace(markers, any_word=True))

    def shown(self, value: float) -> float | str:
        """A number as it is, a category by its name, and a date or a time in ISO form."""
        if self.kind == "categorical":
            return self.vocabulary.names[int(value)]
        return iso_text(value) if self.kind == "date" else time_text(value) if self.kind == "time" else value

    def text(self, value: float) -> str:
        shown = self.shown(value)
        return shown if isinstance(shown, str) else exact_number(shown)


@dataclass(frozen=True)
class Schema:
    features: list[Column]  # the file's columns, and then any date parts
    target: Column
    markers: Markers
    labels: list[Label]  # the classes, in the types that training gave; empty for regression
    weight: Column | None = None
    # A cell shown as 12% is 12, merged cells all hold their value, Parquet's periods and intervals are dates and
    # seconds, and totals are no row. Models from before these rules take what the file stores.
    reads_as_shown: bool = False

    @property
    def columns(self) -> list[Column]:
        """The features that are in the file."""
        return [column for column in self.features if not column.part]

    def sources(self, features: Iterable[int]) -> list[int]:
        """The file's columns that these features need."""
        return sorted({part.source if (part := self.features[at].part) else at for at in features})

    def parts(self, features: Iterable[int]) -> dict[int, Part]:
        """Those of these features that are date parts."""
        return {at: part for at in features if (part := self.features[at].part)}

    def keeping_only_needed(self, used: Iterable[int]) -> "Schema":
        """For a model that asks about these features."""
        needed = set(self.sources(used))
        return replace(
            self, features=[one.keeping_only_needed(at in needed, self.markers) for at, one in enumerate(self.features)]
        )

    @property
    def classes(self) -> list[str]:
        return self.target.vocabulary.names

    @property
    def label_array(self) -> NDArray[Any]:
        """Of the labels' own type if they are all one kind of number, and otherwise of objects."""
        plain_numbers = len(set(map(type, self.labels))) == 1 and not isinstance(self.labels[0], str)
        return np.array(self.labels, None if plain_numbers else object)

    @property
    def task(self) -> str:
        return "classification" if self.classes else "regression"
