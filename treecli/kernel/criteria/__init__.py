"""The measures of impurity. Each is a class in the file of its own name; base.pxd says what it must do."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from treecli.kernel.criteria.base import Criterion


class Row(NamedTuple):
    class_name: str
    task: str
    loss: str = "Brier loss"  # what people call the one that its trees are pruned by
    average: str = "mean"  # that a leaf holds


# A task's first criterion is its default.
CRITERIA = {
    "gini": Row("Gini", "classification"),
    "entropy": Row("Entropy", "classification"),
    "squared_error": Row("SquaredError", "regression", "squared error"),
    "poisson": Row("Poisson", "regression", "deviance"),
    "absolute_error": Row("AbsoluteError", "regression", "absolute error", "median"),
}


def default_criterion(task: str) -> str:
    return next(name for name, row in CRITERIA.items() if row.task == task)


@cache
def criterion_named(name: str) -> "Criterion":
    return getattr(import_module(f"{__name__}.{name}"), CRITERIA[name].class_name)(name)
