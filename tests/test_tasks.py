"""A task is a class and a row in a table."""

import pytest
from tables import mixed_table

import treecli
from treecli.tasks import TASKS
from treecli.tasks.regression import Regression


class Ranks(Regression):
    """A third task, which predicts each target's rank."""

    name = "ranks"

    def read_target(self, reader):
        target = super().read_target(reader)
        return target._replace(values=target.values.argsort().argsort() * 1.0)


@pytest.mark.parametrize("options", [{}, {"n_trees": 5}, {"n_trees": 20, "learning_rate": 0.3}], ids=str)
def test_a_third_task_is_learned_and_shown_with_no_change_elsewhere(options, monkeypatch):
    monkeypatch.setitem(TASKS, "ranks", Ranks())
    frame = mixed_table(0, classes=0)
    model = treecli.fit(frame, "y", task="ranks", **options)
    assert model.predict(frame).mean() == pytest.approx(len(frame) / 2, rel=0.05)
    assert model.summary()["task"] == "ranks"
    assert "Ranks" in model.export("html")
