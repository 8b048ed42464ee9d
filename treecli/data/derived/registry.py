"""The kinds of derived feature, and making them all for a training table."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from treecli.common.arrays import Floats
from treecli.data.derived.base import DenseDerivation, Derivation, SourceValues
from treecli.data.derived.date_parts import DatePart
from treecli.data.derived.terms import Term
from treecli.data.schema import Column

# By the key that a stored column has it under.
DERIVATIONS: dict[str, type[Derivation]] = {"part": DatePart, "term": Term}


def derive_features(
    columns: Sequence[Column], sources: Mapping[int, SourceValues], kinds: Sequence[type[DenseDerivation]]
) -> Iterator[tuple[Column, Floats]]:
    """Each feature with its values. `sources` has the columns that may be derived from, by index."""
    taken = {column.name for column in columns}
    for index, source in sources.items():
        for kind in (kind for kind in kinds if kind.source_kind == columns[index].kind):
            for derivation in kind.proposals(index, source):
                values, name = derivation.values(source), derivation.feature_name(columns[index].name)
                while name in taken:
                    name += "_"
                if np.fmin.reduce(values) < np.fmax.reduce(values):  # a constant has nothing to ask about
                    yield Column.derived(name, derivation), values
