"""The kinds of question that a model can answer. base.py says what each must provide."""

from typing import Any

from treecli.data.dataset import Dataset
from treecli.data.schema import Schema
from treecli.model.metrics.scores import Scores
from treecli.tasks.base import Task
from treecli.tasks.classification import Classification
from treecli.tasks.regression import Regression

REGRESSION, CLASSIFICATION = Regression(), Classification()
TASKS: dict[str, Task[Any]] = {task.name: task for task in (CLASSIFICATION, REGRESSION)}


def task_of(subject: Dataset | Schema | Scores) -> Task[Any]:
    return TASKS[subject.task]
