"""`boost` and `best` when they choose for themselves."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from tables import dataset_of, mixed_table, saved_bytes

import treecli
from treecli.learn.boosting import presets
from treecli.learn.boosting.bins import bin_dataset
from treecli.learn.boosting.rounds import BoostParams
from treecli.learn.boosting.trials import Trial
from treecli.learn.validation import cross_validator
from treecli.learn.validation.cross_validator import CrossValidator
from treecli.model.objectives import SQUARED_ERROR


def noise(seed, rows=150, classes=False):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 4)), columns=list("abcy"))
    return frame.assign(y=frame["y"] > 0) if classes else frame


def smooth(rows=600, seed=0):
    frame = noise(seed, rows)
    return frame.assign(y=np.sin(2 * frame["a"]) + frame["b"] * frame["c"] / 2 + frame["y"] / 2)


@pytest.mark.parametrize("model", ["boost", "best"])
def test_they_find_no_skill_in_noise(model):
    summaries = [treecli.fit(noise(seed), "y", model=model).summary() for seed in range(5)]
    assert -0.06 < np.mean([summary["scores"]["cv"]["r2"] for summary in summaries]) < 0.02  # 2 standard errors


def test_the_printed_score_is_about_what_new_rows_get():
    model = treecli.fit(smooth(), "y", model="best")
    assert 0.95 < model.summary()["scores"]["cv"]["rmse"] / model.evaluate(smooth(5000, 1))["rmse"] < 1.12


def test_a_part_is_scored_at_the_round_that_the_others_like_best():
    data, loss = dataset_of(noise(0, 30).assign(y=0.5), "regression"), SQUARED_ERROR
    three = CrossValidator(3).split(data)
    trial = Trial(BoostParams(), range(1, 99), three, [np.zeros((1, 1))] * 3)
    for errors in ([0, 1, 1], [3, 0.5, 0.5]):
        trial.evaluate([np.full((1, 30), 0.5 + error) for error in errors], loss, bin_dataset(data, 1), np.inf)
    assert ([float(scores[0, 0]) - 0.5 for scores in trial.scores], trial.rounds) == ([3, 1, 1], 1)


@pytest.mark.parametrize("model", ["boost", "best"])
def test_groups_are_held_out_whole(model):
    frame = noise(0, 60).rename_axis("person").reset_index().loc[np.repeat(np.arange(60), 5)]
    flattered, honest = (
        treecli.fit(frame, "y", model=model, features=list("abc"), **options).summary()["scores"]["cv"]["r2"]
        for options in ({"shuffle": True}, {"group": "person"})
    )
    assert (flattered > 0.8, honest < 0.1) == (True, True)


@pytest.mark.parametrize("large", [False, True])
def test_by_time_a_part_is_trained_and_chosen_for_only_by_earlier_rows(large, monkeypatch):
    monkeypatch.setattr(cross_validator, "_MOST_ROWS_FOR_FOLDS", 1000 if large else 9000)
    times = np.random.default_rng(0).permutation(1500).astype(float)
    found = CrossValidator().split_for_choosing(replace(dataset_of(noise(0, 1500)), times=times))
    assert len(found.scored) == (1 if large else 5)
    for part in (found.folds[at] for at in found.scored):
        advising = np.concatenate([found.folds[at].rows for at in part.selection_folds])
        assert max(times[part.train].max(), times[advising].max()) < times[part.rows].min()


def test_a_large_table_is_scored_on_one_part_and_says_so(monkeypatch, cli):
    monkeypatch.setattr(cross_validator, "_MOST_ROWS_FOR_FOLDS", 1000)
    smooth(1200).to_csv("data.csv", index=False)
    summary = cli("fit data.csv -t y --model best").out
    assert "120 rows to score on, and as many to choose by" in summary
    assert "cross-validated" not in summary
    assert cli("fit data.csv -t y --model boost --cv 3 --json").json["scores"]["cv"]["rows"] == 1200


@pytest.mark.parametrize(("classes", "options"), [(0, {}), (3, {"class_weight": "balanced"}), (2, {"group": "town"})])
def test_the_bytes_do_not_depend_on_the_threads(classes, options):
    frame = mixed_table(0, 250, classes)
    assert len({saved_bytes(treecli.fit(frame, "y", model="best", jobs=jobs, **options)) for jobs in (1, 3)}) == 1


@pytest.mark.parametrize("given", [{"n_trees": 30}, {"learning_rate": 0.3}, {"max_leaf_nodes": 3, "l2": 5.0}], ids=str)
def test_what_is_given_is_kept_and_the_rest_is_chosen(given):
    summary = treecli.fit(smooth(300), "y", model="boost", **given).summary()
    assert summary["options"].items() >= given.items()
    assert (summary["model"], summary["trees"]) == ("boost", summary["options"]["n_trees"])
    assert summary["scores"]["cv"]["r2"] > 0.4


@pytest.mark.parametrize(("rate", "rounds"), [(1, range(2, 11)), (0.001, range(300, 1501))])
def test_the_rounds_suit_a_rate_that_is_very_high_or_low(rate, rounds):
    frame = noise(0, 1500)
    frame["y"] += np.sin(2 * frame["a"]) / 3 + frame["b"] / 4
    assert treecli.fit(frame, "y", learning_rate=rate, max_depth=1).summary()["trees"] in rounds


def test_flags_imply_their_model():
    frame = noise(0, 30)
    implied = [{"n_trees": 2}, {"n_trees": 2, "learning_rate": 0.1}, {"subsample": 0.5, "n_trees": 2}]
    assert [treecli.fit(frame, "y", **one).summary()["model"] for one in implied] == ["forest", "boost", "boost"]
    for refused in ({"model": "best", "n_trees": 5}, {"model": "forest", "l2": 1}, {"model": "boost", "prune": True}):
        with pytest.raises(treecli.UsageError, match="but other options say"):
            treecli.fit(frame, "y", **refused)


def test_best_keeps_the_least_loss_and_says_what_a_tree_gives_up(cli):
    smooth().to_csv("data.csv", index=False)
    printed = cli("fit data.csv -t y --model best").out
    assert "A tree that you can read (--model tree) has" in printed
    assert "An additive model that you can read (--model additive) has" in printed
    summary = treecli.load("model.joblib").summary()
    losses = {one["model"]: one["loss"] for one in summary["candidates"]}
    assert (list(losses)[:4], summary["model"]) == (
        ["tree", "additive", "forest", "boost"],
        min(losses, key=losses.get),
    )
    assert losses["boost"] < losses["forest"] < losses["tree"]
    assert "Models tried" in cli("export model.joblib --format html").out


def test_best_keeps_a_tree_where_one_is_the_truth(cli):
    frame = noise(0, 300).round(1)
    frame.assign(y=np.where(frame["a"] > 0, 2.5, 7.0)).to_csv("data.csv", index=False)
    printed = cli("fit data.csv -t y --model best").out
    assert ("Nothing did better than a single tree" in printed, "├─ Yes" in printed) == (True, True)


@pytest.mark.parametrize(("criterion", "middle"), [("poisson", np.mean), ("absolute_error", np.median)])
def test_counts_and_medians_have_their_own_loss(criterion, middle):
    x = np.arange(1000) % 2
    frame = pd.DataFrame({"x": x, "y": np.random.default_rng(0).geometric(0.2 / (1 + 3 * x)) - 1})
    model = treecli.fit(frame, "y", model="best", criterion=criterion)
    assert model.predict(frame[:2]) == pytest.approx(frame.groupby("x")["y"].agg(middle).tolist(), rel=0.2)


@pytest.mark.parametrize("model", ["boost", "best"])
@pytest.mark.parametrize("targets", ["a", "ab", "aaa", "aabbc", [1.5] * 4], ids=str)
def test_the_smallest_tables_give_a_model(model, targets):
    frame = pd.DataFrame({"x": np.arange(len(targets)) / 2, "y": list(targets)})
    assert set(treecli.fit(frame, "y", model=model).predict(frame)) <= set(targets)


def test_dearer_fits_get_fewer_boosters_and_rounds_at_a_higher_rate():
    data = dataset_of(smooth())
    bins = bin_dataset(data, 1)
    cheap, dear, dearest = (
        presets.settings_to_try(presets.FixedParams(), data, bins, SQUARED_ERROR, fits) for fits in (6, 6000, 24_000)
    )

    def work(settings, fits):
        return max(fits * rounds[-1] * params.steps(bins) for params, rounds in settings)

    assert work(dearest, 24_000) == pytest.approx(work(dear, 6000), rel=0.05)  # four times the fits, in the same time
    assert len(cheap) > len(dearest) >= 1
    for (params, rounds), (faster, fewer) in pairwise([cheap[0], dear[0], dearest[0]]):
        assert fewer[-1] < rounds[-1] and faster.learning_rate > params.learning_rate


def test_however_dear_the_fits_one_booster_is_still_worth_having(monkeypatch):
    monkeypatch.setattr(presets, "_STEPS_A_PRESET", 1)
    monkeypatch.setattr(presets, "_STEPS_FOR_ALL", 1)
    model = treecli.fit(smooth(), "y", model="boost")
    assert model.evaluate(smooth(2000, 1))["r2"] > 0.4


def test_date_parts_are_on_unless_declined():
    frame = pd.DataFrame({"d": pd.date_range("2024-01-01", periods=200)})
    frame["y"] = frame["d"].dt.day_of_week > 4
    assert next(iter(treecli.fit(frame, "y", model="boost").importance())) == "weekday(d)"
    assert list(treecli.fit(frame, "y", model="boost", date_parts=False).importance()) == ["d"]


def test_steps_do_not_overshoot_among_many_classes(monkeypatch):
    monkeypatch.setattr(presets, "_MOST_TREES", 1200)
    random = np.random.default_rng(0)
    x = random.random(1500)
    frame = pd.DataFrame({"x": x, "y": [f"c{label}" for label in (x * 60 + random.integers(0, 3, 1500)).astype(int)]})
    assert treecli.fit(frame, "y", model="boost").summary()["scores"]["cv"]["log_loss"] < 0.5 * np.log(60)
