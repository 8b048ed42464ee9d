import itertools
import math

import numpy as np
import pandas as pd
import pytest
from tables import RARE, mixed_table, nodes_of, plain_tree, write

import treecli


def expected_output(nodes, at, row, known, output):
    """The tree's mean answer when only the `known` columns of the row are given."""
    node = nodes[at]
    if "feature" not in node:
        return node["prediction"] if output is None else node["proba"][output]
    if node["feature"] not in known:
        children = node["yes"], node["no"]
        return (
            sum(nodes[child]["weight"] * expected_output(nodes, child, row, known, output) for child in children)
            / node["weight"]
        )
    value = row[node["feature"]]
    if pd.isna(value):
        return expected_output(nodes, node[node["missing"]], row, known, output)
    yes = value <= node["threshold"] if "threshold" in node else value in node.get("categories", [])
    return expected_output(nodes, node["yes" if yes else "no"], row, known, output)


@pytest.mark.parametrize("options", [{}, {"n_trees": 3, "max_features": 2, "min_samples_leaf": 1}], ids=str)
@pytest.mark.parametrize("classes", [0, 3])
def test_shapley_values_agree_with_enumeration(classes, options):
    frame = mixed_table(2, 300, classes, dates=False).assign(w=np.random.default_rng(0).uniform(1, 3, 300))
    model = plain_tree(frame, max_depth=6, weight="w", **options)
    trees, names = [nodes_of(model, number + 1) for number in range(options.get("n_trees", 1))], model.features
    for number in range(1, 9):
        found = model.explain(frame, number)
        output = model.classes.index(found["prediction"]) if classes else None
        subsets = [frozenset(part) for size in range(5) for part in itertools.combinations(names, size)]
        worth = {
            known: np.mean([expected_output(nodes, 0, frame.iloc[number - 1], known, output) for nodes in trees])
            for known in subsets
        }
        assert found["base"] == pytest.approx(worth[frozenset()])
        for name in names:
            gains = [
                (worth[known | {name}] - worth[known]) / (4 * math.comb(3, len(known)))
                for known in subsets
                if name not in known
            ]
            assert found["contributions"][name] == pytest.approx(sum(gains), abs=1e-12)


@pytest.mark.parametrize("columns", [1, 300])
def test_values_add_up_on_very_deep_trees(columns):
    if columns == 1:
        frame = pd.DataFrame({"x": np.arange(1500), "y": np.arange(1500) % 2 + 0.5})
    else:
        frame = pd.DataFrame(np.eye(columns)).assign(y=1.02 ** np.arange(columns))
    model = plain_tree(frame, task="regression", max_depth=5000)
    assert model.summary()["depth"] > 100
    for row in (1, 150, len(frame)):
        found = model.explain(frame, row)
        assert found["base"] + sum(found["contributions"].values()) == pytest.approx(frame.y[row - 1], rel=1e-9)


def test_hard_votes_add_up_too():
    frame = mixed_table(0)
    model = treecli.fit(frame, "y", n_trees=7, voting="hard", max_depth=3)
    found = model.explain(frame, 5)
    assert found["base"] + sum(found["contributions"].values()) == pytest.approx(model.predict_proba(frame)[4].max())
    assert "path" not in found


def test_one_class_can_be_explained_for_every_row(cli):
    def explained(flags=""):
        rows = cli(f"explain model.joblib data.csv --row 1 --row 100 --json {flags}").json["rows"]
        return [(row["prediction"], row["class"], round(row["output"], 9)) for row in rows]

    cli("fit -t y --max-depth 1", write(RARE))
    assert explained() == [("ok", "bad", 0), ("ok", "bad", 0.2)]
    assert explained("--positive ok") == [("ok", "ok", 1), ("ok", "ok", 0.8)]
    assert "probability of bad" in cli("explain model.joblib data.csv --row 1").out
    cli("fit data.csv -t y --max-depth 1 --threshold 0.1")
    assert explained() == [("ok", "bad", 0), ("bad", "bad", 0.2)]
    assert explained("--positive ok") == [("ok", "ok", 1), ("bad", "ok", 0.8)]


def test_any_of_several_classes_can_be_explained():
    frame = mixed_table(0)
    model = plain_tree(frame, n_trees=3)
    found = [model.explain(frame, 7, positive=label) for label in model.classes]
    assert [one["output"] for one in found] == model.predict_proba(frame)[6].tolist()
    assert len({one["prediction"] for one in found}) == 1
