"""Raising a model's hazards to the power that fits held-out rows best. It changes no row's rank."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from treecli.common.arrays import Floats
from treecli.data.follow_up import FollowUp
from treecli.model.ensemble import LOG_DECIMALS, Ensemble
from treecli.model.trees.tree_list import TreeList

_LEAST_POWER, _MOST_POWER, _DECIMALS = 0.05, 4.0, 2
_PRIOR_SPREAD = 0.5  # of the power round 1, which matters only with few events


def best_power(follow_up: FollowUp, log_hazards: Floats, most: float = _MOST_POWER) -> float:
    """The slope of Cox's model on these alone."""
    centred, unit = log_hazards - log_hazards.mean(), follow_up.weights[follow_up.events].mean()

    def fit(step: int) -> float:
        power = step / 10**_DECIMALS
        hazards = np.exp(np.clip(power * centred, -50, 50))
        return float(follow_up.log_likelihood(hazards) / unit - ((power - 1) / _PRIOR_SPREAD) ** 2 / 2)

    low, high = round(_LEAST_POWER * 10**_DECIMALS), round(min(most, _MOST_POWER) * 10**_DECIMALS)
    while low < high:  # the fit is concave, so bisect on whether it still rises
        middle = (low + high) // 2
        low, high = (middle + 1, high) if fit(middle + 1) > fit(middle) else (low, middle)
    return float(low / 10**_DECIMALS)


def powered(ensemble: Ensemble, power: float, typical: float) -> Ensemble:
    """The ensemble whose logarithm is `power` times the excess of this one's over `typical`."""
    if not ensemble.is_boosted:
        return _with_leaves(ensemble, lambda hazards: np.exp(power * (np.log(hazards) - typical)))
    base = power * (ensemble.base[0] - typical)
    if not ensemble.is_additive:
        return replace(ensemble, base=[base], scales=[power * scale for scale in ensemble.scales])
    rounded = _with_leaves(ensemble, lambda effects: np.round(power * effects, LOG_DECIMALS) + 0.0)
    return replace(rounded, base=[round(base, LOG_DECIMALS) + 0.0])  # it holds no more digits than its card prints


def _with_leaves(ensemble: Ensemble, change: Callable[[Floats], Floats]) -> Ensemble:
    trees = (replace(tree, leaves=tree.leaves.with_values(change(tree.leaves.output(0)))) for tree in ensemble.trees)
    return replace(ensemble, trees=TreeList(trees))
