"""The look-ahead's subproblems and their solutions. Impurities and gains are totals over the rows."""

import math
from typing import NamedTuple

from treecli.common.arrays import Ints

ValueRange = tuple[float, float]  # what monotonic constraints leave to a node's value
ANY_VALUE: ValueRange = (-math.inf, math.inf)


class Problem(NamedTuple):
    rows: Ints
    depth: int
    leaves: int
    range: ValueRange = ANY_VALUE
    relaxed: bool = False  # with no limit but the depth and the leaves


class RowSplit(NamedTuple):
    feature: int
    rows: Ints  # those of one side, and then the other's
    cut: int  # how many the first has
    direction: int = 0  # in which the sides' values must be, as kernel/common/monotone.pxd has it


class Solution(NamedTuple):
    problem: Problem
    impurity: float  # before any split
    gain: float
    proved: bool  # that no tree gains more
    split: RowSplit | None = None  # None for the greedy tree
    sides: tuple["Solution", ...] = ()

    @property
    def cost(self) -> float:
        return self.impurity - self.gain
