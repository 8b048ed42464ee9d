"""A DataFrame is read as its file would be."""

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


def test_a_frame_over_unaligned_memory_gives_the_same_model():
    numbers = np.random.default_rng(0).random((3, 50))
    shifted = np.ndarray(numbers.shape, buffer=b"." + numbers.tobytes(), offset=1)
    clean, unaligned = (pd.DataFrame(block.T, columns=["a", "b", "y"], copy=False) for block in (numbers, shifted))
    assert not unaligned["a"].to_numpy().flags.aligned
    assert next(Frame(unaligned).blocks(Request(["a", "b"]))).columns["a"].flags.aligned
    assert nodes_of(plain_tree(unaligned)) == nodes_of(plain_tree(clean))
