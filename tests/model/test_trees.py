"""A model from a file unpacks no more than it must."""

import pytest
from tables import mixed_table

import treecli
from treecli.model.file import packing
from treecli.model.trees import tree_list as trees

ROWS = mixed_table(1, 50, classes=0)


@pytest.fixture
def model():
    fitted = treecli.fit(mixed_table(0, classes=0), "y", n_trees=9, max_features=2, min_samples_leaf=1)
    fitted.save("model.joblib")
    return fitted


@pytest.fixture
def unpacked(monkeypatch):
    """Gains an item for each tree that is unpacked."""
    calls, from_arrays = [], packing.from_arrays
    monkeypatch.setattr(packing, "from_arrays", lambda *given: calls.append(given) or from_arrays(*given))
    return calls


@pytest.mark.parametrize("flags", ["", "--tree 7 --json", "--rules"])
def test_show_unpacks_only_the_tree_that_it_shows(cli, model, unpacked, flags):
    cli(f"show {flags}")
    assert len(unpacked) == 1


def test_trees_are_kept_unpacked_from_their_second_use(model, unpacked):
    loaded, counts = treecli.load("model.joblib"), []
    for _ in range(3):
        loaded.predict(ROWS)
        counts.append(len(unpacked))
    assert counts == [9, 18, 18]


@pytest.mark.parametrize(("leaves", "sizes"), [(1, [1] * 9), (450, [2, 2, 2, 2, 1])])
def test_predicting_in_batches_gives_the_same_digits(model, monkeypatch, leaves, sizes):
    monkeypatch.setattr(trees, "LEAVES_AT_A_TIME", leaves)
    loaded = treecli.load("model.joblib")
    assert [len(batch) for batch in loaded._trained.ensemble.trees.batches()] == sizes
    assert loaded.predict(ROWS).tolist() == model.predict(ROWS).tolist()
