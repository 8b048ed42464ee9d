"""Some rows' features, as a model is asked about them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treecli.common.arrays import Floats, Ints
from treecli.data.term_matrix import NO_TERMS, TermMatrix


class FeatureMatrix(NamedTuple):
    """The dense features come first, and the terms are numbered on from them."""

    values: Floats  # dense features by rows
    terms: TermMatrix = NO_TERMS

    @staticmethod
    def of(features: "Features") -> "FeatureMatrix":
        return features if isinstance(features, FeatureMatrix) else FeatureMatrix(features)

    @staticmethod
    def joined(parts: Sequence["FeatureMatrix"]) -> "FeatureMatrix":
        """The parts' rows one after another."""
        return FeatureMatrix(np.hstack([one.values for one in parts]), TermMatrix.joined([one.terms for one in parts]))

    @property
    def rows(self) -> int:
        return int(self.values.shape[1])

    def has_term(self, feature: int, row: int) -> bool:
        return feature - len(self.values) in self.terms.indices[self.terms.starts[row] : self.terms.starts[row + 1]]

    def take(self, rows: Ints | slice) -> "FeatureMatrix":
        if not isinstance(rows, slice):
            return FeatureMatrix(self.values.take(rows, axis=1), self.terms.take(rows))
        is_all = rows.indices(self.rows) == (0, self.rows, 1)
        return FeatureMatrix(
            np.ascontiguousarray(self.values[:, rows]), self.terms if is_all else self.terms.take(rows)
        )

    def dense(self, features: Ints, rows: slice = slice(None)) -> Floats:
        """These ascending features by rows, terms included."""
        columns, terms = np.split(features, [features.searchsorted(len(self.values))])
        values = np.ascontiguousarray(self.values[columns, rows])
        return np.vstack([values, self.terms.values(terms - len(self.values), rows)]) if len(terms) else values


Features = FeatureMatrix | Floats  # a bare array has no terms
