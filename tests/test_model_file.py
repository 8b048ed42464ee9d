import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier
from tables import IRIS, mixed_table, nodes_of, plain_tree, saved_bytes

import treecli
from treecli.model.file import checksum

FIXTURES = Path(__file__).parent / "fixtures"


def use_in_every_way(model, rows):
    model.importance(), model.summary(), str(model)
    for name in ("sql", "python", "dot", "svg", "html"):
        model.export(name)
    model.predict(rows), model.explain(rows, 1)


def rewrite(change):
    """Alters saved.joblib as only a forger could: with a fresh checksum."""
    document = joblib.load("saved.joblib")
    meta, arrays = json.loads(document["meta"]), bytearray(document["arrays"])
    change(meta, arrays)
    document |= {"meta": json.dumps(meta), "arrays": bytes(arrays)}
    joblib.dump(document | {"checksum": checksum(document["meta"], document["arrays"])}, "forged.joblib")
    return "forged.joblib"


@pytest.mark.parametrize("options", [{}, {"cv": 0}, {"n_trees": 4}], ids=str)
@pytest.mark.parametrize("classes", [0, 3])
def test_a_model_comes_back_whole(classes, options):
    frame = mixed_table(0, 1500, classes)
    model = treecli.fit(frame, "y", **options)
    content, loaded = saved_bytes(model), treecli.load("saved.joblib")
    assert (nodes_of(loaded), loaded.summary()) == (nodes_of(model), model.summary())
    assert loaded.predict(frame).tolist() == model.predict(frame).tolist()
    assert saved_bytes(loaded) == content


@pytest.mark.parametrize("name", ["tree", "forest"])
def test_files_of_format_version_1_still_open(name):
    model, expected = treecli.load(FIXTURES / f"v1_{name}.joblib"), pd.read_csv(FIXTURES / "v1_expected.csv")
    answers = expected[name].tolist()
    assert model.predict(FIXTURES / "v1_rows.csv").tolist() == (answers if model.classes else pytest.approx(answers))
    assert model.summary() == json.loads((FIXTURES / "v1_summaries.json").read_text())[name]
    use_in_every_way(model, FIXTURES / "v1_rows.csv")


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


class Trap:
    def __reduce__(self):
        return os.mkdir, ("ran",)


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (DecisionTreeClassifier(), "not a treecli model"),
        ([1, 2], "not a treecli model"),
        (Trap(), "not a treecli model"),
        ({"format": "treecli", "version": 1, "meta": Trap()}, "damaged.*not run"),
        ({"format": "treecli", "version": 1}, "damaged"),
        ({"format": "treecli", "version": 2, "extra": [1.5, None]}, "newer"),
    ],
    ids=["foreign", "list", "trap", "trap inside", "incomplete", "newer"],
)
def test_other_pickles_are_refused_and_not_run(document, message):
    Path("other.joblib").write_bytes(pickle.dumps(document, protocol=4))
    with pytest.raises(treecli.TreecliError, match=message):
        treecli.load("other.joblib")
    assert not Path("ran").exists()


def test_a_file_that_is_cut_or_altered_anywhere_is_refused():
    content, random = saved_bytes(plain_tree(mixed_table(0, 60))), np.random.default_rng(0)
    for position in [*range(100), *random.integers(len(content), size=300), *range(len(content) - 90, len(content))]:
        altered = bytearray(content)
        altered[position] ^= random.integers(1, 256)
        # Bytes 1 to 10 are the pickle's protocol and frame length, which are not content.
        for damaged in [content[:position], *([] if 1 <= position <= 10 else [altered])]:
            Path("damaged.joblib").write_bytes(damaged)
            with pytest.raises(treecli.TreecliError):
                treecli.load("damaged.joblib")


@pytest.mark.parametrize(
    ("position", "byte", "what"), [(0, 0, "tree shape"), (2, 1, "tree shape"), (0, 7, "nodes"), (3, 9, "column")]
)
def test_impossible_nodes_are_refused_despite_a_valid_checksum(position, byte, what):
    saved_bytes(treecli.fit(IRIS, "species", max_depth=1))
    with pytest.raises(treecli.TreecliError, match=f"impossible {what}"):
        treecli.load(rewrite(lambda _, arrays: arrays.__setitem__(position, byte)))


def forge_at_random(random):
    def change(meta, arrays):
        if random.random() < 0.5:
            arrays[random.integers(len(arrays))] = random.choice([0, 1, 2, 3, 4, 127, 255, random.integers(256)])
            return
        holder, key = None, None
        while isinstance(meta, dict | list) and meta and (holder is None or random.random() < 0.9):
            holder, key = meta, (list(meta) if isinstance(meta, dict) else range(len(meta)))[random.integers(len(meta))]
            meta = holder[key]
        holder[key] = [None, -1, 0, 10**30, 0.5, "", "date", [], {}, True, float("nan")][random.integers(11)]

    return change


@pytest.mark.parametrize("classes", [0, 3])
def test_a_forged_file_is_refused_or_works(classes):
    frame, refused = mixed_table(0, 400, classes), 0
    saved_bytes(treecli.fit(frame, "y", max_leaf_nodes=12, prune=True))
    for seed in range(150):
        try:
            use_in_every_way(treecli.load(rewrite(forge_at_random(np.random.default_rng(seed)))), frame[:20])
        except treecli.TreecliError:
            refused += 1
    assert refused > 50


def test_a_failed_save_leaves_the_earlier_model(monkeypatch):
    model = treecli.fit(IRIS, "species")
    content = saved_bytes(model)

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(treecli.TreecliError, match="No space left"):
        treecli.fit(IRIS, "species", max_depth=1).save("saved.joblib")
    assert (Path("saved.joblib").read_bytes(), os.listdir()) == (content, ["saved.joblib"])
