"""What the training rows looked like in bulk, so that later rows can be checked against them."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from treecli.common.arrays import Array, Floats, Ints, sums_by
from treecli.data.feature_matrix import FeatureMatrix
from treecli.data.schema import Schema

OUTSIDE, MISSING = -2, -1  # the last two bins of every column


class Distribution(Struct, frozen=True):
    """One column as a histogram.

    The bins are the spans between `edges`, or else each of the `categories` and then one for the other known ones.
    Two more follow: for values outside the range, which for categories are rare or unseen ones, and for gaps.
    """

    shares: Sequence[float] = ()  # of the rows, by bin
    low: float | None = None  # None if there is no limit
    high: float | None = None
    edges: Sequence[float] = ()
    categories: Sequence[int] = ()
    leeway: float = 0.0  # how much more of a new sample than of training may be in rare or unseen categories
    design_effect: float = 1.0  # how many rows tell as much as one independent row, since a group's rows are alike

    @property
    def bin_count(self) -> int:
        return len(self.edges) + len(self.categories) + 3

    @property
    def range(self) -> tuple[float, float]:
        return -np.inf if self.low is None else self.low, np.inf if self.high is None else self.high

    def bins(self, values: Floats) -> Ints:
        bins = np.searchsorted(self.edges, values) + len(self.categories)
        for at, category in enumerate(self.categories):
            bins[values == category] = at
        low, high = self.range
        bins[(values < low) | (values > high)] = self.bin_count + OUTSIDE
        bins[np.isnan(values)] = self.bin_count + MISSING
        return bins

    def counts(self, values: Floats) -> Floats:
        return np.bincount(self.bins(values), minlength=self.bin_count).astype(np.float64)


class Profile(Struct, frozen=True):
    rows: int  # that the shares are from
    columns: dict[str, Distribution]  # those of the file that the model asks about
    answers: list[float]  # `answer_totals`, over the number of rows


def answer_totals(outputs: Floats, answers: Array, output_count: int) -> Floats:
    """The sum of the predictions or of two classes' probabilities. With more classes, how often each is the answer."""
    return outputs.sum(axis=0) if output_count <= 2 else sums_by(answers, np.ones(len(answers)), output_count)


def profiled_values(features: FeatureMatrix, schema: Schema, used: Sequence[int], column: int) -> Floats:
    """The values of a column that its distribution is of. For a text, that is how many `used` terms each row has."""
    values: Floats = features.values[column]
    if schema.features[column].kind != "text":
        return values
    terms = features.terms
    is_own = (terms.sources == column) & np.isin(np.arange(terms.count) + schema.dense_count, used)
    counts = np.bincount(terms.entry_rows[is_own[terms.indices]], minlength=len(values))
    return np.where(np.isnan(values), np.nan, counts)
