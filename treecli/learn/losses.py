"""What a booster minimises, and what held-out rows are judged by. The kernel has the derivatives, by these names."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from treecli.arrays import Floats
from treecli.data.dataset import Dataset
from treecli.errors import TreecliError
from treecli.kernel.boosting import losses as kernel
from treecli.kernel.median import median
from treecli.model.links import LINKS, Link
from treecli.model.outcomes import brier_losses, poisson_deviances
from treecli.options import spell
from treecli.words import exact_number

_LEAST_SHARE = 1e-15


class Loss(ABC):
    name: ClassVar[str]
    link: ClassVar[Link] = "identity"
    max_step: ClassVar[float] = np.inf

    @abstractmethod
    def derivatives(self) -> kernel.Loss: ...

    @abstractmethod
    def start(self, data: Dataset) -> list[float]:
        """The constant raw scores with the least loss."""

    @abstractmethod
    def of_outputs(self, targets: Floats, outputs: Floats) -> Floats:
        """For each row, from its prediction or probabilities."""

    def of_scores(self, targets: Floats, scores: Floats) -> Floats:
        return self.of_outputs(targets, LINKS[self.link].inverse(scores))

    def for_choosing(self, targets: Floats, outputs: Floats) -> Floats:
        """By which sizes, settings and kinds of model are compared."""
        return self.of_outputs(targets, outputs)

    def shown(self, mean: float) -> float:
        """In the target's own units."""
        return mean

    def check(self, data: Dataset) -> None:  # noqa: B027 (most losses take any target)
        pass

    def usual_hessian(self, data: Dataset) -> float:
        """A row's, as far as it depends on the table's units."""
        return float(data.weights.sum() / np.count_nonzero(data.weights))


class SquaredError(Loss):
    name = "squared_error"

    def derivatives(self) -> kernel.Loss:
        return kernel.SquaredError()

    def start(self, data: Dataset) -> list[float]:
        return data.mean_output()

    def of_outputs(self, targets: Floats, outputs: Floats) -> Floats:
        return np.square(outputs[:, 0] - targets)

    def shown(self, mean: float) -> float:
        return float(mean**0.5)


class AbsoluteError(Loss):
    name = "absolute_error"

    def derivatives(self) -> kernel.Loss:
        return kernel.AbsoluteError(takes_medians=True)

    def start(self, data: Dataset) -> list[float]:
        return [median(data.targets[data.weights > 0], data.weights[data.weights > 0])]

    def of_outputs(self, targets: Floats, outputs: Floats) -> Floats:
        return np.abs(outputs[:, 0] - targets)


class Poisson(Loss):
    name, link = "poisson", "log"
    max_step = 4.0  # a Newton step for a rare, large count overshoots without bound

    def derivatives(self) -> kernel.Loss:
        return kernel.Poisson()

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


class Softmax(Loss):
    name = "log_loss"
    link: ClassVar[Link] = "softmax"
    max_step = 4.0  # a class that is thought impossible has no curvature, so its Newton step has no bound

    def derivatives(self) -> kernel.Loss:
        return kernel.Softmax()

    def start(self, data: Dataset) -> list[float]:
        logs = np.log(np.maximum(data.mean_output(), _LEAST_SHARE))
        return list(map(float, logs - logs.mean()))

    def of_outputs(self, targets: Floats, outputs: Floats) -> Floats:
        return -np.log(np.maximum(outputs[np.arange(len(targets)), targets.astype(np.intp)], _LEAST_SHARE))

    def for_choosing(self, targets: Floats, outputs: Floats) -> Floats:
        """Not the log loss, which one wrong pure leaf of a tree would make infinite."""
        return brier_losses(targets, outputs)


class Logistic(Softmax):
    link = "logistic"

    def derivatives(self) -> kernel.Loss:
        return kernel.Logistic()

    def start(self, data: Dataset) -> list[float]:
        first, second = super().start(data)
        return [second - first]


def loss_for(criterion: str, class_count: int) -> Loss:
    if class_count:
        return Logistic() if class_count == 2 else Softmax()
    return next((loss for loss in (AbsoluteError, Poisson) if loss.name == criterion), SquaredError)()
