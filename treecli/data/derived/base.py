"""What every kind of derived feature must provide. Its exports are in export/derived/."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

from treecli.common.arrays import Floats

if TYPE_CHECKING:
    from treecli.io.table import Values


class SourceValues(NamedTuple):
    """The column that features are derived from, for some rows."""

    values: Floats  # encoded, as the trees would see them
    cells: "Values | None" = None  # as they were read, if they come from a table
    offsets: Floats | int | None = None  # of dates from UTC, in seconds

    @property
    def local_dates(self) -> Floats:
        """By the clock that each cell was written in."""
        return self.values if self.offsets is None else self.values + self.offsets * 1e6


@dataclass(frozen=True)
class Derivation(ABC):
    """The recipe for one derived feature. It is kept in the model's schema."""

    source: int  # the column's index among the features
    source_kind: ClassVar[str]  # the kind of column that it can be made from
    noun: ClassVar[str]  # what users call such a feature

    @property
    @abstractmethod
    def label(self) -> str:
        """What tells it from the column's other derived features, such as `month`."""

    @property
    def categories(self) -> list[str]:
        """The names of its values. Empty if it is a number."""
        return []

    def feature_name(self, source_name: str) -> str:
        return f"{self.label}({source_name})"


class DenseDerivation(Derivation):
    """One that has a value in every row, and is shown as a column of its own."""

    @classmethod
    @abstractmethod
    def proposals(cls, index: int, source: SourceValues) -> Iterator[Self]:
        """The features worth making from the training rows of the column at `index`."""

    @abstractmethod
    def values(self, source: SourceValues) -> Floats:
        """The feature for each row: a number or an index into `categories`, or NaN if it is missing."""
