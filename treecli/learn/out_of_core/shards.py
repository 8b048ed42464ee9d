"""A whole table's blocks, wherever they are, as a learner sees them.

A learner begins a run, lists steps for every block to take, and asks queries. Steps wait for the next query, so each
query is one pass over the rows and, on a cluster, one round trip. The run's steps are kept here. So a shard that is
lost with its worker is read again from the files and taken through them, and gives the answers that it would have.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add
from typing import Any

from treecli.common.arrays import Floats, Ints
from treecli.data.large.totals import Totals
from treecli.kernel.blocks.exact import no_sums, values_of
from treecli.learn.out_of_core.block import RowBlock, Workspace
from treecli.learn.out_of_core.hosts import Host, Hosts, shared_out
from treecli.learn.out_of_core.shard import DiskShard, Query, ShardPlan, Step


@dataclass(frozen=True)
class _Pass:
    """One shard's part of a query. To take it twice does no harm."""

    run: int
    workspace: Workspace | None
    first: int  # the number of the first of these steps in the run
    steps: Sequence[Step]
    query: Query
    plan: ShardPlan | None = None

    def __call__(self, host: Host) -> Any:
        """None if the host lacks the shard, or some earlier steps."""
        if not host.kept and self.plan:
            _load(self.plan, replace(host, advance=lambda _: host.advance(0)))
        if not isinstance(shard := host.kept.get("shard"), DiskShard):
            return None
        if shard.run != self.run and not self.first:
            shard.start_run(self.run, self.workspace, host)
        if shard.run != self.run or shard.steps_done < self.first:
            return None
        return shard.answer(self.steps[shard.steps_done - self.first :], self.query, host)


def _load(plan: ShardPlan, host: Host) -> Totals | None:
    host.kept["shard"] = shard = DiskShard(plan, host)
    totals, shard.totals = shard.totals, None
    return totals


class Shards:
    def __init__(self, plan: ShardPlan, hosts: Hosts) -> None:
        """Reads the plan's rows to disk."""
        self._hosts, self._plans = hosts, [replace(plan, rows=own) for own in shared_out(plan.rows, hosts.count)]
        self.totals: Totals = reduce(add, hosts.run([partial(_load, own) for own in self._plans]))
        self._run = 0
        self.begin(None)

    def begin(self, workspace: Workspace | None) -> None:
        """Start a run. One with no workspace can only draw rows."""
        self._run, self._workspace, self._steps, self._sent = self._run + 1, workspace, list[Step](), 0

    def then(self, step: Any, **arguments: Any) -> None:
        """Have each block take a step, which is a method of `RowBlock`."""
        self._steps.append(partial(step, **arguments))

    def ask(self, query: Query) -> Any:
        own = _Pass(self._run, self._workspace, self._sent, self._steps[self._sent :], query)

        def from_the_start(at: int) -> _Pass:
            return replace(own, first=0, steps=self._steps, plan=self._plans[at])

        self._sent = len(self._steps)
        return reduce(add, self._hosts.run([own] * len(self._plans), from_the_start))

    def sums(self, shape: tuple[int, ...], query: Any, **arguments: Any) -> Ints:
        """The kernel's `Sums` in an array of this shape, with their two halves last. It lasts until the next."""
        sums: Ints = self.ask(Query(partial(query, **arguments), (*shape, 2)))
        return sums

    def exact(self, shape: tuple[int, ...], query: Any, **arguments: Any) -> Floats:
        values: Floats = values_of(self.ask(Query(partial(query, **arguments), no_sums(*shape).shape)))
        return values

    def magnitudes(self) -> tuple[float, float, float]:
        """The totals of the gradients' sizes, the hessians and the gradients' squares, by which units are chosen."""
        gradient, hessian, square = self.exact((3,), RowBlock.add_magnitudes).tolist()
        return gradient, hessian, square
