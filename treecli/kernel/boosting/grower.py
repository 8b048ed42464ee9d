"""Growing one tree, best split first. Every thread runs all of this, on its own rows, and comes to the same tree."""

import cython
from cython.cimports.libc.string import memcpy
from cython.cimports.treecli.kernel.boosting.histogram import build_histogram, subtract_histogram
from cython.cimports.treecli.kernel.boosting.splitting import find_split, is_better
from cython.cimports.treecli.kernel.boosting.structs import (
    Branch,
    Job,
    Shard,
    Span,
    Split,
    divide_range,
    minus,
    newton_step,
    rows_of,
)
from cython.cimports.treecli.kernel.boosting.team import meet
from cython.cimports.treecli.kernel.monotone import any_value
from cython.cimports.treecli.kernel.rng import next_bits, skipped


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def grow(job: cython.pointer[Job], shard: cython.pointer[Shard], seed: cython.ulonglong) -> cython.void:
    """The shard's first branch must list its rows."""
    branches: cython.pointer[Branch] = shard.branches
    branches[0].depth = branches[0].slot = branches[0].yes = 0
    branches[0].range = any_value()
    shard.size, shard.waiting = 1, 0
    build_histogram(job, shard, branches)
    _search(job, shard, 0, seed)
    best: cython.int
    leaves: cython.int
    for leaves in range(2, job.params.max_leaf_nodes + 1):
        if not shard.waiting:
            break
        best = _pop(shard)
        _split(job, shard, best)
        if leaves < job.params.max_leaf_nodes and (
            _may_split(job, shard, branches + shard.size - 2) or _may_split(job, shard, branches + shard.size - 1)
        ):
            _measure_children(job, shard, branches + best, leaves - 1)
            _search(job, shard, shard.size - 2, seed)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _may_split(job: cython.pointer[Job], shard: cython.pointer[Shard], branch: cython.pointer[Branch]) -> cython.bint:
    rows: cython.int = rows_of(branch.sums, cython.address(shard.units))
    return branch.depth < job.params.max_depth and rows >= job.params.min_samples_split


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _search(
    job: cython.pointer[Job], shard: cython.pointer[Shard], first: cython.int, seed: cython.ulonglong
) -> cython.void:
    """For the newest one or two branches. Each thread proposes its columns' best, and all take the best of those."""
    best: cython.pointer[Split]
    other: cython.int
    i: cython.int
    for i in range(shard.size - first):
        shard.proposals[i].gain = shard.proposals[i].merit = 0
        if _may_split(job, shard, shard.branches + first + i):
            own: cython.ulonglong = skipped(seed, first + i)
            find_split(
                job,
                shard,
                shard.branches + first + i,
                next_bits(cython.address(own)),
                cython.address(shard.proposals[i]),
            )
    meet(job, shard)
    for i in range(shard.size - first):
        best = cython.address(job.shards[0].proposals[i])
        for other in range(1, job.shard_count):
            if is_better(cython.address(job.shards[other].proposals[i]), best):
                best = cython.address(job.shards[other].proposals[i])
        if best.gain:
            shard.branches[first + i].split = best[0]
            _push(shard, first + i)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_ahead(shard: cython.pointer[Shard], one: cython.int, other: cython.int) -> cython.bint:
    """Of equals, the older."""
    lead: cython.double = shard.branches[one].split.merit - shard.branches[other].split.merit
    return lead > 0 or (lead == 0 and one < other)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _push(shard: cython.pointer[Shard], branch: cython.int) -> cython.void:
    at: cython.int = shard.waiting
    while at and _is_ahead(shard, branch, shard.heap[(at - 1) // 2]):
        shard.heap[at] = shard.heap[(at - 1) // 2]
        at = (at - 1) // 2
    shard.heap[at], shard.waiting = branch, shard.waiting + 1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _pop(shard: cython.pointer[Shard]) -> cython.int:
    heap: cython.p_int = shard.heap
    first: cython.int = heap[0]
    at: cython.int = 0
    shard.waiting -= 1
    while 2 * at + 1 < shard.waiting:
        child: cython.int = 2 * at + 1 + _is_ahead(shard, heap[2 * at + 2], heap[2 * at + 1])
        if child == shard.waiting or _is_ahead(shard, heap[shard.waiting], heap[child]):
            break
        heap[at], at = heap[child], child
    heap[at] = heap[shard.waiting]
    return first


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _split(job: cython.pointer[Job], shard: cython.pointer[Shard], at: cython.int) -> cython.void:
    parent: cython.pointer[Branch] = shard.branches + at
    yes: cython.pointer[Branch] = shard.branches + shard.size
    no: cython.pointer[Branch] = yes + 1
    middle: cython.int = _partition(job, job.drawn, parent.drawn, cython.address(parent.split))
    yes.drawn, no.drawn = Span(parent.drawn.start, middle), Span(middle, parent.drawn.end)
    middle = _partition(job, job.idle, parent.idle, cython.address(parent.split))
    yes.idle, no.idle = Span(parent.idle.start, middle), Span(middle, parent.idle.end)
    yes.sums, no.sums = parent.split.yes, minus(parent.sums, parent.split.yes)
    yes.depth = no.depth = parent.depth + 1
    yes.yes = no.yes = 0
    yes.value = newton_step(yes.sums, cython.address(shard.units))
    no.value = newton_step(no.sums, cython.address(shard.units))
    divide_range(job, parent, yes)
    parent.yes = shard.size
    shard.size += 2


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _partition(job: cython.pointer[Job], rows: cython.p_int, span: Span, split: cython.pointer[Split]) -> cython.int:
    """Move the Yes rows first, with each side still ascending. Returns where No starts."""
    bins: cython.p_const_uchar = job.by_column + split.node.feature * job.rows
    is_yes: cython.p_const_uchar = split.is_yes
    waiting: cython.p_int = job.spare + span.start
    yes: cython.Py_ssize_t = span.start
    row: cython.int
    i: cython.Py_ssize_t
    for i in range(span.start, span.end):
        row = rows[i]
        rows[yes] = waiting[i - yes] = row  # written to both, which is quicker than a branch
        yes += is_yes[bins[row]]
    memcpy(rows + yes, waiting, (span.end - yes) * cython.sizeof(cython.int))
    return yes


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _measure_children(
    job: cython.pointer[Job], shard: cython.pointer[Shard], parent: cython.pointer[Branch], free_slot: cython.int
) -> cython.void:
    """Only the smaller child's rows are summed, if there was room to keep the parent's histogram."""
    smaller: cython.pointer[Branch] = shard.branches + parent.yes
    larger: cython.pointer[Branch] = smaller + 1
    if rows_of(smaller.sums, cython.address(shard.units)) > rows_of(larger.sums, cython.address(shard.units)):
        smaller, larger = larger, smaller
    smaller.slot = min(free_slot, job.slots - 2)
    build_histogram(job, shard, smaller)
    if parent.slot < job.slots - 2:
        larger.slot = parent.slot
        subtract_histogram(job, shard, larger, smaller)
    else:
        larger.slot = job.slots - 1
        meet(job, shard)
        build_histogram(job, shard, larger)
