"""What training found. It is for people to read: no answer of the model depends on how it was trained."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar

from msgspec import Struct

from treecli.model.curves import Curves
from treecli.model.ensemble import Kind
from treecli.model.scores import Scores
from treecli.model.settings import Settings

ScoredRows = Literal["train", "cv", "oob", "test"]
ScoresOfTask = TypeVar("ScoresOfTask", bound=Scores, covariant=True)


class PruningStep(Struct, frozen=True):
    """One size of tree that was tried."""

    leaves: int
    alpha: float
    loss: float
    standard_error: float
    chosen: bool


class Candidate(Struct, frozen=True, omit_defaults=True):
    """One kind of model that was tried, and how it did on the held-out rows."""

    model: Kind
    loss: float
    kept: bool
    accuracy: float | None = None


class Lookahead(Struct, frozen=True):
    """What the search gained over the tree that the same options give without it."""

    optimal: bool
    impurity: float  # of the leaves, on the training rows
    greedy_impurity: float
    greedy_score: float | None = None  # its accuracy or RMSE on the same held-out rows
    greedy_auc: float | None = None


@dataclass(frozen=True)
class Report(Generic[ScoresOfTask]):
    rows: int
    options: Settings  # as resolved
    left_out: Mapping[str, str]  # column: reason
    baseline: Sequence[float]  # the training rows' class shares, or their mean
    scores: Mapping[ScoredRows, ScoresOfTask] = field(default_factory=dict)
    pruning: Sequence[PruningStep] = ()  # smallest tree first
    curves: Curves = field(default_factory=Curves)  # of the held-out rows
    candidates: Sequence[Candidate] = ()
    lookahead: Lookahead | None = None

    @property
    def held_out(self) -> tuple[ScoredRows, ScoresOfTask] | None:
        return next(((method, scores) for method, scores in self.scores.items() if method != "train"), None)
