import itertools

import numpy as np
import pandas as pd
import pytest
from oracle import Oracle
from tables import PENGUINS, mixed_table, nodes_of, plain_tree, saved_bytes, use_in_every_way
from trials import CRITERIA, answers_yes, random_table

import treecli
from treecli.learn.lookahead import learner

LIMITS = [
    {},
    {"min_samples_leaf": 4},
    {"min_samples_split": 13},
    {"min_weight_fraction_leaf": 0.17},
    {"min_impurity_decrease": 0.031},
    {"max_leaf_nodes": 3},
]


@pytest.fixture
def little_work(monkeypatch):
    monkeypatch.setattr(learner, "_CELLS", 1.5e6)
    monkeypatch.setattr(learner, "_CELLS_AT_DEPTH_2", 1.5e6)


def fitted(frame, **options):
    features = [name for name in frame if name not in ("y", "w")]
    return plain_tree(frame, weight="w", features=features, **{"lookahead": True} | options)


def leaf_impurity(model):
    leaves = [node for node in nodes_of(model) if "feature" not in node]
    return np.average([leaf["impurity"] for leaf in leaves], weights=[leaf["weight"] for leaf in leaves])


def parity(bits, copies=3):
    """The target is the parity of some bits, and a decoy column agrees with it more often than not."""
    frame = pd.DataFrame(list(itertools.product([0, 1], repeat=bits)) * copies).add_prefix("bit")
    odd = frame.sum(axis=1) % 2
    return frame.assign(decoy=odd ^ (frame.index // 2**bits == 0), y=odd.map({0: "even", 1: "odd"}), w=1)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("seed", range(2 * len(LIMITS)))
def test_depth_two_has_the_least_impurity_of_any_tree(criterion, seed):
    random, limits = np.random.default_rng([seed, 1]), {"max_depth": 2} | LIMITS[seed % len(LIMITS)]
    frame = random_table(random, 28, criterion, random.choice([4, 9]), categories=random.choice([0, 3, 4]))
    model = fitted(frame, criterion=criterion, **limits)
    assert leaf_impurity(model) == pytest.approx(Oracle(frame, criterion, **limits).least_impurity(), abs=1e-9)
    assert model.summary()["optimal"] is True


@pytest.mark.parametrize("seed", range(len(LIMITS) + 1))
def test_a_deeper_tree_that_is_called_optimal_is_so(seed):
    random, criterion = np.random.default_rng([seed, 2]), CRITERIA[seed % len(CRITERIA)]
    frame = random_table(random, 26, criterion, 4, categories=3).drop(columns="c")
    limits = {"max_depth": 3} | [*LIMITS, {"max_leaf_nodes": 5}][seed]
    model = fitted(frame, criterion=criterion, **limits)
    assert leaf_impurity(model) == pytest.approx(Oracle(frame, criterion, **limits).least_impurity(), abs=1e-9)
    assert model.summary()["optimal"] is True


@pytest.mark.parametrize("seed", range(15))
def test_with_too_little_work_it_keeps_to_the_limits_and_is_never_worse_than_greedy(seed, little_work):
    random, criterion = np.random.default_rng([seed, 3]), CRITERIA[seed % len(CRITERIA)]
    frame = random_table(random, 300, criterion, 60, categories=random.choice([6, 20]))
    limits = {"max_depth": 3 + seed % 3} | [*LIMITS[:5], {"max_leaf_nodes": 6}, {"min_samples_leaf": 25}][seed % 7]
    model, greedy = (fitted(frame, criterion=criterion, lookahead=on, **limits) for on in (True, False))
    found = model.summary()["lookahead"]
    assert (found["impurity"], found["greedy_impurity"]) == pytest.approx((leaf_impurity(model), leaf_impurity(greedy)))
    assert found["impurity"] <= found["greedy_impurity"] and not found["optimal"]
    assert model.summary()["leaves"] <= limits.get("max_leaf_nodes", 32)

    nodes, paths = nodes_of(model), [frame]
    for node in nodes:  # depth first, so the rows of the next node are always the last to be set aside
        rows = paths.pop()
        assert node["rows"] == len(rows) >= limits.get("min_samples_leaf", 1)
        assert node["weight"] >= limits.get("min_weight_fraction_leaf", 0) * frame.w.sum()
        if "feature" in node:
            assert node["depth"] < limits["max_depth"] and len(rows) >= limits.get("min_samples_split", 2)
            paths += [rows[~answers_yes(node, rows)], rows[answers_yes(node, rows)]]
    stats = model._trained.ensemble.stats()
    assert (stats.gains[stats.tree.is_split] >= limits.get("min_impurity_decrease", 0)).all()


@pytest.mark.parametrize("bits", [2, 3, 4])
def test_it_finds_a_parity_that_a_decoy_hides_from_the_greedy_tree(bits):
    frame = parity(bits)
    assert (fitted(frame, max_depth=bits, lookahead=False).predict(frame) == frame.y).mean() < 0.8
    model = fitted(frame, max_depth=bits)
    assert (model.predict(frame) == frame.y).all() and model.summary()["optimal"]


def test_it_finds_which_of_many_categories_reverse_a_slope():
    random = np.random.default_rng(0)
    shops, x = random.integers(0, 40, 1500), random.normal(size=1500)
    y = np.sign(x) * random.choice([-1, 1], 40)[shops] + random.normal(0, 0.1, 1500)
    frame = pd.DataFrame({"shop": [f"shop {at}" for at in shops], "x": x, "noise": random.normal(size=1500), "y": y})
    assert leaf_impurity(fitted(frame.assign(w=1), max_depth=2)) < 0.02


def test_where_nothing_is_better_it_is_the_greedy_tree():
    frame = pd.DataFrame(
        {"a": [0, 0, 1, 1] * 5, "b": [0, 1] * 10, "y": [0.5, 3, 1, 4.5] * 5, "w": 1}
    )  # either may lead
    model = fitted(frame, max_depth=2)
    assert nodes_of(model) == nodes_of(fitted(frame, max_depth=2, lookahead=False)) and model.summary()["optimal"]


def test_with_no_proof_it_prefers_fewer_mistakes_to_the_last_of_the_impurity(monkeypatch):
    frame = mixed_table(3, 500, classes=2).drop(columns="town").assign(w=1)
    monkeypatch.setattr(learner, "_CELLS", 1e7)
    model, greedy = fitted(frame, max_depth=3), fitted(frame, max_depth=3, lookahead=False)
    monkeypatch.setattr(learner, "_GINI_SHARES", ())
    purest = fitted(frame, max_depth=3)
    assert (model.predict(frame) == frame.y).sum() > (purest.predict(frame) == frame.y).sum()
    assert leaf_impurity(purest) < leaf_impurity(model) <= leaf_impurity(greedy)


def test_categories_that_can_only_be_ordered_allow_no_proof():
    frame = random_table(np.random.default_rng(0), 200, "gini", 3, classes=4, categories=11)
    assert fitted(frame, max_depth=1).summary()["optimal"] is False
    assert fitted(frame.drop(columns="t"), max_depth=1).summary()["optimal"] is True


def test_the_tree_depends_on_neither_threads_nor_scoring_and_is_saved_with_its_gain(little_work):
    frame = mixed_table(0, 2200)
    one, two = (treecli.fit(frame, "y", max_depth=3, lookahead=True, jobs=jobs) for jobs in (1, 2))
    assert saved_bytes(one) == saved_bytes(two)
    assert nodes_of(one) == nodes_of(plain_tree(frame, max_depth=3, lookahead=True, date_parts=True))
    summary, greedy = treecli.load("saved.joblib").summary(), treecli.fit(frame, "y", max_depth=3).summary()
    assert summary == one.summary() and "optimal" not in greedy
    assert summary["lookahead"]["greedy_score"] == greedy["scores"]["cv"]["accuracy"]
    use_in_every_way(one, frame.head())


def test_pruning_cuts_back_the_tree_that_was_found(little_work):
    frame = mixed_table(1, 400, classes=0)
    model = treecli.fit(frame, "y", max_depth=4, lookahead=True, prune=True)
    chosen = next(size for size in model._trained.report.pruning if size.chosen)
    assert chosen.leaves < model._trained.report.pruning[-1].leaves and not model.summary()["optimal"]
    again = plain_tree(frame, max_depth=4, lookahead=True, ccp_alpha=chosen.alpha, date_parts=True)
    assert nodes_of(again) == nodes_of(model)


def test_test_rows_need_not_have_the_greedy_trees_columns():
    frame = parity(2, 30).drop(columns="w")
    found = treecli.fit(frame, "y", max_depth=2, lookahead=True, test=frame.drop(columns="decoy")).summary()
    assert found["scores"]["test"]["accuracy"] == 1 and found["lookahead"]["greedy_score"] is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs a `max_depth` of up to 5"),
        ({"max_depth": 6}, "needs a `max_depth` of up to 5"),
        ({"max_depth": 2, "n_trees": 3}, "`n_trees` is for .*, but other options say tree"),
        ({"max_depth": 2, "model": "tree", "splitter": "random"}, "cannot go together"),
    ],
)
def test_it_is_only_for_one_shallow_tree(options, message):
    with pytest.raises(treecli.UsageError, match=message):
        treecli.fit(PENGUINS, "species", lookahead=True, **options)


def test_the_summary_says_what_was_gained(cli):
    parity(2, 30).to_csv("data.csv", index=False)
    printed = cli("fit data.csv -t y --max-depth 2 --lookahead").out
    assert "100.0% less gini than the greedy tree on training rows; proved the least" in printed
    assert "Greedy tree  accuracy 96.7% cross-validated, AUC 0.9" in printed
    assert "the same gini as the greedy tree" in cli("fit data.csv -t y --max-depth 1 --lookahead").out
