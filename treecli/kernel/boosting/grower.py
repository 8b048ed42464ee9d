"""Growing one tree, best split first. Every thread runs all of this, on its own rows, and comes to the same tree."""

import cython
from cython import Py_ssize_t, address, bint, cast, double, pointer, sizeof
from cython.cimports.libc.string import memcpy
from cython.cimports.treecli.kernel.boosting.barrier import barrier
from cython.cimports.treecli.kernel.boosting.histogram import build_histogram, subtract_histogram
from cython.cimports.treecli.kernel.boosting.splitting import find_split, is_better
from cython.cimports.treecli.kernel.boosting.structs import (
    BinSplit,
    GrowingNode,
    Shard,
    SharedState,
    Span,
    divide_range,
    minus,
    newton_step,
    rows_of,
)
from cython.cimports.treecli.kernel.common.monotone import any_value
from cython.cimports.treecli.kernel.common.rng import next_bits, skipped
from cython.cimports.treecli.kernel.common.terms import Terms, has_term


def grow(job: pointer[SharedState], shard: pointer[Shard], seed: cython.ulonglong) -> cython.void:
    """Grow one tree from the shard's first node, which must list its rows."""
    branches: pointer[GrowingNode] = shard.branches
    branches[0].depth = branches[0].slot = branches[0].yes = 0
    branches[0].range = any_value()
    shard.size, shard.waiting = 1, 0
    build_histogram(job, shard, branches)
    _search(job, shard, 0, seed)
    leaves: cython.int
    for leaves in range(2, job.params.max_leaf_nodes + 1):
        if not shard.waiting:
            break
        best: cython.int = _pop(shard)
        _split(job, shard, best)
        if leaves < job.params.max_leaf_nodes and (
            _may_split(job, shard, branches + shard.size - 2) or _may_split(job, shard, branches + shard.size - 1)
        ):
            _build_child_histograms(job, shard, branches + best, leaves - 1)
            _search(job, shard, shard.size - 2, seed)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _may_split(job: pointer[SharedState], shard: pointer[Shard], branch: pointer[GrowingNode]) -> bint:
    rows: cython.int = rows_of(branch.sums, address(shard.units))
    return branch.depth < job.params.max_depth and rows >= job.params.min_samples_split


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _search(job: pointer[SharedState], shard: pointer[Shard], first: cython.int, seed: cython.ulonglong) -> cython.void:
    """Find the splits of the newest one or two nodes. Each thread proposes its columns' best, and all take the best."""
    best: pointer[BinSplit]
    other: cython.int
    i: cython.int
    for i in range(shard.size - first):
        shard.proposals[i].gain = shard.proposals[i].penalised_gain = 0
        if _may_split(job, shard, shard.branches + first + i):
            own: cython.ulonglong = skipped(seed, first + i)
            find_split(job, shard, shard.branches + first + i, next_bits(address(own)), address(shard.proposals[i]))
    barrier(job, shard)
    for i in range(shard.size - first):
        best = address(job.shards[0].proposals[i])
        for other in range(1, job.shard_count):
            if is_better(address(job.shards[other].proposals[i]), best):
                best = address(job.shards[other].proposals[i])
        if best.gain:
            shard.branches[first + i].split = best[0]
            _push(shard, first + i)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _has_priority(shard: pointer[Shard], one: cython.int, other: cython.int) -> bint:
    """Whether one leaf is to be split before another: it gains more, or as much and was made first."""
    lead: double = shard.branches[one].split.penalised_gain - shard.branches[other].split.penalised_gain
    return lead > 0 or (lead == 0 and one < other)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _push(shard: pointer[Shard], branch: cython.int) -> cython.void:
    at: cython.int = shard.waiting
    while at and _has_priority(shard, branch, shard.heap[(at - 1) // 2]):
        shard.heap[at] = shard.heap[(at - 1) // 2]
        at = (at - 1) // 2
    shard.heap[at], shard.waiting = branch, shard.waiting + 1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _pop(shard: pointer[Shard]) -> cython.int:
    """Take the leaf with the highest gain off the heap."""
    heap: cython.p_int = shard.heap
    first: cython.int = heap[0]
    at: cython.int = 0
    shard.waiting -= 1
    while 2 * at + 1 < shard.waiting:
        child: cython.int = 2 * at + 1 + _has_priority(shard, heap[2 * at + 2], heap[2 * at + 1])
        if child == shard.waiting or _has_priority(shard, heap[shard.waiting], heap[child]):
            break
        heap[at], at = heap[child], child
    heap[at] = heap[shard.waiting]
    return first


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _split(job: pointer[SharedState], shard: pointer[Shard], at: cython.int) -> cython.void:
    parent: pointer[GrowingNode] = shard.branches + at
    yes: pointer[GrowingNode] = shard.branches + shard.size
    no: pointer[GrowingNode] = yes + 1
    middle: cython.int = _partition(job, job.in_bag, parent.in_bag, address(parent.split))
    yes.in_bag, no.in_bag = Span(parent.in_bag.start, middle), Span(middle, parent.in_bag.end)
    middle = _partition(job, job.out_of_bag, parent.out_of_bag, address(parent.split))
    yes.out_of_bag, no.out_of_bag = Span(parent.out_of_bag.start, middle), Span(middle, parent.out_of_bag.end)
    add_children(job, shard, at)


def add_children(job: pointer[cython.const[SharedState]], shard: pointer[Shard], at: cython.int) -> cython.void:
    """Make the next two nodes the sides of this one's split, all but for their rows."""
    parent: pointer[GrowingNode] = shard.branches + at
    yes: pointer[GrowingNode] = shard.branches + shard.size
    no: pointer[GrowingNode] = yes + 1
    yes.sums, no.sums = parent.split.yes, minus(parent.sums, parent.split.yes)
    yes.depth = no.depth = parent.depth + 1
    yes.yes = no.yes = 0
    yes.value = newton_step(yes.sums, address(shard.units))
    no.value = newton_step(no.sums, address(shard.units))
    divide_range(job, parent, yes)
    parent.yes = shard.size
    shard.size += 2


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _partition(job: pointer[SharedState], rows: cython.p_int, span: Span, split: pointer[BinSplit]) -> cython.int:
    """Move the Yes rows first, with each side still ascending. Returns where No starts."""
    term: Py_ssize_t = split.node.feature - job.column_count
    terms: Terms = job.terms
    waiting: cython.p_int = job.spare + span.start
    if term < 0:
        return partition_by_bins(rows, span, job.by_column + split.node.feature * job.rows, split.is_yes, waiting)
    yes: Py_ssize_t = span.start
    i: Py_ssize_t
    for i in range(span.start, span.end):
        row: cython.int = rows[i]
        rows[yes] = waiting[i - yes] = row
        yes += cast(cython.uchar, has_term(address(terms), term, row))
    memcpy(rows + yes, waiting, (span.end - yes) * sizeof(cython.int))
    return yes


def partition_by_bins(
    rows: cython.p_int, span: Span, bins: cython.p_const_uchar, is_yes: cython.p_const_uchar, waiting: cython.p_int
) -> cython.int:
    """The same for one column. The No rows are `waiting` meanwhile."""
    yes: Py_ssize_t = span.start
    i: Py_ssize_t
    for i in range(span.start, span.end):
        row: cython.int = rows[i]
        rows[yes] = waiting[i - yes] = row  # written to both, which is quicker than a branch
        yes += is_yes[bins[row]]
    memcpy(rows + yes, waiting, (span.end - yes) * sizeof(cython.int))
    return yes


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _build_child_histograms(
    job: pointer[SharedState], shard: pointer[Shard], parent: pointer[GrowingNode], free_slot: cython.int
) -> cython.void:
    """Only the smaller child's rows are summed, if there was room to keep the parent's histogram."""
    smaller: pointer[GrowingNode] = shard.branches + parent.yes
    larger: pointer[GrowingNode] = smaller + 1
    if rows_of(smaller.sums, address(shard.units)) > rows_of(larger.sums, address(shard.units)):
        smaller, larger = larger, smaller
    smaller.slot = min(free_slot, job.slots - 2)
    build_histogram(job, shard, smaller)
    if parent.slot < job.slots - 2:
        larger.slot = parent.slot
        subtract_histogram(job, shard, larger, smaller)
    else:
        larger.slot = job.slots - 1
        barrier(job, shard)
        build_histogram(job, shard, larger)
