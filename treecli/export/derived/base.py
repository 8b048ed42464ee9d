"""What an export needs of a kind of derived feature."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

from treecli.data.derived.base import Derivation
from treecli.data.schema import Column
from treecli.export.inputs import Input
from treecli.export.runtime import Reader
from treecli.export.sql.dialects import Dialect
from treecli.export.sql.stages import Cleaned, Names

if TYPE_CHECKING:
    from treecli.export.onnx.graph import Graph

D = TypeVar("D", bound=Derivation)


@dataclass(frozen=True)
class DerivedInput(ABC, Generic[D]):
    """One derived feature of a model. A format that cannot compute it raises a TreecliError."""

    column: Column
    derivation: D
    source: Input

    @abstractmethod
    def python(self) -> tuple[Callable[..., Reader], dict[str, object], list[object]]:
        """A function that wraps the source's reader, keywords for that reader, and the function's other arguments.

        The exported module gets a copy of the function, so it may use only Python 3.9's standard library.
        """

    @abstractmethod
    def sql(self, source: Cleaned, dialect: Dialect, names: Names) -> Cleaned:
        """The feature, from the source's cleaned columns."""

    @abstractmethod
    def onnx(self, graph: "Graph", source: str) -> str:
        """The feature as doubles: a number or a category's code, and NaN where it is missing."""
