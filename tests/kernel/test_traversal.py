import pickle

import numpy as np
import pandas as pd
import pytest
from tables import mixed_table, nodes_of, plain_tree
from trials import answers_yes

from treecli.kernel.predict.keyed_walk import KeyedRows


def test_the_listed_questions_route_rows_as_predict_does():
    for seed in range(5):
        model, rows = plain_tree(mixed_table(seed, 900, 0, dates=False)), mixed_table(seed + 9, 700, 0, dates=False)
        rows.loc[::7, "count"] = np.nan  # a column that training had no gaps in
        at = np.zeros(len(rows), int)
        nodes = nodes_of(model)
        for node in nodes:
            if "feature" in node and (here := at == node["id"]).any():
                at[here] = np.where(answers_yes(node, rows[here]), node["yes"], node["no"])
        assert model.predict(rows).tolist() == [nodes[leaf]["prediction"] for leaf in at]


def walk(tree, values, row):
    """One row, one step at a time."""
    at = 0
    while (node := tree.nodes[at])["kind"]:
        value = values[node["feature"], row]
        yes = node["missing_yes"] if np.isnan(value) else value <= node["threshold"]
        at = at + 1 if yes or value in tree.listed_categories([at])[1] else node["no"]
    return node["no"]


@pytest.mark.parametrize("offset", [0, -4, 1e9, 1.7e15, 1e60])
def test_the_plain_walk_tells_apart_values_that_a_float_cannot(offset):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(offset + random.integers(0, 9, (300, 3)) * max(offset * 1e-12, 1), columns=list("abc"))
    frame["y"] = random.normal(size=300)
    frame.loc[::7, "a"] = np.nan
    tree = plain_tree(frame)._trained.ensemble.trees[0]
    thresholds = tree.nodes["threshold"][~np.isnan(tree.nodes["threshold"])]
    near = [
        thresholds,
        np.nextafter(thresholds, np.inf),
        np.nextafter(thresholds, -np.inf),
        [np.inf, -np.inf, -0.0] * 9,
    ]
    values = random.choice(np.concatenate(near), (3, 500))
    for start, stop in ((0, 500), (3, 10), (17, 481)):
        found = tree.find_keyed_leaves(KeyedRows(values, start, stop, tree.compact.is_masked, False))
        assert found.tolist() == [walk(tree, values, row) for row in range(start, stop)]
    assert pickle.loads(pickle.dumps(tree)).leaf_count == tree.leaf_count  # as a cluster sends it, forks and all


@pytest.mark.parametrize("gaps", [0, 0.1])
@pytest.mark.parametrize("shops", [1, 2, 20, 32, 90])
def test_crowds_and_stragglers_reach_the_leaves_that_a_step_by_step_walk_does(shops, gaps):
    random = np.random.default_rng(shops)
    codes, x = random.integers(0, shops, 3000), random.normal(size=3000)
    frame = pd.DataFrame({"x": x, "shop": [f"shop {code}" for code in codes]}).mask(random.random((3000, 2)) < 0.05)
    frame["y"] = x + random.normal(size=shops)[codes] + random.normal(size=3000)
    tree = plain_tree(frame, max_depth=7, features=["x", "shop"])._trained.ensemble.trees[0]
    values = np.stack([random.normal(size=900), random.integers(0, shops + 1, 900)])
    values[random.random(values.shape) < gaps] = np.nan
    rows = np.flatnonzero(random.random(900) < 0.7).astype(np.int32)
    assert tree.find_leaves(values, rows, gaps > 0).tolist() == [walk(tree, values, row) for row in rows]
    keyed = KeyedRows(values, 3, 900, tree.compact.is_masked, gaps > 0)
    assert tree.find_keyed_leaves(keyed).tolist() == [walk(tree, values, row) for row in range(3, 900)]
