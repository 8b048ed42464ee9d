"""A foreign, damaged or forged file is refused, and nothing in it is run."""

import argparse
import json
import os
import pickle
from pathlib import Path

import joblib
import numpy as np
import pytest
from tables import FIXTURES, IRIS, mixed_table, nodes_of, plain_tree, saved_bytes, use_in_every_way

import treecli
from treecli.model.file import VERSION
from treecli.model.file.container import checksum


def rewrite(change, path="saved.joblib"):
    """Alters a file as only a forger could: with a fresh checksum."""
    document = joblib.load(path)
    meta, arrays = json.loads(document["meta"]), bytearray(document["arrays"])
    change(meta, arrays)
    document |= {"meta": json.dumps(meta), "arrays": bytes(arrays)}
    joblib.dump(document | {"checksum": checksum(document["meta"], document["arrays"])}, "forged.joblib")
    return "forged.joblib"


class Trap:
    def __reduce__(self):
        return os.mkdir, ("ran",)


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (argparse.Namespace(tree_=np.zeros(3)), "not a treecli model"),
        ([1, 2], "not a treecli model"),
        (Trap(), "not a treecli model"),
        ({"format": "treecli", "version": 1, "meta": Trap()}, "damaged.*not run"),
        ({"format": "treecli", "version": 1}, "damaged"),
        ({"format": "treecli", "version": VERSION + 1, "extra": [1.5, None]}, "newer"),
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


@pytest.mark.parametrize(
    ("feature", "change"),
    [
        (5, {"part": {"unit": "month", "source": 0}}),
        (5, {"part": {"unit": "month", "source": -5}}),
        (5, {"part": {"unit": "month", "source": 99}}),
        (5, {"part": {"unit": "year", "source": 4}}),
        (6, {"part": {"unit": "month", "source": 4}}),
        (4, {"part": {"unit": "day", "source": 4}}),
        (4, {"latest": 1e300}),
    ],
    ids=str,
)
def test_an_impossible_date_part_or_latest_date_is_refused(feature, change):
    saved_bytes(plain_tree(mixed_table(0), date_parts=True))
    with pytest.raises(treecli.TreecliError, match="impossible description"):
        treecli.load(rewrite(lambda meta, _: meta["schema"]["features"][feature].update(change)))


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


@pytest.mark.parametrize(("classes", "options"), [(0, {}), (2, {"cost_ratio": 3}), (3, {})])
def test_a_forged_file_is_refused_or_works(classes, options):
    frame, refused = mixed_table(0, 400, classes), 0
    saved_bytes(treecli.fit(frame, "y", max_leaf_nodes=12, prune=True, **options))
    for seed in range(150):
        try:
            use_in_every_way(treecli.load(rewrite(forge_at_random(np.random.default_rng(seed)))), frame[:20])
        except treecli.TreecliError:
            refused += 1
    assert refused > 50


@pytest.mark.parametrize("name", ["v1_tree", "v1_forest", "v2_boost", "v2_blend", "v3_survival", "v3_rate"])
def test_a_forged_file_of_any_version_or_kind_is_refused_or_works(name):
    refused, rows = 0, {"v1": "v1_rows.csv", "v2": "v2_boosted.csv", "v3": "v3_rows.csv"}[name[:2]]
    for seed in range(60):
        try:
            forged = rewrite(forge_at_random(np.random.default_rng(seed)), FIXTURES / f"{name}.joblib")
            use_in_every_way(treecli.load(forged), FIXTURES / rows)
        except treecli.TreecliError:
            refused += 1
    assert refused > 15


@pytest.mark.parametrize(
    ("of_run", "change"),
    [
        *((True, change) for change in ({"count": 8}, {"count": 10**9}, {"count": 1}, {"adds_to": 3})),
        *((False, change) for change in ({"link": "logistic"}, {"link": "identity"}, {"kind": "forest"})),
    ],
    ids=str,
)
def test_a_booster_whose_parts_do_not_fit_is_refused(of_run, change):
    def alter(meta, _):
        (meta["ensemble"]["trees"][0] if of_run else meta["ensemble"]).update(change)

    with pytest.raises(treecli.TreecliError, match="impossible"):
        treecli.load(rewrite(alter, FIXTURES / "v2_boost.joblib"))


def test_an_impossible_tree_of_a_forest_is_refused_by_all_that_would_walk_it(cli):
    saved_bytes(treecli.fit(IRIS, "species", n_trees=3, max_depth=1))

    def make_the_last_root_a_leaf(meta, arrays):
        arrays[meta["ensemble"]["trees"][2]["arrays"]["nodes"][1]] = 0

    rewrite(make_the_last_root_a_leaf)
    for command in (
        "show forged.joblib --tree 3",
        f"predict forged.joblib {IRIS}",
        "importance forged.joblib --impurity",
    ):
        result = cli(command, code=1)
        assert (result.out, "damaged model file (impossible tree shape)" in result.err) == ("", True)


@pytest.mark.parametrize("where", ["ensemble", "tree", "arrays"])
def test_an_unknown_part_of_the_ensemble_is_refused_rather_than_ignored(where):
    def add_a_part(meta, _):
        tree = meta["ensemble"]["trees"][0]
        {"ensemble": meta["ensemble"], "tree": tree, "arrays": tree["arrays"]}[where]["offsets"] = ["<u1", 0, 0]

    saved_bytes(treecli.fit(IRIS, "species"))
    with pytest.raises(treecli.TreecliError, match="impossible description"):
        treecli.load(rewrite(add_a_part))


def test_arrays_are_found_by_name_and_not_by_order():
    def reverse(meta, _):
        tree = meta["ensemble"]["trees"][0]
        tree["arrays"] = dict(reversed(tree["arrays"].items()))

    model = plain_tree(mixed_table(0))
    saved_bytes(model)
    assert nodes_of(treecli.load(rewrite(reverse))) == nodes_of(model)


@pytest.mark.parametrize(
    "change",
    [
        lambda tree, arrays: tree["arrays"]["thresholds"].__setitem__(2, 10**12),
        lambda tree, arrays: tree["arrays"]["thresholds"].__setitem__(2, 0),
        lambda tree, arrays: tree["arrays"]["thresholds"].__setitem__(0, "<u4"),
        lambda tree, arrays: tree["deflated"].update(rows=tree["arrays"]["rows"][2]),
        lambda tree, arrays: tree["deflated"].update(thresholds=9),
        lambda tree, arrays: arrays.__setitem__(tree["arrays"]["thresholds"][1], 0),
    ],
)
def test_a_forged_deflated_array_is_refused(change):
    forged = rewrite(lambda meta, arrays: change(meta["ensemble"]["trees"][0], arrays), FIXTURES / "v2_deflated.joblib")
    with pytest.raises(treecli.TreecliError, match="damaged"):
        treecli.load(forged)
