from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from tables import mixed_table, nodes_of, plain_tree, saved_bytes, with_ensemble

import treecli
from treecli.model.settings import Settings
from treecli.model.trees.tree import InnerValues
from treecli.model.trees.tree_list import TreeList


def test_predict_and_explain_follow_base_scales_divisor_and_link_through_a_file():
    frame = mixed_table(0, classes=0)
    forest, scales = plain_tree(frame, n_trees=3, max_depth=3), [0.5, -0.25, 2.0]
    trees = forest._trained.ensemble.trees
    each = [with_ensemble(forest, trees=TreeList([tree]), scales=[1.0], divisor=1).predict(frame) for tree in trees]
    raw = (1.5 + np.dot(scales, each)) / 4
    saved_bytes(with_ensemble(forest, kind="blend", base=[1.5], scales=scales, divisor=4, link="log"))
    model = treecli.load("saved.joblib")
    assert model.predict(frame) == pytest.approx(np.exp(raw))
    found = model.explain(frame, 1)
    assert [found["base"] + sum(found["contributions"].values()), found["output"]] == pytest.approx([raw[0]] * 2)
    assert found["prediction"] == pytest.approx(np.exp(raw[0]))


@pytest.mark.parametrize("options", [{"criterion": "entropy"}, {"n_trees": 3, "voting": "hard"}], ids=str)
def test_no_answer_depends_on_the_training_options(options):
    def answers(model):
        exports = [model.export(name) for name in ("sql", "python", "dot", "svg")]
        return model.predict_proba(frame).tolist(), model.explain(frame, 1), model.importance(), str(model), exports

    frame = mixed_table(0)
    model = plain_tree(frame, max_depth=3, **options)
    forgetful = replace(model._trained, report=replace(model._trained.report, options=Settings()))
    assert answers(treecli.Model(forgetful)) == answers(model)


def test_inner_nodes_own_values_survive_the_file_and_pruning():
    model = plain_tree(pd.DataFrame({"x": [1, 2, 3], "y": [0.5, 1.5, 10.5]}))
    medians = InnerValues(np.array([1.5, 0.5]), np.array([3.25, 0.5]))
    saved_bytes(with_ensemble(model, trees=TreeList([replace(model._trained.ensemble.trees[0], inner=medians)])))
    loaded = treecli.load("saved.joblib")
    figures = [(node["prediction"], node["impurity"]) for node in nodes_of(loaded)]
    assert figures == [(1.5, 3.25), (0.5, 0.5), (0.5, 0), (1.5, 0), (10.5, 0)]
    stump = loaded._trained.ensemble.stats().cut(np.arange(5) == 0)
    assert (stump.inner.values.tolist(), stump.leaves.values.tolist()) == ([1.5], [0.5, 10.5])
