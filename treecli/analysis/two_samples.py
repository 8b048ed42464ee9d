"""Whether two samples over the same bins differ: by how much, and whether by more than chance.

`before` and `now` are shares that add up to 1 along the last axis. `sizes` are the samples' independent rows.
"""

import math

import numpy as np

from treecli.common.arrays import Floats

Sizes = tuple[float, float]

_LEAST_SHARE = 0.001


def psi(before: Floats, now: Floats, sizes: Sizes) -> float:
    """The population stability index. An empty bin counts as half a row of the smaller sample, or 0.1% if more."""
    least = min(max(0.5 / min(sizes), _LEAST_SHARE), 0.1)
    return float(((now - before) * np.log(np.maximum(now, least) / np.maximum(before, least))).sum())


def log_likelihood_ratio(before: Floats, now: Floats, sizes: Sizes) -> Floats:
    """Half the G statistic, of two distributions against one."""
    pooled = np.maximum((sizes[0] * before + sizes[1] * now) / sum(sizes), 1e-300)
    first, second = ((shares * np.log(np.maximum(shares, 1e-300) / pooled)).sum(axis=-1) for shares in (before, now))
    return np.asarray(sizes[0] * first + sizes[1] * second)


def surprise(before: Floats, now: Floats, sizes: Sizes) -> Floats:
    """For each pair of single shares, a figure that chance exceeds t in at most about exp(-t) of samples."""
    return log_likelihood_ratio(np.stack([before, 1 - before], -1), np.stack([now, 1 - now], -1), sizes)


def is_beyond_chance(before: Floats, now: Floats, sizes: Sizes, chance: float) -> bool:
    """Whether any one bin, any leading run of bins, or all the bins together differ by more than this chance allows.

    The last test is Laurent and Massart's (2000) bound on a chi-squared tail.
    """
    parts_before, parts_now = (np.append(shares, shares.cumsum()) for shares in (before, now))
    freedom, tail = np.count_nonzero(before + now) - 1, -math.log(chance)
    return bool(
        surprise(parts_before, parts_now, sizes).max() > tail + math.log(len(parts_now))
        or log_likelihood_ratio(before, now, sizes) > freedom / 2 + math.sqrt(freedom * tail) + tail
    )
