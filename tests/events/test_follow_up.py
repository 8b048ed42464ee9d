"""The estimators for censored times, against values worked by hand and plain counts."""

from itertools import permutations

import numpy as np
import pytest

from treecli.data.follow_up import FollowUp


def follow_up(durations, events, weights=None):
    weights = np.ones(len(durations)) if weights is None else np.array(weights, float)
    return FollowUp(np.array(durations, float), np.array(events, bool), weights)


# At risk: 8 at time 1, 6 at 3, 3 at 5 and 2 at 7. The row censored at 3 is still at risk then.
BY_HAND = follow_up([1, 2, 3, 3, 3, 5, 7, 9], [1, 0, 1, 1, 0, 1, 1, 0])


def test_kaplan_meier_multiplies_the_shares_that_outlast_each_time():
    curve = BY_HAND.kaplan_meier()
    assert curve.times.tolist() == [1, 3, 5, 7]
    assert np.exp(-curve.at(np.array([0.5, 1, 2.9, 3, 5, 7, 9]))) == pytest.approx(
        [1, 7 / 8, 7 / 8, 7 / 12, 7 / 18, 7 / 36, 7 / 36]
    )
    assert curve.median() == 5


def test_nelson_aalen_adds_the_events_over_the_rows_at_risk():
    assert BY_HAND.nelson_aalen().cumulative == pytest.approx([1 / 8, 11 / 24, 19 / 24, 31 / 24])


def test_both_give_the_published_values_for_the_treated_patients_of_freireich_1963():
    weeks = [6, 6, 6, 6, 7, 9, 10, 10, 11, 13, 16, 17, 19, 20, 22, 23, 25, 32, 32, 34, 35]
    relapses = [1, 1, 1, 0, 1, 0, 1, 0, 0, 1, 1, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0]
    rows = follow_up(weeks, relapses)
    left = np.exp(-rows.kaplan_meier().cumulative)
    assert left == pytest.approx([0.857, 0.807, 0.753, 0.690, 0.627, 0.538, 0.448], abs=5e-4)
    assert rows.nelson_aalen().cumulative == pytest.approx([0.143, 0.202, 0.268, 0.352, 0.443, 0.585, 0.752], abs=5e-4)
    assert rows.kaplan_meier().median() == 23


def test_a_risk_past_the_longest_time_is_known_only_if_none_was_left():
    assert (BY_HAND.observed_risk(9), BY_HAND.observed_risk(9.1)) == (pytest.approx(29 / 36), None)
    assert follow_up([1, 2], [0, 1]).observed_risk(50) == pytest.approx(1)
    assert follow_up([1, 2], [0, 0]).kaplan_meier().median() is None


def random_rows(seed):
    """With ties in time and in hazard."""
    random = np.random.default_rng(seed)
    count = random.integers(2, 40)
    rows = follow_up(random.integers(0, 8, count), random.random(count) < 0.6, random.integers(1, 4, count))
    return rows, 2.0 ** random.integers(-3, 4, count)


@pytest.mark.parametrize("seed", range(20))
def test_concordance_is_the_share_found_by_trying_every_pair(seed):
    rows, hazards = random_rows(seed)
    right = pairs = 0
    for one, other in permutations(range(len(hazards)), 2):
        time, later = rows.durations[[one, other]]
        if rows.events[one] and (time < later or (time == later and not rows.events[other])):
            weight = rows.weights[one] * rows.weights[other]
            pairs += weight
            right += weight * ((hazards[one] > hazards[other]) + (hazards[one] == hazards[other]) / 2)
    assert rows.concordance(hazards) == (pytest.approx(right / pairs) if pairs else None)


def test_events_at_one_time_are_no_pair():
    assert follow_up([4, 4], [1, 1]).concordance(np.array([1.0, 2.0])) is None
    assert follow_up([4, 4], [1, 0]).concordance(np.array([2.0, 1.0])) == 1


@pytest.mark.parametrize("seed", range(10))
def test_a_weight_of_two_is_two_rows(seed):
    rows, hazards = random_rows(seed)
    copies = np.arange(len(hazards)).repeat(rows.weights.astype(int))
    copied = follow_up(rows.durations[copies], rows.events[copies])
    assert copied.exposures(hazards[copies]) == pytest.approx(rows.exposures(hazards)[copies])
    assert copied.log_likelihood(hazards[copies]) == pytest.approx(rows.log_likelihood(hazards))


@pytest.mark.parametrize("seed", range(10))
def test_against_their_exposures_the_hazards_expect_as_many_events_as_there_were(seed):
    """That holds only at the baseline of greatest likelihood, so it checks the steps found for tied rows too."""
    rows, hazards = random_rows(seed)
    assert rows.weights @ (hazards * rows.exposures(hazards)) == pytest.approx(rows.weights @ rows.events, rel=1e-4)
