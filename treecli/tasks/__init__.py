"""The kinds of question that a model can answer. base.py says what each must provide."""

from typing import Any

from treecli.data.dataset import Dataset
from treecli.data.schema import Schema
from treecli.model.metrics.scores import Scores
from treecli.tasks.base import Task
from treecli.tasks.classification import Classification
from treecli.tasks.rate import Rate
from treecli.tasks.regression import Regression
from treecli.tasks.survival import TimeToEvent

REGRESSION, CLASSIFICATION, RATE, SURVIVAL = Regression(), Classification(), Rate(), TimeToEvent()
# Those that the option `task` names. To users a rate is a regression with an exposure.
TASKS: dict[str, Task[Any]] = {task.name: task for task in (CLASSIFICATION, REGRESSION, SURVIVAL)}


def task_named(name: str) -> Task[Any]:
    return RATE if name == RATE.name else TASKS[name]


def task_of(subject: Dataset | Schema | Scores) -> Task[Any]:
    return task_named(subject.task)
