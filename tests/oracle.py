"""A learner too plain to be wrong: at each node it scores every possible split from scratch."""

import math
from functools import cache
from itertools import combinations, product

import numpy as np
import pandas as pd


def threshold_between(below, above):
    if below == -math.inf:
        return math.nextafter(above, -math.inf)
    middle = below / 2 + above / 2
    for digits in range(6, 18):
        rounded = float(f"{middle:.{digits}g}")
        if abs(rounded - middle) < 0.01 * (above - below) and below <= rounded < above:
            return rounded
    return below


class Oracle:
    def __init__(self, frame, criterion, **limits):
        """`frame` has the target `y`, the weights `w`, and features."""
        self.columns = {name: frame[name].to_numpy() for name in frame if name not in ("y", "w")}
        self.weights, self.criterion, self.limits = frame["w"].to_numpy(float), criterion, limits
        self.targets = (
            frame["y"].to_numpy(float) if criterion not in ("gini", "entropy") else pd.factorize(frame["y"])[0]
        )

    def impurity(self, rows):
        targets, weights = self.targets[rows], self.weights[rows]
        if self.criterion == "squared_error":
            return weights @ (targets - weights @ targets / weights.sum()) ** 2 / weights.sum()
        if self.criterion == "absolute_error":
            order = targets.argsort()
            median = targets[order][weights[order].cumsum().searchsorted(weights.sum() / 2)]
            return weights @ np.abs(targets - median) / weights.sum()
        if self.criterion == "poisson":
            counted, mean = targets > 0, weights @ targets / weights.sum()
            return weights[counted] @ (targets[counted] * np.log(targets[counted] / mean)) / weights.sum()
        shares = np.bincount(targets, weights) / weights.sum()
        shares = shares[shares > 0]
        return 1 - shares @ shares if self.criterion == "gini" else -shares @ np.log2(shares)

    def total_impurity(self, rows):
        return self.weights[rows].sum() * self.impurity(rows)

    def gain(self, rows, yes, whole=None):
        sides = self.total_impurity(rows[yes]) + self.total_impurity(rows[~yes])
        return (self.total_impurity(rows) if whole is None else whole) - sides

    def candidates(self, rows):
        """Each question, and which rows answer Yes, in the order that settles ties."""
        for name, column in self.columns.items():
            values, missing = column[rows], pd.isna(column[rows])
            distinct = sorted(set(values[~missing]))
            if column.dtype == float:
                gaps = zip(distinct, distinct[1:], strict=False)  # noqa: RUF007
                tests = [({"threshold": threshold_between(*gap)}, values <= gap[0]) for gap in gaps]
            else:
                subsets = (part for size in range(1, len(distinct)) for part in combinations(distinct, size))
                tests = [({}, np.array([value in part for value in values])) for part in subsets]
            for question, yes in tests:
                if missing.any():
                    yield {"feature": name, **question, "missing": "no"}, yes
                    yield {"feature": name, **question, "missing": "yes"}, yes | missing
                else:
                    larger = self.weights[rows[yes]].sum() > self.weights[rows[~yes]].sum() * (1 + 1e-11)
                    yield {"feature": name, **question, "missing": "yes" if larger else "no"}, yes
            yield {"feature": name, "missing": "yes"}, missing

    def splits(self, rows, depth):
        """The gain, the question and who answers Yes, for each split that the limits allow."""
        limit = self.limits.get
        if (
            len(set(self.targets[rows])) == 1
            or len(rows) < limit("min_samples_split", 2)
            or depth == limit("max_depth")
        ):
            return []
        allowed = [
            pair
            for pair in self.candidates(rows)
            if min(pair[1].sum(), (~pair[1]).sum()) >= limit("min_samples_leaf", 1)
        ]
        light = limit("min_weight_fraction_leaf", 0) * self.weights.sum()
        allowed = [
            pair for pair in allowed if min(self.weights[rows] @ pair[1], self.weights[rows] @ ~pair[1]) >= light
        ]
        if self.criterion == "poisson":
            allowed = [pair for pair in allowed if min(self.targets[rows] @ pair[1], self.targets[rows] @ ~pair[1]) > 0]
        whole = self.total_impurity(rows)
        found = [(self.gain(rows, yes, whole), question, yes) for question, yes in allowed]
        return [split for split in found if split[0] / self.weights.sum() >= limit("min_impurity_decrease", -1)]

    def best_split(self, rows, depth):
        """None for a leaf."""
        splits = self.splits(rows, depth)
        least = max((gain for gain, *_ in splits), default=0) - 1e-11 * self.weights[rows].sum() * self.impurity(rows)
        if self.criterion == "absolute_error" and splits and least <= 0:
            of_first = [split for split in splits if split[1]["feature"] == splits[0][1]["feature"]]
            return of_first[len(of_first) // 2]
        return next((split for split in splits if split[0] >= least), None)

    def least_impurity(self):
        """Of any tree within the limits."""

        @cache
        def most_gains(rows, depth):
            """For each number of leaves."""
            rows, most = np.array(rows), {1: 0}
            for gain, _, yes in self.splits(rows, depth):
                sides = (most_gains(tuple(rows[side]), depth + 1).items() for side in (yes, ~yes))
                for (leaves, one), (more, other) in product(*sides):
                    most[leaves + more] = max(most.get(leaves + more, 0), gain + one + other)
            return most

        rows, most_leaves = np.arange(len(self.targets)), self.limits.get("max_leaf_nodes", math.inf)
        gain = max(gain for leaves, gain in most_gains(tuple(rows), 0).items() if leaves <= most_leaves)
        return self.impurity(rows) - gain / self.weights.sum()

    def grow(self):
        """The nodes, depth first, with `show --json`'s keys for rows and questions."""

        def node(rows, depth):
            return {"rows": rows, "depth": depth, "split": self.best_split(rows, depth), "question": {}}

        nodes = [node(np.arange(len(self.targets)), 0)]
        for _ in range(self.limits.get("max_leaf_nodes", len(self.targets)) - 1):
            waiting = [at for at, leaf in enumerate(nodes) if leaf["split"] and not leaf["question"]]
            if not waiting:
                break
            at = max(waiting, key=lambda at: round(nodes[at]["split"][0], 9))
            _, nodes[at]["question"], yes = nodes[at]["split"]
            nodes[at + 1 : at + 1] = [node(nodes[at]["rows"][side], nodes[at]["depth"] + 1) for side in (yes, ~yes)]
        return [{"depth": node["depth"], "rows": len(node["rows"]), **node["question"]} for node in nodes]
