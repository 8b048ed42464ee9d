"""Gradient boosting in plain NumPy, with no bins: every split is tried on the rows themselves."""

from itertools import combinations

import numpy as np


def median(values, weights):
    order = values.argsort()
    below, half = weights[order].cumsum(), weights.sum() / 2
    return values[order][[below.searchsorted(half * (1 - 1e-12)), below.searchsorted(half * (1 + 1e-12))]].mean()


def outputs(loss, raw):
    if loss == "log_loss":
        powers = np.exp(raw if raw.shape[1] > 1 else np.c_[0 * raw, raw])
        return powers / powers.sum(axis=1, keepdims=True)
    return np.exp(raw) if loss == "poisson" else raw


def start(loss, y, weights):
    if loss == "log_loss":
        logs = np.log(np.bincount(y.astype(int), weights))
        return np.diff(logs) if len(logs) == 2 else logs
    mean = np.average(y, weights=weights)
    return np.array([median(y, weights) if loss == "absolute_error" else np.log(mean) if loss == "poisson" else mean])


def derivatives(loss, y, raw):
    means = outputs(loss, raw)
    if loss == "log_loss":
        gradients = means - np.eye(means.shape[1])[y.astype(int)]
        return gradients[:, -raw.shape[1] :], (means * (1 - means))[:, -raw.shape[1] :]
    errors = means - y[:, None]
    return np.sign(errors) if loss == "absolute_error" else errors, means if loss == "poisson" else np.ones_like(raw)


def sides(values, categorical):
    """Every Yes side that a question can make."""
    gaps, distinct = np.isnan(values), np.unique(values[~np.isnan(values)])
    if categorical:
        sets = [np.isin(values, some) for size in range(1, len(distinct)) for some in combinations(distinct, size)]
    else:
        sets = [values <= limit for limit in distinct[:-1]]
    return [*sets, *(one | gaps for one in sets), gaps] if gaps.any() else sets


def leaves(columns, categorical, g, h, l2, max_leaf_nodes, min_samples_leaf, max_depth):
    def score(rows):
        return g[rows].sum() ** 2 / (h[rows].sum() + l2)

    def with_best_split(rows, depth):
        splits = [
            (score(rows[yes]) + score(rows[~yes]) - score(rows), yes)
            for values, kind in zip(columns[:, rows], categorical, strict=True)
            for yes in sides(values, kind)
            if min(yes.sum(), (~yes).sum()) >= min_samples_leaf and depth < max_depth
        ]
        return *max(splits, key=lambda split: split[0], default=(0, None)), rows, depth

    found = [with_best_split(np.arange(len(g)), 0)]
    while len(found) < max_leaf_nodes:
        found.sort(key=lambda leaf: -leaf[0])
        if found[0][0] <= 1e-9:
            break
        _, yes, rows, depth = found.pop(0)
        found += [with_best_split(rows[side], depth + 1) for side in (yes, ~yes)]
    return [leaf[2] for leaf in found]


def boosted(data, loss, n_trees, learning_rate, l2=0, max_leaf_nodes=31, min_samples_leaf=20, max_depth=99):
    """The training rows' predictions or probabilities."""
    y, weights, limits = data.targets, data.weights, (l2, max_leaf_nodes, min_samples_leaf, max_depth)
    raw = np.tile(start(loss, y, weights), (len(y), 1))
    for _ in range(n_trees):
        for at, (g, h) in enumerate(zip(*(part.T * weights for part in derivatives(loss, y, raw)), strict=True)):
            for rows in leaves(data.values, data.kinds == 2, g, h, *limits):
                step = -g[rows].sum() / (h[rows].sum() + l2)
                if loss == "absolute_error":
                    step = median(y[rows] - raw[rows, at], weights[rows])
                raw[rows, at] += learning_rate * step
    return outputs(loss, raw)
