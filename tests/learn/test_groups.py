"""Scores and settings hold for groups that were never trained on."""

import numpy as np
import pandas as pd
import pytest
from tables import kinds, lines, saved_bytes, write

import treecli
from treecli.data.grouping import with_duplicates

WAYS = [({}, "cv"), ({"prune": False}, "cv"), ({"n_trees": 40}, "oob"), ({"test_size": 0.5, "prune": False}, "test")]


def visits(seed, people=200, each=5):
    """The features tell the people apart, and the target is a coin that each has tossed."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"who": np.arange(people), "p": random.random(people), "q": random.random(people)})
    return frame.assign(y=random.permutation(people) % 2).loc[random.permutation(people * each) // each]


def held_out(frame, kind, **options):
    return treecli.fit(frame, "y", **options).summary()["scores"][kind]


@pytest.mark.parametrize(("options", "kind"), WAYS, ids=str)
@pytest.mark.parametrize("flag", [{"group": "who"}, {"group_duplicates": True, "ignore": "who"}], ids=str)
def test_a_random_effect_of_the_group_scores_at_chance(flag, options, kind):
    scores = [held_out(visits(seed), kind, **flag, **options)["accuracy"] for seed in range(6)]
    assert np.mean(scores) == pytest.approx(0.5, abs=0.04)
    assert held_out(visits(0), kind, ignore="who", shuffle=True, **options)["accuracy"] > 0.9


def test_a_numeric_random_effect_has_no_skill_and_settings_do_not_chase_it():
    for seed in range(3):
        frame = visits(seed)
        frame["y"] = np.random.default_rng([seed, 1]).normal(size=200)[frame.who]
        tree, forest = (treecli.fit(frame, "y", group="who", **more).summary() for more in ({}, {"n_trees": 40}))
        assert (tree["leaves"], forest["options"]["min_samples_leaf"]) == (1, 10)
        assert max(tree["scores"]["cv"]["r2"], forest["scores"]["oob"]["r2"]) < 0.02


def test_copies_of_each_row_do_not_make_pruning_surer():
    frame = visits(0, each=1).assign(y=lambda rows: rows.p + np.sin(rows.who * 7.0))
    once, often = (
        treecli.fit(pd.concat([frame] * copies), "y", group="who")._trained.report.pruning[0] for copies in (1, 8)
    )
    assert often.standard_error == pytest.approx(once.standard_error, 0.4)


def test_the_group_is_a_feature_only_if_named():
    assert treecli.fit(visits(0), "y", group="WHO").features == ["p", "q"]
    model = treecli.fit(visits(0), "y", group="who", include="who", n_trees=30)
    assert (model.features, model.summary()["options"]["group"]) == (["who", "p", "q"], "who")
    assert model.summary()["scores"]["oob"]["accuracy"] < 0.62


@pytest.mark.parametrize("options", [{}, {"n_trees": 8, "test_size": 0.2}], ids=str)
def test_the_model_depends_on_neither_threads_nor_the_form_of_the_file(options):
    frame = visits(0, 500).round(6)
    frame.to_csv("rows.csv", index=False), frame.to_parquet("rows.parquet", index=False)
    ways = [("rows.csv", 1), ("rows.csv", 4), ("rows.parquet", 2)]
    assert len({saved_bytes(treecli.fit(data, "y", group="who", jobs=jobs, **options)) for data, jobs in ways}) == 1


def test_a_pruned_tree_does_not_depend_on_the_order_of_the_rows():
    frame = visits(0).assign(y=lambda rows: rows.p + np.sin(rows.who * 7.0) / 3)
    for flag in ({"group": "who"}, {"group_duplicates": True}):
        assert str(treecli.fit(frame, "y", **flag)) == str(treecli.fit(frame[::-1], "y", **flag))


@pytest.mark.parametrize(
    ("cells", "groups"),
    [
        ("ann|Ann |bob|bob", 2),
        ("1|1.0|2|2", 2),
        ("12345678901234567|12345678901234568|5|5", 3),
        ("2024-01-01|2024-01-01|2024-01-02|2024-01-03", 3),
        ("7|8||NA", 4),
    ],
)
def test_groups_match_as_categories_do_and_a_gap_is_its_own(cells, groups, caplog):
    treecli.fit(
        write(lines("g,x,y", [f"{cell},{at},{at % 2}" for at, cell in enumerate(cells.split("|"))])), "y", group="g"
    )
    assert f"With {groups} groups, cross-validation has {groups} folds, not 5" in caplog.text
    assert ("'g' is missing in 2 rows, from line 4. Each is a group by itself" in caplog.text) == ("NA" in cells)


@pytest.mark.parametrize("spelled", [int, "p{}".format, "{:04}".format], ids=["numbers", "text", "padded"])
@pytest.mark.parametrize("options", [{}, {"include": "who"}], ids=str)
def test_a_test_file_that_shares_groups_with_training_gets_a_note(spelled, options, caplog):
    frame = visits(0)

    def notes(first):
        for name, rows in [("train", frame.who < 100), ("test", frame.who >= first)]:
            frame.assign(who=frame.who.map(spelled))[rows].to_csv(f"{name}.csv", index=False)
        caplog.clear()
        treecli.fit("train.csv", "y", group="who", test="test.csv", max_depth=1, **options)
        return caplog.text

    assert "In 50 of 550 rows given to test on, 'who' is one that training has too" in notes(90)
    assert "flatter" not in notes(100)


def test_new_groups_in_a_test_file_are_no_unseen_categories_of_a_numeric_feature(caplog):
    frame = visits(0).assign(y=lambda rows: rows.who % 100 < 50, who=lambda rows: rows.who.map("${}".format))
    frame[frame.index < 100].to_csv("train.csv", index=False), frame[frame.index >= 100].to_csv("test.csv", index=False)
    model = treecli.fit("train.csv", "y", group="who", include="who", test="test.csv", max_depth=1)
    assert (kinds(model)["who"], model.importance()["who"]) == ("numeric", 1)
    assert "never saw" not in caplog.text


@pytest.mark.parametrize("who", [None, "new"])
def test_a_test_file_needs_no_readable_group(who):
    test = visits(0).assign(who=who).dropna(axis=1)
    assert held_out(visits(0), "test", group="who", test=test, prune=False)["accuracy"] == 1


def test_test_rows_that_equal_training_rows_get_a_note_if_equal_rows_belong_together(caplog):
    frame = visits(0)
    treecli.fit(frame[frame.who < 100], "y", group_duplicates=True, test=frame[frame.who >= 100])
    assert "flatter" not in caplog.text
    treecli.fit(frame[frame.who < 100], "y", group_duplicates=True, test=frame[frame.who >= 90])
    assert "In 50 of 550 rows given to test on, the features equal a training row's" in caplog.text


def test_a_forest_of_few_groups_says_that_its_score_is_rough(caplog):
    assert held_out(visits(0, 3, 50), "oob", group="who", n_trees=30)["rows"] == 150
    assert "only 3 groups" in caplog.text


@pytest.mark.parametrize("options", [{}, {"prune": True}, {"n_trees": 5}], ids=str)
def test_one_group_may_be_all_that_is_left_to_train_on(options, caplog):
    summary = treecli.fit(visits(0, 2, 1100), "y", group="who", test_size=0.1, **options).summary()
    assert (summary["rows"], summary["scores"]["test"]["accuracy"], "1 group" in caplog.text) == (1100, 0, True)


@pytest.mark.parametrize(
    ("table", "flags", "message", "code"),
    [
        ("g,x,y / k,1,a / k,2,b", "--group g", "'g' has only one value", 1),
        ("g,x,y / ,1,a / ,2,b", "--group g", "'g' is empty", 1),
        ("g,x,y / k,1,a / k,2,b / l,3,", "--group g", "'g' has only one value", 1),
        ("g,y / k,a / l,b", "--group g", "besides 'y' and the group", 1),
        ("x,y / 1,a / 1,b", "--group-duplicates", "every row has the same features", 1),
        ("g,x,y / k,1,a / l,1,b / l,2,b", "--group g --group-duplicates", "link all the groups", 1),
        ("x,y / 1,a / 2,b", "--group y", "is the target", 2),
        ("x,y / 1,a / 2,b", "--group g", "no column 'g'", 1),
        ("g,x,y / k,1,a / l,2,b", "--group g --time x", "Choose --time if", 2),
        ("g,x,y / k,1,a / l,2,b", "--group-duplicates --time x", "Choose --time if", 2),
    ],
)
def test_groups_that_cannot_be_held_out_are_an_error(cli, table, flags, message, code):
    assert message in " ".join(cli(f"fit -t y {flags}", write(table), code=code).err.split())


@pytest.mark.parametrize("seed", range(10))
def test_groups_and_duplicates_together_are_their_connected_components(seed):
    random = np.random.default_rng(seed)
    groups = np.unique(random.integers(0, 150, 200), return_inverse=True)[1]
    values = random.choice([np.nan, -np.nan, 0.0, -0.0, *range(1, 10)], (2, 200))
    equal = ((values[:, :, None] == values[:, None]) | np.isnan(values[:, :, None]) & np.isnan(values[:, None])).all(0)
    linked = equal | (groups[:, None] == groups)
    for _ in range(8):
        linked = linked @ linked
    found = with_duplicates(groups, values, "rows")
    assert ((found[:, None] == found) == linked).all()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("", "whole groups of who, in 5 folds, since shuffled rows flatter the score"),
        ("--shuffle", "rows at random, in 5 folds"),
        ("--n-trees 5 --shuffle", "rows at random, left out of each tree's sample"),
        ("--test-size 0.2 --shuffle", "200 rows at random"),
        ("--test rows.csv", "1,000 rows given to test on"),
        ("--group who --cv 3", "whole groups of who, in 3 folds"),
        ("--group who --test-size 0.2", "200 rows, in whole groups of who"),
        ("--group-duplicates --n-trees 5", "whole groups of equal rows, left out of each tree's sample"),
        ("--time who", "later rows by who, in 5 folds"),
        ("--time who --test-size 0.2", "the latest 200 rows by who"),
    ],
)
def test_the_summary_and_the_page_say_how_rows_were_held_out(cli, flags, words):
    visits(0).to_csv("rows.csv", index=False)
    assert words in cli(f"fit rows.csv -t y {flags}").out
    assert words.replace("'", "&#x27;") in cli("export model.joblib --format html").out
