"""Growing a tree best split first, in about as many passes over the rows as it has levels.

One leaf at a time would take a pass for each. So each pass splits all the leaves that would be split if their children
turned out to gain nothing. Some then lose their place to those children and are undone, and the rest are the very tree
that one leaf at a time gives.
"""

import heapq
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from treecli.common.arrays import Ints
from treecli.learn.boosting.bins import BinLayout
from treecli.learn.out_of_core.block import RowBlock
from treecli.learn.out_of_core.shards import Shards

MAX_LEAVES = 1 << 16
HISTOGRAM_BYTES = 16 << 20  # in one pass, for each thread. Twice as many are kept to subtract from
_TRIED_A_LEAF = 3  # splits. Beyond so many, only those are made that are sure to stay


class Proposal(NamedTuple):
    gain: float
    column: int
    is_yes: NDArray[np.uint8]  # by bin
    rows: tuple[int, int]  # on each side


class SplitFinder(Protocol):
    def propose(self, at: int, histogram: Ints, seed: int) -> Proposal | None: ...

    def split(self, at: int) -> None:
        """Its children are the next two nodes."""


@dataclass
class _Node:
    depth: int
    seed: int  # from its parent's, and so the same in whatever pass it is made
    proposal: Proposal | None = None
    histogram: Ints | None = None
    yes: int = 0  # with No next; 0 until it is split


@dataclass(frozen=True)
class Grower:
    shards: Shards
    layout: BinLayout
    max_leaves: int
    max_depth: int
    min_samples_split: int
    classes: int = 1  # that have a histogram each
    square_scale: float = 0.0  # for a histogram's last bin, as kernel/blocks/nodes.py has it

    @property
    def most_nodes(self) -> int:
        return 2 * (_TRIED_A_LEAF + 1) * self.max_leaves

    def grow(self, finder: SplitFinder, seed: int, advance: Callable[[float], None]) -> dict[int, int]:
        """The splits that stay, each with its Yes child. The blocks must have started a tree. It advances by 1."""
        nodes, done = [_Node(0, seed)], 0.0
        self._search(finder, nodes, [(0, None)])
        while True:
            order = list(self._best_first(nodes))
            if not (wanted := [at for at in order if not nodes[at].yes]):
                advance(1 - done)
                return {at: nodes[at].yes for at in order}
            for at in set(range(len(nodes))).difference(wanted):
                nodes[at].histogram = None  # it is split, or else it has lost its place for good
            wanted = wanted[: max(_TRIED_A_LEAF * self.max_leaves - len(nodes) // 2, 1)]
            self._split(finder, nodes, wanted)
            if wanted != order[-1:] or len(order) + 1 < self.max_leaves:  # or else that was the last
                self._search(finder, nodes, [one for at in wanted for one in self._to_sum(nodes, at)])
            advance(step := (1 - done) / (2 + min(self.max_leaves.bit_length(), self.max_depth) / 2))
            done += step

    def _best_first(self, nodes: list[_Node]) -> Iterator[int]:
        """The splits in the order of their gains so far as those are known. Of equal gains, the earlier is first."""
        waiting = [(0.0, 0, 0)] if nodes[0].proposal else []
        for turn in range(1, self.max_leaves):
            if not waiting:
                return
            yield (at := heapq.heappop(waiting)[2])
            for child in (nodes[at].yes, nodes[at].yes + 1) if nodes[at].yes else ():
                if proposal := nodes[child].proposal:
                    heapq.heappush(waiting, (-proposal.gain, turn, child))

    def _split(self, finder: SplitFinder, nodes: list[_Node], wanted: list[int]) -> None:
        splits, answers = [], []
        for at in wanted:
            parent = nodes[at]
            assert parent.proposal
            finder.split(at)
            parent.yes = len(nodes)
            nodes += [_Node(parent.depth + 1, (parent.seed * 6364136223846793005 + side) % 2**64) for side in (1, 3)]
            splits.append((at, parent.yes, parent.proposal.column))
            answers.append(parent.proposal.is_yes)
        self.shards.then(RowBlock.partition, splits=np.array(splits, np.int32), is_yes=np.array(answers, np.uint8))

    def _to_sum(self, nodes: list[_Node], at: int) -> list[tuple[int, int | None]]:
        """The children whose rows must be summed. One comes with its parent, if its sibling is the difference."""
        parent = nodes[at]
        assert parent.proposal
        rows = parent.proposal.rows
        if parent.depth + 1 >= self.max_depth or max(rows) < self.min_samples_split:
            return []
        if parent.histogram is not None:
            return [(parent.yes + (rows[1] < rows[0]), at)]
        return [(parent.yes + side, None) for side in (0, 1) if rows[side] >= self.min_samples_split]

    def _search(self, finder: SplitFinder, nodes: list[_Node], wanted: list[tuple[int, int | None]]) -> None:
        shape = self.classes, self.layout.total_bins + 1
        at_a_time = max(HISTOGRAM_BYTES // (16 * self.classes * self.layout.total_bins), 1)
        room = 2 * at_a_time
        for first in range(0, len(wanted), at_a_time):
            own = wanted[first : first + at_a_time]
            asked = {
                "wanted": np.array([at for at, _ in own]),
                "columns": self.layout.columns,
                "square_scale": self.square_scale,
            }
            for (at, above), sums in zip(
                own, self.shards.sums((len(own), *shape), RowBlock.add_histograms, **asked), strict=True
            ):
                found = {at: sums}
                if above is not None and (whole := (parent := nodes[above]).histogram) is not None:
                    found[2 * parent.yes + 1 - at], parent.histogram = whole - sums, None
                for child, histogram in found.items():
                    node = nodes[child]
                    node.proposal = finder.propose(child, histogram, node.seed)
                    if node.proposal and room:
                        node.histogram, room = histogram.copy(), room - 1
