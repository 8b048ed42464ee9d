"""Rows as arrays, which is all that a learner or a score sees of a table."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self, TypeVar

import numpy as np

from treecli.common.arrays import Floats, Ints, Mask


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    task: str  # a key of TASKS
    values: Floats  # features by rows: numbers, dates in microseconds and category indices, with NaN for missing
    kinds: Ints  # of each feature, from the kernel's COLUMN_KINDS
    frequent_counts: Ints  # how many of each feature's categories are not rare
    targets: Floats  # numbers, or indices into `classes`
    weights: Floats  # a row of weight 0 is as if absent
    classes: Sequence[str] = ()  # none for regression
    groups: Ints | None = None  # which rows belong together, numbered from 0 with none skipped
    times: Floats | None = None  # which came first

    @property
    def rows(self) -> int:
        return len(self.targets)

    @property
    def feature_count(self) -> int:
        return len(self.kinds)

    @property
    def output_count(self) -> int:
        """How many outputs a model gives: a probability for each class, or one number."""
        return len(self.classes) or 1

    @property
    def group_count(self) -> int:
        """The number of groups. With none given, each row is its own."""
        return self.rows if self.groups is None else int(self.groups.max(initial=-1)) + 1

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

    def take(self, rows: Ints, columns: slice | Ints = slice(None)) -> Self:
        """A copy of these rows."""
        return replace(
            self,
            values=_cells(self.values, columns, rows),
            kinds=self.kinds[columns],
            frequent_counts=self.frequent_counts[columns],
            targets=self.targets[rows],
            weights=self.weights[rows],
            groups=None if self.groups is None else _renumbered(self.groups[rows]),
            times=None if self.times is None else self.times[rows],
        )

    def reweighted(self, factors: Floats | Ints | Mask) -> Self:
        """The rows with each weight times its factor. A mask thus leaves rows out, and copies no features."""
        return replace(self, weights=self.weights * factors)

    def unranked(self) -> "Dataset":
        """The plain dataset, without the ranks that a learner may have added."""
        return Dataset(**{field.name: getattr(self, field.name) for field in fields(Dataset)})

    def with_safe_weights(self) -> Self:
        """The rows with weights whose products stay within float64, as the kernel needs. None may be 0."""
        if 1e-30 < self.weights.max() < 1e30 and self.weights.min() >= 1e-60:
            return self
        return replace(self, weights=np.maximum(self.weights / float(self.weights.max()), 1e-60))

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
