"""The options of a fit that mean the same for every learner. Each learner's own are in its config."""

from dataclasses import dataclass
from typing import Any

from treecli.common.messages import UsageError, spell
from treecli.common.option_checks import NOT_NEGATIVE, CheckedOptions, checked, implied, one_of, whole_from
from treecli.common.sizes import check_size
from treecli.model.objectives import OBJECTIVES
from treecli.model.settings import DEFAULT_FOLDS
from treecli.tasks import CLASSIFICATION, TASKS


def _thread_count(name: str, value: Any) -> int | None:
    return None if value == -1 else int(whole_from(1)(name, value))  # -1 is how joblib and scikit-learn say "all"


@dataclass(frozen=True, kw_only=True)
class FitOptions(CheckedOptions):
    model: str | None = None  # a key of LEARNERS
    task: str | None = checked(one_of(TASKS))
    criterion: str | None = checked(one_of(OBJECTIVES))
    class_weight: str | None = checked(one_of(["balanced"]))
    cv: int = checked(whole_from(0), DEFAULT_FOLDS)
    test_size: float | None = checked(NOT_NEGATIVE)
    shuffle: bool = False
    seed: int = checked(whole_from(0), 0)
    jobs: int | None = checked(_thread_count)
    scheduler: str | None = None
    memory_limit: int | str | None = checked(check_size)  # which leaves bytes

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.test_size is not None and not 0 < self.test_size < 1:
            raise UsageError(f"{spell('test_size')} takes a fraction between 0 and 1, such as 0.25.")
        if self.cv == 1:
            raise UsageError(f"{spell('cv')} takes 2 or more folds, or 0 for no scores.")
        tasks = {
            "criterion": [name for name, task in TASKS.items() if self.criterion in task.objectives],
            "class_weight": [CLASSIFICATION.name],
        }
        causes = {name: allowed for name, allowed in tasks.items() if getattr(self, name)}
        object.__setattr__(self, "task", implied("task", self.task, causes))
