"""What the search is asked of some rows, and what it answers. Impurities and gains are totals over those rows."""

import math
from typing import NamedTuple

from treecli.arrays import Ints

Range = tuple[float, float]  # what monotonic constraints leave to a node's value
ANY_VALUE: Range = (-math.inf, math.inf)


class Problem(NamedTuple):
    rows: Ints
    depth: int
    leaves: int
    range: Range = ANY_VALUE
    relaxed: bool = False  # with no limit but the depth and the leaves


class Split(NamedTuple):
    feature: int
    rows: Ints  # those of one side, and then the other's
    cut: int  # how many the first has
    direction: int = 0  # in which the sides' values must be, as kernel/monotone.pxd has it


class Solution(NamedTuple):
    problem: Problem
    impurity: float  # before any split
    gain: float
    proved: bool  # that no tree gains more
    split: Split | None = None  # None for the greedy tree
    sides: tuple["Solution", ...] = ()

    @property
    def cost(self) -> float:
        return self.impurity - self.gain
