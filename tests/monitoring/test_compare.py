"""`compare` pairs two models row by row, and calls one better only if chance cannot explain it."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from tables import FIXTURES, IRIS, booster, lines, plain_tree, write

import treecli
from treecli.analysis.loss_change import seed_noise
from treecli.data.labelled import read_labelled
from treecli.io.options import ReadOptions


def table(rows, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.random((rows, 3)), columns=["a", "b", "c"])
    return frame.assign(y=4 * frame["a"] + np.sin(6 * frame["b"]) + random.normal(0, 0.5, rows))


def second(*models, data):
    return treecli.compare(*models, data=data)["models"][1]


@pytest.mark.parametrize(
    ("rows", "group_size", "t"), [(2, 1, 12.706), (5, 1, 2.776), (300, 1, 1.968), (300, 30, 2.262)]
)
def test_the_interval_is_students_on_the_rows_or_groups_differences(rows, group_size, t):
    train, new = (table(count, count).assign(g=np.arange(count) // group_size) for count in (400, rows))
    options = {"criterion": "absolute_error"} | ({"group": "g"} if group_size > 1 else {"ignore": "g"})
    old, deep = (plain_tree(train, max_depth=depth, **options) for depth in (1, 4))
    gaps = ((deep.predict(new) - new["y"]).abs() - (old.predict(new) - new["y"]).abs()).groupby(new["g"]).mean()
    found = treecli.compare(old, deep, data=new)
    first, other = found["models"]
    assert (found["loss"], found["group"], first["verdict"]) == ("MAE", "g" if group_size > 1 else None, None)
    assert other["loss_change"] == pytest.approx(gaps.mean()) == other["loss"] - first["loss"]
    assert other["interval"][1] - other["loss_change"] == pytest.approx(t * gaps.sem(), rel=0.01)
    assert other["scores"] | {"seen": 0} == deep.evaluate(new)


def test_a_file_with_no_group_column_is_paired_by_rows_with_a_note(caplog):
    model = plain_tree(table(100, 0).assign(g=np.arange(100) // 5), group="g", max_depth=1)
    assert treecli.compare(model, model, data=table(50, 1))["group"] is None
    assert "no column 'g', so each row counts as independent" in caplog.text


def test_verdicts_follow_the_order_and_seen_rows_make_them_unfair():
    train, new = table(400, 0), table(400, 1)
    poor, good, late = plain_tree(train, max_depth=1), booster(train), booster(pd.concat([train, new[:200]]))
    found = treecli.compare([poor, good, late, poor], data=new)["models"]
    assert [one["verdict"] for one in found] == [None, "better", "unfair", "same"]
    assert [one["seen"] for one in found] == [0, 0, pytest.approx(0.5, abs=0.12), 0]
    assert [found[3][key] for key in ("loss_change", "interval", "changed")] == [0, [0, 0], 0]
    assert (second(good, poor, data=new)["verdict"], second(late, poor, data=new)["verdict"]) == ("worse", "unfair")


def test_two_seeds_of_a_forest_are_the_same_since_it_knows_its_own_luck():
    train, new = table(150, 0), table(3000, 1)
    forests = [plain_tree(train, n_trees=22, max_features=1, min_samples_leaf=5, seed=seed) for seed in range(9)]
    verdicts = [second(*pair, data=new)["verdict"] for pair in combinations(forests, 2)]
    assert verdicts.count("same") >= 33
    models = [one._trained for one in forests]
    rows = read_labelled(new, models[0].schema, [0, 1, 2], ReadOptions(), print)
    spread = np.std([one.evaluate(new)["rmse"] ** 2 for one in forests], ddof=1)
    assert np.mean([seed_noise(one, rows, one.objective) for one in models]) == pytest.approx(spread, rel=0.5)


@pytest.mark.parametrize(
    ("task", "loss"),
    [("two classes", "Brier loss"), ("three classes", "Brier loss"), ("rate", "deviance"), ("time", "log loss")],
    indirect=["task"],
)
def test_every_task_tells_a_forest_from_no_model(cli, task, loss):
    rows, options = task
    plain_tree(rows, **options, min_samples_leaf=10_000).save("none.joblib")
    plain_tree(rows, **options, n_trees=12, min_samples_leaf=20, max_features="all").save("forest.joblib")
    printed = cli("compare none.joblib forest.joblib --data new.csv").out
    assert re.search(rf"forest.joblib is better than none.joblib. Its {loss} is [\d.]+ \([\d.]+%\) lower", printed)
    assert not re.search(r"\d\.\d{6}", printed)


def test_answers_are_matched_by_label_though_the_classes_differ():
    old = plain_tree(write(lines("x,y", ["1,cat", "2,dog"] * 3)))
    new = plain_tree(write(lines("x,y", ["0,ant", "1,Cat", "2,Dog"] * 3)))
    found = second(old, new, data=write("x,y / 0.1,ant / 1.1,cat / 2.1,dog / 2.2,dog"))
    assert (found["changed"], found["loss_change"]) == (0.25, pytest.approx(-0.5))


def test_models_are_scored_on_the_same_rows_with_the_same_weights(caplog):
    train = table(200, 0).assign(w=2)
    weighted, marked = plain_tree(train, weight="w", max_depth=1), plain_tree(train, ignore="w", na="-9", max_depth=1)
    new = table(50, 1).assign(w=np.arange(50))
    new.loc[7, "y"] = -9
    first, other = treecli.compare(weighted, marked, data=new)["models"]
    assert (first["scores"]["rows"], other["scores"], other["loss_change"]) == (48, pytest.approx(first["scores"]), 0)
    assert "the first one's weights" in caplog.text


def test_two_trees_list_where_their_questions_differ(cli):
    def tree(cut, towns, name):
        rows = [(x, town, 9 * (x > cut) + (x <= cut) * (town in towns) + 0.5) for x in range(10) for town in "pqrstuv"]
        plain_tree(pd.DataFrame(rows, columns=["x", "town", "y"]), task="regression").save(name)

    tree(4, "pq", "a.joblib"), tree(6, "pqr", "b.joblib"), tree(4, "", "c.joblib")
    command = f"compare a.joblib b.joblib c.joblib a.joblib --data {write('x,town,y / 1.5,p,1 / 8.5,q,9')}"
    moved, shorter, same = (one["questions"] for one in cli(command, "--json").json["models"][1:])
    assert [(one["rule"], one["share"], one["before"], one["now"]) for one in moved] == [
        ("all rows", 1, "x <= 4.5?", "x <= 6.5?"),
        ("x <= 4.5", 0.5, "town in {p, q}?", "town in {p, q, r}?"),
    ]
    assert ([one["now"] for one in shorter], same) == ([None], [])
    printed = cli(command).out
    assert all(words in printed for words in ("→ the same, but with 'r'", "→ a leaf", "ask the same questions"))


def test_a_pipe_serves_every_model(program, iris):
    process = program("compare", "model.joblib", "model.joblib", "--data", "-", stdin=-1)
    assert b"model.joblib trained on these rows" in b" ".join(process.communicate(IRIS.read_bytes())[0].split())


def test_older_models_compare():
    models = [FIXTURES / "v2_balanced_tree.joblib"] * 2
    rows = pd.read_csv(FIXTURES / "v2_defaults.csv")
    found = second(*models, data=rows.assign(y=treecli.load(models[0]).predict(rows)))
    assert (found["file"], found["seen"], found["verdict"]) == (str(models[1]), None, "same")


def test_what_cannot_be_compared_is_refused(cli, iris):
    cli("fit -t petal_width --max-depth 1 -o other.joblib", IRIS)
    assert "two models or more" in cli("compare model.joblib --data", IRIS, code=2).err
    assert "--data" in cli("compare model.joblib model.joblib", code=2).err
    assert "but other.joblib is a regression of" in cli("compare model.joblib other.joblib --data", IRIS, code=1).err
