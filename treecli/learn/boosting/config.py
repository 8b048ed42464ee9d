"""The options of a booster."""

from dataclasses import dataclass, replace
from typing import Self

from treecli.common.option_checks import FRACTION, NOT_NEGATIVE, checked
from treecli.learn.boosting.learner import BoostLearner
from treecli.learn.boosting.presets import FixedParams
from treecli.learn.config import FitContext, LossConfig, check_max_features, check_tree_count, feature_count_of
from treecli.learn.out_of_core.boosting import BlockBooster


@dataclass(frozen=True, kw_only=True)
class BoostConfig(LossConfig):
    name, noun = "boost", "A booster"

    learning_rate: float | None = checked(FRACTION)
    subsample: float | None = checked(FRACTION)
    l2: float | None = checked(NOT_NEGATIVE)
    n_trees: int | None = checked(check_tree_count)
    max_features: str | int | float | None = checked(check_max_features)

    def resolved(self, context: FitContext) -> Self:
        count = self.max_features and feature_count_of(self.max_features, context.data.dense_count)
        return replace(self, max_features=count)

    def learner(self, context: FitContext) -> BoostLearner:
        params = {name: value for name, value in vars(self).items() if value is not None}
        rounds, least_weight = params.pop("n_trees", None), params.pop("min_weight_fraction_leaf", 0.0)
        return BoostLearner(
            objective=context.objective.for_boosting(context.data),
            fixed=FixedParams(params | {"monotonic_cst": context.monotonic_cst}, rounds, least_weight, context.cv.seed),
            cluster=context.cluster,
            **context.learner_fields,
        )

    def block_learner(self, context: FitContext) -> BlockBooster:
        return BlockBooster(self.learner(context))
