"""What a learner's config must provide: its options with their checks, their defaults, and the learner itself.

A config holds what the user gave, with None for the rest. `resolved` fills in what follows from the table's size. An
option that is then still None sets no limit, or is left for the learner to choose on held-out rows.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

from treecli.common.messages import UsageError, spell
from treecli.common.option_checks import NOT_NEGATIVE, CheckedOptions, checked, whole_from
from treecli.data.dataset import Dataset
from treecli.learn.cluster import Cluster
from treecli.learn.learner import Learner
from treecli.learn.monitor import Monitor
from treecli.learn.options import FitOptions
from treecli.learn.out_of_core.learner import BlockLearner
from treecli.learn.validation.cross_validator import CrossValidator
from treecli.learn.validation.sampling import Sampling
from treecli.model.decision import Decision
from treecli.model.objectives import GINI, OBJECTIVES, Objective
from treecli.tasks import task_of

MAX_TREES = 100_000
_BYTES_A_ROW = 250
_LEAST_ROWS_TO_CHOOSE = 100  # with fewer, held-out loss is too noisy to choose a setting by


@dataclass(frozen=True, kw_only=True)
class FitContext:
    """All that a config needs besides its own options."""

    data: Dataset
    objective: Objective
    cv: CrossValidator
    monotonic_cst: tuple[int, ...]
    balance_classes: bool
    decision: Decision
    sampling: Sampling
    cluster: Cluster | None
    jobs: int | None
    monitor: Monitor

    @property
    def can_choose(self) -> bool:
        """Whether there are enough rows to hold some out and choose a setting by them."""
        return self.data.rows >= _LEAST_ROWS_TO_CHOOSE and bool(self.cv.most_folds(self.data))

    @property
    def learner_fields(self) -> dict[str, Any]:
        """The arguments that every `Learner` takes."""
        return {one.name: getattr(self, one.name) for one in fields(Learner)}


@dataclass(frozen=True, kw_only=True)
class LearnerConfig(CheckedOptions, ABC):
    """Its own fields are the limits on a tree's size, which every learner takes."""

    name: ClassVar[str]  # the value of the option `model`
    uses_cluster: ClassVar[bool] = True  # for a table that fits in memory
    needs_ranks: ClassVar[bool] = True

    max_depth: int | None = checked(whole_from(1))
    min_samples_split: int | None = checked(whole_from(2))
    min_samples_leaf: int | None = checked(whole_from(1))
    max_leaf_nodes: int | None = checked(whole_from(2))
    min_weight_fraction_leaf: float | None = checked(NOT_NEGATIVE)
    min_impurity_decrease: float | None = checked(NOT_NEGATIVE)
    ccp_alpha: float | None = checked(NOT_NEGATIVE)

    @abstractmethod
    def learner(self, context: FitContext) -> Learner:
        """The learner of a resolved config."""

    def block_learner(self, context: FitContext) -> BlockLearner:
        """The same, for a table that does not fit in memory. The context has a sample of it."""
        raise UsageError(f"{spell('model', self.name)} needs the whole table in memory.")

    @property
    def bytes_a_row(self) -> float:
        """What a fit in memory takes at its peak, besides the cells."""
        return _BYTES_A_ROW

    @classmethod
    def option_names(cls) -> list[str]:
        return [one.name for one in fields(cls)]

    def check(self, options: FitOptions) -> None:
        """Refuse what does not go with the other options."""

    def objective(self, data: Dataset, criterion: str | None) -> Objective:
        return task_of(data).objective(data, criterion)

    def resolved(self, context: FitContext) -> Self:
        return self

    def needs_folds(self, context: FitContext, has_test: bool) -> bool:
        """Whether the folds that were asked for will be used, so that it matters if the rows allow fewer."""
        return not has_test

    @property
    def settings(self) -> dict[str, Any]:
        """What the model records of it."""
        return dict(vars(self))

    @property
    def size_limits(self) -> dict[str, Any]:
        """Those that are set."""
        return {one.name: value for one in fields(LearnerConfig) if (value := getattr(self, one.name)) is not None}


@dataclass(frozen=True, kw_only=True)
class LossConfig(LearnerConfig, ABC):
    """For a learner that follows a loss's derivatives."""

    noun: ClassVar[str]  # as it starts a sentence
    needs_ranks = False  # it has bins of its own

    def check(self, options: FitOptions) -> None:
        if options.criterion == GINI.name:
            raise UsageError(
                f"{self.noun} of classes lowers the log loss, so it takes no {spell('criterion', 'gini')}."
            )

    def objective(self, data: Dataset, criterion: str | None) -> Objective:
        usual = super().objective(data, criterion)
        return OBJECTIVES["entropy"] if usual is GINI else usual


def check_tree_count(name: str, value: Any) -> int:
    if (count := int(whole_from(1)(name, value))) > MAX_TREES:
        raise UsageError(f"{spell(name)} {count:,} is over the limit of {MAX_TREES:,}.")
    return count


def check_max_features(name: str, given: object) -> str | int | float:
    if given in ("sqrt", "log2", "all"):
        return str(given)
    text = str(given).strip()
    try:
        if text.isdecimal() and int(text) >= 1:
            return int(text)
        if 0 < float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise UsageError(f"{spell(name)} takes sqrt, log2, all, a count from 1 up or a fraction up to 1.0, not {given!r}.")


def feature_count_of(max_features: str | int | float, features: int) -> int:
    if isinstance(max_features, str):
        count = {"sqrt": math.isqrt(features), "log2": features.bit_length() - 1, "all": features}[max_features]
    else:
        count = max_features if isinstance(max_features, int) else int(max_features * features + 1e-9)
    return min(max(count, 1), features)
