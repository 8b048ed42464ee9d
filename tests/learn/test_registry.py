"""The tables of learners, tasks and objectives, and the command line that has to agree with them."""

import inspect
import re
from dataclasses import dataclass, fields

import pytest
from tables import mixed_table

import treecli
from treecli.cli.fit import fit as fit_command
from treecli.data.derived.base import DenseDerivation
from treecli.data.derived.registry import DERIVATIONS
from treecli.export.derived import DERIVED_INPUTS
from treecli.learn.config import LearnerConfig
from treecli.learn.registry import LEARNERS, config_from
from treecli.learn.tree.learner import CartLearner
from treecli.learn.tree.params import TreeParams
from treecli.model.objectives import OBJECTIVES
from treecli.model.settings import Settings
from treecli.tasks import TASKS


def test_the_help_names_every_learner_task_and_objective(cli):
    words = set(re.findall(r"\w+", cli("fit --help").out))
    assert {*LEARNERS, *TASKS, *OBJECTIVES} <= words


@pytest.mark.parametrize("name", LEARNERS)
def test_each_option_of_a_learner_has_a_flag_and_is_recorded(name):
    assert set(LEARNERS[name].option_names()) <= set(inspect.signature(fit_command).parameters)
    assert set(LEARNERS[name]().settings) <= {one.name for one in fields(Settings)}


def test_every_objective_belongs_to_a_task_and_every_dense_derivation_can_be_exported():
    assert {name for task in TASKS.values() for name in task.objectives} == set(OBJECTIVES)
    assert {kind for kind in DERIVATIONS.values() if issubclass(kind, DenseDerivation)} == set(DERIVED_INPUTS)


@pytest.mark.parametrize(
    ("given", "model"),
    [
        ({}, "tree"),
        ({"max_depth": 2, "prune": False}, "tree"),
        ({"splitter": "random"}, "forest"),
        ({"splitter": "random", "prune": True}, "tree"),
        ({"scheduler": "tcp://127.0.0.1:1"}, "forest"),
        ({"n_trees": 5, "l2": 0.0}, "boost"),
        ({"model": "best", "prune": False, "lookahead": False}, "best"),
    ],
    ids=str,
)
def test_an_option_that_only_some_learners_take_implies_one(given, model):
    assert config_from(given).name == model


def test_a_new_learner_needs_only_its_config_and_a_row_in_the_table(monkeypatch):
    @dataclass(frozen=True, kw_only=True)
    class StumpConfig(LearnerConfig):
        name = "stump"

        def learner(self, context):
            return CartLearner(params=TreeParams(objective=context.objective, max_depth=1), **context.learner_fields)

    monkeypatch.setitem(LEARNERS, "stump", StumpConfig)
    treecli.fit(mixed_table(0), "y", model="stump").save("model.joblib")
    summary = treecli.load("model.joblib").summary()
    assert (summary["options"]["model"], summary["leaves"], "cv" in summary["scores"]) == ("stump", 2, True)
