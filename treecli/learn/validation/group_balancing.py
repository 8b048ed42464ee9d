"""Dealing whole groups into parts, so that each part has its share of the rows and of every stratum."""

from itertools import pairwise

import numpy as np

from treecli.common.arrays import Floats, Ints

_PLACED_ONE_BY_ONE = 1000
_MOST_ATTEMPTS = 20


def balanced_parts(groups: Ints, strata: Ints, shares: Floats, random: np.random.Generator) -> Ints:
    """Each group's part. No part is empty, given as many groups as parts.

    The best deal is NP-hard to find. This one is greedy, from the largest group down, and the best of a few tries.
    """
    bundles = _bundles(groups, strata, len(shares), random)
    sizes, totals = np.bincount(bundles[groups]), np.bincount(strata)
    pairs, counts = np.unique(bundles[groups] * len(totals) + strata, return_counts=True)
    owners, kinds = np.divmod(pairs, len(totals))
    # Scaled so that all the strata together count as much as the rows do. The rows go last, as one more stratum.
    amounts = counts / totals[kinds] / np.sqrt(np.count_nonzero(totals))
    contents = [
        (np.append(kinds[start:end], len(totals)), np.append(amounts[start:end], size / len(groups)))
        for size, (start, end) in zip(sizes, pairwise(np.searchsorted(owners, np.arange(len(sizes) + 1))), strict=True)
    ]

    def attempt() -> tuple[float, Ints]:
        loads, parts = np.zeros((len(totals) + 1, len(shares))), np.empty(len(sizes), np.intp)
        empty = np.ones(len(shares), bool)
        order = (-sizes * random.uniform(0.5, 1, len(sizes))).argsort()
        for left, bundle in zip(range(len(order), 0, -1), order, strict=True):
            own, amount = contents[bundle]
            # No matrix product: its rounding varies with the processor, and would decide ties.
            rises = (amount * (2 * loads[own].T + amount)).sum(axis=1) / shares
            part = parts[bundle] = (rises if left > empty.sum() else np.where(empty, rises, np.inf)).argmin()
            loads[own, part] += amount
            empty[part] = False
        return round(float((loads**2 / shares).sum()), 12), parts  # least when every load is its part's share

    attempts = min(max(_PLACED_ONE_BY_ONE // len(sizes), 1), _MOST_ATTEMPTS)
    return min((attempt() for _ in range(attempts)), key=lambda found: found[0])[1][bundles]


def _bundles(groups: Ints, strata: Ints, parts: int, random: np.random.Generator) -> Ints:
    """Each group's bundle. The largest groups stand alone, and the rest are gathered with others like them."""
    sizes = np.bincount(groups)
    shuffled = random.permutation(len(sizes))
    large, small = np.split(shuffled[(-sizes[shuffled]).argsort(kind="stable")], [_PLACED_ONE_BY_ONE])
    # A group is like those with the same rarest stratum, which is the hardest to spread evenly.
    rarity = np.bincount(strata).argsort(kind="stable").argsort()
    rarest = np.full(len(sizes), len(rarity))
    np.minimum.at(rarest, groups, rarity[strata])
    small = small[rarest[small].argsort(kind="stable")]
    each = max(_PLACED_ONE_BY_ONE // len(rarity), parts)
    bundles = np.empty(len(sizes), np.intp)
    bundles[large] = np.arange(len(large))
    bundles[small] = len(large) + rarest[small] * each + np.arange(len(small)) % each
    return np.unique(bundles, return_inverse=True)[1]
