"""Memory for growing a tree. Pages that are never touched cost nothing, so a search pays only for what it uses."""

from typing import Any

import cython
from cython.cimports.libc.string import memset
from cython.cimports.treecli.kernel.search import (
    BIN_STRIDE,
    MARKED_RANKS,
    MAX_SUBSET_GROUPS,
    Candidate,
    Contribution,
    Scratch,
    Search,
    Totals,
)
from cython.cimports.treecli.kernel.structs import Key, Sample

from treecli.kernel.layout import passing_bytes


@cython.cfunc
def allocate(owner: Any, count: cython.Py_ssize_t, size: cython.Py_ssize_t) -> cython.p_void:
    """Uninitialised memory that lives as long as `owner`."""
    block: cython.uchar[::1] = passing_bytes(max(count * size, 1))
    owner.append(block)
    return cython.address(block[0])


@cython.cfunc
def allocate_search(
    s: cython.pointer[Search], owner: Any, rows: cython.Py_ssize_t, codes: cython.Py_ssize_t, room: cython.Py_ssize_t
) -> cython.void:
    """For nodes of up to so many rows, columns of up to so many category codes, and a criterion's room for a row."""
    scratch: cython.pointer[Scratch] = cython.address(s.scratch)
    classes: cython.Py_ssize_t = s.limits.max_classes + 1
    ranks: cython.Py_ssize_t = MARKED_RANKS
    rows += 32  # some loops run on to a whole vector
    s.node.contributions = cython.cast(cython.pointer[Contribution], allocate(owner, rows, cython.sizeof(Contribution)))
    s.node.labels = cython.cast(cython.p_int, allocate(owner, rows, cython.sizeof(cython.int)))
    s.node.classes = cython.cast(cython.p_int, allocate(owner, classes, cython.sizeof(cython.int)))
    s.node.counts = cython.cast(cython.p_int, allocate(owner, rows, cython.sizeof(cython.int)))
    s.node.class_counts = cython.cast(cython.p_int, allocate(owner, classes, cython.sizeof(cython.int)))
    s.criterion_room = allocate(owner, rows, room)
    s.best.code_is_yes = cython.cast(cython.p_uchar, allocate(owner, codes, cython.sizeof(cython.uchar)))
    scratch.candidates = cython.cast(
        cython.pointer[Candidate], allocate(owner, 2 * rows + (1 << MAX_SUBSET_GROUPS), cython.sizeof(Candidate))
    )
    scratch.ranks = cython.cast(cython.p_int, allocate(owner, rows, cython.sizeof(cython.int)))
    scratch.bins = cython.cast(cython.p_uchar, allocate(owner, rows, cython.sizeof(cython.uchar)))
    scratch.codes = cython.cast(cython.p_int, allocate(owner, rows, cython.sizeof(cython.int)))
    scratch.keys = cython.cast(cython.pointer[Key], allocate(owner, 2 * rows, cython.sizeof(Key)))
    scratch.spare_keys = cython.cast(cython.pointer[Key], allocate(owner, 2 * rows, cython.sizeof(Key)))
    scratch.yes_scores = cython.cast(cython.p_double, allocate(owner, rows, cython.sizeof(cython.double)))
    scratch.no_scores = cython.cast(cython.p_double, allocate(owner, rows, cython.sizeof(cython.double)))
    scratch.values = cython.cast(cython.p_double, allocate(owner, rows, cython.sizeof(cython.double)))
    scratch.sides_of_rows = cython.cast(cython.p_int, allocate(owner, rows, cython.sizeof(cython.int)))
    scratch.near_cut = cython.cast(cython.p_int, allocate(owner, rows, cython.sizeof(cython.int)))
    scratch.no_rows = cython.cast(cython.p_int, allocate(owner, rows, cython.sizeof(cython.int)))
    scratch.no_samples = cython.cast(cython.pointer[Sample], s.node.contributions)  # which are spent by then
    scratch.node_class_weights = cython.cast(cython.p_double, allocate(owner, classes, cython.sizeof(cython.double)))
    scratch.side_totals = cython.cast(cython.p_double, allocate(owner, classes, cython.sizeof(cython.double)))
    scratch.side_terms = cython.cast(cython.p_double, allocate(owner, classes, cython.sizeof(cython.double)))
    scratch.side_counts = cython.cast(cython.p_int, allocate(owner, classes, cython.sizeof(cython.int)))
    scratch.class_bins = cython.cast(cython.p_int, allocate(owner, classes * BIN_STRIDE, cython.sizeof(cython.int)))
    scratch.principal_axis = cython.cast(cython.p_double, allocate(owner, classes, cython.sizeof(cython.double)))
    scratch.group_table = cython.cast(
        cython.p_double, allocate(owner, classes * MAX_SUBSET_GROUPS, cython.sizeof(cython.double))
    )
    scratch.code_totals = cython.cast(cython.pointer[Totals], allocate(owner, codes, cython.sizeof(Totals)))
    scratch.code_sums = cython.cast(cython.p_double, allocate(owner, codes, cython.sizeof(cython.double)))
    scratch.code_places = cython.cast(cython.p_int, allocate(owner, codes, cython.sizeof(cython.int)))
    scratch.group_codes = cython.cast(cython.p_int, allocate(owner, codes, cython.sizeof(cython.int)))
    scratch.ordered_codes = cython.cast(cython.p_int, allocate(owner, codes, cython.sizeof(cython.int)))
    scratch.group_sides = cython.cast(cython.p_uchar, allocate(owner, codes, cython.sizeof(cython.uchar)))
    scratch.rank_totals = cython.cast(cython.pointer[Totals], allocate(owner, ranks, cython.sizeof(Totals)))
    scratch.rank_marks = cython.cast(cython.p_ulonglong, allocate(owner, MARKED_RANKS // 8, 1))
    memset(scratch.rank_totals, 0, ranks * cython.sizeof(Totals))
    memset(scratch.rank_marks, 0, MARKED_RANKS // 8)
    memset(scratch.node_class_weights, 0, classes * cython.sizeof(cython.double))
    memset(scratch.code_totals, 0, codes * cython.sizeof(Totals))


@cython.cfunc
def allocate_sides(s: cython.pointer[Search], owner: Any, rows: cython.Py_ssize_t) -> cython.void:
    """Only a constrained search needs these, and they would add to every large forest's peak memory."""
    s.scratch.yes_sides = cython.cast(cython.pointer[Sample], allocate(owner, 2 * rows, cython.sizeof(Sample)))
    s.scratch.no_sides = s.scratch.yes_sides + rows
