"""The kernel against the brute-force oracle, and the invariances that a tree must have."""

import math

import numpy as np
import pandas as pd
import pytest
from oracle import Oracle, threshold_between
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from tables import IRIS, mixed_table, nodes_of, plain_tree, saved_bytes

import treecli
from treecli.kernel.rank import write_ranks
from treecli.kernel.threshold import number_threshold
from treecli.learn import grow, ranked

CRITERIA = ["gini", "entropy", "squared_error"]
LIMITS = [
    {},
    {"max_depth": 2},
    {"min_samples_split": 9},
    {"min_samples_leaf": 4},
    {"min_weight_fraction_leaf": 0.0712},
    {"max_leaf_nodes": 6},
    {"min_impurity_decrease": 0.0123},
]


def random_table(random, rows, criterion, levels, classes=None, categories=0):
    """Three numeric columns of about `levels` distinct values, some with gaps, and a text one if asked for."""
    frame = pd.DataFrame({name: random.integers(0, levels, rows) / 7 for name in "abc"})
    signal = np.sin(frame.a * 40 / levels) + random.normal(0, random.choice([0.1, 1, 5]), rows)
    if categories:
        codes = random.integers(0, categories, rows)
        frame["t"], signal = [f"k{code}" for code in codes], signal + random.normal(size=categories)[codes]
    frame = frame.mask(random.random(frame.shape) < random.choice([0, 0, 0.2], frame.shape[1]))
    if criterion == "squared_error":
        frame["y"] = signal.round(random.choice([0, 6]))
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


@pytest.mark.parametrize("limits", LIMITS, ids=str)
@pytest.mark.parametrize("criterion", CRITERIA)
def test_small_trees_with_ties_gaps_and_weights_are_the_oracles(criterion, limits):
    """Covers the sorted scan, the count table, the counting sort and the stop at a perfect split."""
    for seed in range(12):
        random = np.random.default_rng(seed)
        frame = random_table(random, random.integers(6, 50), criterion, levels=random.choice([2, 5, 200]))
        assert questions(grown(frame, criterion, **limits)) == Oracle(frame, criterion, **limits).grow(), seed


@pytest.mark.parametrize("min_samples_leaf", [1, 45])
@pytest.mark.parametrize("criterion", CRITERIA)
def test_bounded_buckets_and_radix_sorts_find_the_oracles_split(criterion, min_samples_leaf):
    limits = {"max_depth": 3, "min_samples_leaf": min_samples_leaf}
    for seed in range(5):
        frame = random_table(np.random.default_rng(seed), 420, criterion, levels=3000)
        assert questions(grown(frame, criterion, **limits)) == Oracle(frame, criterion, **limits).grow(), seed


@pytest.mark.parametrize("levels", [9, 100_000])
@pytest.mark.parametrize("criterion", ["gini", "squared_error"])
def test_bins_by_row_and_parting_by_bins_find_the_oracles_split(criterion, levels, monkeypatch):
    monkeypatch.setattr(ranked, "BINS_IN_CACHE", 0)
    frame = random_table(np.random.default_rng(0), 1400, criterion, levels, classes=2)
    frame.loc[::11, "a"] = np.nan
    assert questions(grown(frame, criterion, max_depth=3)) == Oracle(frame, criterion, max_depth=3).grow()


@pytest.mark.parametrize("rows", [1, 7, 60, 3000])
def test_leading_bits_give_the_ranks_of_a_plain_sort(rows):
    random = np.random.default_rng(rows)
    extremes = [0.0, -0.0, 5e-324, -5e-324, np.inf, -np.inf, np.nan, -np.nan, 1e308, 1.0]
    neighbours = 1 + random.integers(0, 2 ** random.integers(1, 50, rows)) * 2.0**-52
    values = np.array(
        [
            random.normal(size=rows),
            random.choice(extremes, rows),
            neighbours * random.choice([-1, 1, 1e300], rows),
            np.full(rows, np.nan),
        ]
    )
    ranks, bins, distinct = np.empty((4, rows), np.int32), np.empty((4, rows), np.uint8), np.empty(4, np.int32)
    write_ranks(values, ranks, bins, distinct)
    assert ranks.tolist() == pd.DataFrame(values).rank(axis=1, method="dense").fillna(0).to_numpy().tolist()
    assert distinct.tolist() == ranks.max(axis=1).tolist()
    assert (np.diff(np.take_along_axis(bins.astype(int), ranks.argsort(), 1)) >= 0).all()


@pytest.mark.parametrize("criterion", ["gini", "squared_error"])
def test_crowded_buckets_totalled_in_halves_find_the_oracles_split(criterion):
    for seed in range(6):
        frame = random_table(np.random.default_rng(seed), 300 + seed, criterion, levels=6, classes=2)
        assert questions(grown(frame, criterion, max_depth=4)) == Oracle(frame, criterion, max_depth=4).grow(), seed


@pytest.mark.parametrize("limits", LIMITS[:5], ids=str)
@pytest.mark.parametrize("criterion", CRITERIA)
def test_every_split_among_categories_gains_as_much_as_the_oracles(criterion, limits):
    """Subsets can tie in ways that no rule settles, so this follows the kernel's own tree and checks each gain."""
    for seed in range(6):
        random = np.random.default_rng(seed)
        frame = random_table(random, 45, criterion, levels=3, categories=random.integers(2, 7))
        oracle, nodes, rows_at = (
            Oracle(frame, criterion, **limits),
            grown(frame, criterion, **limits),
            {0: np.arange(45)},
        )
        for node in nodes:
            rows = rows_at[node["id"]]
            best = oracle.best_split(rows, node["depth"])
            assert (node["rows"], node["impurity"]) == (len(rows), pytest.approx(oracle.impurity(rows), abs=1e-12))
            assert (best is None) == ("feature" not in node)
            if best:
                yes = answers_yes(node, frame.iloc[rows])
                assert oracle.gain(rows, yes) == pytest.approx(best[0], abs=1e-9)
                if "categories" in node:
                    assert oracle.weights[rows[yes]].sum() <= oracle.weights[rows[~yes]].sum() + 1e-9
                rows_at |= {node["yes"]: rows[yes], node["no"]: rows[~yes]}


def test_many_categories_and_classes_are_ordered_so_that_like_goes_with_like():
    codes = np.arange(1200) % 60
    model = plain_tree(pd.DataFrame({"t": [f"k{code}" for code in codes], "y": [f"c{code % 4}" for code in codes]}))
    assert model.summary()["leaves"] == 4


def test_thresholds_are_what_printing_and_reading_back_gives():
    random = np.random.default_rng(0)
    pairs = [
        (1e308, math.inf),
        (-math.inf, 3.0),
        (-1.0, 1.0),
        (1.0, math.nextafter(1, 2)),
        (1e-300, 2e-300),
        (1e308, 1.7e308),
    ]
    for _ in range(20_000):
        digits, scale = random.integers(1, 17), 10.0 ** random.integers(-12, 14)
        below = random.normal() * scale
        above = below + scale * 10 ** random.uniform(-15, 1)
        pairs.append((float(f"{below:.{digits}g}"), float(f"{above:.{digits}g}")))
    for below, above in pairs:
        if below < above:
            assert number_threshold(below, above) == threshold_between(below, above), (below, above)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_agrees_with_scikit_learn_where_no_gains_tie(criterion):
    random = np.random.default_rng(1)
    frame = pd.DataFrame(random.normal(size=(6000, 5)).astype(np.float32).astype(float), columns=list("abcde"))
    signal, weights = frame.a * frame.b + frame.c + random.normal(size=6000), random.uniform(0.5, 2, 6000)
    targets = (
        signal if criterion == "squared_error" else np.digitize(signal, [-1, 1] if criterion == "entropy" else [0])
    )
    limits = {"criterion": criterion, "max_depth": 6, "min_samples_leaf": 25}
    kind = DecisionTreeRegressor if criterion == "squared_error" else DecisionTreeClassifier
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
    frame = mixed_table(0, 700, classes=0)
    assert len({saved_bytes(treecli.fit(frame, "y", jobs=jobs, **options)) for jobs in (1, 2, 7)}) == 1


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
    tree = plain_tree(frame, task="regression")._trained.trees[0]
    values = random.choice([*np.arange(0, 9, 0.5), np.inf, -np.inf], (3, 500))

    def walk(row, at=0):
        while (node := tree.nodes[at])["kind"]:
            at = at + 1 if values[node["feature"], row] <= node["threshold"] else node["no"]
        return node["no"]

    rows = np.arange(3, 500, dtype=np.int32)
    for gaps in (False, True):
        assert tree.find_leaves(values, rows, gaps).tolist() == [walk(row) for row in rows]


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


def test_dates_split_at_the_coarsest_moment_in_the_gap():
    for moments, threshold in [
        (["2024-01-01", "2024-01-04"], "2024-01-02"),
        (["2024-01-01 10:00", "2024-01-01 10:01"], "2024-01-01T10:00:30"),
        (["1960-01-01 10:00:00.2", "1960-01-01 10:00:00.3"], "1960-01-01T10:00:00.250000"),
    ]:
        assert nodes_of(plain_tree(pd.DataFrame({"d": moments, "y": ["a", "b"]})))[0]["threshold"] == threshold


def test_rare_categories_are_never_listed():
    towns = ["big"] * 100 + ["other"] * 10 + [f"rare{number % 40}" for number in range(80)]
    root = nodes_of(plain_tree(pd.DataFrame({"town": towns, "y": ["a"] * 100 + ["b"] * 90})))[0]
    assert root["categories"] == ["big"]


def test_iris_gives_the_textbook_tree():
    model = treecli.fit(IRIS, "species", max_depth=3)
    assert str(model).startswith("petal_length <= 2.45?")
    assert model.summary()["scores"]["train"]["accuracy"] == 146 / 150
