import numpy as np
import pytest
from tables import dataset_of, mixed_table

from treecli.kernel.criteria import criterion_named
from treecli.learn.cart import CartLearner
from treecli.learn.forest import ForestLearner
from treecli.learn.learner import cross_validate
from treecli.learn.monitor import Monitor
from treecli.learn.ranked import rank
from treecli.learn.tree_params import TreeParams
from treecli.learn.tuning import Grid

PARAMS = TreeParams(criterion=criterion_named("gini"), max_depth=5)
LEARNERS = {
    "tree": CartLearner(params=PARAMS),
    "pruned tree": CartLearner(params=PARAMS, prune=True, balance_classes=True),
    "forest": ForestLearner(params=PARAMS, n_trees=5),
    "tuned forest": ForestLearner(params=PARAMS, n_trees=5, grid=Grid([1, 5], [1])),
}


@pytest.mark.parametrize("name", LEARNERS)
def test_any_learner_can_be_cross_validated_and_never_sees_the_rows_that_it_predicts(name):
    learner, data = LEARNERS[name], rank(dataset_of(mixed_table(0, 400)))
    learned = cross_validate(learner, data)
    assert learned.ensemble.predict(data.values).tolist() == learner.fit(data).predict(data.values).tolist()
    for fold in learner.cv.folds(data):
        alone = learner.fit(data.take(np.flatnonzero(fold.train)))
        assert learned.held_out.outputs_of(slice(0, data.rows))[fold.held_out] == pytest.approx(
            alone.predict(data.values)[fold.held_out]
        )


def test_pilots_report_progress_within_the_stage_that_started_them():
    seen = []
    monitor = Monitor(lambda stage, share: seen.append((stage, share)))
    ForestLearner(params=PARAMS, n_trees=3, grid=Grid([1, 2], [1]), monitor=monitor).fit(dataset_of(mixed_table(0)))
    assert dict(seen) == pytest.approx({"Choosing the forest's settings": 1, "Growing 3 trees": 1})
