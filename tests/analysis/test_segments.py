"""Segments and competitors."""

import numpy as np
import pandas as pd
import pytest
from tables import IRIS, RARE, mixed_table, nodes_of, plain_tree, write

import treecli


@pytest.mark.parametrize("class_weight", [None, "balanced"])
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_segments_have_the_true_figures_of_their_rows(classes, class_weight):
    frame = mixed_table(3, 600, classes).assign(w=np.arange(600) % 3 + 1)
    frame = frame[(frame.y != "c1") | (frame.index % 4 == 0)]
    train, test = frame[:250], frame[250:]
    model = plain_tree(train, max_depth=3, weight="w", class_weight=class_weight if classes else None)
    for data, rows in ((None, train), (test, test)):
        found, leaves = model.show(data, segments=True)["segments"], model.predict_frame(rows, leaf=True).leaf
        figures = [one["rate" if classes else "mean"] for one in found if one["rows"]]
        assert figures == sorted(figures, reverse=True)
        assert sum(one["rows"] for one in found) == len(rows)
        for one in found[: len(figures)]:
            own, values = (
                leaves == one["node"],
                rows.y == {2: "c1", 3: one["prediction"]}[classes] if classes else rows.y,
            )
            mean = np.average(values[own], weights=rows.w[own])
            assert (one["rows"], one["share"]) == (own.sum(), pytest.approx(rows.w[own].sum() / rows.w.sum()))
            assert one["rate" if classes else "mean"] == pytest.approx(mean)
            assert not classes or one["lift"] == pytest.approx(mean / np.average(values, weights=rows.w))


def test_a_segment_with_no_rows_comes_last_and_has_no_rate(cli):
    cli("fit -t y --max-depth 1", write(RARE))
    command = f"show --segments --data {write('x,y / 0,ok / 0,bad', 'new.csv')}"
    assert cli(f"{command} --csv").out.splitlines() == [
        "node,rule,rows,share,rate,lift,prediction",
        "1,x <= 0.5,2,1.0,0.5,1.0,ok",
        "2,x > 0.5,0,0.0,,,ok",
    ]
    assert "n/a" in cli(command).out


def test_segments_follow_the_depth_and_a_named_class(cli, iris):
    found = cli("show --segments --depth 1 --positive virginica --json").json["segments"]
    assert [(one["rule"], one["rate"]) for one in found] == [("petal_length > 2.45", 0.5), ("petal_length <= 2.45", 0)]


def gini_gain(truth, yes):
    def gini(labels):
        return len(labels) * (1 - (labels.value_counts(normalize=True) ** 2).sum())

    return (gini(truth) - gini(truth[yes]) - gini(truth[~yes])) / len(truth)


@pytest.mark.parametrize("node", [0, 1])
def test_competitors_are_the_best_cut_of_each_of_the_five_best_columns(node):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(0, 12, (200, 7)), columns=list("abcdefg"))
    frame["y"] = np.where(frame.a + frame.b + random.normal(0, 3, 200) > 10, "p", "q")
    model = plain_tree(frame, max_depth=2)
    root = nodes_of(model)[0]
    rows = frame[frame[root["feature"]] <= root["threshold"]] if node else frame
    best = {name: max(gini_gain(rows.y, rows[name] <= cut) for cut in range(11)) for name in "abcdefg"}
    found = model.show(frame, competitors=True, node=node)["competitors"]
    assert [one["feature"] for one in found] == sorted(best, key=best.get, reverse=True)[:5]
    for one in found:
        assert one["gain"] == pytest.approx(best[one["feature"]])
        assert one["gain"] == pytest.approx(gini_gain(rows.y, rows[one["feature"]] <= one["threshold"]))


@pytest.mark.parametrize(
    "options", [{}, {"class_weight": "balanced"}, {"min_samples_leaf": 40}, {"criterion": "entropy"}], ids=str
)
def test_on_its_training_rows_the_trees_own_question_wins(options):
    frame = mixed_table(4)
    frame = frame[(frame.y != "c1") | (frame.index % 3 == 0)]
    model = plain_tree(frame, max_depth=3, date_parts=True, **options)
    for node in (node for node in nodes_of(model) if "feature" in node):
        first = model.show(frame, competitors=True, node=node["id"])["competitors"][0]
        for key in ("feature", "threshold", "categories"):
            assert first.get(key) == node.get(key)


def test_an_unused_column_that_is_absent_does_not_compete(cli, iris):
    pd.read_csv(IRIS).drop(columns="sepal_width").to_csv("new.csv", index=False)
    printed = cli("show --competitors --data new.csv")
    assert ("'sepal_width'" in printed.err, "petal_length <= 2.45?  ← the tree's" in printed.out) == (True, True)
    assert "No question improves node 1" in cli("show --competitors --data new.csv --node 1").out


@pytest.mark.parametrize("options", [{"competitors": True}, {"data": IRIS}], ids=["no data", "only data"])
def test_rows_and_what_needs_them_go_together(options):
    with pytest.raises(treecli.UsageError, match="`data`"):
        treecli.fit(IRIS, "species").show(**options)
