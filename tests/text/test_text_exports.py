"""Exports find the very words that `predict` does, on the real databases."""

import random
import unicodedata

import numpy as np
import pandas as pd
import pytest
from engines import run_python, run_sql
from tables import booster, plain_tree
from tickets import marked, sentence, tickets

import treecli

WORDS = [
    "don't",
    "refund",
    "café",
    "straße",
    "καλός",
    "возврат",
    "ışık",
    "खराब",
    "返金",
    "キャンセル",
    "😡",
    "b12",
    "ﬁne",
    "𐐨𐐩",
]
MARKS = [
    " ",
    " ",
    " ",
    "",
    "'",
    "''",
    "’",
    '"',
    ", ",
    "\\",
    "%",
    "_",
    "\n",
    "\t",
    "\xa0",
    "。",
    "—",
    "\u0307",
    "\ufe0f",
    "$1",
]


GAPS = [None, "", " NA ", "?", "\u3000", "n/a\xa0"]


def awkward(rows, seed):
    draw = random.Random(seed)
    cases = [str, str, str.upper, str.title, lambda word: unicodedata.normalize("NFD", word)]
    notes = [
        "".join(draw.choice(MARKS) + draw.choice(cases)(word) for word in draw.choices(WORDS, k=6)) + draw.choice(MARKS)
        for _ in range(rows)
    ]
    notes[:9] = *GAPS, "'", "!", "ＲＥＦＵＮＤ"
    y = [draw.random() + 5 * (note in GAPS) for note in notes]
    return pd.DataFrame({"k": range(rows), 'the "note"': notes, "y": y})


@pytest.fixture(scope="module")
def model():
    """It learns its rows by heart, so it asks about many terms."""
    return plain_tree(awkward(500, 0), ignore="k", text='the "note"')


@pytest.mark.parametrize("dialect", ["duckdb", "postgresql"])
def test_sql_gives_predicts_answers(model, dialect, request):
    new, socket = awkward(1000, 1), request.getfixturevalue("postgresql") if dialect == "postgresql" else None
    found = sorted(run_sql(dialect, model.export("sql", dialect=dialect, keep="k"), new, socket))
    assert len(model._trained.schema.terms) > 50
    assert 'the "note" is missing?' in str(model)
    assert [row[1] for row in found] == model.predict(new).tolist()


def test_python_gives_predicts_answers(model):
    new = awkward(1000, 1)
    assert [row[0] for row in run_python(model.export("python"), new.to_dict("records"))] == model.predict(new).tolist()


@pytest.mark.parametrize("dialect", ["duckdb", "postgresql"])
def test_a_booster_of_text_and_numbers_gives_predicts_probabilities(dialect, request):
    model, new = booster(tickets(classes=3)), tickets(100, seed=1).assign(k=range(100))
    socket = request.getfixturevalue("postgresql") if dialect == "postgresql" else None
    found = sorted(run_sql(dialect, model.export("sql", dialect=dialect, keep="k", proba=True), new, socket))
    assert np.array([row[2:] for row in found]) == pytest.approx(model.predict_proba(new))


@pytest.mark.parametrize(("name", "options"), [("sql", {}), ("sql", {"dialect": "sqlite"}), ("onnx", {})])
def test_other_exports_say_in_one_line_that_they_cannot(name, options):
    with pytest.raises(treecli.TreecliError, match=r"\A[^\n]*words in 'note'[^\n]*(duckdb|DuckDB)[^\n]*\Z"):
        plain_tree(marked("refund")).export(name, **options)


def test_a_text_that_is_never_asked_about_hinders_no_export():
    draw = random.Random(0)
    frame = pd.DataFrame({"note": [sentence(draw) for _ in range(60)], "x": np.arange(60) % 5})
    for y in (frame["x"] > 2, frame["x"] * 0.0):  # the second asks nothing at all
        model = plain_tree(frame.assign(y=y))
        assert model.export("onnx")
        assert len(run_sql("sqlite", model.export("sql"), frame[["x"]])) == 60
