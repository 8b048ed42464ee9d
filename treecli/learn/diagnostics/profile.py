"""Profiling the training rows without keeping any one row's value.

An edge lies between two rows' values, a bin holds several rows, and the range is rounded outwards.
"""

import math
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from treecli.common.arrays import Floats, Ints, sampled_rows
from treecli.data.dataset import Dataset
from treecli.data.infer.vocabulary import rare_below
from treecli.data.schema import Column
from treecli.io.cells.times import DAY
from treecli.kernel.common.threshold import number_threshold
from treecli.model.metrics.outcomes import Outcomes
from treecli.model.profile import Distribution, Profile, answer_totals, profiled_values
from treecli.model.trained import Trained

_MOST_ROWS, _MOST_ROWS_TO_PREDICT = 20_000, 2_000
_BANDS, _LEAST_ROWS_A_BIN = 10, 5
_MOST_CATEGORIES, _LEAST_ROWS_A_CATEGORY, _LEAST_SHARE_A_CATEGORY = 20, 10, 0.01
_LARGEST = 1e300  # past which a value counts as infinite
_ROUNDED_IN = {"date": DAY, "time": DAY / 24}
_SPANS_AHEAD = 10  # later times than so many of training's spans are a fault, and not just the future


def learn_profile(model: Trained, data: Dataset, outcomes: Outcomes | None, jobs: int | None) -> Profile:
    """`outcomes` are the model's on all of the data, if they are at hand."""
    outcomes = outcomes or model.outcomes(data.take(sampled_rows(data.rows, _MOST_ROWS_TO_PREDICT)), jobs)
    answers = answer_totals(outcomes.outputs, outcomes.answers, data.output_count) / len(outcomes.answers)
    schema, used = model.schema, model.used_features
    rows = sampled_rows(data.rows, _MOST_ROWS if data.groups is None else data.rows)  # a sample thins the groups
    columns = {}
    for at in model.used_columns:
        column, values = schema.features[at], profiled_values(data.features, schema, used, at)
        columns[column.name] = _distribution(column, values, rows, data.groups)
    return Profile(len(rows), columns, answers.tolist())


def _distribution(column: Column, values: Floats, rows: Ints, groups: Ints | None) -> Distribution:
    """The edges of numbers and their shares are from some `rows`, and all else is from all `values`."""
    missing = int(np.count_nonzero(np.isnan(values))) / len(values)
    if column.kind == "categorical":
        found, counts = _of_categories(column, values)
    else:
        found, counts = _of_numbers(column, values, np.sort(values[rows]))
    each = (1 - missing) / max(sum(counts), 1)
    found = replace(found, shares=[*(round(count * each, 7) for count in counts), missing])
    return found if groups is None else replace(found, design_effect=_design_effect(found.bins(values), groups))


def _of_categories(column: Column, values: Floats) -> tuple[Distribution, list[int]]:
    """Without its shares; and the rows in each bin but the last."""
    vocabulary = column.vocabulary
    counts = np.bincount(values[~np.isnan(values)].astype(np.intp), minlength=vocabulary.frequent_count + 1)
    counts, rare = counts[: vocabulary.frequent_count], int(counts[vocabulary.frequent_count :].sum())
    commonest = (-counts).argsort(kind="stable")[:_MOST_CATEGORIES]
    commonest = commonest[counts[commonest] >= max(_LEAST_ROWS_A_CATEGORY, _LEAST_SHARE_A_CATEGORY * len(values))]
    # A category that is listed only thanks to one row stands for those that new rows will bring (Good 1953).
    listed_from = rare_below(len(values)) if rare else 1
    leeway = float(counts[counts <= listed_from].sum() / len(values))
    found = Distribution(high=vocabulary.frequent_count - 1.0, categories=commonest.tolist(), leeway=leeway)
    return found, [*counts[commonest].tolist(), int(counts.sum() - counts[commonest].sum()), rare]


def _of_numbers(column: Column, values: Floats, ordered: Floats) -> tuple[Distribution, list[int]]:
    """Likewise. A date, or a number that orders the rows, gets a further bin for later times."""
    ordered = ordered[: ordered.searchsorted(np.nan)].clip(-_LARGEST, _LARGEST)
    cuts = _cuts(ordered)
    edges = [number_threshold(ordered[cut - 1], ordered[cut]) for cut in cuts]
    counts = [stop - start for start, stop in pairwise([0, *cuts, len(ordered)])]
    if column.kind == "text" or not len(ordered):
        return Distribution(edges=edges), [*counts, 0]
    unit = _ROUNDED_IN.get(column.kind, 1.0)
    low, high = _limit(np.fmin.reduce(values), -1, ordered, unit), _limit(np.fmax.reduce(values), 1, ordered, unit)
    if column.latest is None or low is None or high is None:
        return Distribution(low=low, high=high, edges=edges), [*counts, 0]
    high = column.latest + _SPANS_AHEAD * max(column.latest - low, 365 * DAY if column.kind == "date" else 0)
    return Distribution(low=low, high=high, edges=[*edges, column.latest]), [*counts, 0, 0]


def _cuts(ordered: Floats) -> list[int]:
    """Places near the deciles. A value that fills a band by itself is cut off on both sides."""
    count, cuts = len(ordered), [0]
    deciles = ordered[[band * count // _BANDS for band in range(1, _BANDS) if count]]
    starts, ends = ordered.searchsorted(deciles, "left").tolist(), ordered.searchsorted(deciles, "right").tolist()
    for cut in sorted(
        {*ends, *(start for start, end in zip(starts, ends, strict=True) if _BANDS * (end - start) > count)}
    ):
        if cuts[-1] + _LEAST_ROWS_A_BIN <= cut <= count - _LEAST_ROWS_A_BIN:
            cuts.append(cut)
    return cuts[1:]


def _limit(extreme: float, side: int, ordered: Floats, unit: float) -> float | None:
    """A round number past the lowest (-1) or highest (1) value. It is that very value if several rows have it."""
    end, middle = float(extreme), float(ordered[len(ordered) // 2])
    if abs(end) >= _LARGEST:
        return None
    if len(ordered) >= _LEAST_ROWS_A_BIN and ordered[::-side][_LEAST_ROWS_A_BIN - 1] == end:
        return end
    # The step is small beside the end itself, or the range would reach 0 and hide values in a smaller unit.
    size = max(min(filter(None, (abs(end - middle), abs(end))), default=unit) / unit / 5, 1 / _LARGEST)
    power = 10.0 ** math.floor(math.log10(size))
    step = power * (5 if size >= 5 * power else 2 if size >= 2 * power else 1)
    limit = unit * float(f"{(math.floor(side * end / unit / step + 1e-6) + 1) * step:.15g}")
    return side * max(limit, side * end) + 0.0


def _design_effect(bins: Ints, groups: Ints) -> float:
    """How much more the bins' shares vary between whole groups than between rows (Rao and Scott 1981)."""
    totals, sizes, width = np.bincount(bins), np.bincount(groups).astype(np.float64), int(bins.max()) + 1
    cells, counts = np.unique(groups.astype(np.int64) * width + bins, return_counts=True)
    freedom = (np.count_nonzero(totals) - 1) * (1 - 1 / len(sizes))
    spread = (counts**2 / totals[cells % width]).sum() - (sizes**2).sum() / len(bins)
    return max(round(float(spread / freedom), 2), 1.0) if freedom else 1.0
