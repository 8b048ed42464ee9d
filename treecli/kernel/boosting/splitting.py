"""A node's best split, from its histogram. A side scores gradient² / (hessian + l2), and a split gains the rise."""

import cython
from cython import Py_ssize_t, address, bint, cast, declare, double, pointer
from cython.cimports.libc.math import NAN, log
from cython.cimports.libc.string import memset
from cython.cimports.treecli.kernel.boosting.histogram import histogram_of
from cython.cimports.treecli.kernel.boosting.structs import (
    MAX_BINS,
    BinnedColumn,
    BinSplit,
    BoosterParams,
    FixedPoint,
    GrowingNode,
    Shard,
    SharedState,
    Span,
    Sums,
    hessian_of,
    minus,
    newton_step,
    plus,
    rows_of,
)
from cython.cimports.treecli.kernel.common.monotone import Constraint, binds, share_kept
from cython.cimports.treecli.kernel.common.rng import draw_below, draw_share
from cython.cimports.treecli.kernel.common.structs import FEW_CATEGORIES, IS_MISSING, THRESHOLD, Node

# With a and b for the two sides' hessians plus l2, and g for the Yes side's gradient, a split gains
#     (g - a * slope)² / (a * b) * both - shrinkage,
# which loses fewer digits than the difference of the scores would.
BinSearch = cython.struct(
    params=BoosterParams,
    units=FixedPoint,
    total=Sums,
    both=double,  # a + b
    slope=double,
    shrinkage=double,  # what it costs that l2 then weighs on two leaves
    least_gain=double,
    # The rest is for one column.
    constraint=Constraint,
    feature=cython.int,
    tie_breaker=cython.int,
    random=cython.ulonglong,
)
Cut = cython.struct(at=cython.int, yes=Sums)
LOGS = declare(double[258], [log(max(count, 1)) for count in range(258)])


def find_split(
    job: pointer[cython.const[SharedState]],
    shard: pointer[cython.const[Shard]],
    branch: pointer[cython.const[GrowingNode]],
    seed: cython.ulonglong,
    best: pointer[BinSplit],
) -> cython.void:
    """The best split among the shard's columns. Every thread draws the same sample of features from the seed."""
    s = declare(BinSearch)
    s.params, s.units, s.total = job.params, shard.units, branch.sums
    hessian: double = max(hessian_of(s.total, address(s.units)), s.units.min_hessian) + s.units.l2
    score: double = s.total.gradient * (s.total.gradient / hessian)
    s.both = hessian + s.units.l2
    s.slope, s.shrinkage = s.total.gradient / s.both, score * (s.units.l2 / s.both)
    s.least_gain = max(s.units.min_gain, 1e-12 * score)
    histogram: pointer[Sums] = histogram_of(job, branch)
    wanted: cython.int = s.params.max_features
    features: cython.int = job.columns[job.column_count].feature
    term_seed: cython.ulonglong = ~seed
    is_drawn: bint = False
    column: cython.int
    s.constraint = Constraint(branch.range, 0, 0)
    best.gain = best.penalised_gain = 0
    for column in range(shard.columns.end):
        own: BinnedColumn = job.columns[column]
        if column == 0 or own.feature != job.columns[column - 1].feature:
            is_drawn = draw_below(address(seed), features - own.feature) < wanted
            wanted -= is_drawn
        if not is_drawn or column < shard.columns.start:
            continue
        s.feature, s.random = column, ~seed
        s.constraint.direction = job.directions[column] if job.directions else 0
        s.tie_breaker = draw_below(address(s.random), 1 << 30)
        if own.categorical:
            _search_categories(address(s), histogram + own.start, own.bins, best)
        else:
            _search_thresholds(address(s), histogram + own.start, own.bins, best)
    if shard.terms.start < shard.terms.end:
        s.random, s.constraint.direction = term_seed, 0
        _search_terms(address(s), histogram + job.columns[job.column_count].start, shard.terms, job.column_count, best)
    if best.gain and not best.node.missing_seen:
        best.is_yes[0] = best.node.missing_yes = _is_larger(address(s), best.yes)


def is_better(one: pointer[cython.const[BinSplit]], other: pointer[cython.const[BinSplit]]) -> bint:
    return one.penalised_gain > other.penalised_gain or (
        one.penalised_gain == other.penalised_gain and one.penalised_gain > 0 and one.tie_breaker < other.tie_breaker
    )


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _rounded(penalised_gain: double) -> double:
    """The gain rounded to 32 bits, so that two tie if only rounding errors part them."""
    spread: double = penalised_gain * 2097153.0
    return spread - (spread - penalised_gain)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_larger(s: pointer[BinSearch], side: Sums) -> bint:
    return rows_of(side, address(s.units)) > rows_of(minus(s.total, side), address(s.units))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_allowed(s: pointer[BinSearch], yes: Sums) -> bint:
    units: pointer[FixedPoint] = address(s.units)
    no: Sums = minus(s.total, yes)
    rows: cython.int = min(rows_of(yes, units), rows_of(no, units))
    return rows >= s.params.min_samples_leaf and min(hessian_of(yes, units), hessian_of(no, units)) >= units.min_hessian


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _share_kept(s: pointer[BinSearch], yes: Sums) -> double:
    """The share of a split's gain that the monotonic constraints leave; -1 if they forbid it."""
    units: pointer[FixedPoint] = address(s.units)
    if not binds(address(s.constraint)):
        return 1
    yes_share: double = (hessian_of(yes, units) + units.l2) / s.both
    return share_kept(s.constraint, newton_step(yes, units), newton_step(minus(s.total, yes), units), yes_share)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _record_if_best(s: pointer[BinSearch], yes: Sums, penalty: double, best: pointer[BinSplit]) -> bint:
    """If this split is the best so far, start to record it."""
    rival = declare(BinSplit)
    hessian: double = hessian_of(yes, address(s.units)) + s.units.l2
    excess: double = yes.gradient - hessian * s.slope
    gain: double = excess * excess / (hessian * (s.both - hessian)) * s.both
    gain = gain * _share_kept(s, yes) - s.shrinkage
    rival.penalised_gain, rival.tie_breaker = _rounded(gain - penalty), s.tie_breaker
    if gain < s.least_gain or not is_better(address(rival), best):
        return False
    best.gain, best.penalised_gain, best.tie_breaker, best.yes, best.cut = (
        gain,
        rival.penalised_gain,
        s.tie_breaker,
        yes,
        0,
    )
    memset(best.is_yes, 0, MAX_BINS)
    return True


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _search_thresholds(
    s: pointer[BinSearch], bins: pointer[cython.const[Sums]], count: cython.int, best: pointer[BinSplit]
) -> cython.void:
    """Missing values are tried on the No side, alone, and on the Yes side."""
    missing: Sums = bins[0]
    has_missing: bint = missing.hessian != 0
    missing_yes: cython.int
    direction: cython.int = s.constraint.direction
    s.constraint.direction = 0  # to part off missing values has none
    if has_missing and _is_allowed(s, missing) and _record_if_best(s, missing, 0, best):
        best.node, best.is_yes[0] = Node(NAN, s.feature, 0, 0, IS_MISSING, True, True), True
    s.constraint.direction = direction
    for missing_yes in range(1 + has_missing):
        cut: Cut = _best_cut(s, bins, count - 1, missing_yes, best.penalised_gain)
        if not cut.at or not _record_if_best(s, cut.yes, 0, best):
            continue
        best.cut = cut.at
        best.node = Node(NAN, s.feature, 0, 0, THRESHOLD, missing_yes, has_missing)
        memset(best.is_yes, 1, best.cut + 1)
        best.is_yes[0] = missing_yes


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _best_cut(
    s: pointer[BinSearch], bins: pointer[cython.const[Sums]], last: cython.int, missing_yes: bint, least_gain: double
) -> Cut:
    """The best of all cuts, or of a few that are evenly spaced from a random start. Its `at` is 0 if there is none."""
    row_bits: cython.int = s.units.row_bits
    l2: double = s.units.l2
    both: double = s.both
    slope: double = s.slope
    bar: double = (least_gain + s.shrinkage) / both * (1 - 1e-9)  # so that gains compare with no division
    yes: Sums = Sums(bins[0].gradient * missing_yes, bins[0].hessian * missing_yes)
    best: Cut = Cut(0, yes)
    at: Py_ssize_t = 1
    while at < last and not bins[at].hessian:
        at += 1
    while at < last and not bins[last].hessian:
        last -= 1
    stride: Py_ssize_t = 1 << 16  # in 65,536ths of a bin
    place: Py_ssize_t = at << 16
    if 0 < s.params.cuts < last - at:
        stride = ((last - at) << 16) // s.params.cuts
        place += draw_below(address(s.random), stride)
    while at < last:
        if stride > 1 << 16:
            if place >> 16 >= last:
                break
            while at < place >> 16:
                yes, at = plus(yes, bins[at]), at + 1
            place += stride
        yes = plus(yes, bins[at])
        hessian: double = (yes.hessian >> row_bits) + l2
        excess: double = yes.gradient - hessian * slope
        product: double = hessian * (both - hessian)
        if excess * excess > bar * product and _is_allowed(s, yes):
            share: double = _share_kept(s, yes)
            if share > 0 and excess * excess * share > bar * product:
                best, bar = Cut(at, yes), excess * excess * share / product * (1 + 1e-11)
        at += 1
    return best


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _search_terms(
    s: pointer[BinSearch], bins: pointer[cython.const[Sums]], own: Span, first: cython.int, best: pointer[BinSplit]
) -> cython.void:
    """A random share of the terms, by strides that every thread draws alike. `first` is the number of term 0."""
    strides: Py_ssize_t = cast(Py_ssize_t, 2 / s.params.term_share - 0.5)
    penalty: double = s.params.term_penalty * s.units.null_gain
    term: Py_ssize_t = draw_below(address(s.random), strides)
    while term < own.end:
        s.tie_breaker = draw_below(address(s.random), 1 << 30)
        if term >= own.start and _is_allowed(s, bins[term]) and _record_if_best(s, bins[term], penalty, best):
            best.node = Node(NAN, first + term, 0, 0, THRESHOLD, False, True)  # a missing text has none
        term += 1 + (s.tie_breaker * strides >> 30)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _search_categories(
    s: pointer[BinSearch], bins: pointer[cython.const[Sums]], count: cython.int, best: pointer[BinSplit]
) -> cython.void:
    """The categories in order of their own step, cut in two. Those that cannot be named are one group, and say No."""
    order = declare(cython.int[256])
    steps = declare(double[256])
    units: pointer[FixedPoint] = address(s.units)
    rest: Sums = bins[count - 1]
    smoothing: double = (
        s.params.category_smoothing * hessian_of(s.total, units) / rows_of(s.total, units) + units.min_hessian
    )
    usual: double = s.total.gradient / (hessian_of(s.total, units) + units.min_hessian)
    groups: cython.int = 0
    step: double
    at: cython.int
    i: cython.int
    for i in range(count):
        group: Sums = rest if i == count - 1 else bins[i]
        if not group.hessian:
            continue
        if 0 < i < count - 1 and rows_of(group, units) < s.params.category_rows:
            rest = plus(rest, group)
            continue
        step, at = (group.gradient - usual * hessian_of(group, units)) / (hessian_of(group, units) + smoothing), groups
        while at and steps[at - 1] > step:
            steps[at], order[at], at = steps[at - 1], order[at - 1], at - 1
        steps[at], order[at], groups = step, i, groups + 1
    first: Sums = Sums(0, 0)
    has_rest: bint = False
    ways: double = 0  # the logarithm of how many sets have so many groups
    chosen: cython.int = 0
    rest_is_first: bint = False
    start: double = draw_share(address(s.random))
    share: double = s.params.cuts / max(groups - 1.0, 1.0)
    for i in range(1, groups):
        has_rest |= order[i - 1] == count - 1
        first = plus(first, rest if order[i - 1] == count - 1 else bins[order[i - 1]])
        ways += LOGS[groups - i + 1] - LOGS[i]
        if s.params.cuts and cast(cython.int, start + i * share) == cast(cython.int, start + (i - 1) * share):
            continue
        if _is_allowed(s, first) and _record_if_best(
            s, first, s.params.category_penalty * units.null_gain * (ways - LOGS[groups]), best
        ):
            chosen, rest_is_first = i, has_rest
    if not chosen:
        return
    first_is_yes: bint = not (rest_is_first if rest.hessian else _is_larger(s, best.yes))
    has_missing: bint = bins[0].hessian != 0
    if has_missing and (order[0] == 0 if chosen == 1 else False):
        first_is_yes = True
    elif has_missing and chosen == groups - 1 and order[chosen] == 0:
        first_is_yes = False
    if not first_is_yes:
        best.yes = minus(s.total, best.yes)
    for i in range(groups):
        best.is_yes[order[i]] = (i < chosen) == first_is_yes
    only_missing: bint = best.is_yes[0] and best.yes.hessian == bins[0].hessian
    best.node = Node(NAN, s.feature, 0, 0, IS_MISSING if only_missing else FEW_CATEGORIES, best.is_yes[0], has_missing)
