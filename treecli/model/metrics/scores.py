"""The scores of each task, as the JSON has them. One that is undefined is None, as is one that an old file lacks."""

from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal

import numpy as np
from msgspec import Meta, Struct

from treecli.model.metrics.ranking import BANDS, Band


class RegressionScores(Struct, frozen=True):
    task: ClassVar[str] = "regression"
    rows: int
    rmse: float
    mae: float
    r2: float | None
    baseline: float  # the `metric` of always guessing training's mean, or for the MAE its median
    mape: float | None = None
    bias: float | None = None
    deviance: float | None = None  # Poisson's, for a model of counts
    metric: Literal["rmse", "mae"] = "rmse"

    @property
    def loss(self) -> float:
        return self.rmse

    @property
    def headline(self) -> float:
        return self.mae if self.metric == "mae" else self.rmse

    @property
    def headline_name(self) -> str:
        return self.metric.upper()

    @property
    def beats_baseline(self) -> bool:
        return self.headline < self.baseline * (1 - 1e-12)


class ClassificationScores(Struct, frozen=True):
    task: ClassVar[str] = "classification"
    rows: int
    accuracy: float
    balanced_accuracy: float
    macro_f1: float
    log_loss: float
    auc: float | None
    average_precision: float | None
    positive: str | None
    classes: list[str]  # the model's, and then any that it never saw
    confusion: Sequence[Sequence[int | float]]  # a row for each true class
    precision: list[float | None]
    recall: list[float | None]
    baseline: float  # the accuracy of always guessing training's commonest class
    threshold: float | None = None  # at which the answers were given
    brier: float | None = None
    lift: Annotated[list[Band], Meta(min_length=BANDS, max_length=BANDS)] | None = None

    def __post_init__(self) -> None:
        lengths = {len(self.precision), len(self.recall), len(self.confusion), *map(len, self.confusion)}
        if lengths != {len(self.classes)}:
            raise ValueError("a list does not fit the classes")
        if self.positive not in (None, *self.classes):
            raise ValueError("the positive class is none of them")

    @property
    def loss(self) -> float:
        return self.log_loss

    @property
    def headline(self) -> float:
        return self.accuracy

    @property
    def headline_name(self) -> str:
        return "accuracy"

    @property
    def beats_baseline(self) -> bool:
        """Whether it is more accurate than guessing, or ranks well though it never answers a rare class."""
        return self.accuracy > self.baseline + 1e-12 or self._ranks_better_than_chance

    @property
    def _ranks_better_than_chance(self) -> bool:
        """Whether the AUC is over two standard errors above that of a random order."""
        totals = [sum(counts) for counts in self.confusion]
        if self.auc is None or not sum(totals):
            return False
        share = totals[0] / sum(totals)
        return self.auc > 0.5 and (self.auc - 0.5) ** 2 * 12 * self.rows * share * (1 - share) > 4


class RateScores(Struct, frozen=True):
    """Every figure is for one unit of exposure."""

    task: ClassVar[str] = "rate"
    headline_name: ClassVar[str] = "deviance"
    rows: int
    deviance: float
    baseline: float  # the deviance of always guessing training's rate
    predicted: float  # the rate of all the rows
    actual: float
    lift: Annotated[list[Band], Meta(min_length=BANDS, max_length=BANDS)]

    @property
    def loss(self) -> float:
        return self.deviance

    @property
    def headline(self) -> float:
        return self.deviance

    @property
    def beats_baseline(self) -> bool:
        return self.deviance < self.baseline * (1 - 1e-12)


class RiskGroup(Struct, frozen=True):
    """About a fifth of the rows, and their chance of the event by some time."""

    rows: int
    events: int  # at any time
    predicted: float
    actual: float | None  # by Kaplan-Meier. None if none of them was watched so long


class SurvivalScores(Struct, frozen=True):
    task: ClassVar[str] = "survival"
    headline_name: ClassVar[str] = "concordance"
    rows: int
    events: int
    concordance: float | None
    within: float  # the time that the calibration is for
    calibration: Annotated[list[RiskGroup], Meta(min_length=1)]  # riskiest first
    baseline: float = 0.5

    @property
    def loss(self) -> float:
        return 1 - (self.baseline if self.concordance is None else self.concordance)

    @property
    def headline(self) -> float:
        return np.nan if self.concordance is None else self.concordance

    @property
    def beats_baseline(self) -> bool:
        """By over a standard error of a random order's concordance."""
        return self.loss < self.baseline and (self.baseline - self.loss) ** 2 * 12 * self.events > 1


Scores = RegressionScores | ClassificationScores | RateScores | SurvivalScores


def finite_or_none(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
