"""A DataFrame is read as its file would be."""

from datetime import date, time, timedelta

import numpy as np
import pandas as pd
import pytest
from tables import PENGUINS, nodes_of, plain_tree, write

import treecli
from treecli.io.frames.reader import Frame
from treecli.io.options import ReadOptions
from treecli.io.table import ColumnRequest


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
        ([time(9), time(17, 30), None], "time"),
        ([timedelta(1), timedelta(2), None], "numeric"),
    ],
)
def test_every_dtype_is_read_with_its_gaps(column, kind):
    frame = pd.DataFrame({"x": column, "y": list("abc")}).set_axis([5, 5, 1])
    model = plain_tree(frame)
    assert (model.summary()["features"][0]["kind"], model.predict(frame).tolist()) == (kind, list("abc"))


@pytest.mark.parametrize(
    ("values", "dtype", "threshold"),
    [
        ([date(2024, 1, 1), date(2024, 1, 3)], "date32", "2024-01-02"),
        ([date(2024, 1, 1), date(2024, 1, 3)], "date64", "2024-01-02"),
        ([date(2024, 1, 1), date(2024, 1, 3)], "timestamp[s]", "2024-01-02"),
        ([timedelta(seconds=1), timedelta(seconds=3)], "duration[us]", 2.0),
        ([time(9), time(11)], "time64[us]", "10:00"),
        ([1, 3], "int64", 2.0),
    ],
)
def test_arrow_backed_columns_are_read_with_their_gaps(values, dtype, threshold):
    pytest.importorskip("pyarrow")
    frame = pd.DataFrame({"x": pd.Series([*values, None], dtype=f"{dtype}[pyarrow]"), "y": list("abc")})
    model = plain_tree(frame)
    assert model.predict(frame).tolist() == list("abc")
    assert threshold in [node.get("threshold") for node in nodes_of(model)]


def test_a_timedelta_target_is_a_regression_in_seconds():
    frame = pd.DataFrame({"x": [1, 2, 3], "y": pd.to_timedelta([1, 2, None], unit="h")})
    model = plain_tree(frame)
    assert (model.predict(frame).tolist(), model.evaluate(frame)["rmse"]) == ([3600, 7200, 7200], 0)


@pytest.mark.parametrize("dtype", ["int64", "uint64", "Int64", object])
def test_whole_numbers_that_a_float_cannot_hold_are_categories(dtype):
    frame = pd.DataFrame({"x": pd.Series([2**53, 2**53 + 1], dtype=dtype), "y": ["a", "b"]})
    assert plain_tree(frame).predict(frame).tolist() == ["a", "b"]
    assert plain_tree(frame, numeric="x").predict(frame).tolist() == ["a", "a"]


def test_a_typed_number_among_text_has_no_decimal_mark():
    model = plain_tree(write("x;y / 1,125;a / 1.125;b / 0,5;a"))
    assert model.predict(pd.DataFrame({"x": [1.125, "1.125", "1,125"]})).tolist() == ["a", "b", "a"]


def test_time_zones_become_utc():
    moments = pd.to_datetime(["2024-01-01 10:00", "2024-01-01 12:00"]).tz_localize("Asia/Tokyo")
    assert nodes_of(plain_tree(pd.DataFrame({"x": moments, "y": ["a", "b"]})))[0]["threshold"] == "2024-01-01T02:00:00"


def test_a_frame_over_unaligned_memory_gives_the_same_model():
    numbers = np.random.default_rng(0).random((3, 50))
    shifted = np.ndarray(numbers.shape, buffer=b"." + numbers.tobytes(), offset=1)
    clean, unaligned = (pd.DataFrame(block.T, columns=["a", "b", "y"], copy=False) for block in (numbers, shifted))
    assert not unaligned["a"].to_numpy().flags.aligned
    assert next(Frame(unaligned).blocks(ColumnRequest(["a", "b"], {"a": ".", "b": "."}))).columns["a"].flags.aligned
    assert nodes_of(plain_tree(unaligned)) == nodes_of(plain_tree(clean))


@pytest.mark.parametrize("unused", ["a", "c", "e", "ace"])
@pytest.mark.parametrize("settings", [{"max_depth": 3}, {"n_trees": 3, "learning_rate": 0.5}])
def test_a_long_frame_is_predicted_in_place_whatever_its_unused_columns_hold(unused, settings):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(20_000, 5)), columns=list("abcde")).copy()
    used = rows.drop(columns=list(unused))
    training = rows.assign(**dict.fromkeys(unused, 0.0), y=used.sum(axis=1))
    training.loc[0, list(unused)] = 1e-9  # so that they are features, though no split is worth making
    model = treecli.fit(training, "y", cv=0, min_samples_leaf=50, **settings)
    assert model.features == list("abcde")
    rows.loc[::2, list(unused)] = np.nan
    rows.loc[::3, list(unused)] = np.inf
    (features,) = model._blocks(rows, ReadOptions())
    assert np.shares_memory(features.values, rows["b"].to_numpy())
    assert list(model.predict(rows)) == list(model.predict(used)) == list(model.predict_frame(rows)["prediction"])
