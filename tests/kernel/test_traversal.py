import numpy as np
import pandas as pd
import pytest
from tables import mixed_table, nodes_of, plain_tree
from trials import answers_yes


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


@pytest.mark.parametrize("seed", range(5))
def test_the_plain_walk_reaches_the_leaves_that_a_step_by_step_walk_does(seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.integers(0, 9, (300, 4)) * 1.0, columns=list("abcy"))
    frame.loc[::7, "a"] = np.nan
    tree = plain_tree(frame, task="regression")._trained.ensemble.trees[0]
    values = random.choice([*np.arange(0, 9, 0.5), np.inf, -np.inf], (3, 500))

    def walk(row, at=0):
        while (node := tree.nodes[at])["kind"]:
            at = at + 1 if values[node["feature"], row] <= node["threshold"] else node["no"]
        return node["no"]

    rows = np.arange(3, 500, dtype=np.int32)
    for has_missing in (False, True):
        assert tree.find_leaves(values, rows, has_missing).tolist() == [walk(row) for row in rows]
