import numpy as np
import pandas as pd
import pytest
from tables import IRIS, plain_tree

import treecli


def test_permutation_importance_finds_what_impurity_overrates():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"noise": random.normal(size=4000), "x": random.integers(0, 2, 4000), "flat": 1})
    frame["y"] = frame.x + random.normal(size=4000)
    model = plain_tree(frame[:2000])
    shuffled = model.importance(frame[2000:])
    assert (next(iter(model.importance())), next(iter(shuffled)), shuffled["flat"]) == ("noise", "x", 0)


def one_real_column(classes, rows=2000):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"flag": random.random(rows) < 0.2, "n1": random.random(rows), "n2": random.integers(0, 25, rows).astype(str)}
    )
    target = frame.flag + random.normal(0, 0.7, rows)
    return frame.assign(y=pd.qcut(target, classes, labels=False) if classes else target)


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize(
    "options",
    [{"n_trees": 40, "min_samples_leaf": 1}, {"n_trees": 40, "learning_rate": 0.1}, {"n_trees": 40, "test_size": 0.2}],
    ids=str,
)
def test_noise_gets_about_no_held_out_importance(classes, options):
    model = treecli.fit(one_real_column(classes), "y", **options)
    assert (model.importance()["flag"] > 0.85, sum(model.importance().values())) == (True, pytest.approx(1))
    assert model.importance(impurity=True)["flag"] < model.importance()["flag"]


@pytest.mark.parametrize("options", [{"model": "forest"}, {"model": "boost"}, {"model": "best"}], ids=str)
def test_held_out_shares_are_those_of_the_variance_explained(options):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 3)), columns=list("abc"))
    shares = treecli.fit(frame.assign(y=2 * frame.a + frame.b), "y", **options).importance()
    assert shares == pytest.approx({"a": 0.8, "b": 0.2, "c": 0}, abs=0.05)


def test_no_column_is_important_if_none_helps(cli):
    one_real_column(0).drop(columns="flag").to_csv("rows.csv", index=False)
    assert "No column lowers the loss" in cli("fit rows.csv -t y --n-trees 30").out
    assert {one["importance"] for one in cli("importance --json").json["features"]} == {0}


@pytest.mark.parametrize(
    ("fitting", "asking", "method"),
    [
        ("--n-trees 9", "", "held_out"),
        ("--n-trees 9", "--impurity", "impurity"),
        ("--n-trees 9 --cv 0", "", "impurity"),
        ("", "", "impurity"),
    ],
)
def test_the_method_is_named(cli, fitting, asking, method):
    cli(f"fit -t species {fitting}", IRIS)
    assert cli(f"importance --json {asking}").json["method"] == method
