"""The options of a random forest."""

from dataclasses import dataclass, replace
from typing import Any, Self

from treecli.common.messages import UsageError, spell
from treecli.common.option_checks import checked, one_of
from treecli.learn.config import FitContext, LearnerConfig, check_max_features, check_tree_count, feature_count_of
from treecli.learn.forest.learner import ForestLearner
from treecli.learn.forest.tuning import Grid
from treecli.learn.out_of_core.forest import BlockForest
from treecli.learn.tree.params import TreeParams
from treecli.model.settings import DEFAULT_TREES
from treecli.tasks import task_of

_TERM_SHARE = 0.3  # fewer suit a text of many weak words a little better, but one of a few strong words far worse
_BYTES_A_TREE, _SMALL_DEPTH = 8, 12  # for each row, as it is held and saved


@dataclass(frozen=True, kw_only=True)
class ForestConfig(LearnerConfig):
    name = "forest"

    feature_sampling: str | None = checked(one_of(["split", "tree"]))
    voting: str | None = checked(one_of(["soft", "hard"]))
    n_trees: int | None = checked(check_tree_count)
    max_features: str | int | float | None = checked(check_max_features)
    splitter: str | None = checked(one_of(["best", "random", "mixed"]))

    def resolved(self, context: FitContext) -> Self:
        """On a large enough table, whichever of the last three is not given is left to be tuned."""
        if self.voting == "hard" and not context.data.classes:
            raise UsageError(
                f"{spell('voting', 'hard')} counts votes for classes, but the target is a number. See {spell('task')}."
            )
        tunes = context.can_choose and self.feature_sampling != "tree"
        max_features = self.max_features or (None if tunes else "sqrt")
        return replace(
            self,
            min_samples_split=self.min_samples_split or 2,
            n_trees=self.n_trees or DEFAULT_TREES,
            feature_sampling=self.feature_sampling or "split",
            voting=self.voting or "soft",
            max_features=max_features and feature_count_of(max_features, context.data.dense_count),
            min_samples_leaf=self.min_samples_leaf or (None if tunes else 1),
            splitter=self.splitter or (None if tunes and not (self.max_features or self.min_samples_leaf) else "best"),
        )

    def needs_folds(self, context: FitContext, has_test: bool) -> bool:
        return not (has_test or context.cv.trusts_out_of_bag(context.data))

    @property
    def settings(self) -> dict[str, Any]:
        return super().settings | {"prune": False}

    def learner(self, context: FitContext) -> ForestLearner:
        params = TreeParams(
            objective=context.objective.for_forests(),
            splitter=self.splitter or "mixed",
            max_features=int(self.max_features) if self.max_features else None,
            monotonic_cst=context.monotonic_cst,
            cardinality_penalty=True,
            fair_ties=True,
            term_share=_TERM_SHARE,
            **self.size_limits,
        )
        leaf_sizes = task_of(context.data).forest_leaf_sizes
        return ForestLearner(
            params=params,
            n_trees=self.n_trees or DEFAULT_TREES,
            seed=[context.cv.seed],
            grid=Grid.of(
                context.data.dense_count, leaf_sizes, params.max_features, self.min_samples_leaf, self.splitter
            ),
            columns_per_tree=self.feature_sampling == "tree",
            hard_voting=self.voting == "hard",
            sampling=context.sampling,
            cluster=context.cluster,
            **context.learner_fields,
        )

    def block_learner(self, context: FitContext) -> BlockForest:
        return BlockForest(self.learner(context), sizes_leaves=self.min_samples_leaf is None)

    @property
    def bytes_a_row(self) -> float:
        """Its trees grow with the rows, unless their size is limited."""
        is_small = self.max_leaf_nodes or (self.max_depth or _SMALL_DEPTH + 1) <= _SMALL_DEPTH
        a_tree = 0 if is_small else _BYTES_A_TREE / (self.min_samples_leaf or 1)
        return super().bytes_a_row + (self.n_trees or DEFAULT_TREES) * a_tree
