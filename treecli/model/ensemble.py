"""How trees combine into an answer. Predictions, explanations and exports all start from this."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, takewhile
from typing import Literal, NamedTuple

import numpy as np

from treecli.common.arrays import Floats, Ints, row_slices
from treecli.common.messages import UsageError, counted
from treecli.common.threads import map_in_order, run_in_slices
from treecli.data.dataset import Dataset
from treecli.data.feature_matrix import FeatureMatrix, Features
from treecli.kernel.predict.keyed_walk import MOST_COLUMNS, KeyedRows
from treecli.model.decision import Decision
from treecli.model.links import LINKS, Link
from treecli.model.metrics.outcomes import Outcomes
from treecli.model.objectives import Objective
from treecli.model.trees.bitset_trees import MOST_LEAVES, BitsetTrees
from treecli.model.trees.leaves import Addends, ClassLeaves
from treecli.model.trees.node_stats import NodeStats
from treecli.model.trees.tree import Tree
from treecli.model.trees.tree_list import LEAVES_FOR_THREADS, PackedTree, TreeList

ModelKind = Literal["tree", "forest", "boost", "blend", "additive"]
KIND_NAMES: dict[ModelKind, str] = {
    "tree": "tree",
    "forest": "forest",
    "boost": "booster",
    "blend": "blend",
    "additive": "additive model",
}
BOOSTED: tuple[ModelKind, ...] = ("boost", "blend", "additive")

LOG_DECIMALS = 4  # of an additive model's effects on a logarithm or on log-odds

_STEPS_AT_A_TIME = 4_000_000  # rows times trees in one piece of work
_ROWS_AT_A_TIME = 1 << 15
_COLUMNS_A_TREE = 16  # to key more would take longer than a walk by keys saves


class Summand(NamedTuple):
    """A tree whose leaves, times the scale, are what it adds to the sum."""

    scale: float
    tree: Tree

    def leaf_outputs(self, output: int) -> Floats:
        return self.scale * self.tree.leaves.output(output)

    @property
    def addends(self) -> Addends:
        return self.tree.leaves.addends(self.scale)


@dataclass(frozen=True, eq=False, kw_only=True)
class Ensemble:
    """The raw output is (base + the sum of scale * tree) / divisor, and the link turns that into the prediction.

    A mean has a divisor rather than scales of 1 / n, so that three votes of ten are 0.3 to the last digit.
    """

    kind: ModelKind
    trees: TreeList
    objective: Objective  # of its trees. A booster's are regression trees, whatever its own loss
    base: Sequence[float]  # one for each sum
    scales: Sequence[float]  # one for each tree
    divisor: float = 1.0
    link: Link = "identity"
    hard_voting: bool = False  # each tree adds 1 to its likeliest class, rather than its probabilities
    class_weights: Sequence[float] = ()  # that its leaves were grown with, and that its outputs undo

    @staticmethod
    def mean_of(
        kind: ModelKind,
        trees: Sequence[Tree | PackedTree],
        objective: Objective,
        output_count: int,
        hard_voting: bool = False,
    ) -> "Ensemble":
        return Ensemble(
            kind=kind,
            trees=TreeList(trees),
            objective=objective,
            base=[0.0] * output_count,
            scales=[1.0] * len(trees),
            divisor=float(len(trees)),
            link=objective.forest_link if kind == "forest" else "identity",
            hard_voting=hard_voting,
        )

    @staticmethod
    def blend_of(members: Sequence["Ensemble"], shares: Sequence[float]) -> "Ensemble":
        """The weighted mean of the members' raw outputs, under the first one's link."""
        factors = [share / member.divisor for member, share in zip(members, shares, strict=True)]
        return replace(
            members[0],
            kind="blend",
            trees=TreeList(tree for member in members for _, tree in member.summands()),
            base=(np.array([member.base for member in members]).T * factors).sum(axis=1).tolist(),
            scales=[scale * factor for member, factor in zip(members, factors, strict=True) for scale in member.scales],
            divisor=1.0,
        )

    @property
    def noun(self) -> str:
        """Its kind, with an article."""
        return f"{'an' if self.is_additive else 'a'} {KIND_NAMES[self.kind]}"

    @property
    def is_single_tree(self) -> bool:
        """Whether a row's leaf is its whole answer. A forest of one still saw only a sample of the rows."""
        return self.kind == "tree"

    @property
    def is_boosted(self) -> bool:
        """Whether a tree's leaves are amounts to add, and no answers of their own."""
        return self.kind in BOOSTED

    @property
    def is_geometric(self) -> bool:
        """Whether its leaves hold answers, of which it sums the logarithms."""
        return self.link == "log" and not self.is_boosted

    @property
    def is_additive(self) -> bool:
        """Whether each tree is a whole term: all that one column, one word or one pair of columns adds."""
        return self.kind == "additive"

    @property
    def is_readable(self) -> bool:
        """Whether `show` prints all of it."""
        return self.is_single_tree or self.is_additive

    @property
    def output_count(self) -> int:
        return len(self.base) + LINKS[self.link].mirrored

    def sum_for(self, output: int) -> tuple[int, int]:
        """Which of the sums is an output's raw value, and with which sign."""
        return (0, 1 if output else -1) if LINKS[self.link].mirrored else (output, 1)

    def renumbered(self, places: Ints) -> "Ensemble":
        """The ensemble that asks about feature `places[i]` where this one asks about feature i."""
        return replace(self, trees=TreeList(tree.renumbered(places) for tree in self.trees))

    def stats(self, number: int = 1) -> NodeStats:
        """The node statistics of one tree, counted from 1."""
        if not 1 <= number <= len(self.trees):
            raise UsageError(f"There is no tree {number}: the model has {counted(len(self.trees), 'tree')}.")
        return NodeStats(self.trees[number - 1], self.objective.criterion)

    def gains_by_feature(self, feature_count: int, most_trees: int) -> Floats:
        """The impurity that each feature removes in the first trees, as a quick guide to which lead."""
        asked = range(1, min(len(self.trees), most_trees) + 1)
        return sum((self.stats(number).gains_by_feature(feature_count) for number in asked), np.zeros(feature_count))

    def summands(self) -> Iterator[Summand]:
        return map(self._summand, range(len(self.trees)), self.trees)

    def summands_of(self, index: int) -> Iterator[Summand]:
        """The summands that add to one of the sums."""
        return (summand for summand in self.summands() if summand.tree.leaves.feeds(index))

    def summands_in(self, batch: range, jobs: int | None) -> list[Summand]:
        return list(map(self._summand, batch, self.trees.take(batch, jobs)))

    def _summand(self, index: int, tree: Tree) -> Summand:
        if self.class_weights and isinstance(tree.leaves, ClassLeaves):
            tree = replace(tree, leaves=tree.leaves.divided_by(np.array(self.class_weights)))
        if self.is_geometric:
            tree = replace(tree, leaves=tree.leaves.with_values(np.log(np.maximum(tree.leaves.output(0), 1e-300))))
        return Summand(self.scales[index], tree.hardened if self.hard_voting else tree)

    @cached_property
    def _bitset_trees(self) -> BitsetTrees | None:
        """The leading trees that are small enough. A blend's forest comes after them."""
        if not self.is_boosted or not self.trees:
            return None
        width = self.trees[0].leaves.width
        trees = list(takewhile(lambda tree: tree.leaf_count <= MOST_LEAVES and tree.leaves.width == width, self.trees))
        return BitsetTrees(trees, self.scales[: len(trees)]) if trees else None

    def raw_predict(self, features: Features, jobs: int | None = None) -> Floats:
        """The outputs before the link, as rows by sums."""
        features = FeatureMatrix.of(features)
        totals = np.tile(np.array(self.base, np.float64), (features.rows, 1))
        if small := None if features.terms.count else self._bitset_trees:
            small.add_to(totals, features.values, jobs)
        for batch in self.trees.batches(small.count if small else 0):
            add_summands(self.summands_in(batch, jobs), features, totals, jobs)
        totals /= self.divisor
        return totals

    def linked(self, raw: Floats) -> Floats:
        return LINKS[self.link].inverse(raw)

    def predict(self, features: Features, jobs: int | None = None) -> Floats:
        """Rows by classes of probabilities; for regression, one column of predictions."""
        return self.linked(self.raw_predict(features, jobs))

    def outcomes(self, data: Dataset, decision: Decision, jobs: int | None = None) -> Outcomes:
        return Outcomes.of(data, lambda rows: self.predict(data.features.take(rows), jobs), decision)

    def predict_in_slices(
        self, features: Features, jobs: int | None = None, most_outputs: int | None = None
    ) -> Iterator[tuple[slice, Floats]]:
        """Predict a run of rows at a time, so that rows times classes need not fit in memory."""
        features = FeatureMatrix.of(features)
        for rows in row_slices(features.rows, self.output_count, most_outputs):
            yield rows, self.predict(features.take(rows), jobs)


def add_summands(
    summands: Sequence[Summand],
    features: FeatureMatrix,
    totals: Floats,
    jobs: int | None,
    rows_of_summands: Sequence[Ints] | None = None,
) -> None:
    """Add every summand to `totals`, for all rows or for each summand's own ascending rows.

    Threads share out the rows and take the summands in order, so the sums do not depend on the number of threads.
    """

    def add(part: slice) -> None:
        rows = np.arange(part.start, part.stop, dtype=np.int32)
        bounds = np.array([part.start, part.stop], np.int32)
        has_missing = bool(np.isnan(values[:, part].min()))
        keyed_rows = KeyedRows(values, part.start, part.stop, is_masked, has_missing) if is_keyed else None
        for index, (scale, tree) in enumerate(summands):
            if rows_of_summands is not None:
                start, stop = rows_of_summands[index].searchsorted(bounds)
                rows = rows_of_summands[index][start:stop]
            if keyed_rows and suited[index]:
                tree.leaves.add_to(totals, rows, tree.find_keyed_leaves(keyed_rows), scale)
            else:
                tree.leaves.add_to(totals, rows, tree.find_leaves(features, rows, has_missing), scale)

    values = features.values
    may_key = rows_of_summands is None and not features.terms.count and len(values) <= MOST_COLUMNS
    suited = [may_key and tree.suits_keyed_walk(features.rows) for _, tree in summands]
    if is_keyed := len(values) <= _COLUMNS_A_TREE * sum(suited):
        trees = [tree for _, tree in compress(summands, suited)]
        threads = jobs if trees[0].leaf_count > LEAVES_FOR_THREADS else 1
        is_masked = np.max(list(map_in_order(lambda tree: tree.compact.is_masked, trees, threads)), axis=0)
    run_in_slices(add, values.shape[1], min(max(_STEPS_AT_A_TIME // len(summands), 256), _ROWS_AT_A_TIME), jobs)
