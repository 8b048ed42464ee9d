from datetime import date

import numpy as np
import pandas as pd
import pytest
from tables import PENGUINS, nodes_of, plain_tree

import treecli
from treecli.io.frame import Frame
from treecli.io.table import Request


def test_a_dataframe_and_its_file_give_one_model():
    assert nodes_of(treecli.fit(pd.read_csv(PENGUINS), "species")) == nodes_of(treecli.fit(PENGUINS, "species"))


@pytest.mark.parametrize(
    ("column", "kind"),
    [
        (pd.array([1, 2, None], "Int64"), "numeric"),
        (np.array([1, 2, np.nan], np.float32), "numeric"),
        (pd.Series([1, 2.5, None], dtype=object), "numeric"),
        (pd.to_timedelta([1, 2, None], unit="h"), "numeric"),
        (pd.array([True, False, None], "boolean"), "categorical"),
        (pd.Categorical([1, 2, None]), "categorical"),
        (pd.to_datetime(["2024-01-01 01:00", "2024-01-01 02:00", None]).tz_localize("Asia/Tokyo"), "date"),
        ([date(2024, 1, 1), date(2024, 2, 1), None], "date"),
    ],
)
def test_every_dtype_is_read_with_its_gaps(column, kind):
    frame = pd.DataFrame({"x": column, "y": list("abc")}).set_axis([5, 5, 1])
    model = plain_tree(frame)
    assert (model.summary()["features"][0]["kind"], model.predict(frame).tolist()) == (kind, list("abc"))


def test_time_zones_become_utc():
    moments = pd.to_datetime(["2024-01-01 10:00", "2024-01-01 12:00"]).tz_localize("Asia/Tokyo")
    assert nodes_of(plain_tree(pd.DataFrame({"x": moments, "y": ["a", "b"]})))[0]["threshold"] == "2024-01-01T02:00:00"


def test_the_frame_is_not_changed_and_no_rows_give_no_predictions():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 3)))
    original, model = frame.copy(), treecli.fit(frame, 2, n_trees=3)
    model.importance(frame)
    assert frame.equals(original)
    assert model.predict(frame[:0]).shape == (0,)


def test_a_column_that_differs_only_in_case_from_another_is_no_stand_in():
    model = plain_tree(pd.DataFrame({"a": [1, 2], "A": [0, 0], "y": ["p", "q"]}))
    with pytest.raises(treecli.TreecliError, match="no column 'a'"):
        model.predict(pd.DataFrame({"A": [1]}))


def test_mistakes_raise_errors_that_say_what_to_do():
    with pytest.raises(treecli.UsageError, match="Did you mean 'max_depth'"):
        treecli.fit(PENGUINS, "species", max_dept=2)
    with pytest.raises(treecli.UsageError, match="DataFrame or the path"):
        treecli.fit([[1, 2]], "y")
    with pytest.raises(treecli.UsageError, match="needs classes"):
        treecli.fit(PENGUINS, "body_mass_g").predict_proba(PENGUINS)
    with pytest.raises(treecli.TreecliError, match="row 1, column 'x'"):
        plain_tree(pd.DataFrame({"x": [1, 2], "y": ["a", "b"]})).predict(
            pd.DataFrame({"x": pd.to_datetime(["2024-01-01"])})
        )


def test_a_frame_over_unaligned_memory_gives_the_same_model():
    numbers = np.random.default_rng(0).random((3, 50))
    shifted = np.ndarray(numbers.shape, buffer=b"." + numbers.tobytes(), offset=1)
    clean, unaligned = (pd.DataFrame(block.T, columns=["a", "b", "y"], copy=False) for block in (numbers, shifted))
    assert not unaligned["a"].to_numpy().flags.aligned
    assert next(Frame(unaligned).blocks(Request(["a", "b"]))).columns["a"].flags.aligned
    assert nodes_of(plain_tree(unaligned)) == nodes_of(plain_tree(clean))
