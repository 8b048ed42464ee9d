"""The best cut of one ordered column at one node, by the fastest route that is exact.

Sorting the node's rows always works. A large node does better to total its rows by bin, and then to sort few of them
or none. Every route lists its cuts in the same order and leaves the choice to `take_cut`, so all break ties alike.
"""

import cython
from cython import address, bint, cast, declare, pointer
from cython.cimports.treecli.kernel.common.candidates import take_cut
from cython.cimports.treecli.kernel.common.search import (
    BOUNDED_BINS,
    BOUNDED_DEVIANCE,
    CLASS_BINS,
    CONSTANT,
    COUNT_TABLE,
    NO_CUTS,
    SEARCHED,
    SORTED,
    SORTED_COUNTS,
    Candidates,
    Outcome,
    RankedColumn,
    Route,
    Search,
    takes_shortcut,
)
from cython.cimports.treecli.kernel.criteria.base import CountingCriterion, Criterion
from cython.cimports.treecli.kernel.tree.search.shortcuts.bounded_bins import list_bounded_cuts
from cython.cimports.treecli.kernel.tree.search.shortcuts.bounded_deviance import list_deviance_cuts
from cython.cimports.treecli.kernel.tree.search.shortcuts.class_bins import list_counted_cuts
from cython.cimports.treecli.kernel.tree.search.shortcuts.count_table import list_table_cuts
from cython.cimports.treecli.kernel.tree.search.shortcuts.node_bins import SHARED_BINS, Bins, bin_rows, is_constant
from cython.cimports.treecli.kernel.tree.search.sorted_cuts import list_sorted_cuts

MAX_SORTED_ROWS = declare(cython.int, 24)  # so few are sorted sooner than binned
FEW_VALUES = declare(cython.int, 32)  # a column of so few has a short table, which pays in smaller nodes
MAX_SORTED_ROWS_OF_FEW_VALUES = declare(cython.int, 8)
SORTED_ROWS_PER_CLASS = declare(cython.int, 4)  # each class makes a table of class bins dearer
ROWS_PER_BIN = declare(cython.int, 6)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _choose_route(
    s: pointer[Search], criterion: Criterion, column: pointer[cython.const[RankedColumn]], bins: pointer[Bins]
) -> Route:
    """For a route that does not sort, the node's rows are left binned as `bins` describes."""
    route: Route = SORTED
    classes: cython.int = s.node.class_count
    is_small: bint = s.node.rows <= (MAX_SORTED_ROWS if column.distinct > FEW_VALUES else MAX_SORTED_ROWS_OF_FEW_VALUES)
    if s.node.by_residuals:
        if is_small:
            return SORTED
        bins[0] = bin_rows(s, column, ROWS_PER_BIN)
        route = BOUNDED_BINS if bins.rank_offset == SHARED_BINS else COUNT_TABLE
    elif s.node.by_deviance and not s.constrained:
        bins[0] = Bins(1, 2, False, SHARED_BINS) if is_small else bin_rows(s, column, 1)
        route = BOUNDED_DEVIANCE
    else:
        if not criterion.counts or not s.limits.whole_weights or s.constrained:
            return SORTED
        if s.node.rows <= MAX_SORTED_ROWS + SORTED_ROWS_PER_CLASS * classes:
            return SORTED_COUNTS if s.limits.shortcuts & CLASS_BINS else SORTED
        bins[0] = bin_rows(s, column, 2 + classes // 3)
        route = SORTED if bins.has_missing else CLASS_BINS
    if is_constant(bins[0]):
        return NO_CUTS
    return route if takes_shortcut(s, route) else SORTED


def list_cuts(
    s: pointer[Search], criterion: Criterion, column: pointer[cython.const[RankedColumn]], cuts: pointer[Candidates]
) -> bint:
    """List the cuts that could be the best. Returns False if the column is constant at this node."""
    bins = declare(Bins)
    route: Route = _choose_route(s, criterion, column, address(bins))
    if route == SORTED or route == SORTED_COUNTS:
        list_sorted_cuts(s, criterion, column, route == SORTED_COUNTS, cuts)
    elif route == COUNT_TABLE:
        cuts[0] = list_table_cuts(s, bins)
    elif route == BOUNDED_BINS:
        cuts[0] = list_bounded_cuts(s, column, bins)
    elif route == BOUNDED_DEVIANCE:
        list_deviance_cuts(s, criterion, column, bins, cuts)
    elif route == CLASS_BINS:
        cuts[0] = list_counted_cuts(s, cast(CountingCriterion, criterion), column, bins)
    return route != NO_CUTS and cuts.count >= 0


def search_ordered(s: pointer[Search], criterion: Criterion, column: pointer[cython.const[RankedColumn]]) -> Outcome:
    """Make the column's best cut the node's best split, if it beats those of earlier columns."""
    cuts = declare(Candidates)
    if not list_cuts(s, criterion, column, address(cuts)):
        return CONSTANT
    take_cut(s, address(cuts), column.feature)
    return SEARCHED
