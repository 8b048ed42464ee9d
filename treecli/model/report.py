"""What training found. It is for people to read: no answer of the model depends on how it was trained."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar

from msgspec import Struct

from treecli.model.ensemble import ModelKind
from treecli.model.fingerprints import Fingerprints
from treecli.model.metrics.curves import Curves
from treecli.model.metrics.scores import Scores
from treecli.model.profile import Profile
from treecli.model.settings import Settings

ScoredRows = Literal["train", "cv", "oob", "test", "shuffled"]
ScoresOfTask = TypeVar("ScoresOfTask", bound=Scores, covariant=True)


class PruningStep(Struct, frozen=True):
    """One size of tree that was tried."""

    leaves: int
    alpha: float
    loss: float
    standard_error: float
    chosen: bool


class CandidateScore(Struct, frozen=True, omit_defaults=True):
    """One kind of model that was tried, and how it did on the held-out rows."""

    model: ModelKind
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


class DetectedScheme(Struct, frozen=True):
    """What flattered a score on shuffled rows, and so was held out by, though no option asked for it."""

    by: Literal["group", "duplicates", "time"]
    column: str | None
    folds: int


class Scheme(Struct, frozen=True):
    """How the scored rows were held out."""

    by: Literal["random", "group", "duplicates", "time", "file"]
    column: str | None = None
    found: bool = False


class OutOfCore(Struct, frozen=True):
    """The table did not fit in memory, so it was learned from as bins on disk."""

    rows_a_tree: int | None = None  # about; if each tree had only a sample


class ModelWarning(Struct, frozen=True):
    """A warning about the result. A stored one names no option, since each front end spells those its own way."""

    kind: str
    column: str | None
    text: str


@dataclass(frozen=True)
class Report(Generic[ScoresOfTask]):
    rows: int
    options: Settings  # as resolved
    left_out: Mapping[str, str]  # column: reason
    baseline: Sequence[float]  # the training rows' class shares, or their mean
    scores: Mapping[ScoredRows, ScoresOfTask] = field(default_factory=dict)
    pruning: Sequence[PruningStep] = ()  # smallest tree first
    curves: Curves = field(default_factory=Curves)  # of the held-out rows
    candidates: Sequence[CandidateScore] = ()
    lookahead: Lookahead | None = None
    median: float | None = None  # of the training rows, if the model is judged by absolute error
    found: DetectedScheme | None = None
    warnings: Sequence[ModelWarning] = ()  # those that the scores do not show
    importances: Sequence[float] | None = None  # by feature, from held-out rows
    fingerprints: Fingerprints | None = None
    profile: Profile | None = None
    out_of_core: OutOfCore | None = None

    @property
    def held_out(self) -> tuple[ScoredRows, ScoresOfTask] | None:
        return next(((name, one) for name, one in self.scores.items() if name not in ("train", "shuffled")), None)

    @property
    def scheme(self) -> Scheme | None:
        """How the scored rows were held out. None if only the training rows were scored."""
        options = self.options
        if not self.held_out:
            return None
        if self.found:
            return Scheme(self.found.by, self.found.column, found=True)
        if "test" in self.scores and not options.test_size:
            return Scheme("file")
        if options.time is not None:
            return Scheme("time", options.time)
        if options.group is not None:
            return Scheme("group", options.group)
        return Scheme("duplicates" if options.group_duplicates else "random")

    @property
    def group(self) -> str | None:
        """The column whose rows were held out together, whether given or found."""
        return self.found.column if self.found and self.found.by == "group" else self.options.group

    @property
    def time(self) -> str | None:
        """The column by which rows were put in order, whether given or found."""
        return self.found.column if self.found and self.found.by == "time" else self.options.time
