"""What a release stored opens whole. The fixtures are never rewritten."""

import csv
import json
import pickle
import re
import subprocess
import sys
from dataclasses import fields, is_dataclass
from typing import get_args

import joblib
import numpy as np
import pandas as pd
import pytest
from tables import FIXTURES, nodes_of, use_in_every_way, write

import treecli
from treecli.data.derived.date_parts import DatePart
from treecli.data.derived.registry import DERIVATIONS
from treecli.data.derived.terms import Term
from treecli.data.schema import CellFormat, Column, Schema, Vocabulary
from treecli.io.cells.markers import Markers
from treecli.kernel.common.dtypes import COLUMN_KINDS
from treecli.model.ensemble import ModelKind
from treecli.model.file import stored as stored_types
from treecli.model.file.packing import Run
from treecli.model.file.tree_arrays import ArrayName
from treecli.model.fingerprints import Fingerprints
from treecli.model.intervals import Intervals
from treecli.model.links import LINKS
from treecli.model.metrics.curves import Curves
from treecli.model.objectives import OBJECTIVES
from treecli.model.profile import Distribution, Profile
from treecli.model.report import DetectedScheme, Lookahead, Report
from treecli.model.survival import Survival


def released_keys(summary, released):
    """Later releases may have more keys."""
    if not isinstance(released, dict):
        return summary
    return {name: released_keys(summary[name], released[name]) for name in released}


@pytest.mark.parametrize("name", ["tree", "forest"])
@pytest.mark.parametrize("version", [1, 2])
def test_files_of_each_format_version_still_open(version, name):
    """Both versions hold the same two models."""
    model, expected = treecli.load(FIXTURES / f"v{version}_{name}.joblib"), pd.read_csv(FIXTURES / "v1_expected.csv")
    answers = expected[name].tolist()
    assert model.predict(FIXTURES / "v1_rows.csv").tolist() == (answers if model.classes else pytest.approx(answers))
    released = json.loads((FIXTURES / "v1_summaries.json").read_text())[name]
    assert released_keys(model.summary(), released) == released
    use_in_every_way(model, FIXTURES / "v1_rows.csv")


PICKLED = json.loads((FIXTURES / "v1_pickled_answers.json").read_text())
# scikit-learn warns of any pickle from another of its versions.
pytestmark = pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")


def without_shares(listing):
    """Its questions, answers and row counts. How a share or a yes-or-no answer is worded may change."""
    listing = re.sub(r": \w+ = ", ": ", listing)
    return [re.sub(r"\([\d.]+%[^,]*, ", "(", line) for line in listing.splitlines() if "row" in line]


def rows():
    return pd.read_csv(FIXTURES / "v1_rows.csv")


@pytest.mark.parametrize("name", PICKLED)
def test_pickles_of_release_0_1_answer_as_they_did_and_pickle_again(name):
    if name[0].isupper():
        pytest.importorskip("sklearn")
    opened, expected = pickle.loads((FIXTURES / f"v1_{name}.pickle").read_bytes()), PICKLED[name]
    for holder in (opened, pickle.loads(pickle.dumps(opened))):
        model = getattr(holder, "model_", holder)
        assert holder.predict(rows()).tolist() == expected["predict"]
        assert not model.classes or holder.predict_proba(rows()).tolist() == expected["predict_proba"]
        assert released_keys(model.summary(), expected["summary"]) == expected["summary"]
        assert without_shares(str(model)) == without_shares(expected["listing"])
        assert model.importance() == pytest.approx(expected["importance"])
        explained = model.explain(rows(), 2, positive=expected["explain"]["prediction"] if model.classes else None)
        assert explained["contributions"] == pytest.approx(expected["explain"]["contributions"])
        use_in_every_way(model, rows())


@pytest.mark.parametrize("mmap_mode", [None, "r"])
def test_a_pipeline_that_joblib_dumped_under_release_0_1_still_predicts(mmap_mode):
    pytest.importorskip("sklearn")
    pipeline = joblib.load(FIXTURES / "v1_pipeline.joblib", mmap_mode)
    assert pipeline.predict_proba(rows()).tolist() == PICKLED["RandomForestClassifier"]["predict_proba"]


def test_a_forest_that_release_0_1_pickled_has_the_parameters_added_since():
    pytest.importorskip("sklearn")
    forest = pickle.loads((FIXTURES / "v1_RandomForestClassifier.pickle").read_bytes())
    assert (forest.get_params()["bootstrap"], len(forest.apply(rows()))) == (True, len(rows()))


def test_a_version_1_model_reads_new_rows_as_release_0_1_did():
    """Its columns are those whose reading has changed since: times, padded codes, versions, booleans and markers."""
    model, new = treecli.load(FIXTURES / "v1_reading.joblib"), FIXTURES / "v1_reading.csv"
    expected = pd.read_csv(new)["answer"].tolist()
    assert model.predict(new).tolist() == pytest.approx(expected)
    module = {}
    exec(model.export("python"), module)
    assert list(map(module["predict"], csv.DictReader(new.read_text().splitlines()))) == pytest.approx(expected)


def test_a_version_2_file_with_date_parts_still_opens(caplog):
    model, new = treecli.load(FIXTURES / "v2_date_parts.joblib"), FIXTURES / "v2_date_parts.csv"
    assert model.predict(new).tolist() == pytest.approx(pd.read_csv(new)["answer"].tolist())
    assert (model.summary()["options"]["time"], "later than any in training" in caplog.text) == ("when", True)


def test_a_pickle_of_a_version_2_file_still_opens():
    model = pickle.loads((FIXTURES / "v2_hard_forest.pickle").read_bytes())
    assert model.predict_proba(rows()).tolist() == PICKLED["hard_forest"]["predict_proba"]


def test_version_2_files_with_a_decision_or_intervals_still_open():
    expected = pd.read_csv(FIXTURES / "v2_decisions.csv")
    assert treecli.load(FIXTURES / "v2_decision.joblib").predict(expected).tolist() == expected["answer"].tolist()
    found = treecli.load(FIXTURES / "v2_intervals.joblib").predict_frame(expected, interval=0.8)
    pd.testing.assert_frame_equal(found, expected[list(found)])


def test_a_model_from_before_intervals_says_to_fit_again():
    with pytest.raises(treecli.TreecliError, match="Fit it again"):
        treecli.load(FIXTURES / "v1_forest.joblib").predict_frame(rows(), interval=0.9)


@pytest.mark.parametrize("name", ["v2_boost", "v2_logistic", "v2_blend"])
def test_version_2_files_of_boosters_and_blends_still_open(name):
    model, new = treecli.load(FIXTURES / f"{name}.joblib"), FIXTURES / "v2_boosted.csv"
    found = model.predict_proba(new)[:, -1] if model.classes else model.predict(new)
    assert found == pytest.approx(pd.read_csv(new)[name].tolist())


@pytest.mark.parametrize("name", ["v2_medians", "v2_counts"])
def test_version_2_files_of_medians_and_counts_still_open(name):
    model, new = treecli.load(FIXTURES / f"{name}.joblib"), FIXTURES / "v2_criteria.csv"
    assert model.predict(new) == pytest.approx(pd.read_csv(new)[name].tolist())
    assert ("optimal" in model.summary()) == (model.summary()["options"]["increasing"] == ["count"])
    use_in_every_way(model, new)


@pytest.mark.parametrize("name", ["v2_written", "v2_best", "v2_optimal", "v2_lookahead", "v2_log", "v2_deflated"])
def test_version_2_files_of_awkward_columns_a_look_ahead_a_log_link_and_deflated_arrays_still_open(name):
    model, new = treecli.load(FIXTURES / f"{name}.joblib"), FIXTURES / "v2_written.csv"
    found = model.predict_proba(new)[:, 1] if model.classes else model.predict(new)
    assert found == pytest.approx(pd.read_csv(new)[name].tolist())
    use_in_every_way(model, new)


STORED = json.loads((FIXTURES / "v2_answers.json").read_text())


@pytest.mark.parametrize("name", STORED)
def test_files_and_pickles_of_release_0_2_answer_as_they_did_and_are_stored_again(name):
    """Their columns and options are those whose defaults have changed since: zones, IDs, class weights and more."""
    if name[3].isupper():
        pytest.importorskip("sklearn")
    path, expected, new = FIXTURES / name, STORED[name], pd.read_csv(FIXTURES / "v2_defaults.csv")
    opened = treecli.load(path) if path.suffix == ".joblib" else pickle.loads(path.read_bytes())
    for holder in (opened, pickle.loads(pickle.dumps(opened))):
        model = getattr(holder, "model_", holder)
        assert holder.predict(new).tolist() == expected["predict"]
        if model.classes:  # a booster's go through NumPy's exp, whose last bit may vary with the processor
            rtol = 1e-14 if "boost" in name.lower() else 0
            np.testing.assert_allclose(holder.predict_proba(new), expected["predict_proba"], rtol=rtol)
        assert released_keys(model.summary(), expected["summary"]) == expected["summary"]
        assert model.importance() == pytest.approx(expected["importance"])


@pytest.mark.parametrize(
    "path",
    sorted({*FIXTURES.glob("v3_*.joblib")} - {*FIXTURES.glob("*_cells_*"), *FIXTURES.glob("*_text.*")}),
    ids=lambda path: path.stem,
)
def test_version_3_files_still_open(path):
    model, new = treecli.load(path), FIXTURES / "v3_rows.csv"
    expected = json.loads((FIXTURES / "v3_answers.json").read_text())[path.stem]
    assert model.predict(new).tolist() == (expected["predict"] if model.classes else pytest.approx(expected["predict"]))
    assert not model.classes or model.predict_proba(new)[:, 0] == pytest.approx(expected["first_proba"])
    if risks := expected.get("risk_90"):
        assert model.predict_frame(new, within=90)["risk_90"].tolist() == pytest.approx(risks)
    if indices := expected.get("psi"):
        assert {one["name"]: one["psi"] for one in model.drift(new)["columns"]} == pytest.approx(indices)
    assert released_keys(model.summary(), expected["summary"]) == expected["summary"]
    assert model.importance() == pytest.approx(expected["importance"])


def test_a_version_3_file_finds_its_terms_as_it_did():
    """Its rows try the rules for words: letter case, accents, apostrophes, emoji and Japanese."""
    model, expected = treecli.load(FIXTURES / "v3_text.joblib"), pd.read_csv(FIXTURES / "v3_text.csv")
    found = model.predict_frame(FIXTURES / "v3_text.csv", interval=0.8)
    pd.testing.assert_frame_equal(found, expected[list(found)])


CELLS = json.loads((FIXTURES / "cells_answers.json").read_text())


@pytest.mark.parametrize("name", CELLS)
def test_a_model_reads_cells_as_the_release_that_made_it_did(name):
    """Their columns are those that releases read differently: percentages, merged cells, units, periods and more."""
    rows, expected = CELLS[name]
    if rows.endswith(".parquet"):
        pytest.importorskip("pyarrow")
    model = treecli.load(FIXTURES / name)
    for holder in (model, pickle.loads(pickle.dumps(model))):
        assert holder.predict(FIXTURES / rows).tolist() == expected


def test_a_file_keeps_other_spellings_and_that_an_unused_column_had_a_word_for_missing():
    model = treecli.load(FIXTURES / "v3_cells_words.joblib")
    rows = write("colour,size,y / RED,unknown,1.5 / blue,3,9.5")
    assert model.predict(rows).tolist() == [1.5, 9.5]
    assert model._trained.schema.features[0].vocabulary.other_spellings == {"RED": 1}
    assert model.effect(rows, "size")["points"] == [{"value": 3, "prediction": 5.5}]


def test_only_a_model_from_before_totals_were_left_out_answers_for_them():
    rows = write("share,region,weight,day,code,age" + " / 1,p,5 kg,20240101,DE,3" * 3 + " / 3,Total,,,,9")
    assert [len(treecli.load(FIXTURES / f"v{version}_cells_sheet.joblib").predict(rows)) for version in "23"] == [4, 3]


def test_an_estimator_that_release_0_2_fitted_on_a_polars_frame_takes_one_as_it_did():
    polars, _ = pytest.importorskip("polars"), pytest.importorskip("sklearn")
    days = polars.DataFrame({"day": pd.date_range("2024-01-01", periods=4, unit="us").to_numpy()})
    assert pickle.loads((FIXTURES / "v2_polars.pickle").read_bytes()).predict(days).tolist() == [0, 0, 1, 1]


def words_in(document):
    """Each key that holds something, and each text."""
    if isinstance(document, dict):
        return {word for key, value in document.items() if value for word in (key, *words_in(value))}
    return set().union(*map(words_in, document)) if isinstance(document, list) else {document}


def test_the_fixtures_between_them_store_all_that_a_file_can():
    stored = words_in([json.loads(joblib.load(path)["meta"]) for path in FIXTURES.glob("v[23]_*.joblib")])
    types = [Run, Lookahead, *(one for name, one in vars(stored_types).items() if name.startswith("Stored"))]
    names = [name for one in types for name in one.__struct_encode_fields__]
    wanted = {*names, *get_args(ArrayName), *get_args(ModelKind), *LINKS, *OBJECTIVES, *COLUMN_KINDS}
    assert wanted - stored == {"adds_to"}  # runs start at 0


@pytest.mark.parametrize(
    ("live", "stored"),
    [
        (Schema, stored_types.StoredSchema),
        (Column, stored_types.StoredColumn),
        (Vocabulary, stored_types.StoredVocabulary),
        (Markers, stored_types.StoredMarkers),
        (CellFormat, stored_types.StoredCellFormat),
        (DatePart, stored_types.StoredDatePart),
        (Term, stored_types.StoredTerm),
        (Report, stored_types.StoredReport),
        (DetectedScheme, stored_types.StoredScheme),
        (Curves, stored_types.StoredCurves),
        (Fingerprints, stored_types.StoredFingerprints),
        (Profile, stored_types.StoredProfile),
        (Distribution, stored_types.StoredDistribution),
        (Intervals, stored_types.StoredIntervals),
        (Survival, stored_types.StoredSurvival),
    ],
)
def test_a_live_field_that_is_renamed_or_added_cannot_silently_go_unsaved(live, stored):
    names = {one.name for one in fields(live)} if is_dataclass(live) else set(live.__struct_fields__)
    assert names - {"task", "derivation"} == set(stored.__struct_fields__) - set(DERIVATIONS)


def test_a_pickle_of_release_0_1_opens_in_a_process_that_has_not_imported_treecli():
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).summary()['leaves'])"
    content = (FIXTURES / "v1_pruned_tree.pickle").read_bytes()
    printed = subprocess.run([sys.executable, "-c", code], input=content, capture_output=True, check=True).stdout
    assert int(printed) == PICKLED["pruned_tree"]["summary"]["leaves"]


def test_long_arrays_that_repeat_themselves_are_deflated_and_come_back_whole():
    x = np.random.default_rng(0).random(4000)
    model = treecli.fit(pd.DataFrame({"x": x, "y": (x * 1e6 % 50).round() / 3}), "y", cv=0)
    model.save("model.joblib")
    assert list(json.loads(joblib.load("model.joblib")["meta"])["ensemble"]["trees"][0]["deflated"]) == ["values"]
    assert nodes_of(treecli.load("model.joblib")) == nodes_of(model)
