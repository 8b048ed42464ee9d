"""Random tables for holding trees to the oracle, and to each other."""

import numpy as np
import pandas as pd
from tables import nodes_of, plain_tree

from treecli.model.objectives import OBJECTIVES
from treecli.tasks import REGRESSION

CRITERIA = list(OBJECTIVES)


def random_table(random, rows, criterion, levels, classes=None, categories=0):
    """Three numeric columns of about `levels` distinct values, some with gaps, and a text one if asked for."""
    frame = pd.DataFrame({name: random.integers(0, levels, rows) / 7 for name in "abc"})
    signal = np.sin(frame.a * 40 / levels) + random.normal(0, random.choice([0.1, 1, 5]), rows)
    if categories:
        codes = random.integers(0, categories, rows)
        frame["t"], signal = [f"k{code}" for code in codes], signal + random.normal(size=categories)[codes]
    frame = frame.mask(random.random(frame.shape) < random.choice([0, 0, 0.2], frame.shape[1]))
    if criterion in REGRESSION.objectives:
        frame["y"] = (signal.abs() if criterion == "poisson" else signal).round(random.choice([0, 6]))
    else:
        frame["y"] = [f"c{at}" for at in pd.qcut(signal, classes or random.choice([2, 2, 4]), labels=False)]
    frame["w"] = [np.ones(rows), random.integers(1, 4, rows), random.uniform(0.1, 3, rows)][random.integers(3)]
    return frame


def grown(frame, criterion, **limits):
    features = [name for name in frame if name not in ("y", "w")]
    return nodes_of(plain_tree(frame, weight="w", features=features, criterion=criterion, **limits))


def questions(nodes):
    keys = ("depth", "rows", "feature", "threshold", "categories", "missing")
    return [{key: node[key] for key in keys if key in node} for node in nodes]


def answers_yes(node, frame):
    values = frame[node["feature"]]
    test = values <= node["threshold"] if "threshold" in node else values.isin(node.get("categories", []))
    return np.where(values.isna(), node["missing"] == "yes", test)
