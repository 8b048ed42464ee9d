"""All that a fit is asked to do, checked before any of it is done."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from treecli.common.memory import total_memory
from treecli.common.messages import UsageError, spell
from treecli.common.option_checks import implied, sort_options
from treecli.data.options import ColumnOptions
from treecli.io.options import Data, ReadOptions
from treecli.learn.config import LearnerConfig
from treecli.learn.options import FitOptions
from treecli.learn.registry import LEARNERS, config_from
from treecli.learn.validation.sampling import Sampling
from treecli.model.decision import DecisionOptions
from treecli.tasks import RATE, SURVIVAL

FIT_OPTIONS = ReadOptions, ColumnOptions, FitOptions, DecisionOptions, *LEARNERS.values()
_USUAL_SHARE = 0.75  # of all memory


@dataclass(frozen=True)
class FitRequest:
    data: Data
    test: Data | None
    reading: ReadOptions
    columns: ColumnOptions
    options: FitOptions
    deciding: DecisionOptions
    config: LearnerConfig
    sampling: Sampling = field(default_factory=Sampling)
    as_given: bool = False  # as a scikit-learn estimator takes its table: unquestioned, and with no extras learned

    @staticmethod
    def of(data: Data, test: Data | None, reading: ReadOptions, given: Mapping[str, Any]) -> "FitRequest":
        """From options by name, of which any that it does not know are passed over."""
        columns, options, deciding = sort_options(
            {**given, **_implied(given)}, ColumnOptions, FitOptions, DecisionOptions
        )
        if columns.event is not None:  # then `positive` is a value of that column
            deciding = replace(deciding, positive=None)
        return FitRequest(data, test, reading, columns, options, deciding, config_from(given))

    def __post_init__(self) -> None:
        self.config.check(self.options)
        if self.options.task == SURVIVAL.name and self.columns.event is None:
            raise UsageError(f"A time to an event needs {spell('event')}: the column that says which rows had it.")
        if self.test is not None and self.options.test_size:
            raise UsageError(f"Give {spell('test')} or {spell('test_size')}, not both.")
        if not (scheme := self.columns.scheme):
            return
        if self.columns.time is not None and scheme != "time":
            raise UsageError(
                f"{spell(scheme)} and {spell('time')} cannot go together. Choose {spell('time')} if the model will "
                f"predict later rows, and {spell(scheme)} if it will predict people or things that it has not seen."
            )
        if self.options.shuffle:
            raise UsageError(f"{spell('shuffle')} holds rows out at random, so it cannot go with {spell(scheme)}.")

    @property
    def task(self) -> str | None:
        """The name of the task, if it is not left to be inferred."""
        return self.options.task if self.columns.exposure is None else RATE.name

    @property
    def memory(self) -> float:
        """The most bytes to use."""
        return float(self.options.memory_limit or _USUAL_SHARE * total_memory())

    @property
    def has_test(self) -> bool:
        return self.test is not None or bool(self.options.test_size)

    @property
    def detects_scheme(self) -> bool:
        """Whether rows are to be held out, and no option says how."""
        is_settled = self.options.shuffle or self.columns.scheme or self.test is not None or self.as_given
        return bool(self.options.cv) and not is_settled


def _implied(given: Mapping[str, Any]) -> dict[str, str | None]:
    """The task and the criterion that an exposure or an event calls for."""
    tasks = {name: task for name, task in (("exposure", RATE), ("event", SURVIVAL)) if given.get(name) is not None}
    if len(tasks) > 1:
        raise UsageError(
            f"Give {spell('exposure')} if the target is a count, or {spell('event')} if it is a time, but not both."
        )
    return {
        "task": implied("task", given.get("task"), {name: [task.family] for name, task in tasks.items()}),
        "criterion": implied(
            "criterion", given.get("criterion"), {name: one.objectives for name, one in tasks.items()}
        ),
    }
