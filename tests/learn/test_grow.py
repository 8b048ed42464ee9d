"""What must not change a tree, and what it must cope with."""

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from tables import IRIS, mixed_table, nodes_of, plain_tree, saved_bytes
from trials import CRITERIA, grown, questions, random_table

import treecli
from treecli.learn.tree import grow


@pytest.mark.parametrize("criterion", CRITERIA)
def test_a_tree_agrees_with_scikit_learn_where_no_gains_tie(criterion):
    random = np.random.default_rng(1)
    frame = pd.DataFrame(random.normal(size=(6000, 5)).astype(np.float32).astype(float), columns=list("abcde"))
    signal, weights = frame.a * frame.b + frame.c + random.normal(size=6000), random.uniform(0.5, 2, 6000)
    classes = {"gini": np.digitize(signal, [0]), "entropy": np.digitize(signal, [-1, 1])}
    targets = (classes | {"poisson": random.poisson(np.exp(signal / 3 - 1))}).get(criterion, signal)
    limits = {"criterion": criterion, "max_depth": 6, "min_samples_leaf": 25}
    kind = DecisionTreeClassifier if criterion in classes else DecisionTreeRegressor
    theirs, ours = (
        kind(**limits).fit(frame, targets, weights),
        plain_tree(frame.assign(y=targets, w=weights), weight="w", **limits),
    )
    nodes = nodes_of(ours)
    assert [node.get("feature") for node in nodes] == ["abcde"[at] if at >= 0 else None for at in theirs.tree_.feature]
    assert [node["rows"] for node in nodes] == theirs.tree_.n_node_samples.tolist()
    assert [node["impurity"] for node in nodes] == pytest.approx(theirs.tree_.impurity, abs=1e-9)
    assert [ours.importance()[name] for name in frame] == pytest.approx(theirs.feature_importances_)
    assert ours.predict(frame) == pytest.approx(theirs.predict(frame))


@pytest.mark.parametrize("criterion", CRITERIA)
def test_weighted_rows_equal_repeated_rows(criterion):
    for seed in range(8):
        random = np.random.default_rng(seed)
        frame = random_table(random, 150, criterion, levels=40, categories=14).assign(w=random.integers(0, 4, 150))
        repeated = frame.loc[frame.index.repeat(frame.w)].assign(w=1)
        for weighted, plain in zip(grown(frame, criterion), grown(repeated, criterion), strict=True):
            assert questions([weighted | {"rows": weighted["weight"]}]) == questions([plain])


@pytest.mark.parametrize("options", [{"cv": 0}, {"prune": True}], ids=str)
@pytest.mark.parametrize("classes", [0, 2, 5])
def test_row_order_does_not_change_a_tree(classes, options):
    for seed in range(4):
        frame = mixed_table(seed, 600, classes)
        first, second = (treecli.fit(rows, "y", **options) for rows in (frame, frame.sample(frac=1, random_state=seed)))
        assert questions(nodes_of(first)) == questions(nodes_of(second))


@pytest.mark.parametrize(
    "options", [{"cv": 0}, {}, {"n_trees": 12}, {"n_trees": 5, "feature_sampling": "tree"}], ids=str
)
def test_the_model_does_not_depend_on_jobs(options, monkeypatch):
    monkeypatch.setattr(grow, "CELLS_AT_A_TIME", 2000)  # so that even a small tree is shared among threads
    frame = mixed_table(0, 2100, classes=0)
    assert len({saved_bytes(treecli.fit(frame, "y", jobs=jobs, **options)) for jobs in (1, 2, 7)}) == 1


def test_xor_is_split_at_zero_gain():
    frame = pd.DataFrame({"p": [0, 0, 1, 1], "q": [0, 1, 0, 1], "y": list("abba")})
    assert plain_tree(frame).predict(frame).tolist() == list("abba")


@pytest.mark.parametrize(("offset", "scale"), [(1e12, 1), (0, 1e-200), (0, 1e120)])
def test_the_targets_offset_and_scale_do_not_change_the_splits(offset, scale):
    frame = random_table(np.random.default_rng(3), 200, "squared_error", levels=50).round({"y": 0})
    assert questions(grown(frame.assign(y=frame.y * scale + offset), "squared_error")) == questions(
        grown(frame, "squared_error")
    )


def test_weights_of_wildly_different_sizes_still_give_pure_leaves():
    frame = pd.DataFrame({"x": np.arange(90.0), "y": list("abc") * 30, "w": [1e300, 1, 1e-300, 5, 1e100] * 18})
    assert plain_tree(frame, weight="w").predict(frame).tolist() == frame.y.tolist()


def test_a_very_deep_tree_needs_no_recursion():
    frame = pd.DataFrame({"x": np.arange(2400), "y": list("ab") * 1200})
    model = plain_tree(frame)
    assert model.summary()["depth"] == 2399
    assert model.predict(frame).tolist() == frame.y.tolist()
    assert "x <= 2398.5?" in str(model)


def test_iris_gives_the_textbook_tree():
    model = treecli.fit(IRIS, "species", max_depth=3)
    assert str(model).startswith("petal_length <= 2.45?")
    assert model.summary()["scores"]["train"]["accuracy"] == 146 / 150
