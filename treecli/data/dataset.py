"""Rows as arrays, which is all that a learner or a score sees of a table."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self, TypeVar

import numpy as np

from treecli.common.arrays import Floats, Ints, Mask
from treecli.data.feature_matrix import FeatureMatrix
from treecli.data.follow_up import FollowUp
from treecli.data.term_matrix import NO_TERMS, TermMatrix
from treecli.kernel.common.dtypes import COLUMN_KINDS

ALL_FEATURES = slice(None)
LEAST_WEIGHT, MOST_WEIGHT = 1e-60, 1e30  # within which the kernel's products stay within float64


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    task: str  # the name of a Task
    values: Floats  # dense features by rows, as `Encoder` gives them
    terms: TermMatrix = NO_TERMS  # the features after those
    kinds: Ints  # of each dense feature, from the kernel's COLUMN_KINDS
    frequent_counts: Ints  # how many of each feature's categories are not rare
    targets: Floats  # numbers, or indices into `classes`
    weights: Floats  # a row of weight 0 is as if absent
    classes: Sequence[str] = ()  # none for regression
    groups: Ints | None = None  # which rows belong together, numbered from 0 with none skipped
    times: Floats | None = None  # which came first
    follow_up: FollowUp | None = None  # for a time to an event, from which the targets and weights are worked out

    @property
    def rows(self) -> int:
        return len(self.targets)

    @property
    def dense_count(self) -> int:
        """How many columns a learner draws from. A text is one, whatever its terms."""
        return len(self.kinds)

    @property
    def feature_count(self) -> int:
        return self.dense_count + self.terms.count

    @property
    def owners(self) -> Ints:
        """For each feature, a term's column, and otherwise itself."""
        return np.append(np.arange(self.dense_count), self.terms.sources)

    @property
    def cell_count(self) -> int:
        """How many values it holds, as a measure of the work that it makes."""
        return self.values.size + len(self.terms.indices)

    @property
    def features(self) -> FeatureMatrix:
        return FeatureMatrix(self.values, self.terms)

    @property
    def is_text(self) -> Mask:
        """For each dense feature, whether it is a text. Its values then only tell its cells apart."""
        is_text: Mask = self.kinds == COLUMN_KINDS["text"]
        return is_text

    @property
    def output_count(self) -> int:
        """How many outputs a model gives: a probability for each class, or one number."""
        return len(self.classes) or 1

    @property
    def group_count(self) -> int:
        """The number of groups. With none given, each row is its own."""
        return self.rows if self.groups is None else int(self.groups.max(initial=-1)) + 1

    @property
    def watched(self) -> FollowUp:
        """The follow-up of rows that are known to have one."""
        assert self.follow_up
        return self.follow_up

    @property
    def observed(self) -> Floats:
        """What tells one row's outcome from another's, whatever was worked out from it."""
        return self.follow_up.durations if self.follow_up else self.targets

    @property
    def row_weights(self) -> Floats:
        """The weights for a mean over rows, in which a longer watch does not count for more."""
        return self.follow_up.weights if self.follow_up else self.weights

    @property
    def labels(self) -> Ints:
        """The targets as class indices."""
        return self.targets.astype(np.intp)

    @property
    def scaled_weights(self) -> Floats:
        """The weights, scaled down if their products would overflow."""
        return self.weights if self.weights.max() < 1e100 else self.weights / self.weights.max()

    def truth(self, output: int) -> Floats:
        """What a perfect model would give for one output: 1 or 0 for a class, and otherwise the target."""
        return 1.0 * (self.targets == output) if self.classes else self.targets

    def commonest_outputs(self, most: int) -> list[int]:
        """The outputs of the commonest classes, or a number's only output."""
        return list(map(int, np.argsort(self.mean_output(), kind="stable")[-most:]))

    def telling_outputs(self, most: int) -> list[int]:
        """The same, but of two classes only the second, since the first mirrors it."""
        return [1] if len(self.classes) == 2 else self.commonest_outputs(most)

    def take(self, rows: Ints, columns: slice | Ints = ALL_FEATURES) -> Self:
        """A copy of these rows. If only some dense `columns` are wanted, it has no terms."""
        return replace(
            self,
            values=_cells(self.values, columns, rows),
            terms=self.terms.take(rows) if columns is ALL_FEATURES else NO_TERMS,
            kinds=self.kinds[columns],
            frequent_counts=self.frequent_counts[columns],
            targets=self.targets[rows],
            weights=self.weights[rows],
            groups=None if self.groups is None else _renumbered(self.groups[rows]),
            times=None if self.times is None else self.times[rows],
            follow_up=self.follow_up and self.follow_up.take(rows),
        )

    def as_rates(self, hazards: Floats | float = 1.0) -> Self:
        """Each row's event over its exposure: the baseline that these hazards imply, up to the row's time."""
        exposures = self.watched.exposures(hazards)
        return replace(self, targets=self.watched.events / exposures, weights=self.watched.weights * exposures)

    def keeping(self, features: Ints) -> "Dataset":
        """Only these ascending features, which must include the column of each term."""
        columns, terms = np.split(features, [features.searchsorted(self.dense_count)])
        terms = terms - self.dense_count
        return replace(
            self.unranked(),
            values=self.values[columns],
            terms=self.terms.keeping(terms, columns.searchsorted(self.terms.sources[terms])),
            kinds=self.kinds[columns],
            frequent_counts=self.frequent_counts[columns],
        )

    def densified(self, rows: Ints, features: Ints) -> "Dataset":
        """A copy of these rows and ascending features, in which any term is a number like any other."""
        taken = self.take(rows, features[features < self.dense_count])
        if not len(terms := features[features >= self.dense_count] - self.dense_count):
            return taken
        return taken.with_numbers(self.terms.values(terms).take(rows, axis=1))

    def with_numbers(self, values: Floats) -> "Dataset":
        """With more numeric features after the dense ones. It must have no terms."""
        return replace(
            self.unranked(),
            values=np.vstack([self.values, values]),
            kinds=np.append(self.kinds, np.full(len(values), COLUMN_KINDS["numeric"], np.int32)),
            frequent_counts=np.append(self.frequent_counts, np.zeros(len(values), np.int32)),
        )

    def reweighted(self, factors: Floats | Ints | Mask) -> Self:
        """The rows with each weight times its factor. A mask thus leaves rows out, and copies no features."""
        return replace(self, weights=self.weights * factors)

    def weighted_as(self, other: "Dataset") -> Self:
        """With the weights of the same rows, as another schema read them."""
        follow_up = self.follow_up and replace(self.follow_up, weights=other.row_weights)
        return replace(self, weights=other.weights, follow_up=follow_up)

    def unranked(self) -> "Dataset":
        """The plain dataset, without the ranks that a learner may have added."""
        return Dataset(**{field.name: getattr(self, field.name) for field in fields(Dataset)})

    def with_safe_weights(self) -> Self:
        """The rows with weights whose products stay within float64, as the kernel needs. None may be 0."""
        if 1e-30 < self.weights.max() < MOST_WEIGHT and self.weights.min() >= LEAST_WEIGHT:
            return self
        return replace(self, weights=np.maximum(self.weights / float(self.weights.max()), LEAST_WEIGHT))

    def without_absent(self) -> Self:
        """A copy without the rows of weight 0, if there are any."""
        return self if self.weights.all() else self.take(np.flatnonzero(self.weights))

    def class_weights(self) -> Floats:
        """The factors that give every class present the same total."""
        totals = np.bincount(self.labels, self.weights, len(self.classes))
        each = totals.sum() / np.count_nonzero(totals)
        weights: Floats = np.divide(each, totals, out=np.zeros(len(totals)), where=totals > 0)
        return weights

    def balanced(self) -> Self:
        return self.reweighted(self.class_weights()[self.labels])

    def impurity(self) -> float:
        """The squared loss of always guessing the mean output: the Gini impurity, or the variance."""
        if self.classes:
            return 1 - float(np.square(self.mean_output()).sum())
        return float(np.average((self.targets - self.mean_output()[0]) ** 2, weights=self.scaled_weights))

    def mean_output(self) -> list[float]:
        """The classes' shares, or the mean target."""
        if self.classes:
            return list(map(float, np.bincount(self.labels, self.weights, len(self.classes)) / self.weights.sum()))
        return [float(self.targets[0] + np.average(self.targets - self.targets[0], weights=self.weights))]


def _cells(values: Floats, columns: slice | Ints, rows: Ints) -> Floats:
    return values[columns].take(rows, axis=1) if isinstance(columns, slice) else values[np.ix_(columns, rows)]


def _renumbered(groups: Ints) -> Ints:
    numbers: Ints = np.cumsum(np.bincount(groups) > 0) - 1
    return numbers[groups]


AnyDataset = TypeVar("AnyDataset", bound=Dataset)  # for functions that give back the kind of Dataset that they take
