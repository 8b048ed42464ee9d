"""The options of `best`, which are only the size limits. Each learner that it tries is given them."""

import math
from dataclasses import dataclass, replace
from statistics import median_low
from typing import Any

from treecli.learn.additive.config import CLASS_COUNTS, STEP_LIMITS, AdditiveConfig
from treecli.learn.best.learner import BestLearner
from treecli.learn.boosting.config import BoostConfig
from treecli.learn.config import FitContext, LearnerConfig
from treecli.learn.forest.config import ForestConfig
from treecli.learn.out_of_core.best import BlockBest
from treecli.learn.out_of_core.boosting import BlockBooster
from treecli.learn.out_of_core.forest import BlockForest
from treecli.learn.out_of_core.tree import BlockTree
from treecli.learn.tree.config import TreeConfig
from treecli.model.settings import DEFAULT_FOLDS
from treecli.tasks import task_of


@dataclass(frozen=True, kw_only=True)
class BestConfig(LearnerConfig):
    name = "best"

    def learner(self, context: FitContext) -> BestLearner:
        with_folds = replace(context, cv=replace(context.cv, fold_count=DEFAULT_FOLDS))
        features, task = context.data.dense_count, task_of(context.data)
        untuned: dict[str, Any] = {  # to tune the forest would cost more than to try it
            "max_features": max(math.isqrt(features), features // task.features_per_split_feature),
            "min_samples_leaf": median_low(task.forest_leaf_sizes) if context.can_choose else 1,
        }
        suits_additive = len(context.data.classes) in CLASS_COUNTS and self.size_limits.keys() <= STEP_LIMITS
        return BestLearner(
            tree=TreeConfig(**self.size_limits).resolved(with_folds).learner(with_folds),
            forest=ForestConfig(**untuned | self.size_limits).resolved(with_folds).learner(with_folds),
            boost=BoostConfig(**self.size_limits).learner(context),
            additive=AdditiveConfig(**self.size_limits).learner(context) if suits_additive else None,
            decision=context.decision,
            **context.learner_fields,
        )

    def block_learner(self, context: FitContext) -> BlockBest:
        """With no additive model, whose bins are not the others', and no blend."""
        own = self.learner(context)
        forest = BlockForest(own.forest, sizes_leaves=self.min_samples_leaf is None)
        return BlockBest(
            {"tree": BlockTree(own.tree), "forest": forest, "boost": BlockBooster(own.boost)}, own.boost.objective
        )

    @property
    def bytes_a_row(self) -> float:
        return 3 * super().bytes_a_row  # it keeps each candidate's outputs, and a small forest
