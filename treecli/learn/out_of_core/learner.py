"""The interface that every learner on blocks has, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from treecli.common.arrays import Floats, Mask
from treecli.data.dataset import Dataset
from treecli.data.large.holdout import Role
from treecli.learn.boosting.bins import BinLayout, even_layout
from treecli.learn.learner import FitResult, Learner
from treecli.learn.out_of_core.shards import Shards
from treecli.model.decision import Decision
from treecli.model.ensemble import Ensemble

ALL_ROLES = Role.SCORE  # the last of those that the final model learns from


@dataclass(frozen=True, eq=False)
class SpilledRows:
    shards: Shards
    layout: BinLayout
    pool: Dataset  # some rows of each role, in memory
    roles: NDArray[np.uint8]  # of those
    least_target: float
    decision: Decision
    memory: float  # the limit, in bytes

    @cached_property
    def chooses(self) -> Mask:
        chooses: Mask = self.roles == Role.CHOOSE
        return chooses

    @property
    def needs_trial(self) -> bool:
        """Whether any rows are held out, for a model that has not seen them."""
        return bool(self.roles.any())

    def count(self, last: Role) -> int:
        return self.shards.totals.row_count(last)

    def stand_in(self, last: Role) -> Dataset:
        return self.shards.totals.stand_in(self.pool, last)

    def class_factors(self, learner: Learner, last: Role) -> Floats | None:
        return self.stand_in(last).class_weights() if learner.balance_classes else None

    def choosing(self, learner: Learner) -> Dataset:
        """The rows that choose, with any class weights."""
        rows, factors = self.pool.take(np.flatnonzero(self.chooses)), self.class_factors(learner, ALL_ROLES)
        return rows if factors is None else rows.reweighted(factors[rows.labels])


class Attempt(NamedTuple):
    trial: Ensemble | None  # from the rows that are not held out, if any are
    finish: Callable[[], FitResult]  # on all rows, with what the trial chose
    rows_a_tree: int | None = None  # if each has only a sample


class BlockLearner(ABC):
    """Each does what one `Learner` does in memory, and takes its settings from that."""

    chooses: bool  # whether it needs held-out rows, even for no score

    def layout(self, sample: Dataset, jobs: int | None) -> BinLayout:
        return even_layout(sample, jobs)

    @abstractmethod
    def attempt(self, rows: SpilledRows) -> Attempt: ...
