import numpy as np
import pytest
from tables import dataset_of, mixed_table

from treecli.learn.forest.learner import ForestLearner
from treecli.learn.forest.tuning import Grid
from treecli.learn.monitor import Monitor
from treecli.learn.ranked import rank
from treecli.learn.tree.learner import CartLearner
from treecli.learn.tree.params import TreeParams
from treecli.model.objectives import OBJECTIVES

PARAMS = TreeParams(objective=OBJECTIVES["gini"], max_depth=5)
LEARNERS = {
    "tree": CartLearner(params=PARAMS),
    "pruned tree": CartLearner(params=PARAMS, prune=True, balance_classes=True),
    "forest": ForestLearner(params=PARAMS, n_trees=5),
    "tuned forest": ForestLearner(params=PARAMS, n_trees=5, grid=Grid([1, 5], [1])),
}


@pytest.mark.parametrize("name", LEARNERS)
def test_any_learner_can_be_cross_validated_and_never_sees_the_rows_that_it_predicts(name):
    learner, data = LEARNERS[name], rank(dataset_of(mixed_table(0, 400)))
    split = learner.cv.split(data)
    ensembles = [learner.fit(data.reweighted(train)) for train in split.fits]
    at_once, on_demand = (
        held_out.outputs_of(slice(0, data.rows))
        for held_out in (
            split.held_out(data, split.predict(data, ensembles, 1)),
            split.held_out_on_demand(data, ensembles),
        )
    )
    assert at_once.tolist() == on_demand.tolist()
    for fold in split.folds:
        alone = learner.fit(data.take(np.flatnonzero(fold.train)))
        assert at_once[fold.held_out] == pytest.approx(alone.predict(data.values)[fold.held_out])


def test_pilots_report_progress_within_the_stage_that_started_them():
    seen = []
    monitor = Monitor(lambda stage, share: seen.append((stage, share)))
    ForestLearner(params=PARAMS, n_trees=3, grid=Grid([1, 2], [1]), monitor=monitor).fit(dataset_of(mixed_table(0)))
    assert dict(seen) == pytest.approx({"Choosing the forest's settings": 1, "Growing 3 trees": 1})
