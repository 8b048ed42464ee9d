"""What an additive model learns."""

import numpy as np
import pandas as pd
import pytest
from cards import loans, terms_of
from tables import mixed_table, saved_bytes, use_in_every_way
from tickets import marked

import treecli
from treecli.common.messages import UsageError


def additive(frame, **options):
    return treecli.fit(frame, "y", **{"model": "additive"} | options)


def uniform(rows, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(random.uniform(0, 100, (rows, 4)).round(1), columns=list("abcd")), random.normal(size=rows)


def test_a_jump_is_one_step_at_its_place():
    frame, noise = uniform(1000)
    terms = terms_of(additive(frame.assign(y=6 * (frame.a > 37) + 0.3 * noise)))
    assert [step["rule"] for step in terms["a"]] == ["a <= 37", "a > 37", "a is missing"]
    assert terms["a"][1]["effect"] - terms["a"][0]["effect"] == pytest.approx(6, abs=0.05)


def test_smooth_effects_are_found_far_more_closely_than_the_noise():
    def truth(frame):
        return np.sin(frame.a / 12) + frame.b / 40 + ((frame.c - 50) / 40) ** 2

    (frame, noise), (new, _) = uniform(2000), uniform(2000, 1)
    assert np.std(additive(frame.assign(y=truth(frame) + noise)).predict(new) - truth(new)) < 0.17


def test_a_sum_with_no_noise_is_exact_and_has_no_pairs():
    frame = pd.DataFrame(
        {"p": np.arange(600) % 2, "q": np.array(list("uvw"))[np.arange(600) % 3], "r": np.arange(600) % 5}
    )
    frame["y"] = 10.5 * frame.p + frame.q.map({"u": 0, "v": 2, "w": 7})
    model = additive(frame)
    assert list(terms_of(model)) == ["p", "q"]
    assert model.predict(frame) == pytest.approx(frame.y, abs=2e-3)


@pytest.mark.parametrize("kind", ["numbers", "categories"])
def test_a_pair_is_found_though_neither_column_helps_alone(kind):
    frame, noise = uniform(1200)
    frame["y"] = 4.0 * ((frame.b > 50) != (frame.d > 50)) + 0.5 * noise
    if kind == "categories":
        frame = frame.assign(b=np.array(list("rsqt"))[(frame.b // 25.01).astype(int)], d=frame.d > 50)
    model = additive(frame)
    assert next(iter(terms_of(model))) == "b × d" and model.summary()["scores"]["cv"]["r2"] > 0.88
    assert model.importance() == pytest.approx({"b": 0.5, "d": 0.5, "a": 0, "c": 0}, abs=0.05)
    assert additive(frame, pairs=0).summary()["scores"]["cv"]["r2"] < 0.02


def test_pairs_and_steps_keep_within_their_limits():
    frame, noise = uniform(1500)
    frame["y"] = (frame.a * frame.b + frame.b * frame.c + frame.c * frame.d) / 500 + noise
    assert sum("×" in name for name in terms_of(additive(frame, pairs=2))) == 2
    assert list(map(len, terms_of(additive(frame, max_steps=3)).values())) == [4] * 4
    short = terms_of(additive(frame, max_steps=5, pairs=1))
    assert [len(steps) <= 7 for name, steps in short.items() if "×" in name] == [True]


@pytest.mark.parametrize("most", [2, 3, 6])
def test_only_the_step_for_missing_values_is_beyond_the_limit_and_it_is_last(most):
    for steps in terms_of(additive(mixed_table(0, 1500, 0), max_steps=most)).values():
        assert ["missing" in step["rule"] for step in steps[: most + 1]] == [False] * (len(steps) - 1) + [True]


@pytest.mark.parametrize("limit", [{"min_samples_leaf": 150}, {"min_weight_fraction_leaf": 0.1}])
def test_a_step_has_at_least_the_rows_that_are_asked_for(limit):
    steps = [step for term in terms_of(additive(loans(), **limit)).values() for step in term]
    assert min(step["rows"] for step in steps if step["rows"] and "missing" not in step["rule"]) >= 150


def test_a_short_card_has_round_thresholds_and_only_the_columns_that_add_something():
    frame = loans(4000).assign(monthly=lambda rows: rows.income / 12)
    model = additive(frame, max_steps=6, positive="bad", decreasing="income,monthly", increasing="debts")
    terms = terms_of(model)
    assert sorted(name.replace("monthly", "income") for name in terms) == ["debts", "income", "job"]
    assert "debts > 0.4" in [step["rule"] for step in terms["debts"]]
    ends = [step["rule"].split()[-1] for step in terms.get("income") or terms["monthly"]][:-1]
    assert all(len(end.strip("0")) <= 2 for end in ends) and len(ends) > 3


def test_a_direction_pools_what_goes_against_it_into_one_step():
    frame = pd.DataFrame({"x": np.arange(900) % 4})
    frame["y"] = np.array([1, 5, 3, 8])[frame.x] + uniform(900)[1] / 10
    model = additive(frame, increasing="x")
    assert model.predict(frame.head(4)) == pytest.approx([1, 4, 4, 8], abs=0.03)
    assert [step["rows"] for step in terms_of(model)["x"]] == [225, 450, 225, 0]


def test_weights_move_the_effects_and_their_average():
    frame = pd.DataFrame({"x": [0, 0, 1, 1] * 200, "y": [0.5, 4.5, 10.5, 10.5] * 200, "w": [3, 1, 8, 8] * 200})
    model = additive(frame, weight="w", task="regression")
    assert model.predict(frame.head(3))[1:] == pytest.approx([1.5, 10.5], abs=0.05)
    assert model.show()["base"] == pytest.approx(np.average(frame.y, weights=frame.w), abs=0.01)


def test_class_weights_leave_the_probabilities_true():
    frame = loans(3000)
    model = additive(frame, class_weight="balanced")
    assert model.predict_proba(frame)[:, 0].mean() == pytest.approx((frame.y == "bad").mean(), abs=0.01)
    assert (model.predict(frame) == "bad").mean() > 1.3 * (frame.y == "bad").mean()


def test_counts_multiply():
    frame = pd.DataFrame({"p": np.arange(4000) % 2, "q": np.arange(4000) // 2 % 2})
    model = additive(
        frame.assign(y=np.random.default_rng(0).poisson(2 * 3**frame.p * 10**frame.q)), criterion="poisson"
    )
    assert model.predict(frame.head(4)) == pytest.approx([2, 6, 20, 60], rel=0.03)
    assert (model.show()["link"], list(terms_of(model))) == ("log", ["q", "p"])


def test_absolute_error_gives_medians_whatever_the_outliers():
    frame = pd.DataFrame({"x": np.arange(3000) % 2})
    frame["y"] = 5 * frame.x + np.random.default_rng(0).exponential(size=3000) ** 2
    frame.loc[7, "y"] = 1e12
    found = additive(frame, criterion="absolute_error").predict(frame.head(2))
    assert found == pytest.approx(frame.groupby("x").y.median(), abs=0.05)


def test_a_target_that_is_never_negative_gets_no_negative_prediction():
    frame, _ = uniform(600)
    model = additive(frame.assign(y=(frame.a + frame.b - 120).clip(0)), pairs=0)
    assert model.predict(frame).min() == 0 and "unless it is below 0" in str(model)


@pytest.mark.parametrize("unit", [2.0**-400, 2.0**400])
def test_the_units_of_the_target_and_the_weights_change_nothing(unit):
    frame = mixed_table(1, classes=0).assign(w=1.0)
    scaled = additive(frame.assign(y=frame.y * unit, w=2.0**60), weight="w")
    assert scaled.predict(frame) / unit == pytest.approx(additive(frame, weight="w").predict(frame), abs=0.01)


def test_noise_gets_no_score_and_mostly_no_terms():
    frames = [frame.assign(y=noise) for frame, noise in (uniform(500, seed) for seed in range(6))]
    models = list(map(additive, frames))
    assert abs(np.mean([model.summary()["scores"]["cv"]["r2"] for model in models])) < 0.01
    assert np.mean([np.std(model.predict(frames[0])) for model in models]) < 0.05


def test_the_printed_score_is_about_what_new_rows_get():
    model = additive(loans(3000))
    assert model.summary()["scores"]["cv"]["auc"] == pytest.approx(model.evaluate(loans(8000, 1))["auc"], abs=0.02)


def test_groups_are_held_out_whole_whether_given_or_found():
    frame, noise = uniform(60)
    frame = frame.assign(y=noise, patient=[f"p{at}" for at in range(60)]).loc[np.repeat(np.arange(60), 8)]
    frame["y"] += uniform(480)[1] / 10
    given, found = additive(frame, group="patient").summary(), additive(frame).summary()
    assert (
        max(given["scores"]["cv"]["r2"], found["scores"]["cv"]["r2"]) < 0.15 < 0.9 < found["scores"]["shuffled"]["r2"]
    )


def test_by_time_the_model_still_learns_from_the_latest_rows():
    frame = pd.DataFrame({"t": np.arange(600), "x": np.arange(600) % 2, "shop": ["old"] * 560 + ["new"] * 40})
    frame["y"] = 3 * frame.x + 5 * (frame.shop == "new") + uniform(600)[1] / 10
    assert additive(frame, time="t", ignore="t").predict(frame.tail(2)) == pytest.approx([5, 8], abs=0.3)


def test_each_word_is_a_term_and_a_short_card_has_few():
    frame = marked("refund", 300)
    (first, *_) = additive(frame).show()["terms"]
    assert (first["contains"], first["steps"][0]["rule"]) == ("refund", f'{first["features"][0]} contains "refund"')
    assert len(additive(frame, max_steps=2).show()["terms"]) <= 2


def test_a_short_card_spends_no_line_on_a_word_that_always_comes_with_another():
    frame = marked("want my money", 600)
    is_late = np.arange(600) % 5 == 0
    frame = frame.assign(note=frame.note + np.where(is_late, " overdue", ""), y=6.5 * (frame.y == "b") + is_late)
    model = additive(frame, max_steps=2)
    assert model.show()["terms"][1]["contains"] == "overdue" and model.predict(frame) == pytest.approx(
        frame.y, abs=0.05
    )


def test_the_model_is_the_same_on_any_number_of_threads():
    frame = mixed_table(2, 600, 2)
    assert saved_bytes(additive(frame, jobs=1)) == saved_bytes(additive(frame, jobs=3))


@pytest.mark.parametrize(
    "columns",
    [
        {"x": [1, 2], "y": [1.5, 3.5]},
        {"x": [1.5, 2.5], "z": [4.5, 3.5], "y": ["no", "yes"]},
        {"x": [1, 2, 3, 4], "y": [2.5] * 4},
        {"x": [-np.inf, -1e308, 0, 1e308, np.inf] * 30, "y": [0.5, 1, 2, 3, 4] * 30},
        {"x": ["a", None] * 20, "y": ["no", "yes"] * 20},
    ],
    ids=["two rows", "folds of one class", "one answer", "infinities", "only gaps tell"],
)
def test_small_and_odd_tables_give_a_model_that_every_command_takes(columns):
    frame = pd.DataFrame(columns)
    additive(frame).save("model.joblib")
    use_in_every_way(model := treecli.load("model.joblib"), frame)
    if len(frame) > 2:
        assert model.predict(frame).tolist() == (
            columns["y"] if model.classes else pytest.approx(columns["y"], abs=0.01)
        )


@pytest.mark.parametrize(
    ("classes", "options", "message"),
    [
        (3, {}, "a number or two classes, but the target has 3"),
        (2, {"max_depth": 3}, "takes no `max_depth`"),
        (2, {"criterion": "gini"}, "lowers the log loss"),
        (2, {"n_trees": 5}, "other options say additive"),
        (2, {"max_steps": 1}, "from 2 up"),
        (2, {"model": "best", "pairs": 1}, "`pairs` is for `model='additive'`"),
    ],
)
def test_what_it_cannot_do_is_refused(classes, options, message):
    with pytest.raises(UsageError, match=message):
        additive(mixed_table(0, 60, classes), **options)


def test_best_keeps_it_where_it_wins_and_tries_it_only_where_it_can(cli):
    frame, noise = uniform(300)
    frame.assign(y=frame.sum(axis=1) / 20 + noise).to_csv("data.csv", index=False)
    assert "Nothing did better than an additive model" in cli("fit data.csv -t y --model best").out
    assert len(cli("show --json").json["terms"]) >= 4
    for table, limits in ((mixed_table(0, 60), {}), (mixed_table(0, 60, 2), {"max_depth": 2})):
        tried = treecli.fit(table, "y", model="best", **limits).summary()["candidates"]
        assert "additive" not in [one["model"] for one in tried]
