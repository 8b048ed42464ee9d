"""The interface that every learner has: a dataset goes in, and an ensemble comes out with what was found on the way."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from treecli.common.arrays import Floats, Mask
from treecli.data.dataset import Dataset
from treecli.learn.monitor import Monitor
from treecli.learn.ranked import RankedDataset, rank
from treecli.learn.validation.cross_validator import CrossValidator
from treecli.learn.validation.nested_split import HeldOut
from treecli.model.ensemble import Ensemble
from treecli.model.report import CandidateScore, PruningStep
from treecli.model.survival import Survival

Refit = Callable[[Mask], Ensemble]  # on some of the same rows, with every setting as it was chosen


@dataclass(frozen=True)
class FitResult:
    ensemble: Ensemble
    held_out: HeldOut | None = None
    pruning: Sequence[PruningStep] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)  # those that the options left open
    chose_settings: bool = False  # by held-out loss
    candidates: Sequence[CandidateScore] = ()
    optimal: bool = False  # it was proved that no tree within the limits has less training impurity
    refit: Refit | None = None
    out_of_bag: Callable[[int], Mask] | None = None  # the rows that a tree did not train on, if they suit a score
    survival: Survival | None = None
    hazards: Floats | None = None  # of the rows, as that baseline was worked out with


@dataclass(frozen=True, kw_only=True)
class Learner(ABC):
    cv: CrossValidator = field(default_factory=CrossValidator)
    balance_classes: bool = False
    jobs: int | None = 1
    monitor: Monitor = field(default_factory=Monitor)

    @abstractmethod
    def learn(self, data: Dataset, validate: bool) -> FitResult:
        """Train on rows that all have some weight. With `validate`, give held-out outputs by the cheapest means."""

    def fit(self, data: Dataset) -> Ensemble:
        return self.learn(data.without_absent(), validate=False).ensemble

    def sure_features(self, data: Dataset) -> list[int]:
        """Some features that the ensemble is sure to use, if any can be found far sooner than by learning it."""
        return []

    @property
    def rival(self) -> "Learner | None":
        """A plainer learner that this one sets out to beat. It is fitted too, for the summary to compare."""
        return None

    def weighted(self, data: Dataset) -> Dataset:
        """The rows with any class weights applied."""
        return data.balanced() if self.balance_classes else data

    def unweighted(self, ensemble: Ensemble, data: Dataset) -> Ensemble:
        """Undo the class weights in a mean of trees, so that it gives true probabilities."""
        if not self.balance_classes or ensemble.hard_voting:
            return ensemble
        return replace(ensemble, class_weights=tuple(data.class_weights().tolist()))

    def prepared(self, data: Dataset) -> RankedDataset:
        """The rows as its trees are to see them: weighted and ranked."""
        return rank(self.weighted(data), self.jobs)
