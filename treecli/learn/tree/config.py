"""The options of a single tree."""

from dataclasses import dataclass, replace
from typing import Self

from treecli.common.messages import UsageError, spell
from treecli.common.option_checks import checked, one_of
from treecli.learn.config import FitContext, LearnerConfig
from treecli.learn.lookahead.learner import LookaheadLearner
from treecli.learn.options import FitOptions
from treecli.learn.out_of_core.tree import BlockTree
from treecli.learn.tree.learner import CartLearner
from treecli.learn.tree.params import TreeParams
from treecli.tasks import task_of

MAX_LOOKAHEAD_DEPTH = 5


@dataclass(frozen=True, kw_only=True)
class TreeConfig(LearnerConfig):
    name, uses_cluster = "tree", False

    prune: bool | None = None
    lookahead: bool = False
    splitter: str | None = checked(one_of(["best", "random", "mixed"]))

    def check(self, options: FitOptions) -> None:
        if self.splitter == "mixed":
            raise UsageError(f"{spell('splitter', 'mixed')} is for {spell('model', 'forest')}.")
        if self.lookahead and not 0 < (self.max_depth or 0) <= MAX_LOOKAHEAD_DEPTH:
            raise UsageError(
                f"{spell('lookahead')} needs a {spell('max_depth')} of up to {MAX_LOOKAHEAD_DEPTH}, such as 3."
            )
        if self.lookahead and self.splitter == "random":
            raise UsageError(f"{spell('lookahead')} and {spell('splitter', 'random')} cannot go together.")
        if self.prune and not options.cv:
            raise UsageError(f"{spell('prune')} chooses by cross-validation, so it cannot go with {spell('cv', 0)}.")

    def resolved(self, context: FitContext) -> Self:
        by_default = not self.size_limits and context.cv.fold_count > 0 and context.can_choose
        prune = bool(by_default if self.prune is None else self.prune and context.cv.most_folds(context.data))
        # A given alpha takes another size of the tree that pruning chose from, so it must grow the same one.
        is_pruned = prune or (self.ccp_alpha and context.can_choose)
        least = task_of(context.data).min_samples_pruned_leaf if is_pruned else 1
        return replace(
            self,
            prune=prune,
            lookahead=bool(self.lookahead),
            min_samples_split=self.min_samples_split or 2,
            min_samples_leaf=self.min_samples_leaf or least,
        )

    def needs_folds(self, context: FitContext, has_test: bool) -> bool:
        return bool(self.prune) or not has_test

    def learner(self, context: FitContext) -> CartLearner:
        params = TreeParams(
            objective=context.objective,
            splitter=self.splitter or "best",
            monotonic_cst=context.monotonic_cst,
            # One tree is grown whether its alpha is chosen or given. Any other with size limits is plain CART.
            cardinality_penalty=bool(self.prune or self.ccp_alpha),
            **self.size_limits,
        )
        kind = LookaheadLearner if self.lookahead else CartLearner
        return kind(params=params, prune=bool(self.prune), seed=context.cv.seed, **context.learner_fields)

    def block_learner(self, context: FitContext) -> BlockTree:
        return BlockTree(self.learner(context))
