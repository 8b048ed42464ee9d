"""An export gives `predict`'s answer on a file however it is loaded, or has warned of the column."""

import numpy as np
import pandas as pd
import pytest
from column_kinds import KINDS, numbers, plain_double
from engines import Rows
from loading import outcome, rows_of, written
from tables import CONCRETE, IRIS, PENGUINS, plain_tree

import treecli
from treecli.export.loaders import MISSING_IN_PANDAS


def assert_right_or_warned(model, rows, loaders, kinds, caplog):
    is_text = {column["name"]: column["kind"] == "categorical" for column in model.summary()["features"]}
    doubles = {name: kind.double for name, kind in kinds.items() if not is_text[name]}
    for loader in loaders:
        if loader == "onnx" and not all(doubles.values()):
            continue  # it takes numbers, so how they are dressed is not its concern
        try:
            differing, nulls, warnings = outcome(model, rows, loader, doubles, caplog)
        except treecli.TreecliError as refusal:
            assert any(kind.is_unread_by(loader) for name, kind in kinds.items() if f"'{name}'" in str(refusal))
            continue
        warned = [kind for name, kind in kinds.items() if f"'{name}'" in warnings]
        assert not differing or any(kind.is_lost_by(loader) for kind in warned), loader
        assert not nulls, loader
        assert [kind.cells for kind in warned if not (kind.lost or kind.unclear_order)] == [], loader


@pytest.mark.parametrize("name", KINDS)
def test_each_kind_of_column_is_read_as_predict_reads_it(name, loaders, caplog):
    """Every cell has a leaf of its own, so that any confusion shows."""
    (socket, loaders), kind = loaders, KINDS[name]
    cells, separator = kind.values * 6, kind.options.get("sep", ",")
    path = written("data.csv", {"x": cells, "y": [kind.values.index(cell) ** 2 + 1 for cell in cells]}, separator)
    model = plain_tree(path, features="x", task="regression", **kind.options)
    assert_right_or_warned(model, rows_of(path, {"x": kind}, socket, separator), loaders, {"x": kind}, caplog)


@pytest.mark.parametrize(("trained", "options"), [("Yes|No", {}), ("1|0", {}), ("1|0", {"categorical": "x"})], ids=str)
@pytest.mark.parametrize("given", ["TRUE|false", "y|N", "1|0|", "t|no|1.0"])
def test_a_yes_or_no_column_may_come_in_another_spelling(trained, options, given, loaders, caplog):
    socket, loaders = loaders
    model = plain_tree(
        written("train.csv", {"x": [*trained.split("|"), ""], "y": [1.5, 2.5, 4]}), features="x", **options
    )
    rows = Rows(written("data.csv", {"x": given.split("|")}), {}, socket=socket)
    for loader in set(loaders) - ({"onnx"} if model.summary()["features"][0]["kind"] == "numeric" else set()):
        assert outcome(model, rows, loader, {}, caplog) == (0, 0, ""), loader


@pytest.mark.parametrize("seed", range(12))
def test_tables_of_every_kind_give_the_same_labels_and_probabilities(seed, loaders, caplog):
    (socket, loaders), random = loaders, np.random.default_rng(seed)
    mixable = [kind for kind in KINDS.values() if kind.options.keys() <= {"categorical"}]
    # Six seeds cover every kind. Six more leave out those whose warning would excuse a fault in another.
    pool = mixable if seed < 6 else [kind for kind in mixable if not (kind.lost or kind.unread)]
    drawn = [*np.random.default_rng(seed // 6).permutation(pool)[seed % 6 :: 6]]
    drawn.append(numbers("|".join(map(str, random.normal(size=200).round(seed % 5 * 4)))))
    kinds = {f"c{at}": kind for at, kind in enumerate(drawn)}

    def table(path, rows):
        picks = {name: random.integers(len(kind.values), size=rows) for name, kind in kinds.items()}
        signal = sum(np.sin(picked * 2.0) for picked in picks.values()) + random.normal(size=rows)
        classes = [0, 2, 4][seed % 3]
        target = [f"class {at}" for at in pd.qcut(signal, classes, labels=False)] if classes else signal
        return written(path, {name: np.take(kinds[name].values, picks[name]) for name in kinds} | {"y": target})

    options = {"n_trees": 4, "max_depth": 6, "voting": "hard" if seed % 3 == 1 else None} if seed % 2 else {}
    coded = [name for name, kind in kinds.items() if kind.options]
    model = plain_tree(table("train.csv", 300), features=[*kinds], categorical=coded, **options)
    assert_right_or_warned(model, rows_of(table("new.csv", 150), kinds, socket), loaders, kinds, caplog)


@pytest.mark.parametrize(
    ("path", "target"), [(IRIS, "species"), (PENGUINS, "species"), (CONCRETE, "compressive_strength")]
)
def test_the_sample_files_give_the_same_answers_and_no_warning(path, target, loaders, caplog):
    (socket, loaders), frame = loaders, pd.read_csv(path)
    model = plain_tree(path, target, n_trees=3, max_depth=6)
    types = dict.fromkeys(frame.select_dtypes("number"), "double precision")
    rows = Rows(
        written("data.csv", pd.read_csv(path, dtype=str, na_filter=False).to_dict("list")), types, socket=socket
    )
    for loader in loaders:
        assert outcome(model, rows, loader, dict.fromkeys(types, plain_double), caplog) == (0, 0, ""), loader


@pytest.mark.parametrize("format", ["sql", "python", "onnx"])
def test_a_loss_is_warned_of_only_if_the_model_depends_on_it(cli, format):
    def warnings(labels):
        cli(
            "fit -t y --features x --no-prune", written("data.csv", {"x": ["None", "", "007", "7", "020"], "y": labels})
        )
        return cli(f"export model.joblib -o out --format {format}").err

    assert "'None'" in (lossy := warnings("abaab")) and "'007'" not in lossy
    assert "'007' from '7'" in (lossy := warnings("aaabb")) and "'None'" not in lossy


def test_the_cells_that_pandas_reads_as_missing_are_known():
    assert {"", *MISSING_IN_PANDAS} == pd._libs.parsers.STR_NA_VALUES
