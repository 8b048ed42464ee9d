"""What a task must provide. The learners, analyses and views ask these, and need not know which task it is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar, Generic, NamedTuple, TypeVar

from treecli.common.arrays import Floats, Ints
from treecli.common.messages import counted, digits_for, percent, short_number
from treecli.data.dataset import Dataset
from treecli.data.schema import Column, Schema
from treecli.data.target import Target, check_numeric_target
from treecli.model.decision import Decision
from treecli.model.metrics.curves import Curves
from treecli.model.metrics.outcomes import Outcomes
from treecli.model.metrics.ranking import Band
from treecli.model.metrics.scores import Scores
from treecli.model.objectives import OBJECTIVES, Objective
from treecli.model.trained import Trained
from treecli.model.trees.node_stats import NodeStats

if TYPE_CHECKING:  # which a command that reads no table need not load
    from treecli.data.infer.features import ColumnReader
    from treecli.data.training import TrainingData

LIFT_MEANING = "Lift is the rate against that of all rows."

S = TypeVar("S", bound=Scores)


class Baseline(NamedTuple):
    """What could be guessed of the scored rows with no model."""

    guesses: float | Floats  # a number or a class's index: one for all rows, or one for each
    spans: Ints | None = None  # of time. R² is worked out within each, or a trend between them would count as skill


class RowLosses(NamedTuple):
    name: str
    values: Floats
    weights: Floats
    shown: Callable[[float], float] = float  # from a mean to the figure of that name, such as its square root

    @property
    def mean(self) -> float:
        return float((self.weights / self.weights.sum() * self.values).sum())


class ScoreTable(NamedTuple):
    """What was predicted against what happened, from the highest predictions down."""

    title: str
    header: list[str]
    rows: list[list[str]]
    bars: list[float]  # one for each row


def lift_table(title: str, bands: Sequence[Band] | None, rate: Callable[[float], str]) -> ScoreTable | None:
    if not bands or bands[0].lift is None:
        return None
    rows = [
        [str(number), rate(one.predicted), rate(one.actual), f"{one.lift:.1f}×", percent(one.captured)]
        for number, one in enumerate(bands, 1)
    ]
    return ScoreTable(title, ["tenth", "predicted", "actual", "lift", "captured"], rows, [one.actual for one in bands])


class TaskWording(ABC, Generic[S]):
    """A task's answers and scores in plain words, for the terminal and the page alike."""

    def subject(self, model: Trained) -> str:
        """What the model is of."""
        return model.schema.target.name

    @abstractmethod
    def leaf(self, model: Trained, stats: NodeStats, answer: float) -> str:
        """A node's answer, which is a number or a class's index."""

    @abstractmethod
    def figure(self, model: Trained, stats: NodeStats, value: float | None) -> str:
        """The figure by which segments are ranked."""

    def answer(self, model: Trained, value: float) -> str:
        """One row's predicted number."""
        return short_number(value, 6)

    def outlook(self, model: Trained, value: float) -> str | None:
        """What follows for rows with that prediction, if a reader could not tell."""
        return None

    def support(self, model: Trained, stats: NodeStats, node: int) -> list[str]:
        """What to tell of a node besides its number."""
        return [counted(int(stats.rows[node]), "row")]

    def notes(self, model: Trained) -> list[str]:
        """What a reader of its figures could not guess."""
        return []

    def segments_caption(self, model: Trained, source: str | None) -> str:
        """Where the figures of a table of segments come from, and what its columns mean."""
        return f"Counted on {source}." if source else "Counted on the training rows, which flatters small segments."

    def card_notes(self, model: Trained) -> list[str]:
        """What else a reader can work out from a scorecard's sum."""
        return []

    def figure_heading(self, model: Trained) -> str:
        """That figure in a word."""
        return model.ensemble.objective.average

    @abstractmethod
    def figure_name(self, model: Trained, positive: int | None) -> str:
        """What that figure is, such as `mean price`."""

    @abstractmethod
    def output(self, model: Trained) -> str:
        """What the model gives, such as `the predicted price`."""

    def moved(self, model: Trained, before: float, now: float, label: str | None) -> str:
        """A sentence on the mean answer, in training and on new rows. `label` is the class that it is about."""
        digits = min(digits_for(before, abs(now - before)) - 1, 5)
        change = f" ({now / before - 1:+.0%})" if before > 0 <= now and 0.005 < abs(now / before - 1) < 10 else ""
        was, has_become = (short_number(figure, digits) for figure in (before, now))
        return f"On average, {self.output(model)} was {was} in training, and is {has_become} now{change}."

    @abstractmethod
    def training_rows(self, model: Trained, stats: NodeStats, weighted: str) -> str:
        """The rest of a sentence that starts `The model learned from 100 rows`."""

    @abstractmethod
    def headline(self, figure: float) -> str:
        """A value of the scores' `headline`."""

    @abstractmethod
    def guess(self, model: Trained, scores: S, by_earlier_rows: bool) -> str:
        """What the baseline guesses, such as `the mean`."""

    @abstractmethod
    def side_figures(self, scores: S) -> str:
        """The scores that follow the headline in a summary, each after a comma."""

    @abstractmethod
    def all_figures(self, model: Trained, scores: S, headline: str) -> dict[str, str]:
        """Every score by its name, in the order to show them."""

    def key_figures(self, scores: S) -> dict[str, str]:
        """The few scores for a table with a line for each model or group, by heading."""
        return {scores.headline_name: self.headline(scores.headline)}

    def group_figures(self, scores: S) -> dict[str, str]:
        """Those, and any that show how one group of rows differs from another."""
        return self.key_figures(scores)

    def group_notes(self, model: Trained) -> list[str]:
        """What a reader of those could not guess."""
        return []

    def table(self, model: Trained, scores: S) -> ScoreTable | None:
        return None

    @abstractmethod
    def quality(self, model: Trained, scores: S, where: str, baseline: str) -> Iterator[str]:
        """Sentences on how well a model does that beats its baseline. The first starts with `where`."""


class Task(ABC, Generic[S]):
    name: ClassVar[str]
    objectives: ClassVar[Sequence[str]]  # keys of OBJECTIVES. The first is the default
    min_samples_pruned_leaf: ClassVar[int] = 1  # the default for a tree that sizes itself
    forest_leaf_sizes: ClassVar[Sequence[int]] = (1, 3, 10)  # that tuning tries. An untuned forest has the middle one
    features_per_split_feature: ClassVar[int]  # an untuned forest tries one in so many at a split
    leak_loss: ClassVar[float] = 0.01  # a column leaks if alone it leaves under this share of the baseline's loss
    has_intervals: ClassVar[bool] = False
    averages_logs: ClassVar[bool] = False  # a mean of its predictions is a geometric one
    wording: TaskWording[S]

    @property
    def family(self) -> str:
        """What users know it as, in the option `task` and in JSON."""
        return self.name

    def objective(self, data: Dataset, criterion: str | None = None) -> Objective:
        return OBJECTIVES[criterion or self.objectives[0]]

    def as_plain(self, data: Dataset) -> Dataset:
        """The rows with a class or a number as their target, whose squared loss a quick probe can go by."""
        return data

    def revealing(self, data: Dataset) -> Iterator[Dataset]:
        """The rows with each plain target that a column could give away."""
        yield data

    @abstractmethod
    def read_target(self, reader: "ColumnReader") -> Target: ...

    def as_target(self, reader: "ColumnReader", column: Column, values: Floats) -> Target:
        """A column of numbers as this task's target."""
        check_numeric_target(reader.table, column.name, values)
        return Target(self.name, column, values)

    def check_target(self, table: "TrainingData", criterion_given: bool) -> None:
        """Refuse values that are probably mistakes and would shape the model."""

    def other_reading(self, schema: Schema, data: Dataset) -> str | None:
        """The name of another task that an inferred target might equally be."""
        return None

    @abstractmethod
    def strata(self, data: Dataset) -> Floats | Ints:
        """A small whole number for each row. Every fold gets its share of each."""

    @abstractmethod
    def guess(self, mean_output: Sequence[float]) -> float:
        """The baseline's answer, given the training rows' mean output."""

    @abstractmethod
    def score(self, model: Trained, data: Dataset, outcomes: Outcomes, baseline: Baseline) -> S: ...

    def curves(self, data: Dataset, outcomes: Outcomes, decision: Decision) -> Curves:
        return Curves()

    def row_losses(self, data: Dataset, outcomes: Outcomes, objective: Objective) -> RowLosses:
        """The losses by which two models are compared."""
        losses = objective.for_choosing(data.targets, outcomes.outputs)
        return RowLosses(objective.score_name, losses, data.scaled_weights, objective.shown)

    @abstractmethod
    def permutation_loss(self, data: Dataset, outcomes: Outcomes) -> tuple[str, float]:
        """The name and value of the loss whose rise is a shuffled column's importance."""
