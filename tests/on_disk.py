"""Fitting a small table as if it did not fit in memory."""

import numpy as np
import pandas as pd

import treecli

TINY = "50KB"


def use_small_sizes(monkeypatch, sample=1000):
    """So that some thousands of rows are many samples, blocks and batches."""
    monkeypatch.setattr("treecli.learn.pipeline.large.survey.SAMPLE_ROWS", sample)
    monkeypatch.setattr("treecli.learn.out_of_core.shard.CELLS_A_BLOCK", 1)
    monkeypatch.setattr("treecli.learn.out_of_core.hosts._KEPT_BYTES", -1e12)  # or it would have one thread
    monkeypatch.setattr("treecli.learn.out_of_core.tree._USUAL_LEAVES", 64)
    monkeypatch.setattr("treecli.learn.boosting.presets._ROUNDS_ON_DISK", (30, 60))
    monkeypatch.setattr("treecli.learn.forest.learner._PILOT_TREES", 4)
    monkeypatch.setattr("treecli.io.frames.reader.CELLS_AT_A_TIME", 1)
    monkeypatch.setattr("treecli.io.csv.blocks.SCANNED_AT_A_TIME", 20_000)
    monkeypatch.setattr("treecli.io.csv.reader.STREAMING_BLOCK_BYTES", 20_000)


def fit_on_disk(data, target="y", **options):
    model = treecli.fit(data, target, memory_limit=TINY, **options)
    assert model.summary()["out_of_core"]
    return model


def coarse_table(seed, rows=4000, classes=2):
    """Every kind of column, with gaps and so few values that bins lose nothing. No classes means a number."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "size": random.integers(0, 12, rows) / 4,
            "age": random.integers(18, 33, rows).astype(float),
            "colour": random.choice(["red", "green", "blue", "teal", "plum"], rows),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 20, rows) * 9, unit="D"),
            "w": random.integers(1, 40, rows) / 7,
        }
    )
    signal = (
        np.sin(frame["size"] * 2) + (frame["age"] - 25) / 6 * (frame["colour"] < "plum") + random.normal(0, 0.4, rows)
    )
    signal += (frame["day"].dt.month % 3) / 2
    frame = frame.mask(random.random(frame.shape) < [0.1, 0, 0.1, 0.05, 0])
    frame["y"] = (
        [f"c{at}" for at in pd.qcut(signal, classes, labels=False)] if classes else (signal - signal.min()).round(3)
    )
    return frame


def outputs(model, rows):
    return model.predict_proba(rows) if model.classes else model.predict(rows)
