"""A node's derivatives, summed in every bin of every column. Most of a large fit is spent here."""

import cython
from cython import Py_ssize_t, address, cast, declare, pointer, sizeof
from cython.cimports.libc.string import memset
from cython.cimports.treecli.kernel.boosting.barrier import barrier
from cython.cimports.treecli.kernel.boosting.structs import (
    BLOCK,
    BinnedColumn,
    Derivatives,
    FixedPoint,
    GrowingNode,
    Shard,
    SharedState,
    Span,
    Sums,
    minus,
    opaque,
    plus,
    rows_of,
)
from cython.cimports.treecli.kernel.common.structs import prefetch
from cython.cimports.treecli.kernel.common.terms import Terms


def histogram_of(job: pointer[cython.const[SharedState]], branch: pointer[cython.const[GrowingNode]]) -> pointer[Sums]:
    return job.histograms + cast(Py_ssize_t, branch.slot) * job.total_bins


def build_histogram(job: pointer[SharedState], shard: pointer[Shard], branch: pointer[GrowingNode]) -> cython.void:
    """Each thread sums its own rows in all columns, and then all threads' sums in its own columns.

    For a child of few rows that costs more than the summing, so each thread sums all the rows in its own columns.
    """
    whole: pointer[Sums] = histogram_of(job, branch)
    own: Span = _own_bins(job, shard)
    at: Py_ssize_t = branch - shard.branches
    part: pointer[Sums]
    other: cython.int
    i: Py_ssize_t
    if at and rows_of(branch.sums, address(shard.units)) < job.total_bins // 4:
        memset(whole + own.start, 0, (own.end - own.start) * sizeof(Sums))
        barrier(job, shard)
        for other in range(job.shard_count):
            _sum_rows(job, shard.units, job.shards[other].branches[at].in_bag, shard.columns, shard.terms, whole)
        return
    part = shard.histogram if shard.rank else whole
    memset(part, 0, job.total_bins * sizeof(Sums))
    shard.total = _sum_rows(job, shard.units, branch.in_bag, Span(0, job.column_count), Span(0, job.terms.count), part)
    barrier(job, shard)
    branch.sums = job.shards[0].total
    for other in range(1, job.shard_count):
        branch.sums, part = plus(branch.sums, job.shards[other].total), job.shards[other].histogram
        for i in range(own.start, own.end):
            whole[i] = plus(whole[i], part[i])


def subtract_histogram(
    job: pointer[cython.const[SharedState]],
    shard: pointer[cython.const[Shard]],
    branch: pointer[GrowingNode],
    sibling: pointer[cython.const[GrowingNode]],
) -> cython.void:
    """Turn a parent's histogram, which this node has taken over, into its own by subtracting its sibling's."""
    whole: pointer[Sums] = histogram_of(job, branch)
    part: pointer[Sums] = histogram_of(job, sibling)
    own: Span = _own_bins(job, shard)
    i: Py_ssize_t
    for i in range(own.start, own.end):
        whole[i] = minus(whole[i], part[i])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _own_bins(job: pointer[cython.const[SharedState]], shard: pointer[cython.const[Shard]]) -> Span:
    start: cython.int = job.columns[shard.columns.start].start + shard.terms.start
    return Span(start, job.columns[shard.columns.end].start + shard.terms.end)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _sum_rows(
    job: pointer[cython.const[SharedState]],
    units: FixedPoint,
    span: Span,
    columns: Span,
    terms: Span,
    histogram: pointer[Sums],
) -> Sums:
    """Add rows to a histogram, in blocks and a few columns at a time, so that the bins stay in the first cache."""
    amounts = declare(Sums[2048])
    cells = declare(cython.p_const_uchar[2048])
    total: Sums = Sums(0, 0)
    width: Py_ssize_t = job.column_count
    rows: cython.p_const_int
    row: Derivatives
    count: Py_ssize_t
    i: Py_ssize_t
    while span.start < span.end:
        rows, count = job.in_bag + span.start, min(span.end - span.start, BLOCK)
        for i in range(count):
            row, cells[i] = job.derivatives[rows[i]], job.by_row + rows[i] * width
            prefetch(cells[i])
            prefetch(cells[i] + width - 1)
            amounts[i] = Sums(
                cast(cython.longlong, row.gradient * units.gradient_scale),
                cast(cython.longlong, row.hessian * units.hessian_scale + 0.5) << units.row_bits | 1,
            )
            total = plus(total, amounts[i])
        sum_columns(job.columns, columns, cells, amounts, count, histogram)
        if terms.start < terms.end:
            _sum_terms(address(job.terms), terms, rows, amounts, count, histogram + job.columns[width].start)
        span.start += count
    return total


def sum_columns(
    columns: pointer[cython.const[BinnedColumn]],
    wanted: Span,
    cells: pointer[cython.p_const_uchar],
    amounts: pointer[cython.const[Sums]],
    count: Py_ssize_t,
    histogram: pointer[Sums],
) -> cython.void:
    """Add each row's amount to its bin in each of the `wanted` columns. `cells` point at the rows' bins."""
    first: Py_ssize_t = wanted.start
    while first < wanted.end:
        first += _sum_some_columns(columns, first, wanted.end - first, cells, amounts, count, histogram)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _sum_terms(
    terms: pointer[cython.const[Terms]],
    wanted: Span,
    rows: cython.p_const_int,
    amounts: pointer[cython.const[Sums]],
    count: Py_ssize_t,
    bins: pointer[Sums],
) -> cython.void:
    """Add each row to the bins of the `wanted` terms that it has, which are neighbours in its ascending list."""
    i: Py_ssize_t
    for i in range(count):
        prefetch(terms.indices + terms.starts[rows[min(i + 4, count - 1)]])
        entry: cython.p_const_int = terms.indices + terms.starts[rows[i]]
        end: cython.p_const_int = terms.indices + terms.starts[rows[i] + 1]
        amount: Sums = amounts[i]
        while entry < end and entry[0] < wanted.start:
            entry += 1
        while entry < end and (end - 1)[0] >= wanted.end:
            end -= 1
        while entry < end:
            bins[entry[0]] = plus(bins[entry[0]], amount)
            entry += 1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _sum_some_columns(
    columns: pointer[cython.const[BinnedColumn]],
    first: Py_ssize_t,
    left: Py_ssize_t,
    cells: pointer[cython.p_const_uchar],
    amounts: pointer[cython.const[Sums]],
    count: Py_ssize_t,
    histogram: pointer[Sums],
) -> cython.int:
    """Sum the next few columns, and return how many. Each width compiles to a loop of its own."""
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
    columns: pointer[cython.const[BinnedColumn]],
    first: Py_ssize_t,
    width: cython.int,
    cells: pointer[cython.p_const_uchar],
    amounts: pointer[cython.const[Sums]],
    count: Py_ssize_t,
    histogram: pointer[Sums],
) -> cython.int:
    """Called with `width` constant, so that the inner loop is unrolled. Returns it."""
    starts = declare(pointer[Sums][8])
    bins: cython.p_const_uchar
    amount: Sums
    i: Py_ssize_t
    j: cython.int
    for j in range(width):
        starts[j] = opaque(histogram + columns[first + j].start)
    for i in range(count):
        bins, amount = cells[i] + first, amounts[i]
        for j in range(width):
            into: pointer[Sums] = starts[j] + bins[j]
            into[0] = plus(into[0], amount)
    return width
