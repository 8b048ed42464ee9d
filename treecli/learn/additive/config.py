"""The options of an additive model."""

from dataclasses import dataclass

from treecli.common.messages import UsageError, spell
from treecli.common.option_checks import checked, whole_from
from treecli.learn.additive.learner import DEFAULT_PAIRS, AdditiveLearner
from treecli.learn.additive.merging import StepLimits
from treecli.learn.config import FitContext, LossConfig
from treecli.learn.options import FitOptions
from treecli.learn.out_of_core.additive import BlockAdditive

CLASS_COUNTS = 0, 2  # it has one sum
STEP_LIMITS = {"min_samples_leaf", "min_weight_fraction_leaf"}  # the limits on a tree that a step can keep too


@dataclass(frozen=True, kw_only=True)
class AdditiveConfig(LossConfig):
    name, noun, uses_cluster = "additive", "An additive model", False

    pairs: int | None = checked(whole_from(0))
    max_steps: int | None = checked(whole_from(2))

    def check(self, options: FitOptions) -> None:
        super().check(options)
        if name := next((name for name in self.size_limits if name not in STEP_LIMITS), None):
            raise UsageError(
                f"An additive model has steps, not trees, so it takes no {spell(name)}. "
                f"{spell('max_steps')} and {spell('min_samples_leaf')} make it shorter."
            )

    def learner(self, context: FitContext) -> AdditiveLearner:
        if (count := len(context.data.classes)) not in CLASS_COUNTS:
            raise UsageError(
                f"An additive model is for a number or two classes, but the target has {count:,}. "
                f"{spell('model', 'tree')} can be read too, and {spell('model', 'boost')} is accurate."
            )
        return AdditiveLearner(
            objective=context.objective.for_boosting(context.data),
            pairs=(0 if self.max_steps else DEFAULT_PAIRS) if self.pairs is None else self.pairs,
            limits=StepLimits(self.max_steps, self.min_samples_leaf, self.min_weight_fraction_leaf),
            monotonic_cst=context.monotonic_cst,
            **context.learner_fields,
        )

    def block_learner(self, context: FitContext) -> BlockAdditive:
        return BlockAdditive(self.learner(context), context.data)

    @property
    def bytes_a_row(self) -> float:
        return 2 * super().bytes_a_row  # each fit keeps its best scores and its pairs' cells
