from itertools import combinations

import numpy as np
import pytest

from treecli.kernel.additive.merging import BoxSearch, best_cuts


@pytest.mark.parametrize("most", [0, 2, 3])
def test_the_cuts_are_the_best_that_any_search_finds(most):
    random = np.random.default_rng(most)
    for _ in range(30):
        weights, values, sizes, prices = random.uniform(0.1, 1, (4, 7))

        def cost(cuts, weights=weights, values=values, sizes=sizes, prices=prices):
            runs = np.split(np.arange(7), cuts)
            errors = (weights[run] @ (values[run] - np.average(values[run], weights=weights[run])) ** 2 for run in runs)
            return (
                sum(errors) + sum(prices[cut - 1] / 30 for cut in cuts) + 99 * any(sizes[run].sum() < 1 for run in runs)
            )

        totals = np.vstack([np.zeros(3), np.stack([weights, weights * values, sizes], axis=1).cumsum(axis=0)])
        every = (list(cuts) for count in range(most or 7) for cuts in combinations(range(1, 7), count))
        assert best_cuts(totals, prices / 30, most) == min(every, key=cost)


def test_a_chequered_table_is_cut_though_no_one_cut_gains():
    values = np.kron([[1, -1], [-1, 1]], np.ones((3, 2)))
    totals = np.pad(np.stack([values**2, values, values**2], axis=2).cumsum(0).cumsum(1), [(1, 0), (1, 0), (0, 0)])
    assert BoxSearch(totals, 0.5).cuts(0, 6, 0, 4) == [(0, 3), (1, 2), None, None, (1, 2), None, None]
    assert BoxSearch(totals, 9).cuts(0, 6, 0, 4) == [None]
