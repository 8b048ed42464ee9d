"""What a tree's leaves hold, and how that adds up to its inner nodes."""

from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np

from treecli.common.arrays import Array, Floats, Ints, sums_by
from treecli.kernel.criteria.base import Criterion
from treecli.kernel.predict import traversal
from treecli.kernel.tree import shape
from treecli.model.objectives import GINI


class Outline(NamedTuple):
    """A tree's shape, as far as pooling its leaves needs it. Each array has an entry for each node."""

    nodes: Array
    first_leaves: Ints
    last_leaves: Ints  # one past the node's last
    weights: Floats


class Pooled(NamedTuple):
    """Each node's figures, pooled from the leaves under it."""

    predictions: Floats | Ints  # a value, or a class index
    confidences: Floats  # the share of that class; empty for values
    impurities: Floats


class Addends(NamedTuple):
    """What leaves add to the outputs: leaf i adds values[k] to outputs[k], for k from starts[i] up to starts[i + 1]."""

    starts: Ints
    outputs: Ints
    values: Floats


@dataclass(frozen=True, eq=False)
class ValueLeaves:
    rows: Ints
    weights: Floats
    values: Floats
    impurities: Floats
    adds_to: int = 0  # which of the ensemble's sums: a booster of several classes has trees for each
    ARRAYS: ClassVar[tuple[str, ...]] = ("rows", "weights", "values", "impurities")  # with an entry for each leaf

    @property
    def width(self) -> int:
        """How many sums a leaf adds to."""
        return 1

    @property
    def additions(self) -> Floats:
        """Leaves by those sums."""
        return self.values[:, None]

    def add_to(self, totals: Floats, rows: Ints, leaves: Ints, scale: float) -> None:
        traversal.add_values(scale, self.values, rows, leaves, totals[:, self.adds_to])

    def feeds(self, index: int) -> bool:
        return index == self.adds_to

    def output(self, index: int) -> Floats:
        return self.values

    def addends(self, scale: float) -> Addends:
        count = len(self.values)
        return Addends(np.arange(count + 1), np.full(count, self.adds_to, np.int32), scale * self.values)

    def hardened(self) -> "ValueLeaves":
        return self

    def with_values(self, values: Floats) -> "ValueLeaves":
        return replace(self, values=values)

    def pooled(self, criterion: Criterion, outline: Outline) -> Pooled:
        means, impurities = shape.pool_means(criterion, outline.nodes, outline.weights, self.values, self.impurities)
        return Pooled(means, np.empty(0), impurities)

    def merged(self, ends: Outline, rows: Ints, pooled: Pooled) -> "ValueLeaves":
        """The leaves of a pruned tree. The arguments describe the nodes at which it ends."""
        return ValueLeaves(rows, ends.weights, pooled.predictions.astype(np.float64), pooled.impurities, self.adds_to)


@dataclass(frozen=True, eq=False, kw_only=True)
class VectorLeaves(ValueLeaves):
    """Leaves that add to every sum. Their `values` repeat the one that the tree `adds_to`, for a listing to show."""

    vectors: Floats  # leaves by sums
    ARRAYS = (*ValueLeaves.ARRAYS, "vectors")

    @staticmethod
    def of(leaves: ValueLeaves, adds_to: int, vectors: Floats) -> "VectorLeaves":
        return VectorLeaves(leaves.rows, leaves.weights, leaves.values, leaves.impurities, adds_to, vectors=vectors)

    @property
    def width(self) -> int:
        return int(self.vectors.shape[1])

    @property
    def additions(self) -> Floats:
        return self.vectors

    def add_to(self, totals: Floats, rows: Ints, leaves: Ints, scale: float) -> None:
        traversal.add_vectors(scale, self.vectors, rows, leaves, totals)

    def feeds(self, index: int) -> bool:
        return True

    def output(self, index: int) -> Floats:
        return self.vectors[:, index].copy()

    def addends(self, scale: float) -> Addends:
        outputs = np.tile(np.arange(self.width, dtype=np.int32), len(self.rows))
        return Addends(np.arange(len(self.rows) + 1) * self.width, outputs, scale * self.vectors.ravel())


@dataclass(frozen=True, eq=False)
class ClassLeaves:
    """Sparse, since most leaves hold one class of however many: leaf i owns entries starts[i]:starts[i + 1]."""

    rows: Ints
    weights: Floats
    starts: Ints
    classes: Ints
    class_weights: Floats
    adds_to: ClassVar[int] = 0  # and every sum after it
    width: ClassVar[int] = 1  # about as many sums as a leaf adds to

    @staticmethod
    def of(rows: Ints, totals: Floats) -> "ClassLeaves":
        """From each leaf's weight of each class."""
        starts, classes = np.append(0, (totals > 0).sum(axis=1).cumsum()), np.nonzero(totals)[1]
        return ClassLeaves(
            rows, totals.sum(axis=1), starts.astype(np.int32), classes.astype(np.int32), totals[totals > 0]
        )

    def add_to(self, totals: Floats, rows: Ints, leaves: Ints, scale: float) -> None:
        traversal.add_shares(scale, self.starts, self.classes, self.class_weights, self.weights, rows, leaves, totals)

    @property
    def owners(self) -> Ints:
        """The leaf of each entry."""
        return np.repeat(np.arange(len(self.rows)), np.diff(self.starts))

    def weights_of(self, label: int) -> Floats:
        """Each leaf's weight of one class."""
        weights = np.zeros(len(self.rows))
        entries = np.flatnonzero(self.classes == label)
        weights[np.searchsorted(self.starts, entries, "right") - 1] = self.class_weights[entries]
        return weights

    def feeds(self, index: int) -> bool:
        return True

    def output(self, index: int) -> Floats:
        """Each leaf's probability of one class."""
        return self.weights_of(index) / self.weights

    def addends(self, scale: float) -> Addends:
        return Addends(self.starts, self.classes, scale * (self.class_weights / self.weights[self.owners]))

    def totals(self, first: int, last: int, class_count: int) -> Floats:
        """The class weights of a run of leaves."""
        entries = slice(self.starts[first], self.starts[last])
        return sums_by(self.classes[entries], self.class_weights[entries], class_count)

    def hardened(self) -> "ClassLeaves":
        """Each leaf with all its weight on its heaviest class."""
        runs = self.starts[:-1], self.starts[1:]
        winners = shape.pool_classes(GINI.criterion, *runs, self.classes, self.class_weights)[0]
        return ClassLeaves(self.rows, self.weights, np.arange(len(winners) + 1, dtype=np.int32), winners, self.weights)

    def divided_by(self, factors: Floats) -> "ClassLeaves":
        """The leaves, with each class's weight divided by its factor."""
        class_weights = self.class_weights / factors[self.classes]
        return replace(self, class_weights=class_weights, weights=np.add.reduceat(class_weights, self.starts[:-1]))

    def with_values(self, shares: Floats) -> "ClassLeaves":
        """The leaves, changed to have these shares of the second of two classes."""
        both = np.stack([self.weights_of(0), self.weights_of(1)], axis=1)
        moved = shares != self.output(1)
        both[moved] = (np.stack([1 - shares, shares], axis=1) * self.weights[:, None])[moved]
        return ClassLeaves.of(self.rows, both)

    def pooled(self, criterion: Criterion, outline: Outline) -> Pooled:
        runs = self.starts[outline.first_leaves], self.starts[outline.last_leaves]
        return Pooled(*shape.pool_classes(criterion, *runs, self.classes, self.class_weights))

    def merged(self, ends: Outline, rows: Ints, pooled: Pooled) -> "ClassLeaves":
        width = int(self.classes.max()) + 1
        owners = np.searchsorted(ends.first_leaves, self.owners, "right") - 1
        pairs, entries = np.unique(owners * width + self.classes, return_inverse=True)
        class_weights = sums_by(entries, self.class_weights)
        starts = np.searchsorted(pairs // width, np.arange(len(rows) + 1)).astype(np.int32)
        weights = sums_by(pairs // width, class_weights)
        return ClassLeaves(rows, weights, starts, (pairs % width).astype(np.int32), class_weights)


Leaves = ValueLeaves | ClassLeaves
