"""A node's derivatives, summed in every bin of every column. Most of a large fit is spent here."""

import cython
from cython.cimports.libc.string import memset
from cython.cimports.treecli.kernel.boosting.structs import (
    BLOCK,
    Branch,
    Column,
    Derivatives,
    Job,
    Shard,
    Span,
    Sums,
    Units,
    minus,
    opaque,
    plus,
    rows_of,
)
from cython.cimports.treecli.kernel.boosting.team import meet
from cython.cimports.treecli.kernel.structs import prefetch


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def histogram_of(
    job: cython.pointer[cython.const[Job]], branch: cython.pointer[cython.const[Branch]]
) -> cython.pointer[Sums]:
    return job.histograms + cython.cast(cython.Py_ssize_t, branch.slot) * job.total_bins


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def build_histogram(
    job: cython.pointer[Job], shard: cython.pointer[Shard], branch: cython.pointer[Branch]
) -> cython.void:
    """Each thread sums its own rows in all columns, and then all threads' sums in its own columns.

    For a child of few rows that costs more than the summing, so each thread sums all the rows in its own columns.
    """
    whole: cython.pointer[Sums] = histogram_of(job, branch)
    own: Span = _own_bins(job, shard)
    at: cython.Py_ssize_t = branch - shard.branches
    part: cython.pointer[Sums]
    other: cython.int
    i: cython.Py_ssize_t
    if at and rows_of(branch.sums, cython.address(shard.units)) < job.total_bins // 4:
        memset(whole + own.start, 0, (own.end - own.start) * cython.sizeof(Sums))
        meet(job, shard)
        for other in range(job.shard_count):
            _sum_rows(job, shard.units, job.shards[other].branches[at].drawn, shard.columns, whole)
        return
    part = shard.histogram if shard.rank else whole
    memset(part, 0, job.total_bins * cython.sizeof(Sums))
    shard.total = _sum_rows(job, shard.units, branch.drawn, Span(0, job.column_count), part)
    meet(job, shard)
    branch.sums = job.shards[0].total
    for other in range(1, job.shard_count):
        branch.sums, part = plus(branch.sums, job.shards[other].total), job.shards[other].histogram
        for i in range(own.start, own.end):
            whole[i] = plus(whole[i], part[i])


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def subtract_histogram(
    job: cython.pointer[cython.const[Job]],
    shard: cython.pointer[cython.const[Shard]],
    branch: cython.pointer[Branch],
    sibling: cython.pointer[cython.const[Branch]],
) -> cython.void:
    """For a branch that has taken over its parent's histogram."""
    whole: cython.pointer[Sums] = histogram_of(job, branch)
    part: cython.pointer[Sums] = histogram_of(job, sibling)
    own: Span = _own_bins(job, shard)
    i: cython.Py_ssize_t
    for i in range(own.start, own.end):
        whole[i] = minus(whole[i], part[i])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _own_bins(job: cython.pointer[cython.const[Job]], shard: cython.pointer[cython.const[Shard]]) -> Span:
    return Span(job.columns[shard.columns.start].start, job.columns[shard.columns.end].start)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _sum_rows(
    job: cython.pointer[cython.const[Job]], units: Units, span: Span, columns: Span, histogram: cython.pointer[Sums]
) -> Sums:
    """A block of rows at a time, and within it a few columns at a time, so that their bins stay in the first cache."""
    amounts = cython.declare(Sums[2048])
    cells = cython.declare(cython.p_const_uchar[2048])
    total: Sums = Sums(0, 0)
    width: cython.Py_ssize_t = job.column_count
    rows: cython.p_const_int
    row: Derivatives
    count: cython.Py_ssize_t
    first: cython.Py_ssize_t
    i: cython.Py_ssize_t
    while span.start < span.end:
        rows, count = job.drawn + span.start, min(span.end - span.start, BLOCK)
        for i in range(count):
            row, cells[i] = job.derivatives[rows[i]], job.by_row + rows[i] * width
            prefetch(cells[i])
            prefetch(cells[i] + width - 1)
            amounts[i] = Sums(
                cython.cast(cython.longlong, row.gradient * units.gradient_scale),
                cython.cast(cython.longlong, row.hessian * units.hessian_scale + 0.5) << units.row_bits | 1,
            )
            total = plus(total, amounts[i])
        first = columns.start
        while first < columns.end:
            first += _sum_some_columns(job.columns, first, columns.end - first, cells, amounts, count, histogram)
        span.start += count
    return total


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _sum_some_columns(
    columns: cython.pointer[cython.const[Column]],
    first: cython.Py_ssize_t,
    left: cython.Py_ssize_t,
    cells: cython.pointer[cython.p_const_uchar],
    amounts: cython.pointer[cython.const[Sums]],
    count: cython.Py_ssize_t,
    histogram: cython.pointer[Sums],
) -> cython.int:
    """Returns how many. Each width compiles to a loop of its own."""
    if left % 7 == 0 or left > 18:
        return _sum_columns(columns, first, 7, cells, amounts, count, histogram)
    if left % 5 == 0 or (left % 4 and left > 8):
        return _sum_columns(columns, first, 5, cells, amounts, count, histogram)
    if left >= 4:
        return _sum_columns(columns, first, 4, cells, amounts, count, histogram)
    if left >= 2:
        return _sum_columns(columns, first, 2, cells, amounts, count, histogram)
    return _sum_columns(columns, first, 1, cells, amounts, count, histogram)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _sum_columns(
    columns: cython.pointer[cython.const[Column]],
    first: cython.Py_ssize_t,
    width: cython.int,
    cells: cython.pointer[cython.p_const_uchar],
    amounts: cython.pointer[cython.const[Sums]],
    count: cython.Py_ssize_t,
    histogram: cython.pointer[Sums],
) -> cython.int:
    """Called with `width` constant, so that the inner loop is unrolled. Returns it."""
    starts = cython.declare(cython.pointer[Sums][8])
    bins: cython.p_const_uchar
    amount: Sums
    into: cython.pointer[Sums]
    i: cython.Py_ssize_t
    j: cython.int
    for j in range(width):
        starts[j] = opaque(histogram + columns[first + j].start)
    for i in range(count):
        bins, amount = cells[i] + first, amounts[i]
        for j in range(width):
            into = starts[j] + bins[j]
            into[0] = plus(into[0], amount)
    return width
