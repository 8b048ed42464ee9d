"""Tables to test on, and a look inside a model."""

import io
import zipfile
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

import treecli
from treecli.analysis.listing import Listing
from treecli.analysis.nodes import shown
from treecli.common.json_values import to_json_value
from treecli.common.option_checks import sort_options
from treecli.data.options import ColumnOptions
from treecli.data.training import read_training_data
from treecli.io.csv import blocks
from treecli.io.csv import reader as csv_file
from treecli.io.options import ReadOptions
from treecli.model.ensemble import Ensemble
from treecli.tasks.inference import read_target

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "tests" / "fixtures"
IRIS, PENGUINS, CONCRETE = (ROOT / "sample_data" / f"{name}.csv" for name in ("iris", "penguins", "concrete"))


def use_blocks_of(size, monkeypatch):
    monkeypatch.setattr(blocks, "SCANNED_AT_A_TIME", size)
    monkeypatch.setattr(csv_file, "TRAINING_BLOCK_BYTES", 3 * size)
    monkeypatch.setattr(csv_file, "STREAMING_BLOCK_BYTES", size)


def write(text, name="data.csv"):
    """A file from bytes, or from text in which ' / ' ends a line."""
    Path(name).write_bytes(text if isinstance(text, bytes) else (text.replace(" / ", "\n") + "\n").encode())
    return name


def zipped(**files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def plain_tree(data, target="y", **options):
    """With no scores. A forest's settings are chosen in haste, since its pilots would take most of a test's time."""
    with mock.patch("treecli.learn.forest.learner._PILOT_TREES", 4):
        return treecli.fit(data, target, **{"cv": 0, "date_parts": False} | options)


def booster(frame, **options):
    frame = frame.assign(y=frame["y"].abs()) if options.get("criterion") == "poisson" else frame
    usual = {"learning_rate": 0.3, "n_trees": 12, "min_samples_leaf": 3}
    return plain_tree(frame, **usual | options)


def vector_booster(frame, rounds=12, **options):
    """With one tree a round for all classes, as a larger table of more classes would get."""
    with mock.patch.multiple(
        "treecli.learn.boosting.presets", _suits_vectors=lambda data: True, _MOST_VECTOR_ROUNDS=0, _LEAST_ROUNDS=rounds
    ):
        return plain_tree(frame, **{"model": "boost"} | options)


def blend(frame, **options):
    """Of two boosters, and for squared error of a forest too."""
    members = [booster(frame, **options), booster(frame, **options | {"subsample": 0.5, "max_features": 2})]
    members += [plain_tree(frame, n_trees=2, min_samples_leaf=1)] if members[0]._trained.scale == "value" else []
    blended = Ensemble.blend_of([one._trained.ensemble for one in members], [0.5, 0.3, 0.2][: len(members)])
    return treecli.Model(replace(members[0]._trained, ensemble=blended))


def nodes_of(model, tree=1):
    return to_json_value(shown(Listing(model._trained, tree)).nodes)


def dataset_of(frame, task=None):
    return read_training_data(
        frame, ReadOptions(), ColumnOptions(target="y", date_parts=False), task, read_target, 1, print
    ).dataset


def with_ensemble(model, **changes):
    trained = model._trained
    return treecli.Model(replace(trained, ensemble=replace(trained.ensemble, **changes)))


def saved_bytes(model):
    model.save("saved.joblib")
    return Path("saved.joblib").read_bytes()


def mixed_table(seed, rows=300, classes=3, dates=True):
    """Every kind of column, with gaps, and a target `y` that depends on them all. No classes means regression."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "size": random.normal(size=rows) * 10.0 ** random.integers(-3, 6),
            "count": random.integers(0, 6, rows).astype(float),
            "colour": random.choice(["red", "green", "blue", "teal", "plum"], rows),
            "town": [f"town {int(number)}" for number in random.exponential(14, rows)],
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 200, rows) * 7, unit="h"),
        }
    )
    signal = sum(np.sin(pd.factorize(frame[name], sort=True)[0] / frame[name].nunique() * 9) for name in frame)
    signal += random.normal(0, 0.3, rows)
    frame = frame.mask(random.random(frame.shape) < [0.1, 0, 0.1, 0.05, 0.1])
    frame["y"] = [f"c{index}" for index in pd.qcut(signal, classes, labels=False)] if classes else signal
    return frame if dates else frame.drop(columns="day")


AWKWARD = ['a "b"\nc\\', "'; DROP TABLE data; --", "</script><b>&amp;", "体重 {x} %s"]


def use_in_every_way(model, rows):
    model.importance(), model.summary(), str(model)
    model.export("sql", dialect="sqlite")
    for name in ("python", "dot", "svg", "html"):
        model.export(name)
    model.predict(rows), model.explain(rows, 1), model.show(segments=not model._trained.ensemble.is_boosted)
    if model._trained.report.profile:
        model.drift(rows)
    model.predict_frame(rows, reasons=2, interval=0.9 if model._trained.intervals else None)


def root(text, **options):
    node = nodes_of(plain_tree(write(text), **options))[0]
    return node.get("feature"), node.get("threshold", node.get("categories"))


def lines(header, rows):
    return " / ".join([header, *rows])


RARE = lines("x,y", ["0,ok"] * 90 + ["1,ok"] * 8 + ["1,bad"] * 2)


def kinds(model):
    return {feature["name"]: feature["kind"] for feature in model.summary()["features"]}


def read_for_training(data, target="y", **options):
    """Each feature's values as a person would see them, by name, and the notes."""
    notes, (reading, columns) = [], sort_options(options | {"target": target}, ReadOptions, ColumnOptions)
    table = read_training_data(data, reading, replace(columns, date_parts=False), None, read_target, 1, notes.append)
    pairs = zip(table.schema.features, table.dataset.values.tolist(), strict=True)
    shown = {column.name: [column.shown(one) if one == one else None for one in values] for column, values in pairs}
    return shown, " ".join(notes)
