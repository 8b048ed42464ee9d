import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from tables import mixed_table, nodes_of, plain_tree

import treecli
from treecli.data.encode import as_dataset
from treecli.learn.tree.pruning import PrunableTree, held_out_losses
from treecli.model.decision import Decision
from treecli.model.ensemble import Ensemble


@pytest.mark.parametrize("kind", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_the_pruning_path_agrees_with_scikit_learn(kind):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(1500, 3)).astype(np.float32).astype(float), columns=list("abc"))
    signal, weights = frame.a * frame.b + random.normal(size=1500), random.uniform(0.5, 2, 1500)
    targets = signal if kind is DecisionTreeRegressor else np.digitize(signal, [-0.5, 0.5])
    steps = kind(min_samples_leaf=30).cost_complexity_pruning_path(frame, targets, weights).ccp_alphas
    for alpha in [*(steps[1:] * 0.999), *(steps[1:] * 1.001)]:
        ours = plain_tree(frame.assign(y=targets, w=weights), weight="w", min_samples_leaf=30, ccp_alpha=alpha)
        theirs = kind(min_samples_leaf=30, ccp_alpha=alpha).fit(frame, targets, weights)
        assert [node["rows"] for node in nodes_of(ours)] == theirs.tree_.n_node_samples.tolist()


@pytest.mark.parametrize(("classes", "criterion"), [(0, "squared_error"), (3, "gini"), (3, "entropy")])
def test_losses_for_every_size_at_once_equal_pruning_to_each_size(classes, criterion):
    random = np.random.default_rng(0)
    values, weights = random.normal(size=(2, 400)), random.uniform(0.5, 2, 400)
    signal = values[0] + random.normal(size=400)
    targets = np.digitize(signal, [-1, 1]).astype(float) if classes else signal
    model = plain_tree(pd.DataFrame({"a": values[0], "b": values[1], "y": targets})[:200], criterion=criterion)._trained
    prunable, rows = PrunableTree(model.ensemble.stats(), model.objective), np.arange(400) >= 200
    alphas, leaves = prunable.sizes()
    data = as_dataset(model.schema, values, targets, weights)
    losses = held_out_losses(prunable, alphas, data, rows, 1.0)
    trees = [prunable.at(alpha) for alpha in alphas]
    alone = [Ensemble.mean_of("tree", [tree], model.objective.criterion, data.output_count) for tree in trees]
    direct = np.array([ensemble.outcomes(data, Decision()).squared_losses[rows] for ensemble in alone])
    shares = weights[rows] / weights[rows].sum()
    gaps = direct - direct[(direct @ shares).argmin()]
    assert [tree.leaf_count for tree in trees] == leaves.tolist()
    assert losses.means == pytest.approx(direct @ shares)
    assert losses.standard_errors() == pytest.approx(
        np.sqrt((gaps - (gaps @ shares)[:, None]) ** 2 @ shares**2), abs=1e-7
    )


def test_noise_is_pruned_away_unless_a_limit_is_given():
    frame = pd.DataFrame({"x": range(400), "y": [(x >= 200) != (x % 10 == 5) for x in range(400)]})
    leaves = [
        treecli.fit(frame, "y", **options).summary()["leaves"]
        for options in ({}, {"max_depth": 99}, {"max_depth": 99, "prune": True})
    ]
    assert leaves == [2, 82, 2]


@pytest.mark.parametrize(
    ("classes", "flags"),
    [(3, ""), (0, ""), (0, "--criterion absolute_error --max-depth 6 --prune"), (2, "--ccp-alpha 0.004 --prune")],
)
def test_each_printed_alpha_reproduces_its_tree(classes, flags, cli):
    frame = mixed_table(0, 800, classes)
    frame.to_csv("data.csv", index=False)
    cli(f"fit data.csv -t y {flags}")
    model, rows = treecli.load("model.joblib"), [line.split() for line in cli("show --pruning").out.splitlines()]
    limits = {name: model.summary()["options"][name] for name in ("criterion", "max_depth", "date_parts")}
    sizes = [row for row in rows if row and row[0].isdigit()]
    assert frame.town.nunique() > 32 and len(sizes) > 10
    for leaves, alpha, *rest in sizes:
        again = plain_tree("data.csv", ccp_alpha=float(alpha), **limits)
        assert again.summary()["leaves"] == int(leaves)
        assert (nodes_of(again) == nodes_of(model)) == ("chosen" in rest)


def test_the_alpha_of_a_tree_whose_splits_gain_nothing_cuts_them():
    frame = pd.DataFrame({"x": [0, 0, 1, 1] * 30, "y": ["a", "b"] * 60})
    (size,) = treecli.fit(frame, "y")._trained.report.pruning
    assert plain_tree(frame, ccp_alpha=size.alpha).summary()["leaves"] == size.leaves == 1
