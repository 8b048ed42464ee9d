"""Intervals hold the truth as often as they say, on rows that are new in the way that matters."""

import numpy as np
import pandas as pd
import pytest
from tables import IRIS, mixed_table, saved_bytes

import treecli


def uneven(seed, rows):
    """The noise is ten times as large where `loud` is 1."""
    random = np.random.default_rng(seed)
    x, loud = random.random(rows), random.integers(0, 2, rows)
    return pd.DataFrame({"x": x, "loud": loud, "y": 10 * x + 20 * loud + random.normal(0, 0.3 + 2.7 * loud)})


def covered(model, rows, level=0.9):
    found = model.predict_frame(rows, interval=level)
    return rows.y.between(found.lower, found.upper)


@pytest.mark.parametrize("options", [{}, {"prune": False}, {"n_trees": 40}, {"test_size": 0.5}], ids=str)
def test_each_level_is_met_and_the_width_follows_the_noise(options):
    model, new = treecli.fit(uneven(0, 3000), "y", **options), uneven(1, 6000)
    for level in (0.5, 0.8, 0.9, 0.99):
        # Reaching out to take in the prediction can only add to the cover.
        assert -0.015 < covered(model, new, level).mean() - level < 0.01 + (1 - level) / 5
    assert covered(model, new).groupby(new.loud).mean().tolist() == pytest.approx([0.9, 0.9], abs=0.05)
    narrow, wide = (model.predict_frame(new, interval=level) for level in (0.5, 0.95))
    widths = (wide.upper - wide.lower).groupby(new.loud).mean()
    assert widths[1] > 4 * widths[0]
    assert (np.diff([wide.lower, narrow.lower, narrow.prediction, narrow.upper, wide.upper], axis=0) >= 0).all()


def test_with_groups_they_hold_for_new_groups():
    def people(seed):
        random = np.random.default_rng(seed)
        frame = pd.DataFrame(random.normal(size=(400, 3)), columns=["a", "b", "y"]).assign(who=range(400))
        return frame.loc[frame.index.repeat(6)].assign(y=lambda rows: rows.y + random.normal(0, 0.05, 2400))

    def coverage(**options):
        return covered(treecli.fit(people(0), "y", n_trees=30, **options), people(1)).mean()

    assert coverage(ignore="who", shuffle=True) < 0.5
    assert [coverage(group="who"), coverage(ignore="who")] == pytest.approx([0.9, 0.9], abs=0.06)


def test_with_a_time_they_hold_for_later_rows():
    frame = pd.DataFrame({"t": range(2100), "y": np.arange(2100) / 50 + np.random.default_rng(0).normal(size=2100)})
    past, later = frame[:1800], frame[1800:]
    assert covered(treecli.fit(past, "y", n_trees=30), later).mean() < 0.5
    assert covered(treecli.fit(past, "y", n_trees=30, time="t"), later).mean() > 0.8


def test_they_follow_the_weights():
    random = np.random.default_rng(0)
    heavy = random.random(4000) < 0.5
    frame = pd.DataFrame(
        {"x": random.random(4000), "w": np.where(heavy, 1, 1e-4), "y": random.normal(0, np.where(heavy, 1, 9))}
    )
    assert covered(treecli.fit(frame, "y", weight="w"), frame[heavy]).mean() == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_scale_of_a_test_files_weights_changes_nothing(scale):
    train, test = (uneven(seed, 200).assign(w=np.arange(200) % 3 + 1.0) for seed in (0, 1))
    models = (treecli.fit(train, "y", weight="w", test=rows) for rows in (test, test.assign(w=test.w * scale)))
    pd.testing.assert_frame_equal(*(model.predict_frame(train, interval=0.9) for model in models), rtol=0.05, atol=0.2)


def test_they_are_saved_and_do_not_depend_on_the_threads():
    frame = mixed_table(0, classes=0)
    model = treecli.fit(frame, "y", jobs=1)
    assert saved_bytes(model) == saved_bytes(treecli.fit(frame, "y", jobs=3))
    pd.testing.assert_frame_equal(
        *(one.predict_frame(frame, interval=0.8) for one in (model, treecli.load("saved.joblib")))
    )


def test_they_need_no_column_that_the_model_does_not_use():
    model = treecli.fit(uneven(0, 300), "y", max_depth=1)
    assert list(model.predict_frame(pd.DataFrame({"loud": [1]}), interval=0.9)) == ["prediction", "lower", "upper"]


def test_a_target_that_was_never_negative_gets_no_negative_bound():
    frame = pd.DataFrame({"x": range(300), "y": np.random.default_rng(0).exponential(size=300) ** 3})
    assert treecli.fit(frame, "y", n_trees=20).predict_frame(frame, interval=0.99).lower.min() == 0


def test_a_model_that_never_erred_gives_a_point():
    frame = pd.DataFrame({"x": [0, 1] * 50, "y": [1.5, 2.5] * 50})
    found = treecli.fit(frame, "y", task="regression").predict_frame(frame, interval=0.9)
    assert found.lower.tolist() == found.upper.tolist() == frame.y.tolist()


def test_few_errors_get_a_note_and_none_an_error(cli):
    uneven(0, 30).to_csv("data.csv", index=False)
    cli("fit data.csv -t y")
    assert "only 30 held-out errors" in cli("predict model.joblib data.csv --interval 0.99").err
    assert not cli("predict model.joblib data.csv --interval 0.9").err
    assert "from 0.5 to 0.99" in cli("predict model.joblib data.csv --interval 90", code=2).err
    cli("fit data.csv -t y --cv 0")
    assert "Fit it again" in cli("predict model.joblib data.csv --interval 0.9", code=1).err
    cli("fit -t species", IRIS)
    assert "--proba" in cli("predict model.joblib --interval 0.9", IRIS, code=2).err
