import subprocess
import sys
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, tree
from sklearn.metrics import accuracy_score, f1_score, mean_absolute_error, r2_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from tables import PENGUINS, kinds, mixed_table, nodes_of, plain_tree, write

import treecli
from treecli import estimators
from treecli.common.threads import run_in_slices


def expected_failures(estimator):
    """scikit-learn declares the same for its own forests: a bootstrap draws repeated rows more often."""
    return (
        {"check_sample_weight_equivalence_on_dense_data": "bootstrap"} if "bootstrap" in estimator.get_params() else {}
    )


@parametrize_with_checks(
    [
        estimators.DecisionTreeClassifier(),
        estimators.DecisionTreeRegressor(),
        estimators.RandomForestClassifier(10),
        estimators.RandomForestRegressor(10),
        estimators.GradientBoostingClassifier(n_estimators=10),
        estimators.GradientBoostingRegressor(n_estimators=20),
    ],
    expected_failed_checks=expected_failures,
)
def test_the_estimators_pass_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", estimators.__all__)
def test_parameters_have_scikit_learns_names_and_defaults(name):
    theirs = getattr(tree if "Tree" in name else ensemble, name)().get_params()
    borrowed = {"splitter": "best", "monotonic_cst": None}  # from its trees, and its HistGradientBoosting
    assert getattr(estimators, name)().get_params().items() <= (borrowed | theirs).items()


def test_text_columns_and_gaps_pass_through_a_pipeline_and_a_grid_search():
    frame = pd.read_csv(PENGUINS).rename(columns={"year": "target"})
    species = frame.pop("species")
    pipeline = make_pipeline(estimators.RandomForestClassifier(20, random_state=0, oob_score=True))
    grid = {"randomforestclassifier__max_depth": [1, None]}
    search = GridSearchCV(pipeline, grid, cv=KFold(3, shuffle=True, random_state=0)).fit(frame, species)
    forest = search.best_estimator_[-1]
    assert min(search.best_score_, forest.oob_score_) > 0.95
    assert (list(forest.feature_names_in_), list(forest.classes_)) == (list(frame), ["Adelie", "Chinstrap", "Gentoo"])
    assert frame.columns[forest.feature_importances_.argmax()] == "bill_length_mm"


def test_a_missing_extra_names_its_install_command():
    code = "import sys; sys.modules['sklearn'] = None; import treecli.estimators"
    assert (
        'pip install "scikit-learn"'
        in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    )


def both(name, **parameters):
    """Ours and scikit-learn's."""
    return [
        getattr(module, name)(random_state=0, **parameters)
        for module in (estimators, ensemble if "Forest" in name else tree)
    ]


def table(name, rows=300):
    """Whole numbers, which both libraries part in the same places."""
    random = np.random.default_rng(0)
    X = random.integers(0, 50, (rows, 3)).astype(float)
    signal = X[:, 0] + X[:, 1] / 2 + random.normal(0, 8, rows)
    y = np.where(signal > 50, "high", "low") if "Classifier" in name else signal
    return X, y, random.uniform(0, 4, rows) * np.where(signal > 50, 3, 1) * (np.arange(rows) % 10 > 0)


@pytest.mark.parametrize("name", [name for name in estimators.__all__ if "Boosting" not in name])
def test_with_nothing_left_to_chance_the_trees_are_scikit_learns(name):
    X, y, weights = table(name)
    parameters = {"max_depth": 3, "min_samples_leaf": 20} | (
        {"class_weight": "balanced"} if "Classifier" in name else {}
    )
    parameters |= {"n_estimators": 2, "bootstrap": False, "max_features": None} if "Forest" in name else {}
    ours, theirs = (one.fit(X, y, weights) for one in both(name, **parameters))
    assert ours.apply(X).tolist() == theirs.apply(X).tolist()
    paths = ours.decision_path(X), theirs.decision_path(X)
    if "Forest" in name:
        assert paths[0][1].tolist() == paths[1][1].tolist()
        paths = paths[0][0], paths[1][0]
    else:
        assert (ours.get_depth(), ours.get_n_leaves()) == (theirs.get_depth(), theirs.get_n_leaves())
    assert paths[0].toarray().tolist() == paths[1].toarray().tolist()
    method = "predict_log_proba" if "Classifier" in name else "predict"
    with np.errstate(divide="ignore"):
        assert getattr(ours, method)(X) == pytest.approx(getattr(theirs, method)(X))


@pytest.mark.parametrize("class_weight", [None, "balanced", "balanced_subsample", {"high": 1, "low": 5}], ids=str)
@pytest.mark.parametrize("max_samples", [None, 40, 0.1])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_bootstrap_draws_as_scikit_learns_does(weighted, max_samples, class_weight):
    X, y, weights = table("Classifier")
    forests = both(
        "RandomForestClassifier", n_estimators=60, max_depth=1, max_samples=max_samples, class_weight=class_weight
    )
    ours, theirs = (one.fit(X, y, weights if weighted else None) for one in forests)
    roots, their_roots = (
        [nodes_of(ours.model_, at)[0] for at in range(1, 61)],
        [one.tree_ for one in theirs.estimators_],
    )
    assert [root["weight"] for root in roots] == pytest.approx(
        [root.weighted_n_node_samples[0] for root in their_roots]
    )
    assert np.mean([root["rows"] for root in roots]) == pytest.approx(
        np.mean([root.n_node_samples[0] for root in their_roots]), rel=0.05
    )
    assert np.mean([root["proba"][0] for root in roots]) == pytest.approx(
        np.mean([root.value[0, 0, 0] for root in their_roots]), abs=0.04
    )


@pytest.mark.parametrize(
    ("name", "usual", "other"),
    [("RandomForestClassifier", accuracy_score, f1_score), ("RandomForestRegressor", r2_score, mean_absolute_error)],
)
def test_the_out_of_bag_score_is_unweighted_and_may_be_any_function(name, usual, other):
    X, y, weights = table(name)
    for given, function in ((True, usual), (other, other)):
        ours, theirs = (one.fit(X, y, weights) for one in both(name, n_estimators=200, oob_score=given))
        if "Classifier" in name:
            assert ours.oob_score_ == function(y == "low", ours.oob_decision_function_.argmax(axis=1))
        else:
            assert ours.oob_score_ == function(y, ours.oob_prediction_)
        assert ours.oob_score_ == pytest.approx(theirs.oob_score_, rel=0.03)
    assert not hasattr(ours.set_params(oob_score=False).fit(X, y), "oob_score_")


@pytest.mark.parametrize(
    "parameters",
    [
        {"bootstrap": False, "oob_score": True},
        {"bootstrap": False, "max_samples": 9},
        {"max_samples": 0},
        {"bootstrap": "no"},
    ],
    ids=str,
)
def test_what_scikit_learn_refuses_is_refused(parameters):
    for forest in both("RandomForestRegressor", **parameters):
        with pytest.raises(ValueError, match=r"bootstrap|max_samples"):
            forest.fit(*table("Regressor"))


@pytest.mark.parametrize("labels", [["NA", "a", "A"], [10, 2, 33], [True, False, True]], ids=str)
def test_a_saved_model_has_the_labels_and_the_targets_name(labels, cli):
    X, y = pd.DataFrame({"x": [1, 2, 3] * 20}), pd.Series(labels * 20, name="kind")
    estimators.RandomForestClassifier(30, oob_score=True, random_state=0).fit(X, y).model_.save("model.joblib")
    model = treecli.load("model.joblib")
    assert (model.predict(X).tolist(), model.summary()["target"]) == (y.tolist(), "kind")
    assert model.summary()["scores"]["oob"]["classes"] == list(map(str, sorted(set(labels))))
    assert cli("predict model.joblib", write("x / 1 / 2 / 3")).rows == list(map(str, labels))


@pytest.mark.parametrize(("n_jobs", "threads"), [(None, 1), (3, 3)])
def test_predict_uses_n_jobs(n_jobs, threads, monkeypatch):
    X, y, _ = table("Classifier")
    forest = estimators.RandomForestClassifier(3, n_jobs=n_jobs).fit(X, y)
    monkeypatch.setattr("treecli.model.ensemble.run_in_slices", spy := Mock(wraps=run_in_slices))
    forest.predict(X), forest.predict_proba(X)
    assert [call.args[-1] for call in spy.call_args_list] == [threads] * 2


@pytest.mark.parametrize("name", ["GradientBoostingRegressor", "GradientBoostingClassifier"])
def test_a_booster_has_scikit_learns_shapes_and_for_squared_error_its_answers(name):
    X = np.random.default_rng(0).integers(0, 50, (400, 3)).astype(float)
    y = X[:, 0] * X[:, 1] + np.random.default_rng(1).normal(0, 99, 400)
    y = np.digitize(y, [200, 900]) if "Classifier" in name else y
    ours, theirs = (getattr(module, name)(n_estimators=20).fit(X, y) for module in (estimators, ensemble))
    assert ours.apply(X).shape == theirs.apply(X).shape
    if "Classifier" in name:
        assert ours.decision_function(X).argmax(axis=1).tolist() == ours.predict(X).tolist()
    else:
        assert ours.predict(X) == pytest.approx(theirs.predict(X))


@pytest.mark.parametrize("name", estimators.__all__)
def test_monotonic_cst_follows_the_second_class(name):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((300, 2)), columns=["a", "b"])
    signal = frame.a - frame.b + random.normal(0, 0.3, 300)
    y = np.where(signal > -0.4, "yes", "no") if "Classifier" in name else signal  # the second class is the commoner
    for given in ([1, -1], np.array([1.0, -1.0]), {"b": -1, "a": 1}):
        fitted = getattr(estimators, name)(monotonic_cst=given, random_state=0).fit(frame, y)
        low, high = (
            fitted.predict_proba(rows)[:, 1] if "Classifier" in name else fitted.predict(rows)
            for rows in (frame, frame + np.array([0.05, -0.05]))
        )
        assert (high >= low).all() and (high > low).any()
    assert fitted.model_.summary()["options"]["monotonic_class"] == ("yes" if "Classifier" in name else None)


@pytest.mark.parametrize(
    ("given", "classes", "message"),
    [([1], 2, "has 2 features"), ([2, 0], 2, "-1, 0 or 1"), ([1, 0], 3, "two classes"), ({"x9": 1}, 2, "no column")],
)
def test_a_wrong_monotonic_cst_is_refused(given, classes, message):
    with pytest.raises(ValueError, match=message):
        estimators.DecisionTreeClassifier(monotonic_cst=given).fit(np.eye(6)[:, :2], np.arange(6) % classes)


@pytest.mark.parametrize("name", ["DecisionTreeRegressor", "RandomForestRegressor"])
def test_a_random_splitter_follows_random_state(name):
    rows = np.random.default_rng(0).random((50, 2))
    first, again, other = (
        getattr(estimators, name)(splitter="random", max_depth=1, random_state=seed).fit(rows, rows[:, 0]).predict(rows)
        for seed in (0, 0, 1)
    )
    assert (first == again).all() and (first != other).any()


def test_a_polars_frame_is_taken_as_pandas_is():
    polars = pytest.importorskip("polars")
    frame = mixed_table(0).assign(
        flag=lambda rows: rows["count"] > 2, wait=lambda rows: rows["day"] - rows["day"].min()
    )
    frame = frame.assign(day=frame["day"].dt.tz_localize("Asia/Tokyo"), town=frame["town"].astype("category"))
    X, y, theirs = frame.drop(columns="y"), frame["y"], polars.from_pandas(frame)
    other_unit = theirs.drop("y").with_columns(polars.col("day").dt.cast_time_unit("ms"))
    expected = estimators.DecisionTreeClassifier(random_state=0).fit(X, y)
    fitted = estimators.DecisionTreeClassifier(random_state=0).fit(theirs.drop("y"), theirs["y"])
    assert nodes_of(fitted.model_) == nodes_of(expected.model_) and list(fitted.feature_names_in_) == list(X)
    assert fitted.predict(other_unit).tolist() == expected.predict(X).tolist()
    assert fitted.predict(other_unit.to_arrow()).tolist() == expected.predict(X).tolist()
    model = plain_tree(theirs.lazy(), date_parts=True)
    assert nodes_of(model) == nodes_of(plain_tree(frame, date_parts=True))
    assert model.predict_frame(other_unit, keep="count").equals(model.predict_frame(frame, keep="count"))


def test_numbers_stay_numbers_and_one_weight_serves_for_all_rows():
    X = pd.DataFrame({"date": pd.date_range("2024-01-01", periods=50).strftime("%Y%m%d").astype(int)})
    fitted = estimators.DecisionTreeRegressor().fit(X, np.arange(50), sample_weight=2)
    assert nodes_of(fitted.model_) == nodes_of(
        estimators.DecisionTreeRegressor().fit(X, np.arange(50), [2] * 50).model_
    )
    assert kinds(fitted.model_) == {"date": "numeric"}
