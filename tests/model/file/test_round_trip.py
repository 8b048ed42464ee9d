import copy
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from tables import IRIS, mixed_table, nodes_of, plain_tree, saved_bytes

import treecli


@pytest.mark.parametrize("options", [{}, {"cv": 0}, {"n_trees": 4}], ids=str)
@pytest.mark.parametrize("classes", [0, 3])
def test_a_model_comes_back_whole(classes, options):
    frame = mixed_table(0, 1500, classes)
    model = treecli.fit(frame, "y", **options)
    content, loaded = saved_bytes(model), treecli.load("saved.joblib")
    assert (nodes_of(loaded), loaded.summary()) == (nodes_of(model), model.summary())
    assert loaded.predict(frame).tolist() == model.predict(frame).tolist()
    assert saved_bytes(loaded) == content


@pytest.mark.parametrize("labels", [[True, False], [3, -1], [0.5, 2.0], ["a", "007"], [2**60 + 1, 2**60]], ids=str)
def test_labels_keep_their_type(labels):
    frame = pd.DataFrame({"x": [0, 1], "y": labels})
    saved_bytes(plain_tree(frame))
    predictions = treecli.load("saved.joblib").predict(frame).tolist()
    assert (predictions, list(map(type, predictions))) == (labels, list(map(type, labels)))


def test_joblib_opens_it_with_no_treecli_whatever_its_name():
    treecli.fit(IRIS, "species", jobs=2).save("model.gz")
    code = "import sys, joblib; sys.modules['treecli'] = None; print(*joblib.load('model.gz'))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [
        "format",
        "version",
        "meta",
        "arrays",
        "checksum",
    ]
    assert not {b"iris", b"jobs", b"scheduler"} & {
        word for word in (b"iris", b"jobs", b"scheduler") if word in Path("model.gz").read_bytes()
    }


def test_a_failed_save_leaves_the_earlier_model(monkeypatch):
    model = treecli.fit(IRIS, "species")
    content = saved_bytes(model)

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(treecli.TreecliError, match="No space left"):
        treecli.fit(IRIS, "species", max_depth=1).save("saved.joblib")
    assert (Path("saved.joblib").read_bytes(), os.listdir()) == (content, ["saved.joblib"])


def test_a_pickle_holds_the_files_bytes_and_names_no_inner_class():
    model = treecli.fit(mixed_table(0), "y", n_trees=3)
    pickled = pickle.dumps(model)
    assert saved_bytes(model) in pickled
    assert re.findall(rb"treecli\.[a-z.]+", pickled) == [b"treecli.api"]
    assert saved_bytes(pickle.loads(pickled)) == saved_bytes(copy.deepcopy(model)) == saved_bytes(model)


def test_a_pickle_keeps_what_a_user_attached_to_the_model():
    model = treecli.fit(IRIS, "species")
    model.owner = "pricing"
    assert pickle.loads(pickle.dumps(model)).owner == "pricing"


def test_numpy_scalars_as_options_and_awkward_names_are_saved():
    frame = pd.DataFrame([[0, 0, np.inf], [1, 0, 1.0]], columns=pd.Index(["x\udcff", "left\udcff", "y"], object))
    model = plain_tree(frame, criterion=np.str_("entropy"), max_depth=np.int64(2), seed=2**70, ignore="left\udcff")
    saved_bytes(model)
    loaded = treecli.load("saved.joblib")
    assert (loaded.summary(), loaded.predict(frame).tolist()) == (model.summary(), [np.inf, 1.0])
