"""Which columns are text, which terms they offer, and which rows have those."""

import random
import string
import sys
import unicodedata

import numpy as np
import pandas as pd
import pytest
from tables import kinds, nodes_of, plain_tree, saved_bytes
from tickets import FILLER, marked, sentence

import treecli
from treecli.data.derived.terms import Term
from treecli.data.text import matching, vocabulary
from treecli.data.text.matching import TermMatcher
from treecli.data.text.vocabulary import choose_terms
from treecli.io.cells.words import spaced_words, words_in
from treecli.io.table import Cells

HIRAGANA = "あいうえおかきくけこさしすせそたちつてと"


def terms_of(texts):
    codes, distinct = pd.factorize(pd.Series(texts))
    return choose_terms(Cells(list(distinct), codes), np.ones(len(codes), bool))


def column(make, rows=200):
    draw = random.Random(1)
    return [make(draw) for _ in range(rows)]


def made_up_name(draw):
    parts = ["Zeb Quor Tal Vex", "ina iah ok", "Orl Bax Ny", "ovic ett um ard ey"]
    return "{}{} {}{}".format(*(draw.choice(one.split()) for one in parts))


def japanese_name(draw):
    return "{}{} {}{}".format(*map(draw.choice, ["佐鈴高田伊渡山中", "藤木橋辺本村", "太花一健", "郎子"]))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('I want a "REFUND"!!', "i want a refund"),
        ("don’t 'quote' me_now, l'été", "don't quote me now l'été"),
        ("Cafe\u0301 CAFÉ cafe", "café café cafe"),
        ("Straße STRASSE ΚΑΛΌΣ καλός", "strasse strasse καλόσ καλόσ"),
        ("IŞIK ışık İyi", "işik işik iyi"),
        ("बहुत अच्छा। ممتاز، جدا", "बहुत अच्छा ممتاز جدا"),
        ("ＰＣを返金。", "pc を 返 金"),
        ("great👍🏽❤️", "great 👍 🏽 ❤"),
    ],
)
def test_words_are_found_in_any_script_and_letter_case(text, words):
    assert words_in(text) == words.split()


def test_every_space_parts_words():
    """A text is split at its spaces before its words are found, where an export finds them at once."""
    assert {tuple(words_in(f"a{one}b")) for one in map(chr, range(sys.maxunicode // 64)) if one.isspace()} == {
        ("a", "b")
    }


@pytest.mark.parametrize(
    ("word", "how"),
    [
        ("déçu", {}),
        ("größe", {}),
        ("возврат", {}),
        ("κακός", {}),
        ("खराब", {}),
        ("환불", {}),
        ("😡", {}),
        ("返金", {"filler": HIRAGANA, "gap": ""}),
        ("キャンセル", {"filler": HIRAGANA, "gap": ""}),
        ("คืนเงิน", {"filler": "กขจดตบปมยรลวสหอ", "gap": ""}),
    ],
)
def test_a_tree_asks_about_the_whole_word_as_it_is_spelled(word, how):
    model = plain_tree(marked(word, **how))
    assert [(node.get("feature"), node.get("contains")) for node in nodes_of(model)] == [
        ("note", word),
        *[(None, None)] * 2,
    ]
    new = pd.DataFrame({"note": [f"«{word.upper()}»!", unicodedata.normalize("NFD", word), "nothing", None]})
    assert model.predict(new).tolist() == ["b", "b", "a", "a"]


@pytest.mark.parametrize("piece", [40, 10**6])
def test_a_row_has_a_term_just_when_its_words_contain_those_of_the_term(monkeypatch, piece):
    monkeypatch.setattr(matching, "_CHARACTERS_AT_A_TIME", piece)
    pieces = [*"ab返金え😀'’., \n", "AB", "返金返", "é", "b a"]
    texts = column(lambda draw: sentence(draw, filler=pieces, length=draw.randrange(15), gap=""), 300)
    terms = [Term(0, text) for text in terms_of(texts)]
    assert {1, 2, 3} <= {len(words_in(term.text)) for term in terms}
    matrix = TermMatcher(terms).matrix({0: Cells(texts, np.arange(300))}, [np.zeros(300)])
    expected = np.array([[spaced_words(term.text) in spaced_words(text) for text in texts] for term in terms])
    assert (matrix.values(np.arange(len(terms))) == -1.0 * expected).all()
    assert (len(matrix.indices), expected.sum(axis=1).min()) == (expected.sum(), vocabulary.LEAST_ROWS)


def test_a_term_must_be_in_five_rows_however_often_one_repeats_it():
    texts = [*column(sentence), *["fivefold order"] * 5, *["fourfold fourfold fourfold"] * 4]
    assert {"fivefold", "fourfold"} & set(terms_of(texts)) == {"fivefold"}


def test_a_large_column_offers_its_commonest_terms_whatever_the_order_of_its_rows(monkeypatch):
    for name, value in {"MOST_TERMS": 10, "_SAMPLE_CHARACTERS": 5000, "_LEAST_SAMPLE_ROWS": 50}.items():
        monkeypatch.setattr(vocabulary, name, value)
    texts = column(lambda draw: sentence(draw, *["often"] * draw.randrange(4)), 600)
    assert (len(terms := terms_of(texts)), terms[0]) == (10, "often")
    assert terms_of(texts[::-1]) == terms


@pytest.mark.parametrize(
    ("part", "secrets"),
    [
        ("write to zq.holder@firmname.com", "zq holder firmname"),
        ("ask @zqhandle", "zqhandle"),
        ("see https://firmname.com/zqpath", "firmname zqpath"),
        ("ref INV-90417", "inv 90417"),
        ("part XK417", "xk417"),
        ("from cust417 #418", "cust417 418"),
        ("call 555-123-4567", "555 123 4567"),
        ("tell jennifer SMITH", "jennifer smith"),
        ("tell Jennifer Zquill", "jennifer zquill"),
        ("tell Zebediah Quill", "zebediah quill"),
        ("tell Zebediah Smith", "zebediah smith"),
        ("tell Zebediah J. Quill", "zebediah quill"),
        ("write to zqé@firmname.com", "zqé firmname"),
        ("tell Dr. Zquill", "zquill"),
        ("spoke to Zebediah", "zebediah"),
        ("Zebediah said", "zebediah"),
        ("Regards,\nZebediah", "zebediah"),
        ("田中さん", "田 中"),
    ],
)
def test_addresses_codes_and_names_within_a_text_are_no_terms_however_common(part, secrets):
    terms = terms_of(marked(f"{part} refund")["note"])
    assert "refund" in terms
    assert not set(secrets.split()) & {word for term in terms for word in words_in(term)}


@pytest.mark.parametrize("word", ["Outlook", "iPhone", "2024", "404", "250ml", "B12", "https://a.example"])
def test_a_brand_a_year_a_small_number_and_that_there_is_a_link_are_terms(word):
    assert words_in(word)[0] in terms_of(marked(word)["note"])


@pytest.mark.parametrize("part", ["Thanks. Refund", "Hi Maria. Refund", ". My Refund"])
def test_a_capital_that_starts_a_sentence_makes_no_name(part):
    assert "refund" in terms_of(marked(part)["note"])


def test_numbered_words_are_terms_where_they_are_the_language():
    assert "w12345" in terms_of(marked("w12345", filler=[f"w{1000 + at}" for at in range(30)])["note"])


@pytest.mark.parametrize(
    ("name", "make", "is_text"),
    [
        ("x", sentence, True),
        ("x", lambda draw: sentence(draw, length=3), True),
        ("x", lambda draw: sentence(draw).upper(), True),
        ("x", lambda draw: sentence(draw, f"#{draw.randrange(10**6)}", "a@b.com", "on 3 March 2024"), True),
        ("x", lambda draw: sentence(draw, length=4, gap="|"), True),
        ("x", lambda draw: sentence(draw) if draw.random() < 0.2 else "no comment", True),
        ("job_title", lambda draw: sentence(draw, length=3).title(), True),
        ("note", lambda draw: sentence(draw, draw.choice(["john", "maria"]), length=3), True),
        ("x", lambda draw: sentence(draw, "JOHN").upper(), True),
        ("内容", lambda draw: sentence(draw, filler=HIRAGANA, length=9, gap=""), True),
        ("x", lambda draw: sentence(draw, filler=["बहुत", "अच्छा", "खराब", "सामान", "नहीं"], length=4), True),
        ("x", made_up_name, False),
        ("authors", lambda draw: ", ".join(made_up_name(draw) for _ in range(4)), False),
        (
            "x",
            lambda draw: "; ".join(f"{draw.choice(['Maria', 'John'])} {made_up_name(draw)}" for _ in range(3)),
            False,
        ),
        ("x", lambda draw: made_up_name(draw).upper(), False),
        ("x", lambda draw: f"{draw.choice(['maria', 'john', 'wei'])} {made_up_name(draw).lower()}", False),
        ("customer_name", lambda draw: made_up_name(draw).lower(), False),
        ("assigned to", lambda draw: made_up_name(draw).lower(), False),
        ("x", japanese_name, False),
        ("x", lambda draw: f"{draw.randrange(200)} {made_up_name(draw)} Street", False),
        ("x", lambda draw: f"INV {draw.randrange(2020, 2025)} {draw.choice('ABC')}{draw.randrange(999)}", False),
        ("x", lambda draw: " ".join("".join(draw.choices(string.ascii_lowercase, k=6)) for _ in range(3)), False),
        ("x", lambda draw: f"{made_up_name(draw)} <u{draw.randrange(999)}@a.example>", False),
        ("x", lambda draw: f"{draw.choice(FILLER)}{draw.randrange(50)}", False),
    ],
)
def test_sentences_are_text_and_names_codes_and_addresses_are_not(name, make, is_text):
    frame = pd.DataFrame({name: column(make), "z": np.arange(200) % 7, "y": np.arange(200) % 7 > 3})
    assert (kinds(plain_tree(frame)).get(name) == "text") == is_text


def test_short_cells_that_are_frequent_stay_categories():
    cells = [f"{one} {other}" for one in FILLER[:8] for other in FILLER[8:14]] * 6
    assert kinds(plain_tree(pd.DataFrame({"x": cells, "y": np.arange(len(cells)) % 2}))) == {"x": "categorical"}


def test_options_force_or_prevent_text():
    frame = marked("refund").assign(code=lambda rows: np.where(rows["y"] == "b", 7, 8))
    assert kinds(plain_tree(frame, categorical="note", include="note", text="code")) == {
        "note": "categorical",
        "code": "text",
    }
    assert kinds(plain_tree(frame.astype({"note": "category"}), features="note")) == {"note": "categorical"}
    model = plain_tree(frame, text="code", features="code")
    assert model.predict(pd.DataFrame({"code": [7, 8]})).tolist() == ["b", "a"]


@pytest.mark.parametrize("other", ["categorical", "numeric", "increasing", "group", "time", "weight"])
def test_a_text_has_no_other_role(other):
    with pytest.raises(treecli.UsageError, match="'note'"):
        plain_tree(marked("refund").assign(x=1), text="note", **{other: "note"})


def test_a_model_keeps_only_the_terms_that_it_asks_about():
    content = saved_bytes(treecli.fit(marked("refund"), "y"))
    assert b"refund" in content
    assert not any(word in content for word in (b"today", b"again", b"shop"))


@pytest.mark.parametrize("piece", ["refund ", "x", "a@", "Ab ", "返"])
def test_a_cell_of_a_megabyte_is_read_to_its_end(piece):
    frame = marked("refund")
    frame.loc[0, "note"] = piece * (10**6 // len(piece.encode())) + " refund"
    frame.to_csv("data.csv", index=False)
    assert plain_tree("data.csv").predict("data.csv").tolist() == frame["y"].tolist()
