"""How one tree is to be grown."""

from dataclasses import dataclass

from treecli.arrays import Ints
from treecli.kernel.builder import MOST_TWIG_COLUMNS, TreeBuilder
from treecli.kernel.criteria.base import Criterion
from treecli.kernel.splitter import Splitter
from treecli.learn.ranked import RankedDataset

NO_LIMIT = 2**31 - 1


@dataclass(frozen=True, kw_only=True)
class TreeParams:
    """These mean what they do in scikit-learn, but for the last two."""

    criterion: Criterion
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
    cardinality_penalty: bool = False  # a column of many categories must gain more than noise would
    fair_ties: bool = False  # equal gains go to a column drawn at random, and not to the first

    @property
    def is_random(self) -> bool:
        """If so, the tree depends on the order in which its nodes are split."""
        return self.fair_ties or self.splitter == "random" or self.max_features is not None

    def _suits_twigs(self, columns: int) -> bool:
        """Every cut must be tried and allowed. A twig lists those of all columns, so enough of them must be used."""
        is_limited = self.min_samples_leaf > 1 or self.min_weight_fraction_leaf or self.min_impurity_decrease
        if is_limited or self.monotonic_cst or (self.criterion.name, self.splitter) != ("squared_error", "best"):
            return False
        return columns <= min(4 * (self.max_features or columns), MOST_TWIG_COLUMNS)

    def splitter_for(self, data: RankedDataset, builder: TreeBuilder, columns: Ints, seed: int = 0) -> Splitter:
        limits = {  # the kernel's struct of that name
            "max_depth": min(self.max_depth or NO_LIMIT, NO_LIMIT),
            "max_features": self.max_features or len(columns),
            "max_classes": len(data.classes),
            "min_samples_split": min(max(self.min_samples_split, 2 * self.min_samples_leaf), NO_LIMIT),
            "min_samples_leaf": min(self.min_samples_leaf, NO_LIMIT),
            "min_weight_leaf": self.min_weight_fraction_leaf * builder.weight,
            "min_gain": self.min_impurity_decrease * builder.weight,
            "cardinality_penalty": self.cardinality_penalty,
            "shuffles_columns": self.fair_ties or (self.max_features or NO_LIMIT) < len(columns),
            "random_thresholds": self.splitter == "random",
            "grows_twigs": data.is_plain and self._suits_twigs(len(columns)),
            "whole_weights": builder.whole_weights,
        }
        features, directions = data.ranked_features, self.monotonic_cst
        return Splitter(features, columns, self.criterion, limits, directions, seed, builder.size)
