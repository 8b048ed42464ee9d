"""What is shown of an additive model is all of it: in the terminal, JSON, CSV, SQL and pictures."""

import csv
import io
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from cards import by_pencil, loans, new_loans, terms_of
from engines import run_sql
from tables import AWKWARD, mixed_table
from tickets import tickets

import treecli


@pytest.fixture(scope="module")
def card():
    return treecli.fit(loans(), "y", max_steps=6)


@pytest.fixture
def saved(card):
    card.save("model.joblib")
    new_loans().to_csv("new.csv", index=False)


@pytest.fixture(scope="module")
def with_pairs():
    frame = loans(2500)
    pay = frame.income.fillna(9e4) / 1e4 * frame.debts + 5 * frame.debts * frame.job.isin(["nurse", "clerk"])
    model = treecli.fit(frame.assign(y=pay - 2 + np.random.default_rng(9).normal(0, 0.3, 2500)), "y", pairs=2)
    assert {"income × debts", "debts × job"} <= terms_of(model).keys()
    return model


def log_odds(model, frame):
    bad, good = model.predict_proba(frame).T
    return np.log(bad / good)


def test_the_printed_card_and_a_pencil_give_the_prediction(card, with_pairs):
    rows = new_loans()
    assert by_pencil(str(card), rows) == pytest.approx(log_odds(card, rows), abs=1e-9)
    assert by_pencil(str(with_pairs), rows) == pytest.approx(with_pairs.predict(rows), abs=1e-9)


def test_effects_average_0_and_the_strongest_term_is_first(card, with_pairs):
    for model in (card, with_pairs):
        spreads = []
        for steps in terms_of(model).values():
            rows, effects = (np.array([step[key] for step in steps]) for key in ("rows", "effect"))
            assert rows.sum() == model.summary()["rows"] and abs(np.average(effects, weights=rows)) <= 1e-4
            spreads.append(rows @ effects**2)
        assert spreads == sorted(spreads, reverse=True)


def test_what_training_never_saw_has_a_step_of_its_own_that_adds_nothing(card):
    terms = terms_of(card)
    assert terms["debts"][-1] == {"rule": "debts is missing", "rows": 0, "effect": 0}
    assert terms["job"][-1] == {
        "rule": "(job not in {clerk, driver, nurse, student} or missing)",
        "rows": 0,
        "effect": 0,
    }
    assert terms["income"][-1]["rows"] == loans().income.isna().sum() and terms["income"][-1]["effect"] > 0.3


def test_the_effects_are_for_the_positive_class(card):
    usual, other = card.show(), card.show(positive="good")
    assert (usual["adds_to"], other["adds_to"], other["base"]) == ("bad", "good", -usual["base"])
    assert other["terms"][0]["steps"][0]["effect"] == -usual["terms"][0]["steps"][0]["effect"]


@pytest.mark.parametrize(
    ("flags", "base", "odds", "double"),
    [("--points", 600, 50, 20), ("--base-points 0 --base-odds 1 --points-to-double 100", 0, 1, 100)],
)
def test_points_are_the_cards_sum_and_follow_the_odds(cli, card, saved, flags, base, odds, double):
    points = pd.read_csv(io.StringIO(cli(f"predict model.joblib new.csv {flags}").out)).points
    assert points.dtype.kind == "i" and points.tolist() == by_pencil(cli(f"show {flags}").out, new_loans()).tolist()
    exact = base + double * np.log2(np.exp(-log_odds(card, new_loans())) / odds)
    assert abs(points - exact).max() <= (len(terms_of(card)) + 1) / 2


@pytest.mark.parametrize("engine", ["sqlite", "duckdb", "postgresql"])
def test_sql_gives_the_same_points_with_one_flat_case_for_each_term(card, engine, request):
    query = card.export("sql", points=True)
    socket = request.getfixturevalue("postgresql") if engine == "postgresql" else None
    found = [row[0] for row in run_sql(engine, query, new_loans(), socket)]
    assert found == card.predict_frame(new_loans(), points=True).points.tolist()
    assert query.rpartition("\nSELECT")[2].count("CASE") == len(terms_of(card))


def test_the_csv_has_what_the_json_has(cli, saved):
    shown, (base, *rows) = cli("show --points --json").json, csv.DictReader(io.StringIO(cli("show --points --csv").out))
    assert (base["term"], float(base["effect"]), int(base["points"])) == ("base", shown["base"], shown["points"])
    steps = [{"term": term["features"][0], **step} for term in shown["terms"] for step in term["steps"]]
    assert rows == [{key: str(value) for key, value in step.items()} for step in steps]


@pytest.mark.parametrize("points", [False, True])
def test_a_reader_adds_only_the_words_that_a_text_has(cli, points):
    frame = tickets(classes=2)
    name = next(one["name"] for one in treecli.fit(frame, "y", cv=0).summary()["features"] if one["kind"] == "text")
    (model := treecli.fit(frame[[name, "y"]], "y", max_steps=2)).save("model.joblib")
    lines = [
        line.split("│")[0].rstrip("█ ") for line in cli("show" + " --points" * points).out.split("\n\n")[1].splitlines()
    ]
    words = {line.split('"')[1]: float(line.split()[-1]) for line in lines if "contains" in line}
    start = sum(float(line.split()[-1]) for line in lines[1:] if "contains" not in line and "(missing)" not in line)
    rows = pd.DataFrame({name: ["nothing of note", *words, " and ".join(words)]})
    sums = start + np.array([0, *words.values(), sum(words.values())])
    found = model.predict_frame(rows, points=True, proba=True)
    share = found[f"proba_{model.show()['adds_to']}"]
    assert len(words) == 2 and sums == pytest.approx(found.points if points else np.log(share / (1 - share)))


def test_a_reason_is_its_steps_effect(card):
    row = new_loans().iloc[[3]].assign(debts=0.65, income=4e4, job="nurse")
    found = card.predict_frame(row, reasons=1, threshold=0.01).iloc[0]
    assert found.reason_1.startswith("debts")
    assert found.effect_1 == pytest.approx(terms_of(card)["debts"][-2]["effect"], abs=1e-3)


def test_intervals_cover(with_pairs):
    rows = loans(2000, 5)
    pay = rows.income.fillna(9e4) / 1e4 * rows.debts + 5 * rows.debts * rows.job.isin(["nurse", "clerk"])
    truth, found = pay - 2 + np.random.default_rng(1).normal(0, 0.3, 2000), with_pairs.predict_frame(rows, interval=0.9)
    assert 0.87 < truth.between(found.lower, found.upper).mean() < 0.94


def test_one_term_can_be_shown_as_a_tree(cli, saved):
    assert "is missing?" in cli("show --tree 1").out and "is missing?" in cli("show --details").out
    assert len(cli("show --tree 2 --segments --data new.csv --json").json["segments"]) > 1
    assert "digraph" in cli("export model.joblib --format dot --tree 2").out


def test_the_page_and_the_picture_have_a_chart_for_each_term(with_pairs):
    count = len(terms_of(with_pairs))
    assert with_pairs.export("html").partition("The whole model")[2].partition("</section>")[0].count("<svg") == count
    assert len(ElementTree.fromstring(with_pairs.export("svg")).findall(".//{*}svg")) == count


def test_names_stay_text(cli):
    frame = mixed_table(0, 400, 0).assign(y=lambda rows: 9.5 * (rows.colour == "red") * (1 + rows["count"]))
    frame["colour"] = frame.colour.map(dict(zip(["red", "green", "blue", "teal"], AWKWARD, strict=True)))
    model = treecli.fit(frame.rename(columns={"colour": "=<b>\x1b[2J"}), "y", pairs=1)
    model.save("model.joblib")
    assert "\x1b" not in cli("show").out and "\n'=<b>" in cli("show --csv").out
    assert "<b>" not in model.export("html") and "<b>" in "".join(
        ElementTree.fromstring(model.export("svg")).itertext()
    )


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("show tree.joblib --points", "is for an additive model, but this is a tree"),
        ("predict number.joblib new.csv --points", "needs classes"),
        ("show --points --rules", "takes no --rules"),
        ("show --base-odds 0", "--base-odds takes a number above 0"),
        ("show --points-to-double nan", "--points-to-double takes a number"),
        ("export model.joblib --format onnx --points", "only for sql, html"),
        ("export model.joblib --format sql --points --proba", "takes no --proba"),
        ("predict model.joblib new.csv --leaf", "this model is an additive model"),
    ],
)
def test_points_are_refused_where_they_mean_nothing(cli, saved, with_pairs, command, message):
    with_pairs.save("number.joblib")
    cli("fit new.csv -t y --cv 0 -o tree.joblib")
    assert message in " ".join(cli(command, code=2).err.split())


def test_a_pair_of_columns_with_long_names_can_be_drawn():
    first, second = (
        np.array([letter * 300 for letter in letters])[np.arange(400) // size % 2]
        for letters, size in (("ab", 1), ("cd", 2))
    )
    frame = pd.DataFrame({"p": first, "q": second, "y": np.tile([0.5, 9.5, 9.5, 0.5], 100)})
    assert "aaa…" in treecli.fit(frame, "y", pairs=1).export("svg")
