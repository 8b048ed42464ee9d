"""Random thresholds, and fair ties."""

import numpy as np
import pandas as pd
import pytest
from tables import mixed_table, nodes_of, plain_tree, saved_bytes, use_in_every_way
from trials import CRITERIA, answers_yes, random_table

import treecli

TWINS = pd.DataFrame({"p": np.arange(200) % 10, "q": np.arange(200) % 10, "y": list("aaaaabbbbb") * 20})


def roots(model):
    return [nodes_of(model, number)[0] for number in range(1, model.summary()["trees"] + 1)]


@pytest.mark.parametrize("options", [{"max_features": "all"}, {"max_features": 2, "feature_sampling": "tree"}])
def test_twin_columns_share_a_forests_importance(options):
    assert 0.4 < plain_tree(TWINS, n_trees=200, splitter="best", **options).importance()["q"] < 0.6


def test_a_single_tree_gives_a_tie_to_the_first_column():
    assert plain_tree(TWINS).importance() == {"p": 1, "q": 0}


def test_random_thresholds_are_even_over_the_values_and_not_their_ranks():
    frame = pd.DataFrame({"x": [10, 11, 12, 20] * 10, "y": [0.5, 1.5, 2.5, 3.5] * 10})
    thresholds = [root["threshold"] for root in roots(plain_tree(frame, splitter="random", n_trees=300, max_depth=1))]
    assert np.quantile(thresholds, [0, 0.25, 0.5, 0.75, 1]) == pytest.approx([10, 12.5, 15, 17.5, 20], abs=0.6)
    assert all(float(f"{threshold:.6g}") == threshold for threshold in thresholds)


def test_a_mixed_forest_grows_every_other_tree_at_random():
    frame = pd.DataFrame({"x": [0, 10] * 20, "y": [0.5, 10.5] * 20})
    found = roots(plain_tree(frame, splitter="mixed", n_trees=6))
    assert [root["threshold"] == 5 for root in found] == [True, False] * 3


@pytest.mark.parametrize("criterion", CRITERIA)
def test_a_random_trees_questions_part_the_rows_as_training_did(criterion):
    for seed in range(8):
        random = np.random.default_rng(seed)
        frame = random_table(random, 120, criterion, random.choice([3, 900]), categories=random.choice([4, 40]))
        frame.loc[::17, "b"], frame.loc[5::23, "b"], least = np.inf, -np.inf, seed % 2 * 4 + 1
        options = {"model": "tree", "splitter": "random", "features": list("abct"), "min_samples_leaf": least}
        waiting = [frame]
        for node in nodes_of(plain_tree(frame, criterion=criterion, weight="w", seed=seed, **options)):
            rows = waiting.pop()
            assert node["rows"] == len(rows) >= least
            if "feature" in node:
                waiting += [rows[~answers_yes(node, rows)], rows[answers_yes(node, rows)]]


@pytest.mark.parametrize("classes", [0, 3])
def test_a_random_tree_goes_on_until_its_leaves_are_pure(classes):
    frame = mixed_table(0, classes=classes)
    model = plain_tree(frame, model="tree", splitter="random")
    assert (model.predict(frame) == frame.y).all()


@pytest.mark.parametrize(
    ("rows", "options", "splitter"),
    [
        (300, {}, "mixed"),
        (300, {"splitter": "random"}, "random"),
        (300, {"max_features": 2}, "best"),
        (300, {"min_samples_leaf": 2}, "best"),
        (300, {"feature_sampling": "tree"}, "best"),
        (99, {}, "best"),
    ],
)
def test_the_splitter_is_chosen_only_where_the_other_settings_are_too(rows, options, splitter):
    frame = pd.DataFrame(np.random.default_rng(0).random((rows, 3)), columns=list("abc")).eval("y = a + b + c")
    assert treecli.fit(frame, "y", n_trees=2, cv=0, **options).summary()["options"]["splitter"] == splitter


def test_the_best_thresholds_are_chosen_where_random_ones_would_blur_a_step():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.lognormal(0, 3, (600, 3)), columns=list("abc"))
    frame["y"] = (frame.a > 1) + 2.0 * (frame.b > 0.3) + random.normal(0, 0.1, 600)
    assert plain_tree(frame, n_trees=2).summary()["options"]["splitter"] == "best"


def test_a_mixed_forest_does_not_depend_on_threads_and_works_in_every_way():
    frame = mixed_table(0, classes=0)
    one, two = (treecli.fit(frame, "y", splitter="mixed", n_trees=8, jobs=jobs) for jobs in (1, 2))
    assert saved_bytes(one) == saved_bytes(two)
    use_in_every_way(one, frame.head())


@pytest.mark.parametrize("options", [{"model": "boost"}, {"model": "best"}, {"model": "tree"}, {"learning_rate": 0.1}])
def test_only_a_forest_can_mix(options):
    with pytest.raises(treecli.UsageError, match="is for `model='forest'`"):
        treecli.fit(TWINS, "y", splitter="mixed", **options)
