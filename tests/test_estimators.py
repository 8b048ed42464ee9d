import subprocess
import sys

import pandas as pd
import pytest
from sklearn import ensemble, tree
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from tables import PENGUINS

from treecli import estimators


def expected_failures(estimator):
    """scikit-learn declares the same for its own forests: a bootstrap draws repeated rows more often."""
    return (
        {"check_sample_weight_equivalence_on_dense_data": "bootstrap"}
        if "n_estimators" in estimator.get_params()
        else {}
    )


@parametrize_with_checks(
    [
        estimators.DecisionTreeClassifier(),
        estimators.DecisionTreeRegressor(),
        estimators.RandomForestClassifier(10),
        estimators.RandomForestRegressor(10),
    ],
    expected_failed_checks=expected_failures,
)
def test_the_estimators_pass_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", estimators.__all__)
def test_parameters_have_scikit_learns_names_and_defaults(name):
    theirs = getattr(ensemble if "Forest" in name else tree, name)().get_params()
    assert getattr(estimators, name)().get_params().items() <= theirs.items()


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
        'pip install ".[sklearn]"'
        in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    )
