"""The report says what the model found, in order, and its charts can be read."""

import re
from html import unescape
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from tables import AWKWARD, FIXTURES, IRIS, RARE, lines, mixed_table, write

import treecli
from treecli.views.svg.marks import text_width


def headings(page):
    return re.findall("<h2>(.*?)</h2>", page)


def findings(page):
    return unescape(" ".join(re.findall("<li>(.*?)</li>", page)))


def test_findings_come_first_and_then_the_rest_in_order(cli):
    mixed_table(0, classes=2).to_csv("data.csv", index=False)
    mixed_table(0, 2000, classes=2)[:200].to_csv("new.csv", index=False)
    cli("fit data.csv -t y --max-leaf-nodes 10 --positive c1 --cost-ratio 2")
    page = cli("export model.joblib --format html --data new.csv").out
    assert page.index("<li>") < page.index("<h2>")
    assert headings(page)[:8] == [
        "Segments by rate of y = c1",
        "Gains",
        "ROC curve",
        "Calibration",
        "Columns that matter",
        "What the leading columns do",
        "The tree",
        "Scores on new.csv",
    ]
    assert page.count("<g>") == 19
    lift = cli("evaluate model.joblib new.csv --json").json["lift"][0]["lift"]
    assert f"That is {lift:.1f} times the usual rate" in findings(page)
    assert page == treecli.load("model.joblib").export("html", data="new.csv")


def test_the_findings_have_true_rates_and_only_columns_that_are_used():
    rare = write(
        lines("x,z,y", ["0,0,ok"] * 450 + ["0,1,ok"] * 450 + ["1,0,ok", "1,1,ok"] * 40 + ["1,0,bad", "1,1,bad"] * 10)
    )
    page = treecli.fit(rare, "y", max_depth=1, class_weight="balanced").export("html")
    for text in ("2.0% have y = bad", "highest, at 20%, in the 10% of rows where x is 1", "relies most on x."):
        assert text in findings(page)
    assert "<span>z</span>" not in page
    assert "weighted" not in page


def test_the_training_rows_are_not_taken_as_proof():
    frame = mixed_table(0, classes=0)
    page = treecli.fit(frame, "y", n_trees=20).export("html", data=frame)
    assert "On rows that it had not seen" in findings(page)
    assert "The model trained on these rows" in page
    assert "Predicted against true" in headings(page)


def test_a_useless_or_unscored_model_says_so():
    frame = pd.DataFrame({"x": range(300), "y": np.random.default_rng(0).normal(size=300)})
    assert "no better than guessing" in findings(treecli.fit(frame, "y", max_depth=4).export("html"))
    assert "unknown" in findings(treecli.fit(IRIS, "species", cv=0).export("html"))


def test_a_model_with_no_stored_curves_gets_them_from_given_rows():
    model = treecli.load(FIXTURES / "v1_forest.joblib")
    assert "Predicted against true" not in headings(model.export("html"))
    rows = pd.read_csv(FIXTURES / "v1_rows.csv").assign(**{model.summary()["target"]: 1.5})
    assert "Predicted against true" in headings(model.export("html", data=rows))


@pytest.mark.parametrize("scale", [1e-9, 1, 1e7, 1e100])
@pytest.mark.parametrize("classes", [0, 2, 4])
def test_no_label_of_a_chart_overlaps_another_or_the_edge(classes, scale):
    frame = mixed_table(1, classes=classes).rename(columns={"size": "a long name, " * 9, "colour": AWKWARD[2]})
    frame = frame.assign(town=frame.town + AWKWARD[2] * 3, count=frame["count"] * scale + 1e6 * scale)
    frame["y"] = frame.y.map(dict(zip(["c0", "c1", "c2", "c3"], AWKWARD, strict=True))) if classes else frame.y * scale
    page = treecli.fit(frame, "y", prune=not classes, max_leaf_nodes=30).export("html", data=frame[:250])
    assert "</script>" not in page
    charts = list(map(ElementTree.fromstring, re.findall("<svg.*?</svg>", page, re.DOTALL)))
    assert len(charts) > 3
    for chart in charts:
        boxes = []
        for label in chart.findall(".//{*}text"):
            x, y, size = (float(label.get(key)) for key in ("x", "y", "font-size"))
            width = text_width(label.text, size, bool(label.get("font-weight")))
            left = x - width * {"start": 0, "middle": 0.5, "end": 1}[label.get("text-anchor")]
            boxes.append((left, left + width, y, label.text))
            assert -1 < left < left + width < float(chart.get("width")) + 1, label.text
        for one, other in combinations(boxes, 2):
            assert one[1] <= other[0] or other[1] <= one[0] or abs(one[2] - other[2]) >= 12, (one, other)


def test_only_the_page_takes_rows_and_never_replaces_them(cli):
    cli("fit -t y", write(RARE))
    assert "only for html" in cli("export model.joblib --format sql --data data.csv", code=2).err
    cli("export model.joblib --format html --data data.csv -o data.csv", code=2)


def test_one_of_several_classes_can_be_its_subject():
    page = treecli.fit(IRIS, "species", max_depth=2).export("html", data=IRIS, positive="virginica")
    assert headings(page)[:2] == ["Segments by rate of species = virginica", "Answers against the truth"]
    assert "probability of species = virginica" in page


def test_a_large_trees_segments_are_its_strongest_and_not_its_smallest():
    page = treecli.fit(mixed_table(0, 2000, classes=0), "y", prune=False).export("html")
    rows = [int(count.replace(",", "")) for count in re.findall(r"</mark></td><td>([\d,]+)</td>", page)]
    assert (len(rows), sum(rows)) == (12, 2000)
    assert sorted(rows)[3] > 50


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_segments_of_several_trees_are_of_all_their_answers_and_not_of_the_first_tree(classes):
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 10, (600, 3)), columns=["noise", "signal", "more"])
    frame["y"] = (frame["signal"] > 4).map({False: "low", True: "high"} if classes else {False: 1.5, True: 9.5})
    frame.loc[: 5 * (classes == 3) - 1, "y"] = "odd" if classes else 0
    forests = (
        treecli.fit(frame[:300], "y", n_trees=30, max_features=1, feature_sampling="tree", cv=0, seed=seed)
        for seed in range(9)
    )
    model = next(one for one in forests if one.show()["nodes"][0]["feature"] != "signal")
    page = model.export("html", data=frame[300:])
    segments = unescape(page[page.index("Segments by") :].partition("</section>")[0])
    assert set(re.findall("<tr><td><span>(.*?)</span>", segments)) == {"signal > 4.5", "signal <= 4.5"}
    assert re.search(
        r"a small tree fitted to the model's answers on these rows, which accounts for (9\d|100)%", segments
    )


@pytest.mark.parametrize("kind", ["tree", "additive"])
def test_a_title_heads_pages_and_pictures_and_stays_text(cli, kind):
    cli("fit -t petal_width --model", kind, IRIS)
    title = '<i>Q3 & "more"\\N'
    page, picture, dot = (
        cli("export model.joblib --title", title, "--format", one).out for one in ("html", "svg", "dot")
    )
    assert [unescape(one) for one in re.findall("<(?:title|h1)>([^<]*)<", page)[:2]] == [title] * 2
    assert title in ElementTree.fromstring(picture).itertext()
    assert 'label="<i>Q3 &amp; \\"more\\"\\\\N", labelloc=t' in dot
    assert "not for sql" in cli("export model.joblib --format sql --title x", code=2).err
