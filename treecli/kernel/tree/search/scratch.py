"""Allocating the buffers of a split search. Untouched pages cost nothing, so it pays only for those that it uses."""

from typing import Any

import cython
from cython import Py_ssize_t, address, cast, double, pointer, sizeof
from cython.cimports.libc.string import memset
from cython.cimports.treecli.kernel.common.memory import allocate, new_doubles, new_ints
from cython.cimports.treecli.kernel.common.search import (
    BIN_STRIDE,
    MAX_SUBSET_GROUPS,
    Candidate,
    Contribution,
    Scratch,
    Search,
    Totals,
)
from cython.cimports.treecli.kernel.common.structs import Key, Sample


def allocate_search(
    s: pointer[Search], owner: Any, rows: Py_ssize_t, codes: Py_ssize_t, workspace: Py_ssize_t
) -> cython.void:
    """For nodes of up to so many rows, columns of up to so many category codes, and a criterion's room for a row."""
    scratch: pointer[Scratch] = address(s.scratch)
    classes: Py_ssize_t = s.limits.max_classes + 1
    rows += 32  # some loops run on to a whole vector
    s.node.contributions = cast(pointer[Contribution], allocate(owner, rows, sizeof(Contribution)))
    s.node.tallies = cast(cython.p_longlong, allocate(owner, rows, sizeof(cython.longlong)))
    s.node.labels = new_ints(owner, rows)
    s.node.classes = new_ints(owner, classes)
    s.node.counts = new_ints(owner, rows)
    s.node.class_counts = new_ints(owner, classes)
    s.criterion_workspace = allocate(owner, rows, workspace)
    s.best.code_is_yes = cast(cython.p_uchar, allocate(owner, codes, sizeof(cython.uchar)))
    scratch.candidates = cast(
        pointer[Candidate], allocate(owner, 2 * rows + (1 << MAX_SUBSET_GROUPS), sizeof(Candidate))
    )
    scratch.ranks, scratch.codes = new_ints(owner, rows), new_ints(owner, rows)
    scratch.sides_of_rows, scratch.no_rows = new_ints(owner, rows), new_ints(owner, rows)
    scratch.bins = cast(cython.p_uchar, allocate(owner, rows, 1))
    scratch.keys = cast(pointer[Key], allocate(owner, 2 * rows, sizeof(Key)))
    scratch.spare_keys = cast(pointer[Key], allocate(owner, 2 * rows, sizeof(Key)))
    scratch.yes_scores, scratch.no_scores = new_doubles(owner, rows), new_doubles(owner, rows)
    scratch.values = new_doubles(owner, rows)
    scratch.no_samples = cast(pointer[Sample], s.node.contributions)  # which are spent by then
    scratch.node_class_weights, scratch.principal_axis = new_doubles(owner, classes), new_doubles(owner, classes)
    scratch.side_totals, scratch.side_terms = new_doubles(owner, classes), new_doubles(owner, classes)
    scratch.side_counts, scratch.class_bins = new_ints(owner, classes), new_ints(owner, classes * BIN_STRIDE)
    scratch.group_table = new_doubles(owner, classes * MAX_SUBSET_GROUPS)
    scratch.code_totals = cast(pointer[Totals], allocate(owner, codes, sizeof(Totals)))
    scratch.code_sums, scratch.code_places = new_doubles(owner, codes), new_ints(owner, codes)
    scratch.group_codes, scratch.ordered_codes = new_ints(owner, codes), new_ints(owner, codes)
    scratch.group_sides = cast(cython.p_uchar, allocate(owner, codes, 1))
    memset(scratch.node_class_weights, 0, classes * sizeof(double))
    memset(scratch.code_totals, 0, codes * sizeof(Totals))


def allocate_sides(s: pointer[Search], owner: Any, rows: Py_ssize_t) -> cython.void:
    """Add the buffers that only a constrained search needs. They would raise every large forest's peak memory."""
    s.scratch.yes_sides = cast(pointer[Sample], allocate(owner, 2 * rows, sizeof(Sample)))
    s.scratch.no_sides = s.scratch.yes_sides + rows
