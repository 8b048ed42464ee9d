import numpy as np
import pandas as pd
from tables import IRIS, mixed_table, nodes_of, saved_bytes

import treecli


def test_a_forests_chosen_flags_reproduce_it():
    frame = mixed_table(0, 300)
    chosen = treecli.fit(frame, "y", n_trees=10)
    flags = {name: chosen.summary()["options"][name] for name in ("max_features", "min_samples_leaf", "splitter")}
    assert saved_bytes(treecli.fit(frame, "y", n_trees=10, **flags)) == saved_bytes(chosen)


def test_a_forest_chooses_large_leaves_for_noise_and_many_columns_for_one_needle():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(600, 16))).add_prefix("x")
    assert (
        treecli.fit(frame.assign(y=random.normal(size=600)), "y", n_trees=1).summary()["options"]["min_samples_leaf"]
        >= 10
    )
    assert treecli.fit(frame.assign(y=frame.x3), "y", n_trees=1).summary()["options"]["max_features"] == 16


def test_a_small_forest_is_accurate_on_iris():
    iris, accuracies = pd.read_csv(IRIS), []
    for seed in range(20):
        shuffled = iris.sample(frac=1, random_state=seed)
        accuracies.append(
            treecli.fit(shuffled[:90], "species", n_trees=10, seed=seed).evaluate(shuffled[90:])["accuracy"]
        )
    assert np.mean(accuracies) >= 0.93


def test_a_forest_votes_and_draws_columns_as_told():
    frame = mixed_table(0)
    hard = treecli.fit(frame, "y", n_trees=4, voting="hard", max_depth=2, feature_sampling="tree", max_features=2)
    assert set(np.unique(hard.predict_proba(frame) * 4)) <= {0, 1, 2, 3, 4}
    assert all(
        len({node["feature"] for node in nodes_of(hard, tree) if "feature" in node}) <= 2 for tree in (1, 2, 3, 4)
    )
    constants = pd.DataFrame(np.zeros((40, 9))).assign(x=[0, 1] * 20, y=list("ab") * 20)
    assert treecli.fit(constants, "y", n_trees=20, max_features=1).summary()["leaves"] == 40
