import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor
from tables import PENGUINS, nodes_of, plain_tree, use_in_every_way
from trials import answers_yes

import treecli
from treecli.learn.lookahead import learner

FOREST = {"n_trees": 6, "max_features": 2, "min_samples_leaf": 1}
BOOST = {"learning_rate": 0.5, "n_trees": 15, "min_samples_leaf": 2, "subsample": 0.8}
MODELS = {
    "tree": {},
    "pruned": {"cv": 3},
    "best first": {"max_leaf_nodes": 12},
    "look-ahead": {"max_depth": 3, "lookahead": True},
    "forest": FOREST,
    "pruned forest": FOREST | {"ccp_alpha": 0.002},
    "random forest": FOREST | {"splitter": "mixed"},
    "boost": BOOST,
    "pruned boost": BOOST | {"ccp_alpha": 0.001, "l2": 3},
    "additive": {"model": "additive"},
    "short additive": {"max_steps": 4, "pairs": 2},
}
CRITERIA = ["gini", "entropy", "squared_error", "poisson", "absolute_error"]


def wavy_table(random, criterion, rows=250):
    """The target goes up and down with every column, and each has gaps."""
    frame = pd.DataFrame(
        {name: random.normal(size=rows).round(random.choice([1, 6])) for name in ("up", "down", "free")}
    )
    shops = random.integers(0, 6, rows)
    signal = frame.up - frame.down + np.sin(4 * frame).sum(axis=1) + frame.up * frame.free + np.sin(shops)
    frame = frame.assign(shop=[f"s{at}" for at in shops]).mask(random.random((rows, 4)) < 0.1)
    is_classes = criterion in ("gini", "entropy")
    y = np.where(signal > 0, "bad", "good") if is_classes else (signal + 4).clip(0).round(1)
    return frame.assign(y=y, w=random.uniform(0.2, 3, rows) if random.random() < 0.5 else 1)


def steps_along(model, frame, name, positive=None):
    """Some rows by the changes in their prediction as the column passes each value, and beyond."""
    values = np.r_[-np.inf, np.unique(frame[name].dropna()), np.inf]
    swept = frame.head(40).loc[lambda rows: rows.index.repeat(len(values))].assign(**{name: np.tile(values, 40)})
    outputs = model.predict_proba(swept)[:, model.classes.index(positive)] if positive else model.predict(swept)
    return np.diff(outputs.reshape(40, -1), axis=1)


def check_directions(frame, criterion, positive, **options):
    positive = positive if criterion in ("gini", "entropy") else None
    given = {"criterion": criterion, "positive": positive, "increasing": "up", "decreasing": ["down"], "weight": "w"}
    model = plain_tree(frame, **given | options)
    rises, falls = (steps_along(model, frame, name, positive) for name in ("up", "down"))
    assert rises.min() == 0 and falls.max() == 0
    assert rises.max() > 0 or falls.min() < 0
    return model


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("kind", MODELS)
def test_no_step_goes_the_wrong_way(kind, criterion, monkeypatch):
    monkeypatch.setattr(learner, "_CELLS", 1e6)
    criterion = "entropy" if criterion == "gini" and kind.endswith(("boost", "additive")) else criterion
    for seed, positive in enumerate(["bad", "good"]):
        frame = wavy_table(np.random.default_rng([seed, len(kind)]), criterion)
        if positive == "good" and frame.y.dtype.kind != "f":
            frame = frame.assign(up=-frame.up, down=-frame.down)
        check_directions(frame, criterion, positive, seed=seed, **MODELS[kind])


@pytest.mark.parametrize(("criterion", "options"), [("gini", {"class_weight": "balanced"}), ("squared_error", {})])
def test_no_step_of_the_best_model_goes_the_wrong_way(criterion, options):
    frame = wavy_table(np.random.default_rng(0), criterion)
    use_in_every_way(check_directions(frame, criterion, "bad", model="best", **options), frame.head())


def test_no_step_of_hard_votes_goes_the_wrong_way():
    check_directions(wavy_table(np.random.default_rng(0), "gini"), "gini", "bad", voting="hard", **FOREST)


@pytest.mark.parametrize("kind", ["tree", "forest", "boost"])
def test_without_the_constraint_steps_go_both_ways(kind):
    frame = wavy_table(np.random.default_rng(0), "squared_error")
    assert steps_along(plain_tree(frame, ignore="w", **MODELS[kind]), frame, "up").min() < 0


@pytest.mark.parametrize(
    ("options", "theirs"),
    [
        ({"min_samples_leaf": 10}, DecisionTreeRegressor(min_samples_leaf=10)),
        (FOREST | {"n_trees": 30}, RandomForestRegressor(30, max_features=2)),
        ({"n_trees": 60, "learning_rate": 0.1}, HistGradientBoostingRegressor(max_iter=60)),
    ],
)
def test_it_predicts_as_well_as_scikit_learn_under_the_same_constraints(options, theirs):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((3000, 3)), columns=["a", "b", "c"])
    frame["y"] = 2 * frame.a**2 - frame.b + np.sin(6 * frame.c) / 2 + random.normal(0, 0.2, 3000)
    model = plain_tree(frame[:1500], increasing="a", decreasing="b", **options)
    theirs.set_params(monotonic_cst=[1, -1, 0], random_state=0).fit(frame[:1500][["a", "b", "c"]], frame.y[:1500])
    assert model.evaluate(frame[1500:])["r2"] > theirs.score(frame[1500:][["a", "b", "c"]], frame.y[1500:]) - 0.02


def test_a_value_past_the_middle_of_an_earlier_split_is_clipped():
    frame = pd.DataFrame({"x": [0, 0, 0, 0, 1, 1, 1, 1], "z": [0, 0, 0, 1] * 2, "y": [0, 0, 0, 8, 10, 10, 10, 10.0]})
    model = plain_tree(frame, increasing="x", task="regression")  # the sides' means are 2 and 10
    assert model.predict(frame) == pytest.approx([0, 0, 0, 6, 10, 10, 10, 10], abs=0.01)
    assert "may differ from its training rows'" in str(model)


@pytest.mark.parametrize("criterion", ["gini", "squared_error"])
def test_a_pruned_leaf_has_its_rows_own_figure_unless_that_is_out_of_range(criterion):
    frame = wavy_table(np.random.default_rng(1), criterion, 600).assign(w=1)
    model = check_directions(frame, criterion, "bad", cv=5)
    nodes, targets = nodes_of(model), frame.y == "bad" if criterion == "gini" else frame.y
    figures = {one["node"]: one.get("rate", one.get("mean")) for one in model.show(segments=True)["segments"]}

    def check(node, rows, low, high):
        if "feature" not in node:
            assert figures[node["id"]] == pytest.approx(np.clip(targets[rows.index].mean(), low, high), abs=0.005)
            return
        sides = rows[answers_yes(node, rows)], rows[~answers_yes(node, rows)]
        middle = np.mean([np.clip(targets[side.index].mean(), low, high) for side in sides])
        ranges = {"up": [(low, middle), (middle, high)], "down": [(middle, high), (low, middle)]}
        limits = ranges.get(node["feature"] if "threshold" in node else None, [(low, high)] * 2)
        for child, side, own in zip((node["yes"], node["no"]), sides, limits, strict=True):
            check(nodes[child], side, *own)

    check(nodes[0], frame, -np.inf, np.inf)
    assert 5 < len(figures) < model._trained.report.pruning[-1].leaves
    alpha = next(size.alpha for size in model._trained.report.pruning if size.chosen)
    assert nodes_of(check_directions(frame, criterion, "bad", ccp_alpha=alpha)) == nodes_of(model)


@pytest.mark.parametrize("options", [{}, FOREST, BOOST | {"min_samples_leaf": 1}])
def test_missing_values_may_lie_either_side_of_the_rest(options):
    for missing in (-9, 9):
        frame = pd.DataFrame({"x": [0, 1, np.nan] * 20, "y": [0.5, 1.5, missing] * 20})
        assert plain_tree(frame, increasing="x", **options).predict(frame[:3]) == pytest.approx(frame.y[:3], abs=0.01)


def test_a_date_may_be_constrained_and_then_has_no_parts():
    days = pd.date_range("2024-01-01", periods=200)
    frame = pd.DataFrame({"day": days, "y": np.arange(200) / 50 + (days.day_of_week > 4) * 3.5})
    model = plain_tree(frame, increasing="day", **BOOST)
    assert np.diff(model.predict(frame)).min() == 0 and list(model.importance()) == ["day"]


def test_a_constrained_column_is_kept_even_if_it_counts_the_rows():
    frame = pd.DataFrame({"Id": range(1, 101), "x": [0, 1] * 50, "y": np.arange(100) / 3})
    summary = plain_tree(frame, increasing="id").summary()
    assert summary["left_out"] == [] and summary["options"]["increasing"] == ["Id"]


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("body_mass_g", {"increasing": "island"}, "'island' is categorical"),
        ("body_mass_g", {"decreasing": "year", "categorical": "year"}, "'year' is categorical"),
        ("species", {"increasing": "year"}, "'species' has 3 classes"),
        ("sex", {"decreasing": "year"}, "Give `positive='female'` or `positive='male'`"),
        ("sex", {"increasing": "year", "decreasing": "year"}, "cannot be both"),
        ("body_mass_g", {"increasing": "year", "ignore": "year"}, "not among the features"),
        ("body_mass_g", {"increasing": "body_mass_g"}, "not among the features"),
        ("body_mass_g", {"increasing": "yaer"}, "Did you mean"),
    ],
)
def test_a_direction_that_means_nothing_is_refused(target, options, message):
    with pytest.raises(treecli.TreecliError, match=message):
        treecli.fit(PENGUINS, target, **options)


def test_a_model_lists_its_directions_in_the_order_given():
    frame = pd.DataFrame({"a": [1, 2, 3], "b": [2, 4, 5], "y": [0.5, 1.5, 2.5]})
    assert plain_tree(frame, increasing=["b", "a"]).summary()["options"]["increasing"] == ["b", "a"]
