"""The settings by which one tree is grown, and the kernel's splitter for them."""

from dataclasses import dataclass, replace

from treecli.common.arrays import Ints
from treecli.kernel.common.dtypes import ALL_SHORTCUTS, TALLY_BITS, Shortcut
from treecli.kernel.criteria.base import Criterion
from treecli.kernel.criteria.squared_error import SquaredError
from treecli.kernel.tree.builder import MAX_SUBTREE_COLUMNS, TreeBuilder
from treecli.kernel.tree.splitter import Splitter
from treecli.learn.ranked import RankedDataset
from treecli.model.objectives import Objective

NO_LIMIT = 2**31 - 1


@dataclass(frozen=True, kw_only=True)
class TreeParams:
    """The fields that scikit-learn has mean what they do there."""

    objective: Objective
    splitter: str = "best"  # a forest makes `mixed` one or the other
    max_depth: int | None = None
    min_samples_split: int = 2
    min_samples_leaf: int = 1
    min_weight_fraction_leaf: float = 0.0
    min_impurity_decrease: float = 0.0
    max_leaf_nodes: int | None = None
    max_features: int | None = None
    ccp_alpha: float = 0.0
    monotonic_cst: tuple[int, ...] = ()  # for each feature, or for none
    term_share: float = 1.0  # of a text column's terms, how many to try at a node
    cardinality_penalty: bool = False  # a column of many categories or terms must gain more than noise would
    fair_ties: bool = False  # equal gains go to a column drawn at random, and not to the first
    shortcuts: Shortcut = ALL_SHORTCUTS

    @property
    def criterion(self) -> Criterion:
        return self.objective.criterion

    def searching_by(self, criterion: Criterion) -> "TreeParams":
        return replace(self, objective=replace(self.objective, criterion=criterion))

    @property
    def is_random(self) -> bool:
        """Whether it draws random numbers. If so, the tree depends on the order in which its nodes are split."""
        return self.fair_ties or self.splitter == "random" or self.max_features is not None

    def _suits_small_subtrees(self, columns: int) -> bool:
        """That shortcut allows every cut and lists those of all columns, so it pays only if most are used."""
        is_limited = self.min_samples_leaf > 1 or self.min_weight_fraction_leaf or self.min_impurity_decrease
        if is_limited or self.monotonic_cst or not isinstance(self.criterion, SquaredError) or self.splitter != "best":
            return False
        return columns <= min(4 * (self.max_features or columns), MAX_SUBTREE_COLUMNS)

    def splitter_for(self, data: RankedDataset, builder: TreeBuilder, columns: Ints, seed: int = 0) -> Splitter:
        shortcuts = self.shortcuts
        if not (data.is_plain and self._suits_small_subtrees(len(columns))):
            shortcuts &= ~Shortcut.SMALL_SUBTREE
        if not (len(data.classes) == 2 and builder.whole_weights and builder.weight < 1 << TALLY_BITS):
            shortcuts &= ~Shortcut.TALLIES
        limits = {  # the kernel's struct of that name
            "max_depth": min(self.max_depth or NO_LIMIT, NO_LIMIT),
            "max_features": self.max_features or len(columns),
            "max_classes": len(data.classes),
            "min_samples_split": min(max(self.min_samples_split, 2 * self.min_samples_leaf), NO_LIMIT),
            "min_samples_leaf": min(self.min_samples_leaf, NO_LIMIT),
            "min_weight_leaf": self.min_weight_fraction_leaf * builder.weight,
            "min_gain": self.min_impurity_decrease * builder.weight,
            "term_share": self.term_share,
            "cardinality_penalty": self.cardinality_penalty,
            "shuffles_columns": self.fair_ties or (self.max_features or NO_LIMIT) < len(columns),
            "random_thresholds": self.splitter == "random",
            "shortcuts": int(shortcuts),
            "whole_weights": builder.whole_weights,
        }
        return Splitter(data, columns, self.criterion, limits, self.monotonic_cst, seed, builder.size)
