"""Learning from terms. Held sparse, they must give what the same terms would as ordinary columns."""

import pickle
import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from tables import booster, dataset_of, kinds, mixed_table, nodes_of, plain_tree, saved_bytes
from tickets import marked, sentence, tickets

import treecli
from treecli.data.derived.terms import Term
from treecli.data.schema import Column
from treecli.data.term_matrix import TermMatrix
from treecli.estimators import RandomForestClassifier
from treecli.learn.boosting import rounds


def as_columns(frame):
    """The table with a column for each term in place of the text, of which only the gaps are left."""
    data = dataset_of(frame)
    terms = pd.DataFrame(data.terms.values(np.arange(data.terms.count)).T).add_prefix("term ")
    return pd.concat([frame.assign(note=data.values[0] * 0), terms], axis=1)


def outputs(model, frame):
    return model.predict_proba(frame) if model.classes else model.predict(frame)


@pytest.mark.parametrize(
    ("classes", "options"),
    [
        (0, {}),
        (0, {"criterion": "poisson"}),
        (0, {"criterion": "absolute_error", "max_depth": 2}),
        (0, {"increasing": "amount", "max_depth": 3}),
        (0, {"min_weight_fraction_leaf": 0.1}),
        (2, {}),
        (4, {"criterion": "entropy"}),
        (4, {"class_weight": "balanced"}),
    ],
)
def test_a_tree_is_the_one_that_dense_columns_give(classes, options):
    frame = tickets(300, classes).assign(w=np.random.default_rng(0).random(300) + 0.5)
    dense, options = as_columns(frame), {"max_depth": 5, "min_samples_leaf": 8, "weight": "w"} | options
    model = plain_tree(frame, **options)
    assert any("contains" in node for node in nodes_of(model))
    assert outputs(model, frame) == pytest.approx(outputs(plain_tree(dense, **options), dense))


@pytest.mark.parametrize("classes", [0, 3])
def test_a_booster_is_the_one_that_dense_columns_give(classes):
    frame, options = tickets(300, classes), {"max_leaf_nodes": 5, "min_samples_leaf": 15, "n_trees": 5}
    dense = as_columns(frame)
    assert outputs(booster(frame, **options), frame) == pytest.approx(outputs(booster(dense, **options), dense))


def test_a_booster_does_not_depend_on_its_threads(monkeypatch):
    monkeypatch.setattr(rounds, "thread_team_size", lambda data, jobs: jobs)
    frame = tickets(4200)
    models = [booster(frame, jobs=jobs, subsample=0.8, n_trees=3, include="note") for jobs in (1, 3)]
    assert saved_bytes(models[0]) == saved_bytes(models[1])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"n_trees": 30, "min_samples_leaf": 2, "max_features": 2},
        {"model": "best"},
        {"lookahead": True, "max_depth": 4},
    ],
)
def test_every_model_learns_from_words_gaps_and_other_columns_together(options):
    model, new = treecli.fit(tickets(), "y", **options), tickets(seed=1)
    assert model.evaluate(new)["r2"] > 0.8
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(new), model.predict(new))
    bounds = model.predict_frame(new, interval=0.8)
    assert 0.7 < new["y"].between(bounds["lower"], bounds["upper"]).mean() < 0.92


def test_neither_the_order_of_the_rows_nor_the_form_of_their_accents_matters():
    frame = tickets(classes=2)[["note", "y"]]
    composed, decomposed = (frame.assign(note=frame["note"] + cafe) for cafe in (" caf\xe9", " cafe\u0301"))
    one, other = treecli.fit(composed, "y"), treecli.fit(decomposed[::-1], "y")
    assert (nodes_of(one), one.summary()["scores"]["cv"]["auc"]) == (
        nodes_of(other),
        other.summary()["scores"]["cv"]["auc"],
    )


def test_two_texts_have_their_own_terms():
    frame = marked("refund").assign(subject=marked("refund")["note"].sample(frac=1, random_state=0).to_numpy())
    frame["y"] += frame["subject"].str.contains("refund").astype(str)
    model = plain_tree(frame)
    assert {(node["feature"], node["contains"]) for node in nodes_of(model) if "feature" in node} == {
        ("note", "refund"),
        ("subject", "refund"),
    }
    assert model.predict(frame).tolist() == frame["y"].tolist()


def noise(rows):
    draw = random.Random(0)
    return [sentence(draw, filler=[f"w{at}" for at in range(200)], length=20) for _ in range(rows)]


@pytest.mark.parametrize("options", [{}, {"n_trees": 10}, {"learning_rate": 0.3, "n_trees": 10}, {"test_size": 0.3}])
@pytest.mark.parametrize("classes", [0, 3])
def test_a_column_of_noise_changes_nothing_and_is_not_needed_later(options, classes, caplog):
    frame = mixed_table(0, 200, classes)
    plain, beside = (treecli.fit(rows, "y", **options) for rows in (frame, pd.DataFrame({"note": noise(200), **frame})))
    assert kinds(beside) == {"note": "text", **kinds(plain)}
    assert "The words in 'note' tell no more" in caplog.text
    assert beside.summary()["scores"] == plain.summary()["scores"]
    assert beside.importance() == {"note": 0, **plain.importance()}
    assert beside.evaluate(frame) == plain.evaluate(frame)
    asked = {"reasons": 2, "interval": None if classes else 0.8}
    pd.testing.assert_frame_equal(beside.predict_frame(frame, **asked), plain.predict_frame(frame, **asked))


def test_noise_is_tried_if_it_is_included_and_a_useful_text_is_kept_beside_it():
    frame = pd.DataFrame({"noise": noise(400), **tickets()})
    assert [plain_tree(frame, include=named).importance()["noise"] > 0 for named in (None, "noise")] == [False, True]
    assert treecli.fit(frame, "y", test=tickets(seed=1)).summary()["scores"]["test"]["r2"] > 0.9


def test_a_word_is_found_though_another_column_explains_far_more():
    frame = marked("refund", 300).assign(x=np.random.default_rng(0).random(300))
    frame["y"] = 30 * frame["x"] + (frame["y"] == "b")
    assert booster(frame, n_trees=30).importance()["note"] > 0


def test_noise_alone_scores_as_chance():
    frame = pd.DataFrame({"note": noise(400), "y": np.random.default_rng(0).choice(["a", "b"], 400)})
    assert 0.42 < treecli.fit(frame, "y", model="boost").summary()["scores"]["cv"]["auc"] < 0.58


def test_copied_texts_are_held_out_together():
    frame = pd.DataFrame({"note": noise(150), "y": np.random.default_rng(0).choice(["a", "b"], 150)})
    summary = treecli.fit(pd.concat([frame] * 3), "y", n_trees=20, min_samples_leaf=1).summary()
    assert (summary["held_out"]["by"], summary["scores"]["cv"]["accuracy"] < 0.65) == ("duplicates", True)


def test_training_rows_are_recognised_by_their_text():
    model = treecli.fit(frame := tickets(classes=2)[["note", "y"]].dropna(), "y")
    assert [model.evaluate(rows)["seen"] for rows in (frame, tickets(classes=2, seed=1).dropna())] == [1, 0]


def test_a_word_that_gives_the_target_away_gets_a_warning():
    (warning,) = treecli.fit(marked("cancelled"), "y").summary()["warnings"]
    assert (warning["kind"], warning["column"], '"cancelled"' in warning["text"]) == ("leak", "note", True)


def test_an_estimator_learns_from_text():
    frame = marked("refund")
    forest = RandomForestClassifier(n_estimators=20, random_state=0).fit(frame[["note"]], frame["y"])
    assert (forest.score(frame[["note"]], frame["y"]), forest.feature_importances_.tolist()) == (1, pytest.approx([1]))


def test_a_term_matrix_does_what_a_dense_one_would():
    has, order = np.random.default_rng(0).random((5, 150)) < 0.3, np.random.default_rng(1).permutation(150)
    matrix = TermMatrix.of(150, *np.nonzero(has)[::-1], np.array([0, 0, 2, 2, 2]))

    def dense(one, rows=slice(None)):
        return (one.values(np.arange(one.count), rows) < 0).tolist()

    assert dense(matrix, slice(60, 131)) == dense(matrix.take(slice(60, 131))) == has[:, 60:131].tolist()
    assert dense(TermMatrix.joined([matrix.take(order[:70]), matrix.take(order[70:])])) == has[:, order].tolist()
    assert dense(matrix.keeping(np.array([1, 3]), np.array([0, 1]))) == has[[1, 3]].tolist()
    assert dense(matrix.shuffled(2, order)) == [*has[:2].tolist(), *has[2:, order].tolist()]
    assert dense(matrix.with_added(np.array([4]))) == [*has[:4].tolist(), [True] * 150]


def test_a_forest_is_the_same_if_its_trees_wait_packed(monkeypatch):
    usual = saved_bytes(plain_tree(tickets(), n_trees=3, min_samples_leaf=3, max_features=2))
    monkeypatch.setattr("treecli.learn.forest.learner._MOST_UNPACKED_LEAVES", 1)
    assert saved_bytes(plain_tree(tickets(), n_trees=3, min_samples_leaf=3, max_features=2)) == usual


@pytest.mark.parametrize(
    "damage",
    [
        lambda note, amount, first, *others: [note, first, amount, *others],
        lambda note, amount, first, *others: [note, amount, Column.derived("x", Term(0, "?")), *others],
        lambda note, amount, first, *others: [note, amount, Column.derived("x", Term(1, "word")), *others],
        lambda note, amount, first, *others: [note, amount, others[0], *others],
        lambda note, amount, *terms: [note, replace(amount, kind="text"), *terms],
    ],
)
def test_a_file_whose_terms_cannot_be_is_refused(damage):
    trained = plain_tree(tickets(), max_depth=5)._trained
    schema = replace(trained.schema, features=damage(*trained.schema.features))
    treecli.Model(replace(trained, schema=schema)).save("model.joblib")
    with pytest.raises(treecli.TreecliError, match="damaged"):
        treecli.load("model.joblib")
