"""What a model does with no flag, where the obvious thing would mislead."""

import numpy as np
import pandas as pd
import pytest
from tables import RARE, kinds, lines, nodes_of, plain_tree, write

import treecli

X = np.random.default_rng(0).random(2000)


def of_counts(rows_by_value):
    targets = np.repeat(list(rows_by_value), list(rows_by_value.values()))
    return pd.DataFrame({"x": np.sin(np.arange(len(targets))), "y": targets})


@pytest.mark.parametrize(
    ("rows_by_value", "task"),
    [
        ({0: 900, 1: 80, 2: 15, 3: 4, 4: 1}, "regression"),
        ({0: 900, 1: 80, 2: 15, 3: 2, 4: 3, 7: 1}, "regression"),
        ({3: 10, 4: 50, 5: 680, 6: 640, 7: 200, 8: 18}, "regression"),
        ({0: 900, 1: 90, 2: 10}, "classification"),
        ({1: 400, 2: 300, 3: 200, 4: 100}, "classification"),
        ({1: 500, 2: 20, 3: 400, 4: 5}, "classification"),
        ({10: 900, 20: 80, 30: 15, 40: 5}, "classification"),
    ],
    ids=["claims", "a ragged tail", "grades", "three values", "a full top", "two peaks", "codes"],
)
def test_whole_numbers_that_look_like_counts_are_a_quantity(rows_by_value, task):
    assert plain_tree(of_counts(rows_by_value), max_depth=1).summary()["task"] == task


def wild(value, rows=600):
    noise = np.random.default_rng(1).normal(0, 0.5, rows)
    return pd.DataFrame({"x": X[:rows], "y": np.where(np.arange(rows) == 7, value, 10 * X[:rows] + noise)})


def test_one_row_with_nearly_all_the_variance_is_refused_until_a_criterion_is_given(cli):
    wild(999999).to_csv("rows.csv", index=False)
    error = cli("fit rows.csv -t y", code=1).err
    assert all(text in error for text in ("line 9", "--na 999999", "--criterion"))
    for flags in ("--na 999999", "--criterion squared_error"):
        cli(f"fit rows.csv -t y {flags}")
    assert [treecli.fit(frame, "y").summary()["rows"] for frame in (wild(999999, 99), wild(200))] == [99, 600]


def test_medians_are_judged_by_absolute_error_and_shrug_off_a_wild_row():
    """The row's value also decides its fold, so sizes are compared over several deals."""
    fits = [
        [treecli.fit(wild(value), "y", criterion="absolute_error", seed=seed) for seed in range(4)]
        for value in (30, 1e9)
    ]
    leaves = [np.mean([one.summary()["leaves"] for one in own]) for own in fits]
    widths = [np.mean([one.predict_frame(wild(0), interval=0.9).eval("upper - lower") for one in own]) for own in fits]
    assert (leaves[1], widths[1]) == pytest.approx((leaves[0], widths[0]), rel=0.1)
    mild = fits[0][0]
    scores, targets = mild.summary()["scores"]["train"], wild(30).y
    assert (scores["metric"], scores["baseline"]) == ("mae", pytest.approx((targets - targets.median()).abs().mean()))


def test_a_model_of_counts_has_its_deviance():
    frame = pd.DataFrame({"x": [0, 0, 1, 1], "y": [0, 2, 3, 3]})
    model = plain_tree(frame, criterion="poisson")
    assert model.evaluate(frame)["deviance"] == pytest.approx((2 + 2 * (2 * np.log(2) - 1)) / 4)


@pytest.mark.parametrize(
    ("name", "values", "options", "kind"),
    [
        ("shop_id", np.arange(200) // 10, {}, "categorical"),
        ("shop_id", np.arange(200) // 10, {"include": "shop_id", "shuffle": True}, "categorical"),
        ("subject", np.arange(200) // 10, {}, "categorical"),
        ("shop_id", np.arange(200) // 10, {"numeric": "shop_id"}, "numeric"),
        ("shop_id", np.arange(200) // 10 / 4, {}, "numeric"),
        ("has_id", np.arange(200) % 2, {}, "numeric"),
        ("IDLE_TIME", np.arange(200) // 10, {}, "numeric"),
        ("person", np.arange(200) % 4 + 1, {}, "numeric"),
    ],
)
def test_whole_numbers_that_repeat_under_an_ids_name_are_categories(name, values, options, kind):
    frame = pd.DataFrame({name: values, "x": X[:200], "y": np.sin(values)})
    frame.to_csv("rows.csv", index=False)
    for rows in (frame, "rows.csv"):
        model = plain_tree(rows, task="regression", **options)
        assert (kinds(model)[name], model.predict("rows.csv")) == (kind, pytest.approx(frame.y))


def test_a_self_pruned_tree_of_numbers_has_five_rows_in_each_leaf():
    frame = pd.DataFrame({"x": X, "y": np.exp(4 * X)})

    def least(model):
        return min(node["rows"] for node in nodes_of(model))

    pruned = treecli.fit(frame, "y")
    alpha = next(size["alpha"] for size in pruned.show(pruning=True)["pruning"] if size["chosen"])
    assert (least(pruned), least(treecli.fit(frame, "y", prune=True, min_samples_leaf=1))) == (5, 1)
    assert nodes_of(treecli.fit(frame, "y", ccp_alpha=alpha)) == nodes_of(pruned)


def rare_class(seed, lift):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.random((6000, 8))).add_prefix("x")
    return frame.assign(y=random.random(6000) < 0.03 * (1 + lift * (frame.x0 + frame.x1) ** 2))


def test_a_tree_is_one_leaf_only_if_no_small_one_ranks_a_rare_class():
    for seed in range(3):
        signal, noise = (treecli.fit(rare_class(seed, lift), "y").summary() for lift in (1, 0))
        assert (1 < signal["leaves"] <= 16, noise["leaves"]) == (True, 1)
        assert "--model boost" in noise["warnings"][0]["text"]


MODELS = [{"max_depth": 2}, {}, {"n_trees": 30, "min_samples_leaf": 30}, {"model": "boost"}, {"model": "best"}]


@pytest.mark.parametrize("options", MODELS, ids=str)
def test_balanced_classes_move_answers_and_leave_probabilities_true(options):
    frame = pd.DataFrame({"x": np.arange(3000) % 3, "y": "ok"})
    frame.loc[(frame.x == 1) & (frame.index < 600), "y"] = "bad"
    frame.loc[(frame.x == 2) & (frame.index < 90), "y"] = "bad"
    treecli.fit(frame, "y", class_weight="balanced", **options).save("model.joblib")
    model, new = treecli.load("model.joblib"), pd.DataFrame({"x": [1, 2]})
    assert model.predict_proba(new)[:, 0] == pytest.approx([0.2, 0.03], abs=0.025)
    assert model.predict(new).tolist() == ["bad", "ok"]
    assert model.predict(new, threshold=0.5).tolist() == ["ok", "ok"]
    assert model.predict(new, cost_ratio=99).tolist() == ["bad", "bad"]
    held_out = list(model.summary()["scores"].values())[1]
    assert (held_out["lift"][0]["predicted"], held_out["recall"][0]) == pytest.approx((0.2, 200 / 230), abs=0.03)
    explained = model.explain(new, 1)
    assert explained.get("probability", explained["output"]) == pytest.approx(model.predict_proba(new)[0, 0])


def test_a_threshold_on_a_balanced_tree_is_on_its_true_shares(cli):
    cli("fit -t y --max-depth 1 --class-weight balanced", write(RARE))
    for threshold, answer in ((0.15, "bad"), (0.25, "ok")):
        assert cli(f"show --json --threshold {threshold}").json["nodes"][2]["prediction"] == answer


def test_a_question_on_zeros_and_ones_is_worded_for_people(cli):
    assert "x is 0?" in cli("fit -t y --max-depth 1", write(RARE)).out
    assert "x is 1" in cli("show --rules").out
    shown = cli("show --rules --json").json
    assert (shown["nodes"][0]["threshold"], shown["rules"][1]["conditions"]) == (0.5, ["x > 0.5"])


def test_the_summary_claims_no_limit_that_a_flag_has_overridden(cli):
    write(lines("x,y", [f"{x},{np.sin(9 * x)}" for x in X[:300]]))
    assert "up to 2 leaves a tree (partly by held-out loss)" in cli("fit data.csv -t y --model boost --max-depth 1").out


@pytest.mark.parametrize(("seed", "flags"), [(0, ""), (1, ""), (2, "--test data.csv")])
def test_best_has_one_figure_for_its_model_or_says_why_not(cli, seed, flags):
    write(
        lines("x,y", [f"{x},{x + error}" for x, error in zip(X, np.random.default_rng(seed).random(120), strict=False)])
    )
    text = cli(f"fit data.csv -t y --model best {flags}").out
    summary = treecli.load("model.joblib").summary()
    kept = next(one["loss"] for one in summary["candidates"] if one["kept"])
    assert ("differ" in text) == (kept != pytest.approx(list(summary["scores"].values())[1]["rmse"]))
