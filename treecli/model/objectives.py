"""What training minimises: a tree's criterion, together with the loss and link that match it.

A tree searches by the criterion, a booster follows the loss's derivatives, and every learner chooses its settings by
that loss on held-out rows. The inner loops are in kernel/criteria/ and kernel/boosting/losses.py.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from treecli.common.arrays import Floats, Ints
from treecli.common.messages import TreecliError, exact_number, spell
from treecli.data.dataset import Dataset
from treecli.kernel.boosting import losses
from treecli.kernel.common.median import median
from treecli.kernel.criteria.absolute_error import AbsoluteError
from treecli.kernel.criteria.base import Criterion
from treecli.kernel.criteria.entropy import Entropy
from treecli.kernel.criteria.gini import Gini
from treecli.kernel.criteria.poisson import Poisson, PoissonRate, PoissonScore
from treecli.kernel.criteria.squared_error import SquaredError
from treecli.kernel.tree.shape import shrink_rates
from treecli.model.links import LINKS, Link
from treecli.model.metrics.losses import brier_losses, poisson_deviances, true_class_shares

_LEAST_SHARE = 1e-15


@dataclass(frozen=True)
class Objective(ABC):
    criterion: Criterion
    loss_name: ClassVar[str]  # what users call `for_choosing`
    score_name: ClassVar[str]  # and what they call `shown`
    average: ClassVar[str] = "mean"  # that a leaf holds
    link: ClassVar[Link] = "identity"  # of a booster
    forest_link: ClassVar[Link] = "identity"
    shrinks: ClassVar[bool] = False  # a tree's node answers by `estimates`, and not with its own rows' value
    impurity_share: ClassVar[float] = 1.0  # of a leaf's mean `of_outputs`, if it holds a number
    max_step: ClassVar[float] = np.inf  # the most that one boosted tree may add to a raw score

    @property
    def name(self) -> str:
        return str(self.criterion.name)

    @property
    def predicts_median(self) -> bool:
        return self.average == "median"

    @abstractmethod
    def derivatives(self) -> losses.Loss: ...

    @abstractmethod
    def start(self, data: Dataset) -> list[float]:
        """The constant raw scores with the least loss."""

    @abstractmethod
    def of_outputs(self, targets: Floats, outputs: Floats) -> Floats:
        """Each row's loss, from its prediction or probabilities."""

    def of_scores(self, targets: Floats, scores: Floats) -> Floats:
        """Each row's loss, from a booster's raw scores."""
        return self.of_outputs(targets, LINKS[self.link].inverse(scores))

    def for_choosing(self, targets: Floats, outputs: Floats) -> Floats:
        """Each row's loss, as used to compare sizes, settings and kinds of model."""
        return self.of_outputs(targets, outputs)

    def shown(self, mean: float) -> float:
        """A mean of `for_choosing`, in the target's own units."""
        return mean

    def check(self, data: Dataset) -> None:  # noqa: B027 (most take any target)
        """Refuse targets for which the loss is undefined."""

    def for_boosting(self, data: Dataset) -> "Objective":
        """The form of this objective that needs the fewest trees a round on these rows."""
        return self

    def for_forests(self) -> "Objective":
        return self

    def estimates(self, parents: Ints, values: Floats, weights: Floats) -> Floats:
        """What each node of a tree should answer, given its own rows' value and weight."""
        return values

    def usual_hessian(self, data: Dataset) -> float:
        """The scale of one row's hessian, so that regularisation can be set whatever the table's units."""
        return float(data.weights.sum() / np.count_nonzero(data.weights))


class SquaredErrorObjective(Objective):
    loss_name, score_name = "squared error", "RMSE"

    def derivatives(self) -> losses.Loss:
        return losses.SquaredErrorLoss()

    def start(self, data: Dataset) -> list[float]:
        return data.mean_output()

    def of_outputs(self, targets: Floats, outputs: Floats) -> Floats:
        return np.square(outputs[:, 0] - targets)

    def shown(self, mean: float) -> float:
        return float(mean**0.5)


class AbsoluteErrorObjective(Objective):
    loss_name, score_name, average = "absolute error", "MAE", "median"

    def derivatives(self) -> losses.Loss:
        return losses.AbsoluteErrorLoss(takes_medians=True)

    def start(self, data: Dataset) -> list[float]:
        return [median(data.targets[data.weights > 0], data.weights[data.weights > 0])]

    def of_outputs(self, targets: Floats, outputs: Floats) -> Floats:
        return np.abs(outputs[:, 0] - targets)


class PoissonObjective(Objective):
    loss_name, score_name, link = "deviance", "deviance", "log"
    impurity_share = 0.5
    max_step = 4.0  # a Newton step for a rare, large count overshoots without bound

    def derivatives(self) -> losses.Loss:
        return losses.PoissonLoss()

    def check(self, data: Dataset) -> None:
        if (least := float(data.targets.min())) < 0:
            raise TreecliError(
                f"{spell('criterion', self.name)} is for counts, but the target goes below zero, "
                f"to {exact_number(least)}."
            )

    def start(self, data: Dataset) -> list[float]:
        return [float(np.log(self._mean(data)))]

    def of_outputs(self, targets: Floats, outputs: Floats) -> Floats:
        return poisson_deviances(targets, outputs[:, 0])

    def usual_hessian(self, data: Dataset) -> float:
        return super().usual_hessian(data) * self._mean(data)

    def _mean(self, data: Dataset) -> float:
        return max(data.mean_output()[0], 1e-100)


@dataclass(frozen=True)
class RateObjective(PoissonObjective):
    """Poisson's, where the weights are exposures. A node with no events gets a low rate, and never 0.

    Its rate is the mean of a gamma posterior, whose prior is one event at its parent's rate. A single tree's other
    nodes keep their own rates, which a reader can check. A forest's leaves are too small for that.
    """

    shrinks = True
    forest_prior: ClassVar[float] = 4  # events
    usual: float  # the rate of all rows
    prior: float  # the size of a usual event
    events: int  # rows that have any
    only_zeros: bool = True

    @classmethod
    def of(cls, data: Dataset) -> "RateObjective":
        amounts = (data.targets * data.weights)[data.targets > 0]
        usual, prior = (data.mean_output()[0], float(amounts.mean())) if len(amounts) else (1.0, 1.0)
        return cls(PoissonRate("poisson"), usual, prior, len(amounts))

    def check(self, data: Dataset) -> None:
        if not self.events:
            raise TreecliError(f"{spell('test_size')} leaves no row with an event to train on. Give a smaller share.")

    def for_forests(self) -> Objective:
        """A stronger prior, as far as there are events to outweigh it."""
        return replace(self, only_zeros=False, prior=self.prior * min(max(self.events**0.5 / 2, 1), self.forest_prior))

    def estimates(self, parents: Ints, values: Floats, weights: Floats) -> Floats:
        rates: Floats = shrink_rates(parents, values, weights, self.usual, self.prior, self.only_zeros)
        return rates


@dataclass(frozen=True)
class HazardObjective(RateObjective):
    """A forest's mean is geometric, so that it can be raised to a power, and blended with boosters."""

    forest_link, forest_prior = "log", 16  # calibration undoes what so strong a prior does to the scale
    only_zeros: bool = False

    def for_forests(self) -> Objective:
        return replace(super().for_forests(), criterion=PoissonScore("poisson"))


class SoftmaxObjective(Objective):
    loss_name = score_name = "Brier loss"
    link: ClassVar[Link] = "softmax"
    max_step = 4.0  # a class that is thought impossible has no curvature, so its Newton step has no bound

    def derivatives(self) -> losses.Loss:
        return losses.SoftmaxLoss()

    def start(self, data: Dataset) -> list[float]:
        logs = np.log(np.maximum(data.mean_output(), _LEAST_SHARE))
        return list(map(float, logs - logs.mean()))

    def of_outputs(self, targets: Floats, outputs: Floats) -> Floats:
        return -np.log(np.maximum(outputs[np.arange(len(targets)), targets.astype(np.intp)], _LEAST_SHARE))

    def for_choosing(self, targets: Floats, outputs: Floats) -> Floats:
        """Not the log loss, which one wrong pure leaf of a tree would make infinite."""
        return brier_losses(true_class_shares(targets, outputs), outputs)

    def for_boosting(self, data: Dataset) -> Objective:
        return LogisticObjective(self.criterion) if len(data.classes) == 2 else self


class LogisticObjective(SoftmaxObjective):
    link = "logistic"

    def derivatives(self) -> losses.Loss:
        return losses.LogisticLoss()

    def start(self, data: Dataset) -> list[float]:
        first, second = super().start(data)
        return [second - first]


GINI, SQUARED_ERROR = SoftmaxObjective(Gini("gini")), SquaredErrorObjective(SquaredError("squared_error"))
OBJECTIVES = {
    objective.name: objective
    for objective in (
        GINI,
        SoftmaxObjective(Entropy("entropy")),
        SQUARED_ERROR,
        PoissonObjective(Poisson("poisson")),
        AbsoluteErrorObjective(AbsoluteError("absolute_error")),
    )
}
