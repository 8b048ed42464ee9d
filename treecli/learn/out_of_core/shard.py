"""One machine's run of a table's rows: reading them to disk, and going through their blocks on its threads."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import iadd
from typing import Any, NamedTuple

import numpy as np

from treecli.common.arrays import Ints
from treecli.common.messages import Note
from treecli.common.spill import SpillFile, Stretch
from treecli.common.threads import map_in_order
from treecli.data.large.encoding import EncodedRows, RowEncoding
from treecli.data.large.holdout import Role
from treecli.data.large.picking import Picking
from treecli.data.large.totals import Totals
from treecli.learn.boosting.bins import BinLayout
from treecli.learn.out_of_core.block import RowBlock, Workspace
from treecli.learn.out_of_core.hosts import Host, read_on_threads

Step = Callable[[RowBlock], None]

CELLS_A_BLOCK = 1 << 21
_LEAST_ROWS, _MOST_ROWS = 1024, 1 << 17  # in a block


class Query(NamedTuple):
    add: Callable[[RowBlock, Any], None]  # a block's share to the answer
    shape: tuple[int, ...] | None = None  # of the answer's whole numbers; None if it is a list


@dataclass(frozen=True)
class ShardPlan:
    """All that a shard is made from, so that one that is lost can be made again."""

    encoding: RowEncoding
    layout: BinLayout
    picking: Picking
    rows: range


class DiskShard:
    def __init__(self, plan: ShardPlan, host: Host) -> None:
        self._plan, self._bins = plan, SpillFile(host.folder)
        self._stretches: list[Stretch] = []
        self.totals: Totals | None = read_on_threads(self._read, plan.rows, host)
        self._blocks = [RowBlock() for _ in self._stretches]
        self._places: list[list[tuple[SpillFile, Stretch]]] = [[(self._bins, one)] for one in self._stretches]
        for block, stretch in zip(self._blocks, self._stretches, strict=True):
            vars(block).update(self._bins.mapped(stretch))
        self._workspace: Workspace | None = None
        self._answers = [np.zeros(0, np.int64)] * host.threads  # kept, since fresh pages cost more than the sums
        self.run, self.steps_done = -1, 0

    def _read(self, rows: range, advance: Callable[[int], None], note: Note) -> Totals:
        plan, totals = self._plan, Totals(self._plan.picking)
        size = min(max(CELLS_A_BLOCK // plan.layout.width, _LEAST_ROWS), _MOST_ROWS)
        for block in _regrouped(plan.encoding.blocks(rows, advance, note, totals.leave_out), size):
            totals.add(block)
            if (is_kept := block.roles < Role.TEST).any():
                stored = RowBlock.stored(block if is_kept.all() else block.take(is_kept), plan.layout)
                self._stretches.append(self._bins.append(stored))
        return totals

    def start_run(self, run: int, workspace: Workspace | None, host: Host) -> None:
        self.run, self.steps_done = run, 0
        if workspace is None or workspace == self._workspace:
            return
        for block, places in zip(self._blocks, self._places, strict=True):  # so that the last run's file goes first
            vars(block).update(dict.fromkeys(Workspace().arrays(0)))
            del places[1:]
        file, self._workspace = SpillFile(host.folder), workspace
        stretches = [file.append(workspace.arrays(len(block.targets))) for block in self._blocks]
        for block, places, stretch in zip(self._blocks, self._places, stretches, strict=True):
            vars(block).update(file.mapped(stretch))
            places.append((file, stretch))

    def answer(self, steps: Sequence[Step], query: Query, host: Host) -> Any:
        """Take the steps on each block, and ask it while it is still in cache. An answer lasts until the next."""
        waiting = iter(range(len(self._blocks)))
        resident = host.resident_bytes / max((sum(one.size for _, one in own) for own in self._places), default=1)

        def work(thread: int) -> Any:
            found: Any = [] if query.shape is None else self._zeros(thread, query.shape)
            for at in waiting:
                host.advance(0)
                for step in steps:
                    step(self._blocks[at])
                query.add(self._blocks[at], found)
                for file, stretch in self._places[at] if at >= resident else ():
                    file.release(stretch)
            return found

        threads = max(min(host.threads, len(self._blocks)), 1)
        answer = reduce(iadd, map_in_order(work, range(threads), threads, host.stop))
        self.steps_done += len(steps)
        return answer

    def _zeros(self, thread: int, shape: tuple[int, ...]) -> Ints:
        if len(self._answers[thread]) < (size := math.prod(shape)):
            self._answers[thread] = np.empty(size, np.int64)
        self._answers[thread][:size] = 0
        return self._answers[thread][:size].reshape(shape)


def _regrouped(parts: Iterator[EncodedRows], size: int) -> Iterator[EncodedRows]:
    """The same rows in runs of at least that size, but for the last."""
    waiting: list[EncodedRows] = []
    for part in parts:
        waiting.append(part)
        if sum(len(one.numbers) for one in waiting) >= size:
            joined, waiting = EncodedRows.joined(waiting), []
            yield joined
    if waiting:
        yield EncodedRows.joined(waiting)
